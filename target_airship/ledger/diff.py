"""From a staged window and the stored rows to the outbox. Every step is one statement over whole sets."""

from typing import Any

import sqlalchemy as sa

from target_airship.ledger.account import Account
from target_airship.ledger.staged import Staged
from target_airship.ledger.tables import (
    HAS_DUE_DATE,
    Action,
    Change,
    State,
    Verdict,
    entries,
    fresh,
    gone,
    keyless,
    outbox,
    replaced,
    rows,
    subjects,
)
from target_airship.syncs.base import DAY, REFRESH_SECONDS, Kind, Sync

REMEMBER_STREAM_KEYS_SECONDS = 7 * DAY

_HAS_DUE_DATE = sa.literal_column(
    HAS_DUE_DATE, sa.Boolean
)  # Spelt as the partial index is, so that it is used.


class Diff:
    def __init__(self, account: Account, staged: Staged, sync: Sync, now: int) -> None:
        self._account = account
        self._ledger = account.ledger
        self._table = staged.table
        self._new = new = staged.table.c
        self._sync = sync
        self._now = now
        self.lines_gone = 0
        self._once = sync.kind is Kind.ONCE
        # An event is known by its key alone: it must not fire again because its user changed.
        self._subject = new.key if self._once else new.subject
        self._same_line = sa.and_(
            rows.c.key == new.key, rows.c.subject == self._subject, rows.c.item == new.item
        )
        self._is_fresh = new.id.in_(sa.select(fresh.c.id))
        self._from_a_row = sa.true() if sync.mode == "remove" else outbox.c.action != Action.REMOVE
        self._unsent = account.my_outbox & outbox.c.state.in_([State.DUE, State.REJECTED])

    def replace_waiting(self) -> None:
        """Drop what waits for a row that has arrived again, and have that row sent whatever it says."""
        self._ledger.empty(replaced)
        if not self._ledger.scalar(sa.select(sa.exists().where(self._unsent))):
            return
        arrived = sa.exists().where(self._new.key == outbox.c.key)
        waiting = self._unsent & self._from_a_row & (arrived | keyless(outbox.c.key))
        if self._sync.mode == "stream" and not self._once:  # Each record counts, unless it was refused.
            waiting &= outbox.c.state == State.REJECTED
        latest = (sa.func.max(outbox.c.seq), sa.func.min(outbox.c.since), sa.func.max(outbox.c.source))
        if self._ledger.fill(
            replaced, sa.select(outbox.c.key, *latest).where(waiting).group_by(outbox.c.key)
        ):
            self._ledger.run(outbox.delete().where(waiting))
            theirs = rows.c.key.in_(sa.select(replaced.c.key))
            self._ledger.run(rows.update().where(self._account.my_rows, theirs).values(settled=False))
        if self._sync.mode != "remove":  # There, every removal comes from a row.
            self._cancel_removals()

    def _cancel_removals(self) -> None:
        """What a row holds again must not be taken away by an older request."""
        removal = self._unsent & ~self._from_a_row
        if self._ledger.scalar(sa.select(sa.exists().where(removal))):
            held_again = sa.select(self._new.subject, self._new.item).where(self._new.item.is_not(None))
            self._ledger.fill(
                entries, sa.select(outbox.c.subject, outbox.c.item).where(removal).intersect(held_again)
            )
            same = sa.tuple_(outbox.c.subject, outbox.c.item).in_(sa.select(entries))
            self._ledger.run(outbox.delete().where(removal, same))

    def find_fresh(self, *, resync: bool) -> int:
        """The staged lines that differ from the stored ones."""
        new = self._new
        unchanged = sa.exists().where(self._account.my_rows, self._same_line, rows.c.settled)
        if not self._once:
            unchanged = unchanged.where(rows.c.body == new.body)
        differs = ~unchanged if self._sync.stores_rows and not resync else sa.true()
        counts = new.item.is_not(None) | (new.verdict == Verdict.REJECT)
        return self._ledger.fill(fresh, sa.select(new.id).where(counts, differs))

    def queue_fresh(self) -> None:
        new, removing = self._new, self._sync.mode == "remove"
        rejected = new.verdict == Verdict.REJECT
        was_known = sa.exists().where(self._account.my_rows, rows.c.key == new.key)
        change = sa.case((was_known, Change.CHANGED), else_=Change.ADDED)
        self._queue(
            self._table.outerjoin(replaced, replaced.c.key == new.key),
            self._is_fresh & (rejected if self._sync.kind is Kind.LIST else new.verdict <= Verdict.REJECT),
            order=[new[name] for name in (*self._sync.delivery_order, "id")],
            line=new,
            item=sa.func.coalesce(new.item, ""),
            action=sa.case((rejected, Action.NONE), else_=Action.REMOVE if removing else Action.PUT),
            change=Change.REMOVED if removing else Change.ADDED if self._once else change,
            state=sa.case((rejected, State.REJECTED), else_=State.DUE),
            reason=new.reason,
            since=replaced.c.since,
            source=sa.case((replaced.c.seq == new.seq, replaced.c.source)),
        )

    def store_fresh(self) -> None:
        new, stream = self._new, self._sync.mode == "stream"
        line = {
            "sync_id": sa.literal(self._account.id, sa.BigInteger),
            **{name: new[name] for name in ("key", "subject", "item", "body", "owner", "seq", "due_at")},
            "first_seq": new.seq,
            "settled": sa.true(),
        }
        if self._once:
            forget_at = self._now + REMEMBER_STREAM_KEYS_SECONDS if stream else 0
            line |= {
                "subject": new.key,
                "body": sa.null(),
                "owner": sa.literal(""),
                "due_at": sa.literal(forget_at),
            }
        # In key order, so that the table's pages are filled one after another.
        query = sa.select(*line.values()).where(self._is_fresh, new.item.is_not(None)).order_by(new.key)
        insert = self._ledger.upsert(rows).from_select(list(line), query)
        updates = {name: insert.excluded[name] for name in ("body", "owner", "due_at", "settled")}
        updates["seq"] = sa.case((rows.c.body == insert.excluded.body, rows.c.seq), else_=insert.excluded.seq)
        stored = self._ledger.run(insert.on_conflict_do_update(index_elements=rows.primary_key, set_=updates))
        self._ledger.analyze(rows, stored)

    def drop_gone(self, *, by_absence: bool) -> int:
        """Forget the stored lines that no record stands behind. Returns how many entries nothing holds now."""
        new, mine = self._new, self._account.my_rows
        # Each staged line is stored by now, so equal counts leave no room for a line that has gone.
        if self._ledger.count(rows, mine) == self._ledger.count(self._table, new.item.is_not(None)):
            return 0
        condition = mine & ~sa.exists().where(self._same_line) & self._not_rejected()
        if not by_absence:
            condition &= rows.c.key.in_(sa.select(new.key).where(new.verdict != Verdict.IGNORE))
        row_seq = sa.func.max(rows.c.seq).over(partition_by=rows.c.key)
        lines = sa.select(rows.c.subject, rows.c.item, rows.c.key, rows.c.body, row_seq).where(condition)
        self.lines_gone = self._ledger.fill(gone, lines)
        if not self.lines_gone:
            return 0
        line = sa.tuple_(rows.c.key, rows.c.subject, rows.c.item)
        self._ledger.run(
            rows.delete().where(mine, line.in_(sa.select(gone.c.key, gone.c.subject, gone.c.item)))
        )
        still_held = sa.select(rows.c.subject, rows.c.item).where(mine)
        if not self._once:
            still_held = still_held.where(rows.c.subject.in_(sa.select(gone.c.subject)))
        freed = sa.select(gone.c.subject, gone.c.item)
        return self._ledger.fill(entries, freed if self._once else freed.except_(still_held))

    def _not_rejected(self) -> sa.ColumnElement[bool]:
        """A rejected row has not left. If it has no key, it could be any row of its subject."""
        new = self._new
        rejected = new.verdict == Verdict.REJECT
        condition = ~sa.exists().where(rejected, new.key == rows.c.key)
        unkeyed = sa.select(new.subject, sa.literal(0)).where(rejected, keyless(new.key)).distinct()
        if self._once or not self._ledger.fill(subjects, unkeyed):
            return condition
        return condition & ~sa.exists().where(subjects.c.subject == rows.c.subject)

    def drop_waiting_for_absent_rows(self) -> None:
        absent = ~sa.exists().where(self._new.key == outbox.c.key)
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

    def queue_refreshes(self) -> None:
        """Send again, before Airship expires it, what has not changed for a long time."""
        due = self._account.my_rows & _HAS_DUE_DATE & (rows.c.due_at <= self._now)
        if self._resend_from(due, rows.c.seq >= subjects.c.seq):
            self._ledger.run(rows.update().where(due).values(due_at=self._now + REFRESH_SECONDS))

    def queue_rows_behind_retries(self) -> None:
        """A retry must not have the last word over a later row about the same subject."""
        is_retry = self._account.my_outbox & (outbox.c.state == State.DUE) & outbox.c.since.is_not(None)
        retried = self._account.my_rows & rows.c.key.in_(sa.select(outbox.c.key).where(is_retry))
        self._resend_from(retried, rows.c.seq > subjects.c.seq)

    def _resend_from(self, starts: sa.ColumnElement[bool], follows: sa.ColumnElement[bool]) -> int:
        """Queue, in their order, the rows that follow the earliest of `starts` for each subject."""
        earliest = sa.select(rows.c.subject, sa.func.min(rows.c.seq)).where(starts).group_by(rows.c.subject)
        if not self._ledger.fill(subjects, earliest):
            return 0
        behind = sa.exists().where(subjects.c.subject == rows.c.subject, follows)
        sendable = self._account.my_rows & (rows.c.body != "") & behind
        return self._queue(
            rows, sendable, [rows.c.seq], line=rows.c, action=Action.PUT, change=Change.CHANGED
        )

    def forget_old_keys(self) -> None:
        self._ledger.run(rows.delete().where(self._account.my_rows, _HAS_DUE_DATE, rows.c.due_at < self._now))

    def entries_held_before(self, first_seq: int) -> int:
        """What the sync held when the window began. Call it after `drop_gone`."""
        kept = sa.select(rows.c.subject, rows.c.item).where(
            self._account.my_rows, rows.c.first_seq < first_seq
        )
        return self._ledger.count(kept.union(sa.select(gone.c.subject, gone.c.item)).subquery())

    def _queue(
        self,
        table: sa.FromClause,
        condition: sa.ColumnElement[bool],
        order: list[Any],
        line: Any,
        **given: Any,
    ) -> int:
        """Add to the outbox. What is not `given` is copied from the columns `line`."""
        copied = (
            name for name in ("key", "subject", "item", "body", "owner", "seq", "due_at") if name not in given
        )
        values = (
            {"sync_id": self._account.id, "state": State.DUE} | {name: line[name] for name in copied} | given
        )
        columns = (
            value if isinstance(value, sa.ColumnElement) else sa.literal(value, outbox.c[name].type)
            for name, value in values.items()
        )
        query = sa.select(*columns).select_from(table).where(condition).order_by(*order)
        queued = self._ledger.run(outbox.insert().from_select(list(values), query))
        self._ledger.analyze(outbox, queued)
        return queued
