"""JSON objects out of bytes that arrive in pieces: one a line, pretty-printed, or in arrays.

Clean lines are decoded in bulk by msgspec. Anything else goes to the standard library, one object at a
time: it takes NaN and half an emoji, which must not stop a run, and it knows where an error is.
"""

import codecs
import json
import re
from array import array
from decimal import Decimal
from itertools import accumulate
from typing import Any

import msgspec

from airship_plugin.errors import Failure
from target_airship.input.mistakes import other_format, other_text
from target_airship.input.taps import UNCHANGED

Record = dict[str, Any]

MAX_BYTES = 32 * 1024 * 1024
MAX_DEPTH = 100
MAX_BYTES_BETWEEN_RECORDS = 2 * 1024 * 1024

_decode_lines = msgspec.json.Decoder(Record, float_hook=Decimal).decode_lines
_ALL_BUT_OPENERS = bytes(set(range(256)) - set(b"{[\n"))
_OPENERS_ALIKE = bytes.maketrans(b"[", b"{")
_LONG_RECORD_BYTES = 512 * 1024
_STRING = re.compile(rb'"(?:[^"\\\n]++|\\.)*+"?')
_STRETCH = re.compile(rb'(?:[^"]++|%s){1,10000}+' % _STRING.pattern)  # `sub` holds all its pieces at once.
_NEXT_RECORD = re.compile(rb"\}\r?\n\{")
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"{[]}"))
_BRACKETS_AS_STEPS = bytes.maketrans(b"{[]}", b"\x01\x01\xff\xff")
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PLACEHOLDERS = (UNCHANGED, [UNCHANGED], {UNCHANGED: UNCHANGED})  # As text, an array and a map.
_LONGEST_TOKEN = len("-Infinity")
_TOO_BIG = f"holds a record of more than {MAX_BYTES // 2**20} MiB. Leave the large column out of the model."
_TOO_DEEP = f"holds a record more than {MAX_DEPTH} levels deep. Leave the nested column out of the model."
_NO_RECORDS = f"ends {MAX_BYTES_BETWEEN_RECORDS // 2**20} MiB without a record. Check whatever wrote it."


class BadInput(Failure):
    pass


class TornInput(BadInput):
    """The input ends inside a record, as it does when its writer is killed."""


def _number(text: str) -> Decimal:
    try:
        return Decimal(text)
    except ArithmeticError:
        return Decimal("NaN")


def _integer(text: str) -> int | Decimal:
    return int(text) if len(text) < 1000 else _number(text)


lenient = json.JSONDecoder(parse_float=_number, parse_constant=_number, parse_int=_integer)


