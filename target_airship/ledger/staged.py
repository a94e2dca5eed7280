"""A window of one sync's input, held in a temporary table so that memory does not grow with it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from target_airship.ledger.account import Account
from target_airship.ledger.tables import Verdict, keyless, outbox, repeated, staging_table
from target_airship.syncs.base import Action

SENDABLE_COLUMNS = ("seq", "key", "subject", "item", "body", "due_at", "owner")
ALL_COLUMNS = (*SENDABLE_COLUMNS, "verdict", "reason")


class Staged:
    def __init__(self, account: Account, *, paged: bool) -> None:
        self._account = account
        self._ledger = account.ledger
        self.table = staging_table(account.id, paged=paged)
        self._ledger.create(self.table)
        self.lines = 0

    def add(self, sendable: Sequence[tuple[Any, ...]], others: Sequence[tuple[Any, ...]]) -> None:
        for columns, lines in ((SENDABLE_COLUMNS, sendable), (ALL_COLUMNS, others)):
            if lines:
                self._ledger.load(self.table, columns, lines)
                self.lines += len(lines)

    def index(self) -> None:
        """Sorting once after the load is several times quicker than keeping an index during it."""
        name = self.table.name
        self._ledger.sql(f"CREATE INDEX IF NOT EXISTS {name}_key ON {name} (key, seq)")
        self._ledger.analyze(self.table, self.lines)

    def find_repeated_keys(self) -> int:
        """Fills `repeated` with the last record of each."""
        staged = self.table.c
        last = sa.func.max(staged.seq)
        keys = sa.select(staged.key, last).group_by(staged.key)
        return self._ledger.fill(repeated, keys.having(last > sa.func.min(staged.seq), ~keyless(staged.key)))

    def keep_last_of_each_key(self, first_seq: int) -> int:
        """Returns how many of the input's records a later one replaced."""
        staged = self.table.c
        with self._ledger.transaction(scratch_only=True):
            if not self.find_repeated_keys():
                return 0
            later = sa.exists().where(repeated.c.key == staged.key, repeated.c.seq > staged.seq)
            earlier = staged.key.in_(sa.select(repeated.c.key)) & later
            count = sa.select(sa.func.count(staged.seq.distinct())).where(earlier, staged.seq >= first_seq)
            replaced = int(self._ledger.scalar(count))
            self._ledger.run(self.table.delete().where(earlier))
        return replaced

    def drop_ignored_beside_others(self, first_seq: int) -> int:
        staged = self.table.c
        others = (
            sa.select(staged.key)
            .where(staged.verdict != Verdict.IGNORE, staged.seq >= first_seq)
            .correlate(None)
        )
        return self._ledger.run(
            self.table.delete().where(staged.verdict == Verdict.IGNORE, staged.key.in_(others))
        )

    def drop_before(self, seq: int) -> None:
        self._ledger.run(self.table.delete().where(self.table.c.seq < seq))

    def skipped(self, first_seq: int) -> Counter[str]:
        """By reason, the input's records that had nothing to send and caused no removal."""
        staged = self.table.c
        idle = (staged.verdict >= Verdict.SKIP) & (staged.seq >= first_seq)
        query = sa.select(staged.reason, sa.func.count()).where(idle).group_by(staged.reason)
        if not (counts := Counter(dict(self._ledger.all(query)))):
            return counts
        removing = sa.select(outbox.c.seq).where(self._account.my_outbox, outbox.c.action == Action.REMOVE)
        return counts - Counter(dict(self._ledger.all(query.where(staged.seq.in_(removing)))))

    def rejected(self, *, keyless_only: bool) -> int:
        staged = self.table.c
        return self._ledger.count(
            self.table, keyless(staged.key) if keyless_only else staged.verdict == Verdict.REJECT
        )

    def ignored(self) -> int:
        return self._ledger.count(self.table, self.table.c.verdict == Verdict.IGNORE)

    def count_sendable(self, *, before_seq: int | None = None) -> int:
        staged = self.table.c
        earlier = sa.true() if before_seq is None else staged.seq < before_seq
        return self._ledger.count(self.table, staged.verdict == Verdict.SEND, earlier)

    def sendable(self) -> Iterator[list[str]]:
        """Pages of bodies, in input order."""
        staged = self.table.c
        query = sa.select(staged.id, staged.body).where(staged.verdict == Verdict.SEND)
        return ([body for _, body in page] for page in self._ledger.pages(query, tuple[int, str]))

    def clear(self) -> None:
        if self.lines:
            self._ledger.empty(self.table)
            self.lines = 0
