"""What is new or changed in a staged window, and what has to be sent again."""

import sqlalchemy as sa

from target_airship.ledger.account import Account
from target_airship.ledger.comparison import Comparison
from target_airship.ledger.staged import Staged
from target_airship.ledger.tables import (
    HAS_DUE_DATE,
    Change,
    State,
    Verdict,
    entries,
    fresh,
    keyless,
    outbox,
    replaced,
    rows,
    subjects,
)
from target_airship.syncs.base import DAY, REFRESH_SECONDS, Action, Kind, Sync

REMEMBER_STREAM_KEYS_SECONDS = 7 * DAY

# Spelt as the partial index is, so that the index is used.
_HAS_DUE_DATE = sa.literal_column(HAS_DUE_DATE, sa.Boolean)


class Diff(Comparison):
    def __init__(self, account: Account, staged: Staged, sync: Sync, now: int) -> None:
        super().__init__(account, staged, sync)
        self._now = now
        self._is_fresh = self._new.id.in_(sa.select(fresh.c.id))

    def replace_waiting(self) -> None:
        """Drop what waits for a row that has arrived again, and have that row sent whatever it says."""
        self._ledger.empty(replaced)
        if not self._ledger.scalar(sa.select(sa.exists().where(self._unsent))):
            return
        arrived = sa.exists().where(self._new.key == outbox.c.key)
        if (
            self._sync.kind is Kind.LIST
        ):  # Its rows are not queued, so a retry waits here until it is uploaded.
            arrived = arrived.where((self._new.seq > outbox.c.seq) | (self._new.verdict != Verdict.SEND))
        waiting = self._unsent & self._from_a_row & (arrived | keyless(outbox.c.key))
        if self._sync.mode == "stream" and not self._once:  # Each record counts, unless it was refused.
            waiting &= (outbox.c.state == State.REJECTED) | outbox.c.source.is_not(None)
        if self._set_aside(waiting):
            self._unsettle(sa.select(replaced.c.key))
        if self._sync.mode != "remove":  # There, every removal comes from a row.
            self._cancel_removals()

    def withdraw_due(self, from_seq: int) -> int:
        """Drop what rows asked for and is still unsent, until they arrive again. Returns how many rows."""
        due = self._due & self._from_a_row & (outbox.c.seq >= from_seq)
        if count := self._ledger.scalar(sa.select(sa.func.count(outbox.c.seq.distinct())).where(due)):
            self._unsettle(sa.select(outbox.c.key).where(due))
            self._ledger.run(outbox.delete().where(due))
        return int(count)

    def take_back_removals(self) -> None:
        """Hold again what was about to be removed. If it has really left, it leaves anew."""
        untried = self._due & ~self._from_a_row & outbox.c.since.is_(None)
        line = ("sync_id", "key", "subject", "item", "body", "owner", "seq", "due_at")
        query = sa.select(*outbox.c[line], outbox.c.seq, sa.false()).where(untried)
        insert = self._ledger.upsert(rows).from_select([*line, "first_seq", "settled"], query)
        self._ledger.run(insert.on_conflict_do_nothing())
        self._ledger.run(outbox.delete().where(untried))

    def _unsettle(self, keys: sa.SelectBase) -> None:
        theirs = self._account.my_rows & rows.c.key.in_(keys)
        self._ledger.run(rows.update().where(theirs).values(settled=False))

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

    def queue_fresh(self, *, recording: bool) -> None:
        new, removing = self._new, self._sync.mode == "remove"
        rejected = new.verdict == Verdict.REJECT
        queued = rejected if self._sync.kind is Kind.LIST else new.verdict <= Verdict.REJECT
        if recording:  # Only what cannot be recorded, or was due before the recording began.
            queued &= keyless(new.key) | replaced.c.key.is_not(None)
        was_known = sa.exists().where(self._account.my_rows, rows.c.key == new.key)
        change = sa.case((was_known, Change.CHANGED), else_=Change.ADDED)
        self._queue(
            self._table.outerjoin(replaced, replaced.c.key == new.key),
            self._is_fresh & queued,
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

    def queue_refreshes(self) -> None:
        """Send again, before Airship expires it, what has not changed for a long time."""
        due = self._account.my_rows & _HAS_DUE_DATE & (rows.c.due_at <= self._now)
        if self._resend_from(due, rows.c.seq >= subjects.c.seq):
            self._ledger.run(rows.update().where(due).values(due_at=self._now + REFRESH_SECONDS))

    def queue_rows_behind_retries(self) -> None:
        """A retry must not have the last word over a later row about the same subject."""
        is_retry = self._due & outbox.c.since.is_not(None)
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
