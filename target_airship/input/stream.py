"""One stream of the input: its columns, as they are declared or come to light, and who reads it."""

import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from target_airship.input.evidence import Evidence
from target_airship.input.layout import Layout, unmarked
from target_airship.input.objects import BadInput, Record, lenient

MAX_COLUMNS = 10_000

# As numbers are printed. A spreadsheet's column of numbers can also hold text, such as `007` or `n/a`.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?|NaN|-?Infinity")


class Stream:
    def __init__(self, name: str, layout: Layout | None = None) -> None:
        self.name = name
        self.evidence = Evidence()
        self.readers: list[Callable[[list[Record]], None]] = []
        self.sources: set[str] = set()
        self.records = 0
        self.declare(layout or Layout())

    def declare(self, layout: Layout) -> None:
        self.layout = layout
        self._spellings = set(layout.columns)
        self._respelt: dict[str, str] = {}

    def receive(self, records: list[Record]) -> None:
        self.records += len(records)
        if self.readers:
            records = self.learn(records)
            self._read_decimals(records)
        for read in self.readers:
            read(records)

    def learn(self, records: list[Record]) -> list[Record]:
        """Take in any new columns, and return the records with each column spelt one way."""
        if not self._spellings.issuperset(present := set[str]().union(*records)):
            self._add_columns(records)
        if present.isdisjoint(self._respelt):
            return records
        return [self._respell(record) for record in records]

    def _read_decimals(self, records: list[Record]) -> None:
        for column in self.layout.decimals:
            for record in records:
                if column in record:
                    record[column] = as_number(record[column])

    def _add_columns(self, records: list[Record]) -> None:
        columns = list(self.layout.columns)
        by_lower = {column.lower(): column for column in columns}
        for record in records:
            for name in (name for name in record if name not in self._spellings):
                plain = unmarked(name)
                if (known := by_lower.get(plain.lower())) is None:
                    columns.append(known := by_lower.setdefault(plain.lower(), plain))
                elif known in record:  # A second column beside its namesake.
                    columns.append(known := name)
                self._spellings.update((name, known))
                if known != name:
                    self._respelt[name] = known
        if len(self._spellings) > MAX_COLUMNS:
            raise BadInput(f"The stream `{self.name}` has more than {MAX_COLUMNS:,} different columns.")
        self.layout = replace(self.layout, columns=tuple(columns))

    def _respell(self, record: Record) -> Record:
        respelt = self._respelt
        return {
            name if respelt.get(name, name) in record else respelt[name]: value
            for name, value in record.items()
        }


def as_number(value: Any) -> Any:
    """The number that a text spells. Any other value stays as it is."""
    return lenient.decode(value) if type(value) is str and _NUMBER.fullmatch(value) else value
