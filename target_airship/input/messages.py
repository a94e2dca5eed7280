"""Telling Singer messages from plain rows, and from each other."""

from target_airship.input.objects import Record

_SHAPES: dict[str, dict[str, type]] = {
    "RECORD": {"stream": str, "record": dict},
    "SCHEMA": {"stream": str, "schema": dict},
    "STATE": {"value": object},
    "ACTIVATE_VERSION": {"stream": str, "version": object},
    "BATCH": {"stream": str, "encoding": dict, "manifest": list},
}
_ASIDES = ("METRIC", "LOG")
_MOST_LEADING_ASIDES = 1000


def type_of(message: Record) -> str | None:
    """In capitals. None if it has none, or lacks what a message of its type must have."""
    if not isinstance(given := message.get("type"), str):
        return None
    shape = _SHAPES.get(given.upper(), {})
    is_complete = all(key in message and isinstance(message[key], shape[key]) for key in shape)
    return given.upper() if is_complete else None


def stream_of_record(message: Record) -> str | None:
    stream, kind = message.get("stream"), message.get("type")
    is_record = (kind == "RECORD" or type_of(message) == "RECORD") and type(message.get("record")) is dict
    return stream if is_record and type(stream) is str else None


def names(schema_message: Record, key: str) -> list[str]:
    """Some taps give one name where the spec has a list."""
    given = schema_message.get(key) or []
    return [str(name) for name in (given if isinstance(given, list) else [given])]


def are_singer(first: list[Record]) -> bool | None:
    """Judges by the first objects of the input. None if it takes more of them to tell."""
    for position, each in enumerate(first):
        kind = type_of(each)
        if kind is None:
            return False
        if kind == "SCHEMA" or (not position and _is_plainly_a_message(each, kind)):
            return True
    is_open = len(first) < _MOST_LEADING_ASIDES and first[0]["type"] in _ASIDES
    return None if is_open else False


def _is_plainly_a_message(first: Record, kind: str) -> bool:
    """A row may have its own `type` and `value` columns, but not those alone."""
    if kind == "STATE":
        return len(first) == 2 and (first["type"] == kind or isinstance(first["value"], dict))
    return kind in _SHAPES
