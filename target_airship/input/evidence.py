"""Signs that a stream did or did not arrive whole. A dead tap looks just like a finished one."""

from dataclasses import dataclass, field
from decimal import Decimal

from target_airship.input.objects import Record

ROW_COUNT = "_row_count"


@dataclass
class Evidence:
    rows: int = 0
    announced: bool = False
    incremental: bool = False
    activated: bool = False
    torn: bool = False
    claims: set[Decimal | None] = field(default_factory=set)
    """The different values of `_row_count`, or enough of them to show that they differ."""
    version: object = None
    """That of the last record, if it had one."""
    _rows_at_schema: int = 0

    def count(self, records: list[Record], column: str | None) -> None:
        self.rows += len(records)
        self.announced, self.activated = True, False
        if column is None:
            self.claims.add(None)
        elif len(self.claims) < 2:
            values = [record.get(column) for record in records]
            alike = values.count(values[0]) == len(values)
            self.claims.update(map(_claim, values[:1] if alike else values))

    def declare(self, *, incremental: bool) -> None:
        self.incremental |= incremental
        self.announced, self.activated, self._rows_at_schema = True, False, self.rows

    def activate(self, version: object) -> None:
        # The SDK's taps send SCHEMA and activate before the first record of each partition.
        self.activated = self.rows > self._rows_at_schema and self.version in (None, version)

    @property
    def claims_empty(self) -> bool:
        return self.rows == 1 and self.claims == {0}

    def contradiction(self, *, empty: bool) -> str | None:
        """Why the stream cannot be whole, whatever else says that it is."""
        if self.torn:
            return "the input ends in the middle of a line"
        if len(self.claims) > 1:
            return f"`{ROW_COUNT}` is not the same on every row"
        if (claim := self._claim) is not None and claim != self.rows and not (empty and self.claims_empty):
            return f"`{ROW_COUNT}` says {claim} rows but {self.rows} arrived"
        return None

    def proves_whole(self, *, trusted: bool, empty: bool) -> bool:
        shown = self._claim is not None or self.activated or (trusted and self.announced)
        return shown and not self.contradiction(empty=empty)

    @property
    def _claim(self) -> Decimal | None:
        return next(iter(self.claims), None)


def _claim(value: object) -> Decimal | None:
    try:
        number = None if value is None else Decimal(str(value))
    except ArithmeticError:
        return Decimal(-1)
    return number if number is None or number.is_finite() else Decimal(-1)
