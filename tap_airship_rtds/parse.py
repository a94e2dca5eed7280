"""A block of whole lines → what each line is: a row, a keep-alive, or neither."""

from datetime import datetime
from io import BytesIO
from typing import NamedTuple

from tap_airship_rtds.events import Event, decode, decode_leniently
from tap_airship_rtds.repair import looks_sound, repaired
from tap_airship_rtds.rows import Row, flatten


class KeepAlive(NamedTuple):
    offset: str | None
    processed: datetime | None


class NotAnEvent(NamedTuple):
    offset: str | None
    why: str
    size: int


def parse(block: bytes) -> list[Row | KeepAlive | NotAnEvent]:
    # A file's line iterator breaks on the newline byte alone, and is several times faster than `split`.
    lines = filter(None, map(bytes.strip, BytesIO(block)))
    return list(map(_parse_sound if looks_sound(block) else _parse_unchecked, lines))


def _parse_unchecked(line: bytes) -> Row | KeepAlive | NotAnEvent:
    return _parse_sound(line) if looks_sound(line) else _parse_damaged(line)


def _parse_sound(line: bytes) -> Row | KeepAlive | NotAnEvent:
    try:
        event = decode(line)
    except ValueError:
        return _parse_damaged(line)
    return _classify(event, line)


def _parse_damaged(line: bytes) -> Row | KeepAlive | NotAnEvent:
    try:
        mended = repaired(line) if line.startswith(b"{") else b""
        return _classify(decode_leniently(mended, Event), mended)
    except (ValueError, RecursionError):
        return NotAnEvent(None, "it is not a JSON object", len(line))


def _classify(event: Event, line: bytes) -> Row | KeepAlive | NotAnEvent:
    if event.id is not None and event.type != "OFFSET_UPDATE":
        return flatten(event, line)
    offset = None if event.offset is None else str(event.offset)
    if event.type == "OFFSET_UPDATE":
        return KeepAlive(offset, event.processed)
    return NotAnEvent(offset, "it has no usable `id`", len(line))
