"""The staged records that share a key, brought together so that they can be merged."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import sqlalchemy as sa

from target_airship.ledger.lines import has_source
from target_airship.ledger.scratch import merged, repeated, seqs, siblings
from target_airship.ledger.staged import Fate, Staged
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import lines


class Siblings:
    def __init__(self, ledger: SyncLedger, staged: Staged) -> None:
        self._db = ledger.db
        self._staged = staged
        is_staged = lines.c.key.in_(sa.select(staged.c.key))
        self._has_source = ledger.owns(lines) & has_source & lines.c.body.is_not(None) & is_staged
        for table in (siblings, merged):
            self._db.empty(table)

    def sources(self) -> Iterator[Any]:
        """(key, source) for the staged rows that the ledger keeps a record of. Call it in a transaction."""
        return chain.from_iterable(
            self._db.scan(sa.select(lines.c.key, lines.c.source).where(self._has_source), at_a_time=100)
        )

    def in_input_order(self) -> Iterator[tuple[int, str, int]]:
        """(seq, key, verdict), apart from the rows that Airship has rejected before."""
        new, recalled = self._staged.c, self._staged.recalled.c
        is_retry = sa.exists().where(recalled.seq == new.seq, recalled.fate == Fate.RETRY)
        keys = sa.union(sa.select(repeated.c.key), sa.select(siblings.c.key))
        self._db.fill(seqs, sa.select(new.seq).where(new.key.in_(keys), ~is_retry).distinct())
        self._staged.index_by_record()
        found = (
            sa.select(sa.func.min(new[each])).where(new.seq == seqs.c.seq).scalar_subquery().label(each)
            for each in ("key", "verdict")
        )
        return chain.from_iterable(self._db.pages(sa.select(seqs.c.seq, *found), tuple[int, str, int]))

    def add(self, rows: Sequence[tuple[str, int, int, str]]) -> None:
        self._db.load(siblings, siblings.c.keys(), rows)

    def by_key(self) -> Iterator[Any]:
        """(key, seq, verdict, record). Call it in a transaction."""
        return chain.from_iterable(
            self._db.scan(sa.select(siblings).order_by(siblings.c.key, siblings.c.seq), at_a_time=100)
        )

    def add_merged(self, rows: Sequence[tuple[int, str]]) -> None:
        self._db.load(merged, merged.c.keys(), rows)

    def unstage_merged(self) -> None:
        self._staged.has_merged = bool(self._staged.drop(self._staged.c.seq.in_(sa.select(merged.c.seq))))

    def merged(self) -> Iterator[list[tuple[int, str]]]:
        return self._db.pages(sa.select(merged), tuple[int, str], bulky=merged.c.record)
