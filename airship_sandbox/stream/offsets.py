"""Offsets that are neither numbers nor in order, so that a client which compares them goes wrong at once."""

import re
import zlib

_RANGE = 1 << 48
_SCRAMBLE = 0x9E3779B97F4B
_UNSCRAMBLE = pow(_SCRAMBLE, -1, _RANGE)


class Offsets:
    def __init__(self, stream_name: str) -> None:
        self._salt = zlib.crc32(stream_name.encode())  # One stream's offsets mean nothing to the other.

    def at(self, position: int) -> str:
        return f"o{(position * _SCRAMBLE % _RANGE) ^ self._salt:012x}"

    def position(self, offset: str) -> int | None:
        if not re.fullmatch("o[0-9a-f]{12}", offset):
            return None
        return (int(offset[1:], 16) ^ self._salt) * _UNSCRAMBLE % _RANGE