class Objects:
    def __init__(self, source: str = "the input") -> None:
        self._source = source
        self._pending = bytearray()
        self._line = 1  # Of the first pending byte.
        self._in_array = False
        self._scanned = 0
        self._bytes_since_record = 0
        self.began = False

    def feed(self, block: bytes) -> list[Record]:
        """The objects that this block completes. An empty block says that the input is idle."""
        self._pending += block
        if len(self._pending) == self._scanned:
            return []
        # An unfinished object is parsed again only when it has doubled, which keeps the work linear.
        if block and len(self._pending) < min(2 * self._scanned, MAX_BYTES) and self._scanned > len(block):
            return []
        if self._scanned > _LONG_RECORD_BYTES and _is_open(self._pending):
            self._keep_unfinished()
            return []
        has_placeholders = UNCHANGED.encode() in self._pending
        objects = self._whole_lines()
        if not (objects and block):  # When the input is idle, its last object may have no line break.
            objects += self._one_by_one()
        if has_placeholders:
            for found in objects:
                _drop_unchanged(found)
        if objects:
            self._bytes_since_record = 0
        elif self._bytes_since_record > MAX_BYTES_BETWEEN_RECORDS:
            raise self._error("", 0, _NO_RECORDS)
        return objects

    def finish(self) -> None:
        """Call after a last `feed(b"")`."""
        if self._pending or self._in_array:
            raise TornInput(
                f"Line {self._line} of {self._source} ends in the middle of its JSON, so whatever wrote it "
                "was probably cut off. Run it again."
            )

    def _whole_lines(self) -> list[Record]:
        end = self._pending.rfind(b"\n") + 1
        if self._in_array or end > MAX_BYTES:
            return []
        lines = self._pending[:end]
        try:
            objects = _decode_lines(lines)
        except (ValueError, RecursionError, ArithmeticError):
            return []
        # One object a line, and too few brackets on any line to be too deep.
        openers = lines.translate(_OPENERS_ALIKE, _ALL_BUT_OPENERS)
        if not objects or openers.count(b"\n") != len(objects) or b"{" * MAX_DEPTH in openers:
            return []
        del self._pending[:end]
        self._line += len(objects)
        self._scanned, self.began = 0, True
        return objects

    def _one_by_one(self) -> list[Record]:
        if not self.began and (what := other_format(self._pending)):
            raise BadInput(f"Line {self._line} of {self._source} {what}")
        text, whole_characters = self._text()
        objects: list[Record] = []
        at = self._skip_separators(text, 0)
        while at < len(text) and (found := self._object_at(text, at)):
            objects.append(found[0])
            at = self._skip_separators(text, found[1])
        passed = whole_characters - len(text[at:].encode())
        del self._pending[:passed]
        self._bytes_since_record += passed
        self._line += text.count("\n", 0, at)
        self._keep_unfinished()
        return objects

    def _keep_unfinished(self) -> None:
        if len(self._pending) > MAX_BYTES:
            raise self._error("", 0, _TOO_BIG)
        self._scanned = len(self._pending)

    def _text(self) -> tuple[str, int]:
        try:
            return codecs.utf_8_decode(self._pending, "strict", False)
        except UnicodeDecodeError as error:
            line = self._line + self._pending.count(b"\n", 0, error.start)
            raise BadInput(f"Line {line} of {self._source} is not UTF-8 text. Save it as UTF-8.") from None

    def _skip_separators(self, text: str, at: int) -> int:
        while True:
            at = space.end() if (space := _SPACE.match(text, at)) else at
            mark = text[at : at + 1]
            if mark not in ((",", "]") if self._in_array else ("[",)):
                return at
            self._in_array, self.began = mark != "]", self.began or mark == "]"
            at += 1

    def _object_at(self, text: str, at: int) -> tuple[Record, int] | None:
        """None if the object may yet be completed."""
        if text[at] != "{":
            advice = other_text(text[at : at + 2000], is_first=not self.began)
            raise self._error(text, at, f"is not a JSON object. {advice}")
        try:
            found, end = lenient.raw_decode(text, at)
        except RecursionError:
            raise self._error(text, at, _TOO_DEEP) from None
        except json.JSONDecodeError as error:
            rest = text[error.pos :]
            cut_in_token = len(rest) <= _LONGEST_TOKEN and "\n" not in rest
            if cut_in_token or error.msg.startswith("Unterminated string"):
                return None
            what = error.msg.removesuffix(" at").lower()
            start = self._line + text.count("\n", 0, at)
            where = f", in the object that starts on line {start}" if "\n" in text[at : error.pos] else ""
            raise self._error(text, error.pos, f"is not JSON: {what}{where}.") from None
        self.began = True
        return self._within_limits(found, text, at, end), end

    def _within_limits(self, found: Record, text: str, at: int, end: int) -> Any:
        if end - at > MAX_BYTES // 4 and len(text[at:end].encode()) > MAX_BYTES:
            raise self._error(text, at, _TOO_BIG)
        if text.count("{", at, end) + text.count("[", at, end) > MAX_DEPTH and too_deep(found):
            raise self._error(text, at, _TOO_DEEP)
        return without_surrogates(found) if _SURROGATE_ESCAPE.search(text, at, end) else found

    def _error(self, text: str, at: int, what: str) -> BadInput:
        line = self._line + text.count("\n", 0, at)
        return BadInput(f"Line {line} of {self._source} {what}")


def _is_open(data: bytearray) -> bool:
    """Whether it is one record whose first bracket has not closed. Parsing it could take 30 times its size."""
    if _NEXT_RECORD.search(data):
        return False
    unquoted = b"".join(_STRING.sub(b"", stretch[0]) for stretch in _STRETCH.finditer(data))
    return 0 not in accumulate(array("b", unquoted.translate(_BRACKETS_AS_STEPS, _ALL_BUT_BRACKETS)))


def too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]  # type: ignore[attr-defined]
    return bool(level)


def without_surrogates(value: Any) -> Any:
    if isinstance(value, dict):
        return {without_surrogates(name): without_surrogates(item) for name, item in value.items()}
    if isinstance(value, list):
        return [without_surrogates(item) for item in value]
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


def _drop_unchanged(found: Record) -> None:
    """A column that a record lacks changes nothing, which is what the placeholder means."""
    row = inner if isinstance(inner := found.get("record"), dict) else found
    for column in [column for column, value in row.items() if value in _PLACEHOLDERS]:
        del row[column]
