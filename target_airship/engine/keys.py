"""What makes a row the same row in the next record and the next run."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass

from airship_plugin.errors import Failure
from target_airship.input.objects import Record
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadRow
from target_airship.rows.identifiers import comparable, storable
from target_airship.rows.values import to_json
from target_airship.syncs.base import Kind, Sync
from target_airship.syncs.messages import MessageSync


@dataclass(frozen=True)
class Key:
    of: Callable[[Record, str], str]
    """From a record and its subject. Raises `BadRow`."""
    signature: list[str]
    """Keys made under another signature cannot be compared with these."""
    is_natural: bool = False


def row_key(sync: Sync, binding: Binding) -> Key:
    once, stream = sync.kind is Kind.ONCE, sync.mode == "stream"
    names = sync.settings.get("key") or binding.layout.key_properties
    if names and (once or not stream):
        return _from_columns(sorted(binding.column(name, "the key") for name in names))
    if once and stream and not (isinstance(sync, MessageSync) and binding.layout.from_singer):
        return Key(lambda record, subject: uuid.uuid4().hex, [])
    if sync.has_natural_key and not (once and stream):
        return _natural(sync, binding)
    raise Failure(
        "The rows have no key, so a repeat could not be told from a new row. Give `key`: the columns that identify one."
    )


def _from_columns(columns: list[str]) -> Key:
    columns.sort(key=str.lower)
    first, empty = columns[0], f"The key ({', '.join(f'`{column}`' for column in columns)}) is empty."

    def single(record: Record, subject: str) -> str:
        if not (key := comparable(record.get(first))):
            raise BadRow(empty)
        return storable(key)

    def compound(record: Record, subject: str) -> str:
        if not any(parts := [comparable(record.get(column)) for column in columns]):
            raise BadRow(empty)
        return storable(to_json(parts))

    return Key(single if len(columns) == 1 else compound, [column.lower() for column in columns])


def _natural(sync: Sync, binding: Binding) -> Key:
    """The identifier, with the values that come from columns. Constants may change under a key."""
    fields = {field: sync.fields[field] for field in sync.key_fields if field in binding.columns}
    signature = [binding.columns[field].lower() for field in (binding.identifier, *fields)]
    if not fields:
        return Key(lambda record, subject: storable(subject), signature, is_natural=True)
    read = binding.fields(fields)
    suffix = binding.remembering(fields, lambda record: " " + to_json([*map(read(record).get, fields)]))
    return Key(
        lambda record, subject: storable(subject + suffix(record, subject)), signature, is_natural=True
    )
