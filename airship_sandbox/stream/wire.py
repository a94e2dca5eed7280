"""What happens to a feed on its way out: gzip, and being cut short."""

import struct
import zlib
from collections.abc import AsyncIterator

GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
LAST_DEFLATE_BLOCK = b"\x03\x00"
WORTH_CACHING = 100_000


class Gzip:
    """Deflates each page alone, so that a page compressed for one connection serves the next."""

    def __init__(self) -> None:
        self._pages: dict[tuple[int, bytes, bytes], bytes] = {}

    async def compress(self, chunks: AsyncIterator[bytes], *, will_end: bool) -> AsyncIterator[bytes]:
        checksum = size = 0
        yield GZIP_HEADER
        async for chunk in chunks:
            if will_end:  # An endless stream has no trailer to keep count for.
                checksum, size = zlib.crc32(chunk, checksum), size + len(chunk)
            yield self._cached(chunk) if len(chunk) >= WORTH_CACHING else _deflate(chunk)
        yield LAST_DEFLATE_BLOCK + struct.pack("<II", checksum, size % 2**32)

    def _cached(self, chunk: bytes) -> bytes:
        # Hashing every byte would halve the speed. Lines hold their offsets, so a spread of bytes is enough.
        key = len(chunk), chunk[:200], chunk[::499]
        if key not in self._pages:
            self._pages[key] = _deflate(chunk)
        return self._pages[key]


def _deflate(chunk: bytes) -> bytes:
    deflater = zlib.compressobj(level=1, wbits=-zlib.MAX_WBITS)
    return deflater.compress(chunk) + deflater.flush(zlib.Z_SYNC_FLUSH)


async def first_bytes(chunks: AsyncIterator[bytes], count: int) -> AsyncIterator[bytes]:
    while count > 0 and (chunk := await anext(chunks, None)) is not None:
        yield chunk[:count]
        count -= len(chunk)


async def first_lines(chunks: AsyncIterator[bytes], count: int) -> AsyncIterator[bytes]:
    while count > 0:
        lines = (await anext(chunks)).split(b"\n")[:-1]
        yield b"\n".join(lines[:count]) + b"\n"
        count -= len(lines)
