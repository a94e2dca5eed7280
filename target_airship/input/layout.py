"""What is known of a stream's columns."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from airship_plugin.errors import Failure, listed

DELETED_AT = "_sdc_deleted_at"


class Layout(msgspec.Struct, frozen=True):
    columns: tuple[str, ...] = ()
    dates: frozenset[str] = frozenset()
    objects: frozenset[str] = frozenset()
    key_properties: tuple[str, ...] = ()
    from_singer: bool = False
    declared: bool = False
    """A SCHEMA listed the columns. Otherwise more may turn up with any record."""

    @classmethod
    def of_schema(cls, schema: dict[str, Any], key_properties: Sequence[str]) -> "Layout":
        properties = schema.get("properties") or {}
        kinds = {name: set(_kinds(rule)) - {"null"} for name, rule in properties.items()}
        return cls(
            columns=tuple(properties),
            dates=frozenset(name for name in kinds if kinds[name] & {"date", "date-time"}),
            objects=frozenset(name for name in kinds if kinds[name] == {"object"}),
            key_properties=tuple(key_properties),
            from_singer=True,
            declared=bool(properties),
        )

    def find(self, name: str) -> str | None:
        """The column of this name, in any letter case."""
        if name in self.columns:
            return name
        matches = [column for column in self.columns if column.lower() == name.lower()]
        if len(matches) > 1:
            raise Failure(f"`{name}` could be any of the columns {listed(matches)}. Spell it as one of them.")
        return matches[0] if matches else None


def _kinds(rule: Any) -> Iterator[str]:
    """The types and formats that a property's schema allows."""
    if not isinstance(rule, dict):
        return
    for keyword in ("type", "format", "anyOf", "oneOf"):
        found = rule.get(keyword)
        for each in found if isinstance(found, list) else [found]:
            yield from [each] if isinstance(each, str) else _kinds(each)
