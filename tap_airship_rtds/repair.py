"""Rewriting the rare JSON that a parser or PostgreSQL would refuse, and leaving the rest as it is."""

import json
import re
from collections.abc import Iterator

DEEPEST = 64
MOST_DIGITS = 1000

_OPENERS_ALIKE = bytes.maketrans(b"{", b"[")
_ALL_BUT_OPENERS = bytes(set(range(256)) - set(b"{[\n"))
_NUMBER_SHAPES = bytes.maketrans(b"123456789+-E}] \t", b"00000000000e,,,,")
_VAST_EXPONENT = re.compile(rb"e000000*+,")
_BACKSLASH = ord("\\")  # `in` finds a byte several times faster than a string of one.
_ESCAPED_NUL = re.compile(rb"\\u0000")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_VALUES = re.compile(rf"{_STRING}|NaN|-?Infinity|-?\d[\d.eE+-]*+")
_BRACKETS = re.compile(rf"{_STRING}|(\[++|\{{)|([\]}}]++)")


def looks_sound(text: bytes) -> bool:
    """Whether these lines are free of the faults that msgspec lets through. False alarms only cost time."""
    return has_sound_shape(text) and has_sound_strings(text)


def has_sound_strings(text: bytes) -> bool:
    return not (_BACKSLASH in text and _ESCAPED_NUL.search(text)) and (text.isascii() or _is_utf8(text))


def has_sound_shape(text: bytes) -> bool:
    return (
        b"\r" not in text
        and b"[" * DEEPEST not in text.translate(_OPENERS_ALIKE, _ALL_BUT_OPENERS)
        and not _has_vast_number(text)
    )


def _has_vast_number(text: bytes) -> bool:
    """Whether a number may overflow PostgreSQL's `numeric`, or Python's limit on the digits of an `int`."""
    shapes = text.translate(_NUMBER_SHAPES)
    return b"0" * MOST_DIGITS in shapes or bool(_VAST_EXPONENT.search(shapes))


def repaired(line: bytes) -> bytes:
    """Never fails: text that was not JSON is still not JSON afterwards."""
    text = _VALUES.sub(_storable_value, line.decode(errors="replace"))
    # A carriage return is mere whitespace to JSON, but ends the line for a target that reads text.
    return "".join(_shallow_parts(text.replace("\r", " "))).encode()


def _is_utf8(text: bytes) -> bool:
    try:
        return bool(text.decode())
    except UnicodeDecodeError:
        return False


def _storable_value(match: re.Match[str]) -> str:
    token = match[0]
    if token[0] == '"':
        return token if token.isprintable() and "\\u" not in token else _storable_string(token)
    if token.endswith(("NaN", "Infinity")):
        return "null"
    return f'"{token}"' if _has_vast_number(f"{token},".encode()) else token


def _storable_string(token: str) -> str:
    try:
        return _quoted(_UNSTORABLE.sub("\ufffd", json.loads(token, strict=False)))
    except ValueError:
        return token


def _shallow_parts(text: str) -> Iterator[str]:
    """The text in parts, each value nested past `DEEPEST` turned into a string that holds its JSON."""
    depth = done = 0
    for match in _BRACKETS.finditer(text):
        before, depth = depth, depth + len(match[1] or "") - len(match[2] or "")
        if before <= DEEPEST < depth:
            cut = match.start() + DEEPEST - before
            yield text[done:cut]
            done = cut
        elif depth <= DEEPEST < before:
            cut = match.start() + before - DEEPEST
            yield _quoted(text[done:cut])
            done = cut
    yield text[done:]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
