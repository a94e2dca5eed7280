"""Turning away the records that are deleted or do not match `where`."""

from collections.abc import Callable, Mapping
from typing import Any

from target_airship.input.layout import DELETED_AT
from target_airship.input.objects import Record
from target_airship.rows import dates
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadValue, Deleted, DeletedElsewhere, Ignored
from target_airship.rows.identifiers import comparable

_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", ""), False
)


def screen(binding: Binding, settings: Mapping[str, Any]) -> Callable[[Record], None] | None:
    """A check that raises for such a record; None if there can be none."""
    flags = _deletion_columns(binding, settings)
    conditions = [
        (binding.column(column, "`where`"), _spellings(wanted))
        for column, wanted in settings.get("where", {}).items()
    ]

    def check(record: Record) -> None:
        for column in flags:  # First, because a deleted row may carry only its key.
            if (value := record.get(column)) and _is_set(value, column):
                carried = [
                    (record[name], wanted) for name, wanted in conditions if record.get(name) is not None
                ]
                matches = all(comparable(value) in wanted for value, wanted in carried)
                raise (Deleted if matches else DeletedElsewhere)("deleted, with nothing to remove")
        for column, wanted in conditions:
            if comparable(record.get(column)) not in wanted:
                raise Ignored("does not match `where`")

    return check if flags or conditions else None


def _deletion_columns(binding: Binding, settings: Mapping[str, Any]) -> list[str]:
    if settings["mode"] == "remove":  # Every row is a removal already.
        return []
    names = [binding.layout.find(DELETED_AT), settings.get("deleted_column")]
    return [binding.column(name, "`deleted_column`") for name in names if name]


def _spellings(wanted: Any) -> set[str]:
    values = wanted if isinstance(wanted, list) else [wanted]
    spellings = {comparable(value) for value in values}
    for flag in (value for value in values if isinstance(value, bool)):
        words = [word for word in _FLAGS if word and _FLAGS[word] is flag]
        spellings.update(words, map(str.upper, words), map(str.title, words))
    return spellings


def _is_set(value: Any, column: str) -> bool:
    word = comparable(value)
    if (flag := _FLAGS.get(word.lower())) is not None:
        return flag
    if dates.recognised(word) or (word.partition(".")[0].isdecimal() and len(word) >= 9):  # Epoch times too.
        return True
    raise BadValue("is neither a flag nor a time, so cannot say if the row is deleted", value).in_column(
        column
    )
