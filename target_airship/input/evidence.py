"""Signs that a stream did or did not arrive whole. A dead tap looks just like a finished one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from target_airship.input.objects import Record
from target_airship.input.taps import BOOKMARKS, Bookmark, Column, columns_of

ROW_COUNT = "_row_count"

_ADD_A_COUNT = f"Add `count(*) over () as {ROW_COUNT}` to the model"
_NO_ROWS = (
    "no rows arrived, which is also what a failed tap looks like. Check the tap and `stream`. "
    f"A model that is really empty can say so with one row whose `{ROW_COUNT}` is 0 and other columns null."
)
_ABOUT_TRUST = (
    "If the tap sends every row on every run and can never be cut off, you can set `trust_end_of_input: true` "
    "on the sync instead. Never set it for a tap that sends only changes, such as a log-based or incremental "
    "one: every row that had not changed would count as gone."
)


@dataclass
class Evidence:
    rows: int = 0
    announced: bool = False
    incremental: bool = False
    confirms_early: bool = False
    """The tap tells its database that a change is delivered as soon as it has written it."""
    activated: bool = False
    torn: bool = False
    claims: set[Decimal | None] = field(default_factory=set)
    """The different values of `_row_count`, or enough of them to show that they differ."""
    version: object = None
    """That of the last record, if it had one."""
    earlier_version: object = None
    """The version that the sync's last run saw. Syncs share a stream's evidence, so each sets it as it asks."""
    resumed: bool = False
    """STATE shows that the tap took up a full table where an earlier run left off."""
    _opened: bool = False
    """An ACTIVATE_VERSION came before the first record, as it does in a table's first load."""
    _from_the_top: bool = False
    """The input shows where the tap started, and nothing there could have made it skip a row."""
    _has_snapshot: bool = False
    _log_sign: str | None = None
    """What shows that the stream is change capture."""
    _increment_sign: str | None = None
    """What suggests, short of showing it, that the tap sends only changes."""
    _rows_at_schema: int = 0

    @property
    def change_capture(self) -> bool:
        """Signs in STATE count only once the input has ended."""
        return self._log_sign is not None

    def declare(self, columns: Sequence[str], bookmark_properties: Sequence[str]) -> None:
        self.announced, self.activated, self._rows_at_schema = True, False, self.rows
        self.incremental |= bool(bookmark_properties)
        own = [*bookmark_properties, *_added_by_the_tap(columns)]
        self.confirms_early |= bool(columns_of(Column.CONFIRMED_EARLY, own))
        for column in columns_of(Column.LOG_POSITION, own)[:1]:
            self._note_log(f"it has the column `{column}`")

    def begin(self, bookmark: Collection[str] | None, *, by_activation: bool) -> None:
        """Takes the keys of the bookmark that the tap starts from."""
        kinds = {BOOKMARKS.get(key) for key in bookmark or ()}
        self.resumed |= Bookmark.HALF_WAY in kinds
        self._opened |= by_activation
        self._from_the_top = (self._opened or bookmark is not None) and kinds <= {Bookmark.NO_PLACE}

    def count(self, records: list[Record], column: str | None) -> None:
        if not self.rows:  # Rows that a log-based tap copies from the table have no place in the log.
            self._has_snapshot = any(
                records[0][name] is None for name in columns_of(Column.LOG_POSITION, records[0])
            )
        self.rows += len(records)
        self.announced, self.activated = True, False
        if column is None:
            self.claims.add(None)
        elif len(self.claims) < 2:
            values = [record.get(column) for record in records]
            alike = values.count(values[0]) == len(values)
            self.claims.update(map(_claim, values[:1] if alike else values))

    def activate(self, version: object) -> None:
        # The SDK's taps send SCHEMA and activate before the first record of each partition. So an activation proves
        # the table whole only if records have come since the last SCHEMA.
        self.activated = self.rows > self._rows_at_schema and self.version in (None, version)

    def end(self, columns: Sequence[str], bookmark: Collection[str] | None) -> None:
        """Takes every column that a tap's records had, and the keys of its last bookmark."""
        for column in columns_of(Column.DELETION, _added_by_the_tap(columns)):
            self._increment_sign = f"it has the column `{column}`"
        for key in sorted(bookmark or ()):
            if BOOKMARKS.get(key) is Bookmark.LOG_POSITION:
                self._note_log(f"its STATE has `{key}`")
            elif BOOKMARKS.get(key) is Bookmark.NEWEST_SEEN:
                self._note_increment(key, columns)

    def merge(self, part: "Evidence") -> None:
        """What speaks against one of the streams that a stream map merges speaks against the result."""
        self.incremental |= part.incremental
        self.confirms_early |= part.confirms_early
        self.resumed |= part.resumed
        self._log_sign = self._log_sign or part._log_sign
        self._increment_sign = self._increment_sign or part._increment_sign

    @property
    def claims_empty(self) -> bool:
        return self.rows == 1 and self.claims == {0}

    def why_not_whole(self, *, trusted: bool, empty: bool, mirror: bool = True) -> str | None:
        """Why the model cannot be taken for whole, with the way out.

        `empty` says that the only row stands for an empty model. A mirror needs the whole model on every run.
        A first run that only records it (`mirror=False`) can also take an incremental tap's first full load.
        """
        if problem := self.why_partial(empty=empty, mirror=mirror):
            return problem
        if self._is_proven(trusted=trusted, mirror=mirror):
            return None
        if self.resumed:
            return (
                "the tap resumed a table that an earlier run began, so sent only the rest of it. "
                "Run it once with --full-refresh, or without its state."
            )
        if self.change_capture:
            return (
                f"the stream is change capture ({self._log_sign}), and nothing shows that it brought the whole "
                f"table. Make this one run with full-table replication, with `{ROW_COUNT}` or `trust_end_of_input`."
            )
        if self.activated:
            return (
                f"an earlier run began the table's version {self.version}, so the tap may have sent only the "
                "rest of it. Run it once with --full-refresh, or without its state. "
                f"If its version never changes: {_ADD_A_COUNT}."
            )
        if not self.rows:
            return _NO_ROWS
        if self._increment_sign and mirror:
            return (
                f"the tap seems to send only changes ({self._increment_sign}), so `trust_end_of_input` does not "
                f"count. If it does, use `upsert`. If it sends every row: {_ADD_A_COUNT}."
            )
        if self.incremental:
            return (
                f"nothing proves that the model is whole, and the stream is incremental. {_ADD_A_COUNT}, "
                "and run it again with --full-refresh."
            )
        return f"nothing proves that the model is whole. {_ADD_A_COUNT}, and run it again. {_ABOUT_TRUST}"

    def why_partial(self, *, empty: bool, mirror: bool = True) -> str | None:
        """What shows that the model is not whole, whatever else says that it is, with the way out."""
        if mirror and self.change_capture:
            return (
                f"the stream is incremental, by change capture ({self._log_sign}), so absent rows have not left. "
                "Use `upsert`, which acts on deleted rows, or replicate the full table, without any column "
                "that change capture added."
            )
        if mirror and self.incremental:
            return "the stream is incremental, so absent rows have not left. Replicate the full table, or use `upsert`."
        if contradiction := self._contradiction(empty=empty):
            refresh = " with --full-refresh" if self.incremental or self.resumed else ""
            if not self.torn and self.rows > (self._claim or self.rows):
                return (
                    f"the model is not proven whole: {contradiction}. The count is wrong, or rows came twice."
                )
            return f"the model is not whole: {contradiction}. The tap was probably cut off; run it again{refresh}."
        return None

    def _contradiction(self, *, empty: bool) -> str | None:
        if self.torn:
            return "the input ends in the middle of a line"
        if len(self.claims) > 1:
            return f"`{ROW_COUNT}` is not the same on every row"
        if (claim := self._claim) is not None and claim != self.rows and not (empty and self.claims_empty):
            return f"`{ROW_COUNT}` says {claim} rows but {self.rows} arrived"
        return None

    def _is_proven(self, *, trusted: bool, mirror: bool) -> bool:
        if self._claim is not None:
            return True
        if self.resumed:
            return False
        if self.change_capture:  # tap-mssql ends each run of changes with an ACTIVATE_VERSION too.
            return (self._opened and self.activated) or (trusted and self._has_snapshot)
        is_new = self.version is None or self.version != self.earlier_version
        if self.activated and (is_new or self._from_the_top):
            return True
        return trusted and self.announced and not (mirror and self._increment_sign)

    def _note_increment(self, key: str, columns: Sequence[str]) -> None:
        # An ACTIVATE_VERSION after an increment says only that the table's version is still the same.
        self._increment_sign, self.activated = f"its STATE has `{key}`", False
        # An incremental tap declares `bookmark_properties`. One that saves a place without them, and has a column of
        # log positions, is reading a log, even if a loader's columns made the table look like a copy.
        if not self.incremental and (positions := columns_of(Column.LOG_POSITION, columns)):
            self._note_log(f"it has the column `{positions[0]}`, and {self._increment_sign}")

    def _note_log(self, sign: str) -> None:
        self._log_sign, self.incremental = self._log_sign or sign, True

    @property
    def _claim(self) -> Decimal | None:
        return next(iter(self.claims), None)


def _added_by_the_tap(columns: Sequence[str]) -> Sequence[str]:
    """A table that a loader filled from change capture has the same columns, however it is read now."""
    return () if columns_of(Column.LOADED, columns) else columns


def _claim(value: object) -> Decimal | None:
    try:
        number = None if value is None else Decimal(str(value))
    except ArithmeticError:
        return Decimal(-1)
    return number if number is None or number.is_finite() else Decimal(-1)
