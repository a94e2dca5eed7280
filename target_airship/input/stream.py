"""One stream of the input: its columns, as they are declared or come to light, and who reads it."""

from collections.abc import Callable

from msgspec.structs import replace

from target_airship.input.evidence import Evidence
from target_airship.input.layout import Layout
from target_airship.input.objects import BadInput, Record

MAX_COLUMNS = 10_000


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
        for read in self.readers:
            read(records)

    def learn(self, records: list[Record]) -> list[Record]:
        """Take in any new columns, and return the records with each column spelt one way."""
        if not self._spellings.issuperset(present := set[str]().union(*records)):
            self._add_columns(records)
        if present.isdisjoint(self._respelt):
            return records
        return [self._respell(record) for record in records]

    def _add_columns(self, records: list[Record]) -> None:
        columns = list(self.layout.columns)
        by_lower = {column.lower(): column for column in columns}
        for record in records:
            for name in (name for name in record if name not in self._spellings):
                self._spellings.add(name)
                known = by_lower.setdefault(name.lower(), name)
                if known in record:  # New, or else a second column beside its namesake.
                    columns.append(name)
                else:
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
