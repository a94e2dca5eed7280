"""Turning away the records that are deleted or do not match `where`."""

from collections.abc import Callable, Mapping
from typing import Any

from target_airship.input.layout import DELETED_AT
from target_airship.input.objects import Record
from target_airship.input.stream import as_number
from target_airship.rows.binding import Binding
from target_airship.rows.deletion import is_deleted
from target_airship.rows.errors import Deleted, DeletedElsewhere, Ignored
from target_airship.rows.identifiers import comparable
from target_airship.rows.values import FLAGS

Wanted = set[str | bool]
"""The spellings that match, by `comparable`, and the Booleans that do."""


def screen(binding: Binding, settings: Mapping[str, Any]) -> Callable[[Record], None] | None:
    """A check that raises for such a record; None if there can be none."""
    markers = _deletion_columns(binding, settings)
    where = [(binding.column(name, "`where`"), given) for name, given in settings.get("where", {}).items()]
    conditions = [(column, _wanted(given, column in binding.layout.decimals)) for column, given in where]

    def check(record: Record) -> None:
        for column in markers:  # First, because a deleted row may carry only its key.
            if (value := record.get(column)) and is_deleted(value, column):
                carried = [
                    (record[name], wanted) for name, wanted in conditions if record.get(name) is not None
                ]
                matches = all(_matches(value, wanted) for value, wanted in carried)
                raise (Deleted if matches else DeletedElsewhere)("deleted, with nothing to remove")
        for column, wanted in conditions:
            value = record.get(column)
            if (value if type(value) is bool else comparable(value)) not in wanted:  # `_matches`, inlined.
                raise Ignored("does not match `where`")

    return check if markers or conditions else None


def _matches(value: Any, wanted: Wanted) -> bool:
    return (value if type(value) is bool else comparable(value)) in wanted


def _deletion_columns(binding: Binding, settings: Mapping[str, Any]) -> list[str]:
    if settings["mode"] == "remove":  # Every row is a removal already.
        return []
    names = [binding.layout.find(DELETED_AT), settings.get("deleted_column")]
    return [binding.column(name, "`deleted_column`") for name in names if name]


def _wanted(given: Any, is_decimal: bool) -> Wanted:
    values = given if isinstance(given, list) else [given]
    spellings = {comparable(as_number(value) if is_decimal else value) for value in values}
    # MySQL's 1 arrives as `true`, and a CSV file's flag as text.
    wanted: Wanted = {*spellings, *(FLAGS[word] for word in map(str.lower, spellings) if word in FLAGS)}
    for flag in (value for value in values if isinstance(value, bool)):
        words = [word for word in FLAGS if FLAGS[word] is flag]
        wanted.update(words, map(str.upper, words), map(str.title, words))
    return wanted
