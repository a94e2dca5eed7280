"""What has left the model, once the window's own lines are stored."""

from typing import NamedTuple

import sqlalchemy as sa

from target_airship.ledger.comparison import Comparison
from target_airship.ledger.tables import Change, Verdict, entries, gone, keyless, outbox, rows, subjects
from target_airship.syncs.base import Action, Kind

_EVER = 2**62


class Gone(NamedTuple):
    lines: int = 0
    entries: int = 0
    """Users or memberships that no line holds any more."""


class Departures(Comparison):
    def drop(self, *, by_absence: bool, key_since: int) -> Gone:
        """Forget the stored lines that no record stands behind."""
        new, mine = self._new, self._account.my_rows
        # Each staged line is stored by now, so equal counts leave no room for a line that has gone.
        if self._ledger.count(rows, mine) == self._ledger.count(self._table, new.item.is_not(None)):
            return Gone()
        self._note_subjects_of_rejected_rows(key_since)
        # A rejected row has not left.
        rejected = sa.exists().where(new.verdict == Verdict.REJECT, new.key == rows.c.key)
        may_be_rejected = sa.exists().where(
            subjects.c.subject == rows.c.subject, rows.c.first_seq < subjects.c.seq
        )
        condition = mine & ~sa.exists().where(self._same_line) & ~rejected & ~may_be_rejected
        if not by_absence:
            condition &= rows.c.key.in_(sa.select(new.key).where(new.verdict != Verdict.IGNORE))
        row_seq = sa.func.max(rows.c.seq).over(partition_by=rows.c.key)
        query = sa.select(*rows.c["subject", "item", "key", "body", "first_seq"], row_seq).where(condition)
        if not (lines := self._ledger.fill(gone, query)):
            return Gone()
        line = ("key", "subject", "item")
        self._ledger.run(rows.delete().where(mine, sa.tuple_(*rows.c[line]).in_(sa.select(*gone.c[line]))))
        return Gone(lines, self._find_unheld_entries())

    def _note_subjects_of_rejected_rows(self, key_since: int) -> None:
        """Such a row could be any line of its subject's if it has no key, or any from under an older key."""
        new = self._new
        before = sa.func.max(sa.case((keyless(new.key), _EVER), else_=key_since))
        rejected = sa.false() if self._once else new.verdict == Verdict.REJECT
        self._ledger.fill(subjects, sa.select(new.subject, before).where(rejected).group_by(new.subject))

    def _find_unheld_entries(self) -> int:
        freed = sa.select(gone.c.subject, gone.c.item)
        theirs = self._account.my_rows & rows.c.subject.in_(sa.select(gone.c.subject))
        still_held = sa.select(rows.c.subject, rows.c.item).where(theirs)
        return self._ledger.fill(entries, freed if self._once else freed.except_(still_held))

    def share_of_entries_before(self, seq: int) -> tuple[int, int]:
        """Of the entries held before that record, how many `drop` has freed, and how many there were."""
        kept = sa.select(rows.c.subject, rows.c.item).where(self._account.my_rows, rows.c.first_seq < seq)
        dropped = sa.select(gone.c.subject, gone.c.item).where(gone.c.first_seq < seq)
        freed = dropped.intersect(sa.select(entries))
        return self._ledger.count(freed.subquery()), self._ledger.count(kept.union(dropped).subquery())

    def drop_waiting_for_absent_rows(self, first_seq: int) -> None:
        absent = (outbox.c.seq < first_seq) & ~sa.exists().where(self._new.key == outbox.c.key)
        self._ledger.run(outbox.delete().where(self._unsent, self._from_a_row, absent))

    def queue_removals(self) -> None:
        new = self._new
        one_row_each = (
            sa.select(
                gone.c.subject,
                gone.c.item,
                *(sa.func.max(gone.c[name]).label(name) for name in ("key", "body", "seq")),
            )
            .where(sa.tuple_(gone.c.subject, gone.c.item).in_(sa.select(entries)))
            .group_by(gone.c.subject, gone.c.item)
            .subquery()
        )
        entry = one_row_each.c
        record = new.key == entry.key
        self._queue(
            one_row_each,
            sa.true(),
            order=[entry[name] for name in (*self._sync.delivery_order, "seq")],
            line=entry,
            body=entry.body if self._sync.kind is Kind.MEMBERSHIP else sa.null(),
            owner="",
            seq=sa.func.coalesce(sa.select(sa.func.max(new.seq)).where(record).scalar_subquery(), entry.seq),
            due_at=0,
            action=Action.REMOVE,
            change=sa.case(
                (sa.exists().where(record, new.verdict <= Verdict.SKIP), Change.CHANGED), else_=Change.REMOVED
            ),
        )
