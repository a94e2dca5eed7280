"""What is known of a stream's columns."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from airship_plugin.errors import Failure, listed
from target_airship.input.taps import Column, columns_of

DELETED_AT = "_sdc_deleted_at"

# Read as UTF-8 or as Latin-1. A CSV reader that meets the mark first also keeps the name's quotes.
_AFTER_BYTE_ORDER_MARK = re.compile('(?:\ufeff|\xef\xbb\xbf)("?)(.*)\\1', re.DOTALL)


class Layout(msgspec.Struct, frozen=True):
    columns: tuple[str, ...] = ()
    dates: frozenset[str] = frozenset()
    objects: frozenset[str] = frozenset()
    key_properties: tuple[str, ...] = ()
    from_singer: bool = False
    declared: bool = False
    """A SCHEMA listed the columns. Otherwise more may turn up with any record."""
    decimals: frozenset[str] = frozenset()
    """Columns whose numbers the tap writes as text. Syncs get them as numbers."""
    flags: frozenset[str] = frozenset()
    position_key: tuple[str, ...] = ()
    """The declared key, if it holds a row's position in a file. `key_properties` is then empty."""

    @classmethod
    def of_schema(cls, schema: dict[str, Any], key_properties: Sequence[str]) -> "Layout":
        properties = schema.get("properties") or {}
        kinds = {name: set(_kinds(rule)) - {"null"} for name, rule in properties.items()}
        is_position = bool(positions(key_properties))
        return cls(
            columns=tuple(properties),
            dates=frozenset(name for name in kinds if kinds[name] & {"date", "date-time"}),
            objects=frozenset(name for name in kinds if kinds[name] == {"object"}),
            decimals=frozenset(name for name in kinds if "singer.decimal" in kinds[name]),
            flags=frozenset(name for name in kinds if "boolean" in kinds[name]),
            key_properties=() if is_position else tuple(key_properties),
            position_key=tuple(key_properties) if is_position else (),
            from_singer=True,
            declared=bool(properties),
        )

    def find(self, name: str) -> str | None:
        """The column of this name, in any letter case and with any space around it."""
        if name in self.columns:
            return name
        wanted = unmarked(name).strip().lower()
        matches = [column for column in self.columns if column.strip().lower() == wanted]
        if len(matches) > 1:
            raise Failure(f"`{name}` could be any of the columns {listed(matches)}. Spell it as one of them.")
        return matches[0] if matches else None


def positions(columns: Sequence[str]) -> list[str]:
    """Those that number a file's rows. They are never a key: a row inserted above takes over another's."""
    return columns_of(Column.FILE_POSITION, columns)


def unmarked(column: str) -> str:
    """Without the byte-order mark that CSV taps leave in the name of a file's first column."""
    return found[2] if (found := _AFTER_BYTE_ORDER_MARK.fullmatch(column)) else column


def _kinds(rule: Any) -> Iterator[str]:
    """The types and formats that a property's schema allows."""
    if not isinstance(rule, dict):
        return
    for keyword in ("type", "format", "anyOf", "oneOf"):
        found = rule.get(keyword)
        for each in found if isinstance(found, list) else [found]:
            yield from [each] if isinstance(each, str) else _kinds(each)
