"""Liquid over `row`, in every string of a message. Whatever a row holds stays text."""

import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from liquid import Environment, StrictUndefined
from liquid.exceptions import LiquidError

from airship_plugin.errors import SettingsError
from target_airship.input.objects import Record
from target_airship.rows import values
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadRow, BadValue

_URL = re.compile(r"\s*[a-z][a-z0-9+.-]*://(?:\{\{.*?\}\}|\S)*+\s*", re.IGNORECASE | re.DOTALL)
_EMAIL_HEADERS = ("subject", "sender_name", "sender_address", "reply_to")
_JOINER = "\u2060"  # Invisible, and enough to keep Airship from seeing its own markup.
_LINK_MARKUP = re.compile(r"(?<=\[)(?=\[)|^(?=\[)|(?<=\[)$")
_HANDLEBARS = re.compile(r"(?<=\{)(?=\{)")


class _Limited(Environment):
    loop_iteration_limit = 10_000
    output_stream_limit = 1024 * 1024


_TEXT = _Limited(undefined=StrictUndefined)
_HTML = _Limited(undefined=StrictUndefined, autoescape=True)


class _Number(float):
    """Liquid's filters take a Decimal for 0. This is a number to them, and still prints as it came."""

    text: str

    @classmethod
    def of(cls, exact: Decimal) -> "_Number":
        number = cls(exact)
        number.text = format(exact, "f")
        return number

    def __repr__(self) -> str:
        return self.text


class _Template:
    def __init__(self, path: tuple[str, ...], source: str) -> None:
        self.place = ".".join(path)
        self._in_email = path[0] == "email"
        self._is_header = self._in_email and path[-1] in _EMAIL_HEADERS
        self._is_url = bool(_URL.fullmatch(source)) and "url_encode" not in source
        try:
            self._template = (_HTML if path[-1] == "html_body" else _TEXT).from_string(source)
            self.columns = {self._column(segments) for segments in self._template.global_variable_segments()}
        except LiquidError as error:
            raise SettingsError(f"`{self.place}` is not valid Liquid: {error.message}.") from None

    def render(self, row: Mapping[str, Any]) -> str:
        try:
            text = self._template.render(row={name: self._inert(row[name]) for name in self.columns})
        except LiquidError as error:
            raise BadRow(f"`{self.place}` cannot be filled in from this row: {error.message}.") from None
        except (ArithmeticError, LookupError, OSError, TypeError, ValueError) as error:  # From its filters.
            raise BadRow(f"`{self.place}` cannot be filled in from this row: {error}.") from None
        return _HANDLEBARS.sub(_JOINER, " ".join(text.split())) if self._is_header else str(text)

    def _column(self, segments: list[Any]) -> str:
        if segments[0] != "row" or len(segments) < 2 or not isinstance(segments[1], str):
            raise SettingsError(
                f"`{self.place}` uses the unknown variable `{segments[0]}`. Write {{{{ row.column }}}}."
            )
        return segments[1]

    def _inert(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._inert(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._inert(item) for item in value]
        if isinstance(value, Decimal):
            return _Number.of(value)
        if isinstance(value, str) and self._is_url:
            return quote(value, safe="")
        if isinstance(value, str) and self._in_email and not self._is_header:
            return (
                _LINK_MARKUP.sub(_JOINER, value)
                if "[[" in value or "[ua" in value or value[-1:] == "["
                else value
            )
        return value


class Templates:
    def __init__(self, content: Mapping[str, Any]) -> None:
        self._content = _compiled((), content)

    def renderer(self, binding: Binding) -> Callable[[Record], dict[str, Any]]:
        templates = list(_templates(self._content))
        columns = {
            name: binding.column(name, f"`{each.place}`") for each in templates for name in each.columns
        }
        check = values.any_json()

        def cell(record: Record, column: str) -> Any:
            try:
                return check(record.get(column))
            except BadValue as error:
                raise error.in_column(column) from None

        def render(record: Record) -> dict[str, Any]:
            return dict(
                _rendered(self._content, {name: cell(record, column) for name, column in columns.items()})
            )

        return render


def _compiled(path: tuple[str, ...], part: Any) -> Any:
    if isinstance(part, dict):
        return {name: _compiled((*path, name), item) for name, item in part.items()}
    if isinstance(part, list):
        return [_compiled(path, item) for item in part]
    if path[:2] == ("android", "extra") and isinstance(part, bool | int | Decimal):
        return values.text(part)  # Android's extras can only be text.
    return _Template(path, part) if isinstance(part, str) else part


def _templates(part: Any) -> Iterator[_Template]:
    if isinstance(part, _Template):
        yield part
    elif isinstance(part, dict | list):
        for item in part.values() if isinstance(part, dict) else part:
            yield from _templates(item)


def _rendered(part: Any, row: Mapping[str, Any]) -> Any:
    if isinstance(part, dict):
        return {name: _rendered(item, row) for name, item in part.items()}
    if isinstance(part, list):
        return [_rendered(item, row) for item in part]
    return part.render(row) if isinstance(part, _Template) else part
