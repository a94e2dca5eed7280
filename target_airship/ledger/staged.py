"""A window of one sync's input, as lines in a temporary table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

import sqlalchemy as sa

from target_airship.ledger import scratch
from target_airship.ledger.database import Condition
from target_airship.ledger.scratch import repeated, seqs
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.model import KEYLESS, Line, Verdict

SENDABLE_COLUMNS = ("seq", "key", "subject", *Line.__struct_fields__)
UNSENDABLE_COLUMNS = ("seq", "key", "subject", "item", "owner", "verdict", "reason")
CHOICE_COLUMNS = ("seq", "key", "subject", "item", "request", "topic", "choice")

Rows = Sequence[Sequence[Any]]


class Fate(IntEnum):
    """What a run is to do with a problem whose row does not come again."""

    TAKE = 0
    RETRY = 1  # It was rejected.
    TAKE_AS_ASKED = 2  # A person has released it.
    WAIT = 3


def keyless(key: sa.ColumnElement[Any]) -> Condition:
    return key.startswith(KEYLESS)


class Staged:
    def __init__(self, ledger: SyncLedger, *, paged: bool) -> None:
        self._db = ledger.db
        self.table = scratch.staged(ledger.id, paged=paged)
        self.recalled = scratch.recalled(ledger.id)
        self.choices = scratch.choices(ledger.id)
        self.c = self.table.c
        self.clear()

    def clear(self) -> None:
        for table in (self.table, self.recalled, self.choices):
            self._db.empty(table)
        self._db.expect_few_rows()
        self._loaded = 0
        self.has_choices = self.has_recalled = self.has_merged = self.has_rows_of_several_lines = False

    def add(self, sendable: Rows, unsendable: Rows, choices: Rows = ()) -> None:
        if sendable:
            # Most syncs leave most columns empty, and loading a cell costs the same whatever is in it.
            by_column = dict(zip(SENDABLE_COLUMNS, zip(*sendable, strict=True), strict=True))
            filled = {name: cells for name, cells in by_column.items() if any(cells)}
            self._db.load(self.table, list(filled), [*zip(*filled.values(), strict=True)])
            self.has_rows_of_several_lines |= len(set(by_column["seq"])) < len(sendable)
        for table, columns, rows in (
            (self.table, UNSENDABLE_COLUMNS, unsendable),
            (self.choices, CHOICE_COLUMNS, choices),
        ):
            if rows:
                self._db.load(table, columns, rows)
        self._loaded += len(sendable) + len(unsendable)
        self.has_choices |= bool(choices)

    def note_recalled(self, rows: Sequence[tuple[int, str | None, int]]) -> None:
        self._db.load(self.recalled, ("seq", "key", "fate"), rows)
        self.has_recalled |= bool(rows)

    def make_deletions_wait(self) -> None:
        deletions = sa.select(self.c.seq).where(self.c.verdict == Verdict.DELETE)
        taken = (self.recalled.c.fate == Fate.TAKE) & self.recalled.c.seq.in_(deletions)
        self._db.run(self.recalled.update().where(taken).values(fate=Fate.WAIT))

    def index(self) -> None:
        """Sorting once after the load is several times quicker than keeping an index during it."""
        for table, columns in ((self.table, "key, seq"), (self.choices, "subject")):
            self._db.sql(f"CREATE INDEX IF NOT EXISTS {table.name}_index ON {table.name} ({columns})")
            self._db.analyze(table, self._loaded)
        self._db.analyze(self.recalled, self._loaded)

    def find_repeated_keys(self) -> int:
        """Fills `repeated` with the last record of each."""
        last, c = sa.func.max(self.c.seq), self.c
        keys = sa.select(c.key, last).group_by(c.key).having(last > sa.func.min(c.seq), ~keyless(c.key))
        return self._db.fill(repeated, keys)

    def drop_replaced(self, first_seq: int, *, keep_latest_time: bool) -> int:
        """Keep the last record of each repeated key. Returns how many of the input's records that drops."""
        c, is_repeated = self.c, self.c.key.in_(sa.select(repeated.c.key))
        if keep_latest_time and self.any(is_repeated, c.occurred > 0):
            other = self.table.alias()
            latest = sa.select(sa.func.max(other.c.occurred)).where(other.c.key == c.key).scalar_subquery()
            is_last = c.seq.in_(sa.select(repeated.c.seq))
            self._db.run(self.table.update().where(is_repeated, is_last).values(occurred=latest))
        earlier = is_repeated & sa.exists().where(repeated.c.key == c.key, repeated.c.seq > c.seq)
        replaced = self.count(earlier, c.seq >= first_seq)
        self.drop(earlier)
        return replaced

    def drop_beside_others(self, least: Verdict, first_seq: int, *, from_seq: int) -> Counter[str | None]:
        """Drop the input's records of this verdict or above whose key another record has, counting from that one.

        Returns how many, by the reason that they had nothing to send.
        """
        c = self.c
        others = sa.select(c.key).where(c.verdict < least, c.seq >= from_seq).correlate(None)
        return self._drop_counting((c.verdict >= least) & (c.seq >= first_seq) & c.key.in_(others))

    def drop_ignored_unless_kept(self, first_seq: int) -> Counter[str | None]:
        c, kept = self.c, self.table.alias()
        is_kept = sa.exists().where(
            kept.c.key == c.key, kept.c.seq < first_seq, kept.c.verdict == Verdict.IGNORE
        )
        return self._drop_counting((c.verdict == Verdict.IGNORE) & (c.seq >= first_seq) & ~is_kept)

    def _drop_counting(self, condition: Condition) -> Counter[str | None]:
        if counts := self.count_by_reason(condition):
            self.drop(condition)
        return counts

    def withdraw(self, fates: Sequence[Fate]) -> None:
        """Take out the records of each key whose last record is a problem with one of these fates."""
        recalled, c = self.recalled.c, self.c
        is_last = ~sa.exists().where(c.key == recalled.key, c.seq > recalled.seq)
        keys = sa.select(recalled.key).where(recalled.fate.in_(fates), is_last)
        if self._db.fill(scratch.withdrawn, keys.where(recalled.key.is_not(None)).distinct()):
            withdrawn = sa.select(scratch.withdrawn)
            self._db.run(self.recalled.update().where(recalled.key.in_(withdrawn)).values(fate=Fate.WAIT))
            for table in (self.table, self.choices):
                self._db.run(table.delete().where(table.c.key.in_(withdrawn)))

    def drop_overtaken(self) -> None:
        """Where every record counts: take out the problems that a later record repeats, deletes or outdates.

        An unsent record that is taken as input is not outdated by a different one, which may say less.
        """
        recalled, kept, later = self.recalled.c, self.c, self.table.alias()
        is_repeat = sa.and_(*(later.c[name] == kept[name] for name in ("verdict", "item", "body")))
        replaces = (
            is_repeat | (later.c.verdict == Verdict.DELETE) | recalled.fate.in_([Fate.WAIT, Fate.RETRY])
        )
        has_later = sa.exists().where(later.c.key == kept.key, later.c.seq > kept.seq, replaces)
        overtaken = sa.select(kept.seq).where(recalled.seq == kept.seq, has_later)
        if self._db.fill(seqs, overtaken.distinct()):
            self.drop(kept.seq.in_(sa.select(seqs.c.seq)))

    def drop(self, condition: Condition) -> int:
        return self._db.run(self.table.delete().where(condition))

    def skip(self, condition: Condition, reason: str) -> None:
        """Turn lines that were to be sent or rejected into lines with nothing to send."""
        self._db.run(self.table.update().where(condition).values(verdict=Verdict.SKIP, reason=reason))

    def reject(self, condition: Condition, reason: str) -> None:
        self._db.run(self.table.update().where(condition).values(verdict=Verdict.REJECT, reason=reason))

    def count(self, *conditions: Condition) -> int:
        """Of records, not lines."""
        return int(self._db.scalar(sa.select(sa.func.count(self.c.seq.distinct())).where(*conditions)))

    def any(self, *conditions: Condition) -> bool:
        return self._db.any(self.c.id.is_not(None), *conditions)

    def count_lines(self) -> int:
        return self._db.count(self.table)

    def span_of_times(self, condition: Condition) -> tuple[int, int]:
        """The earliest `occurred` and the latest; zeros if there is none."""
        ((earliest, latest),) = self._db.all(
            sa.select(sa.func.min(self.c.occurred), sa.func.max(self.c.occurred)).where(condition)
        )
        return earliest or 0, latest or 0

    def count_with(self, verdict: Verdict) -> int:
        return self.count(self.c.verdict == verdict)

    def count_keyless(self) -> int:
        return self.count(keyless(self.c.key))

    def count_by_reason(self, *conditions: Condition) -> Counter[str | None]:
        """Why each record has nothing to send; None for those that have."""
        with_reason = sa.select(self.c.reason, sa.func.count(self.c.seq.distinct())).group_by(self.c.reason)
        counts = Counter(dict(self._db.all(with_reason.where(self.c.verdict >= Verdict.SKIP, *conditions))))
        counts[None] += self.count(self.c.verdict <= Verdict.REJECT, *conditions)
        return +counts

    def bodies(self) -> Iterator[list[str]]:
        """Pages of the bodies to be sent, in the order of their records. Each record must have only one."""
        by = self.c.id
        if self.has_recalled or self.has_merged:  # Then they were not staged in that order.
            by = self.index_by_record()
        query = sa.select(by, self.c.body).where(self.c.verdict == Verdict.SEND)
        return (
            [body for _, body in page] for page in self._db.pages(query, tuple[int, str], bulky=self.c.body)
        )

    def index_by_record(self) -> sa.Column[int]:
        self._db.sql(f"CREATE INDEX IF NOT EXISTS {self.table.name}_seq ON {self.table.name} (seq)")
        return self.c.seq
