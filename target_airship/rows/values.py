"""Converters for plain values. Each takes a value that is not null, and returns None if it is empty."""

import csv
import re
from collections.abc import Callable, Collection
from decimal import Decimal
from typing import Any

import msgspec

from target_airship.input.objects import lenient, too_deep, without_surrogates
from target_airship.rows.errors import BadValue

Converter = Callable[[Any], Any]

FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0"), False
)

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
_LARGEST_EXPONENT = 308

_encode = msgspec.json.Encoder(decimal_format="number").encode
decode = msgspec.json.Decoder(float_hook=Decimal).decode


def encode(value: object) -> bytes:
    """NaN, which only an unchecked record can hold, is written as it came."""
    try:
        return _encode(value)
    except ValueError:
        return _encode(respelt_nan(value, lambda number: msgspec.Raw(str(number))))


def to_json(value: object) -> str:
    return encode(value).decode()


def respelt_nan(value: Any, respell: Callable[[Decimal], object]) -> Any:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.replace(value, **respelt_nan(msgspec.structs.asdict(value), respell))
    if isinstance(value, dict):
        return {name: respelt_nan(item, respell) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [respelt_nan(item, respell) for item in value]
    return respell(value) if isinstance(value, Decimal) and not value.is_finite() else value


def finite(value: Decimal) -> Decimal:
    if not value.is_finite() or abs(value.adjusted()) > _LARGEST_EXPONENT:
        raise BadValue("is not a finite number", value)
    return value


def number(value: Any) -> int | Decimal | None:
    kind = type(value)
    if kind is Decimal:
        return finite(value)
    if kind is int:
        return int(value)
    if kind is str and not value.strip():
        return None
    if kind is str and _NUMBER.fullmatch(value.strip()):
        return finite(Decimal(value))
    raise BadValue("is not a number, with a dot for decimals and no thousands separator", value)


def text(value: Any) -> str | None:
    if type(value) is str:
        return value if value and not value.isspace() else None
    if type(value) is bool:
        return "true" if value else "false"
    if isinstance(value, dict | list):
        raise BadValue("holds an object or array where a single value is needed", value)
    return format(finite(Decimal(value)), "f")


def trimmed(longest: int) -> Callable[[Any], str | None]:
    def convert(value: Any) -> str | None:
        word = (value if type(value) is str else text(value) or "").strip()
        if len(word) > longest:
            raise BadValue(f"is longer than {longest} characters", value)
        return word or None

    return convert


def one_of(choices: Collection[str]) -> Callable[[Any], str | None]:
    def convert(value: Any) -> str | None:
        word = (text(value) or "").strip().lower()
        if word and word not in choices:
            raise BadValue(f"is not one of {', '.join(choices)}", value)
        return word or None

    return convert


def list_of(convert_item: Converter, most: int) -> Callable[[Any], list[str] | None]:
    """Sorted and without repeats, so that a list in another order is not a change."""

    def convert(value: Any) -> list[str] | None:
        items = {convert_item(item) for item in _items(value) if item is not None} - {None}
        if len(items) > most:
            raise BadValue(f"holds more than {most} values")
        return sorted(items) or None

    return convert


def _items(value: Any) -> list[Any]:
    if type(value) is not str:
        return [*value] if isinstance(value, list) else [value]
    value = value.strip()
    if value.startswith("["):
        return list(parsed(value, list))
    if value.startswith("{") and value.endswith("}"):
        return _postgres_array(value)
    return str(value).split(",")


def _postgres_array(literal: str) -> list[str]:
    try:
        if '":' not in literal:
            cells = next(csv.reader([literal[1:-1]], escapechar="\\", strict=True))
            return [cell for cell in cells if cell != "NULL"]
    except csv.Error:
        pass
    raise BadValue("is not a list", literal)


def parsed(value: Any, kind: type[dict[str, Any]] | type[list[Any]]) -> Any:
    """An object or array, given as itself or as JSON in a string."""
    found = value
    if isinstance(value, str):
        try:
            found = lenient.decode(value) if value.strip() else kind()
        except (ValueError, RecursionError):
            found = None
        found = without_surrogates(found) if isinstance(found, kind) and not too_deep(found) else None
    if not isinstance(found, kind):
        raise BadValue(f"is not a JSON {'object' if kind is dict else 'array'}", value)
    return found


def any_json(longest_text: int | None = None) -> Converter:
    """Passes any value on as it is, once every number and text in it has been checked."""

    def convert(value: Any) -> Any:
        kind = type(value)
        if kind is str:
            if longest_text and len(value) > longest_text:
                raise BadValue(f"holds text longer than {longest_text} characters", value)
        elif kind is Decimal:
            finite(value)
        elif kind is dict or kind is list:
            for item in value.values() if kind is dict else value:
                convert(item)
        return value

    return convert


def json_object(longest_text: int | None = None) -> Converter:
    check = any_json(longest_text)
    return lambda value: check(parsed(value, dict)) or None
