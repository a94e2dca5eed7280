"""A block of whole lines → what each line is: a row, a keep-alive, or neither."""

from datetime import datetime
from io import BytesIO
from typing import NamedTuple

from tap_airship_rtds.events import Event, decode, decode_leniently
from tap_airship_rtds.repair import has_sound_shape, has_sound_strings, looks_sound, repaired
from tap_airship_rtds.rows import Row, flatten


class KeepAlive(NamedTuple):
    offset: str | None
    processed: datetime | None


class NotAnEvent(NamedTuple):
    offset: str | None
    why: str
    size: int


def parse(block: bytes, row_type: type[Row] = Row) -> list[Row | KeepAlive | NotAnEvent]:
    # Checking the whole block's shape at once is fastest. If it is sound, only each line's strings are left to check,
    # which costs time only where a line has an escape or is not ASCII.
    is_sound = has_sound_strings if has_sound_shape(block) else looks_sound
    parsed = []
    # A file's line iterator breaks on the newline byte alone, and is several times faster than `split`.
    for line in filter(None, map(bytes.strip, BytesIO(block))):
        try:
            event = decode(line) if is_sound(line) else None
        except ValueError:
            event = None
        if event is None:
            parsed.append(_parse_damaged(line, row_type))
        else:
            parsed.append(_classify(event, line, row_type))
    return parsed


def _parse_damaged(line: bytes, row_type: type[Row]) -> Row | KeepAlive | NotAnEvent:
    try:
        mended = repaired(line) if line.startswith(b"{") else b""
        return _classify(decode_leniently(mended, Event), mended, row_type)
    except (ValueError, RecursionError):
        return NotAnEvent(None, "it is not a JSON object", len(line))


def _classify(event: Event, line: bytes, row_type: type[Row]) -> Row | KeepAlive | NotAnEvent:
    if event.id is not None and event.type != "OFFSET_UPDATE":
        return flatten(event, line, row_type)
    offset = None if event.offset is None else str(event.offset)
    if event.type == "OFFSET_UPDATE":
        return KeepAlive(offset, event.processed)
    return NotAnEvent(offset, "it has no usable `id`", len(line))
