"""What makes a row the same row in the next record and the next run."""

from collections.abc import Callable
from dataclasses import dataclass

from airship_plugin.errors import Failure, listed
from target_airship.input.layout import positions
from target_airship.input.objects import Record
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadRow
from target_airship.rows.identifiers import comparable, storable
from target_airship.rows.values import to_json
from target_airship.syncs.base import Sync


@dataclass(frozen=True)
class Key:
    of: Callable[[int, Record, str], str]
    """From a record's number, itself and its subject. Raises `BadRow`."""
    columns: list[str]
    is_natural: bool = False
    """It is the identifier, with the sync's `key_fields`, for want of a declared key."""

    def signature(self, sync: Sync) -> list[str]:
        """Keys made under another signature cannot be compared with these."""
        lowered = (column.lower() for column in self.columns)
        names = [f"{name} (map {sync.mapped[name]})" if name in sync.mapped else name for name in lowered]
        return [*names, "(natural)"] if self.is_natural and len(names) > 1 else names


def row_key(sync: Sync, binding: Binding) -> Key:
    return _declared(sync, binding) or natural_key(sync, binding)


def firing_key(sync: Sync, binding: Binding) -> Key:
    """A named user's ID is case-sensitive, but a row must not fire again because a UUID is now in capitals."""
    if not (key := row_key(sync, binding)).is_natural:
        return key
    return Key(lambda seq, record, subject: storable(fold_uuid(subject)), key.columns, is_natural=True)


def event_key(sync: Sync, binding: Binding) -> Key:
    """In endless input a person can have many events, so the identifier is no key."""
    # With no declared key, the record's number serves. A record that is kept for a later run keeps its number.
    return _declared(sync, binding) or Key(lambda seq, record, subject: str(seq), [])


def message_key(sync: Sync, binding: Binding) -> Key:
    """A tap repeats records after a crash, and only a key keeps their messages from going twice."""
    if not (key := event_key(sync, binding)).columns and binding.layout.from_singer:
        raise _no_key(binding)
    return key


def natural_key(sync: Sync, binding: Binding) -> Key:
    """The identifier, with the key fields that come from columns.

    Constants are left out, so that editing one in `values` changes each row and does not make it a new one.
    """
    if not sync.has_natural_key:
        raise _no_key(binding)
    fields = {name: sync.fields[name] for name in sync.key_fields if name in binding.columns}
    columns = [binding.columns[name] for name in (binding.identifier, *fields)]
    if not fields:
        return Key(lambda seq, record, subject: storable(subject), columns, is_natural=True)
    read = binding.fields(fields)
    suffix = binding.remembering(fields, lambda record: " " + to_json([*map(read(record).get, fields)]))
    return Key(
        lambda seq, record, subject: storable(subject + suffix(record, subject)), columns, is_natural=True
    )


def fold_uuid(text: str) -> str:
    return folded if (folded := comparable(text)) == text.lower() else text


def _declared(sync: Sync, binding: Binding) -> Key | None:
    if not (names := sync.settings.get("key") or binding.layout.key_properties):
        return None
    if found := positions(names):
        raise Failure(
            f"{listed(found)} is a row's position in a file, which cannot be its `key`: {_POSITIONS_SHIFT}"
        )
    columns = sorted((binding.column(name, "the key") for name in names), key=str.lower)
    first, empty = columns[0], f"The key ({listed(columns)}) is empty."

    def single(seq: int, record: Record, subject: str) -> str:
        if not (key := comparable(record.get(first))):
            raise BadRow(empty)
        return storable(key)

    def compound(seq: int, record: Record, subject: str) -> str:
        if not any(parts := [comparable(record.get(column)) for column in columns]):
            raise BadRow(empty)
        return storable(to_json(parts))

    if sync.ignores_case and columns == [binding.columns.get(binding.identifier)]:
        return Key(lambda seq, record, subject: storable(subject) or single(seq, record, subject), columns)
    return Key(single if len(columns) == 1 else compound, columns)


def _no_key(binding: Binding) -> Failure:
    position = binding.layout.position_key
    return Failure(
        "The rows have no key, so a repeat could not be told from a new row. Give `key`: the columns that identify one."
        + f" The stream's own key, {listed(position)}, is a position in a file: {_POSITIONS_SHIFT}"
        * bool(position)
    )


_POSITIONS_SHIFT = "a row inserted above would take over another's."
