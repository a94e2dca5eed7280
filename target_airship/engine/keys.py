"""What makes a row the same row in the next record and the next run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from airship_plugin.errors import Failure
from target_airship.input.objects import Record
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadRow
from target_airship.rows.identifiers import comparable, storable
from target_airship.rows.values import to_json
from target_airship.syncs.base import Kind, Sync


@dataclass(frozen=True)
class Key:
    of: Callable[[int, Record, str], str]
    """From a record's number, itself and its subject. Raises `BadRow`."""
    columns: list[str]
    is_natural: bool = False
    mapped: Mapping[str, str] = field(default_factory=dict)

    @property
    def signature(self) -> list[str]:
        """Keys made under another signature cannot be compared with these."""
        lowered = (column.lower() for column in self.columns)
        names = [f"{name} (map {self.mapped[name]})" if name in self.mapped else name for name in lowered]
        return [*names, "(natural)"] if self.is_natural and len(names) > 1 else names


def row_key(sync: Sync, binding: Binding) -> Key:
    return replace(_chosen(sync, binding), mapped=sync.mapped)


def _chosen(sync: Sync, binding: Binding) -> Key:
    once, stream = sync.kind is Kind.ONCE, sync.mode == "stream"
    names = sync.settings.get("key") or binding.layout.key_properties
    if names and (once or not stream):
        return _from_columns([binding.column(name, "the key") for name in names])
    if once and stream and not (sync.is_message and binding.layout.from_singer):
        return Key(lambda seq, record, subject: str(seq), [])  # A retry keeps its number.
    if sync.has_natural_key and not (once and stream):
        return _natural(sync, binding)
    raise Failure(
        "The rows have no key, so a repeat could not be told from a new row. Give `key`: the columns that identify one."
    )


def _from_columns(columns: list[str]) -> Key:
    columns.sort(key=str.lower)
    first, empty = columns[0], f"The key ({', '.join(f'`{column}`' for column in columns)}) is empty."

    def single(seq: int, record: Record, subject: str) -> str:
        if not (key := comparable(record.get(first))):
            raise BadRow(empty)
        return storable(key)

    def compound(seq: int, record: Record, subject: str) -> str:
        if not any(parts := [comparable(record.get(column)) for column in columns]):
            raise BadRow(empty)
        return storable(to_json(parts))

    return Key(single if len(columns) == 1 else compound, columns)


def _natural(sync: Sync, binding: Binding) -> Key:
    """The identifier, with the values that come from columns. Constants may change under a key."""
    fields = {name: sync.fields[name] for name in sync.key_fields if name in binding.columns}
    columns = [binding.columns[name] for name in (binding.identifier, *fields)]
    if not fields:
        return Key(lambda seq, record, subject: storable(subject), columns, is_natural=True)
    read = binding.fields(fields)
    suffix = binding.remembering(fields, lambda record: " " + to_json([*map(read(record).get, fields)]))
    return Key(
        lambda seq, record, subject: storable(subject + suffix(record, subject)), columns, is_natural=True
    )
