"""How a REST stream is declared: its columns, where each finds its value, and where the items come from."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from airship_client.client import Client
from airship_client.paging import Item, items
from airship_plugin.settings import Schema


class Unreadable(Exception):
    """One stream has failed, and the others can go on."""


class Kind(NamedTuple):
    schema: Schema
    convert: Callable[[Any], Any] = lambda value: value


def moment(value: str | int) -> datetime:
    """Airship gives ISO 8601, in which no zone means UTC, or milliseconds since 1970."""
    parsed = (
        datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value / 1000, UTC)
    )
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def _figure(value: Any) -> Any:
    """Reports give -1 for a figure that does not apply, which would spoil a sum."""
    return None if value == -1 else value


TEXT = Kind({"type": "string"}, str)
FLAG = Kind({"type": "boolean"})
COUNT = Kind({"type": "integer"}, _figure)
NUMBER = Kind({"type": "number"}, _figure)
TIME = Kind({"type": "string", "format": "date-time"}, lambda value: moment(value).isoformat())
DATE = Kind({"type": "string", "format": "date"})
TEXTS = Kind({"type": "array", "items": {"type": "string"}})
OBJECT = Kind({"type": "object", "additionalProperties": True})
OBJECTS = Kind({"type": "array", "items": OBJECT.schema})


class Column:
    """`sources` are dotted paths into Airship's item, and the first with a value wins. By default, the name."""

    def __init__(self, name: str, kind: Kind, description: str, *sources: str) -> None:
        self.name = name
        self.kind = kind
        self.description = description
        self._paths = [source.split(".") for source in sources or [name]]

    def value(self, item: Item) -> Any:
        for path in self._paths:
            found: Any = item
            for key in path:
                found = found.get(key) if isinstance(found, dict) else None
            if found is not None:
                return self.kind.convert(found)
        return None


class Period(NamedTuple):
    """Both ends are included, as in Airship's reports."""

    start: datetime
    end: datetime


class Wanted(NamedTuple):
    columns: Collection[str]
    period: Period | None = None


@dataclass(frozen=True)
class Table:
    name: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    fetch: Callable[[Client, Wanted], Iterable[Item]]
    scope: str | None
    """The OAuth scope that it needs. None where Airship takes no OAuth."""
    dated_by: str | None = None
    """The replication key of a table that is read a period at a time. Any other is read whole."""

    @property
    def schema(self) -> Schema:
        properties = {column.name: self._column_schema(column) for column in self.columns}
        return {"type": "object", "properties": properties}

    def _column_schema(self, column: Column) -> Schema:
        types = [column.kind.schema["type"], *([] if column.name in self.key else ["null"])]
        return {**column.kind.schema, "type": types, "description": column.description}


def listing(
    path: str, key: str, enrich: Callable[[Item], Item] = lambda item: {}
) -> Callable[[Client, Wanted], Iterable[Item]]:
    """Fetches one paged listing. `enrich` works out the values that no path leads to."""
    return lambda client, wanted: (item | enrich(item) for item in items(client, path, key))
