"""Bytes as they arrive → blocks of whole lines."""

from collections.abc import Callable

from airship_plugin.errors import Failure

LONGEST_LINE = 8 * 2**20  # Airship takes a push of 5 MiB, and base64 adds a third to it in its PUSH_BODY.
ENDLESS_LINE = 2**30


class LineSplitter:
    """One for each connection: a line torn by a disconnect is dropped with it, and read again."""

    def __init__(self, on_long_line: Callable[[int], None]) -> None:
        self._on_long_line = on_long_line
        self._open_line = bytearray()
        self._open_size = 0

    def feed(self, chunk: bytes) -> bytes:
        """The lines that `chunk` completes. A chunk is never longer than `LONGEST_LINE`."""
        first, last = chunk.find(b"\n"), chunk.rfind(b"\n")
        if first < 0:
            self._extend(chunk)
            return b""
        self._extend(chunk[:first])
        block = b"".join((self._close(), memoryview(chunk)[first : last + 1]))
        self._extend(chunk[last + 1 :])
        return block

    def _extend(self, part: bytes) -> None:
        self._open_size += len(part)
        if self._open_size <= LONGEST_LINE:
            self._open_line += part
        elif self._open_size > ENDLESS_LINE:
            raise Failure(
                f"The stream sent over {ENDLESS_LINE:,} bytes without a line break, so it is not a stream "
                "of events. Check `api_url` and any proxy."
            )

    def _close(self) -> bytearray:
        line, size = self._open_line, self._open_size
        self._open_line, self._open_size = bytearray(), 0
        if size > LONGEST_LINE:
            self._on_long_line(size)
            line.clear()
        return line
