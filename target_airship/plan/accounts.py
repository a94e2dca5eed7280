"""Accounting for every record of a window, once its changes are queued."""

from collections import Counter

from target_airship.ledger.outbox import Outbox
from target_airship.ledger.problems import Problems
from target_airship.ledger.queueing import Queue
from target_airship.model import Standing
from target_airship.plan.context import Context
from target_airship.plan.plan import Plan


class Accounts:
    def __init__(self, context: Context, queue: Queue, plan: Plan) -> None:
        self._context = context
        self._window, self._staged = context.window, context.window.staged
        self._queue = queue
        self._plan = plan
        # As in most first runs, which are the large ones. It saves finding out which records have a change.
        self._is_all_queued = queue.lines_queued == self._staged.count_lines()
        plan.skipped += self._window.dropped

    def count_queued(self) -> Counter[str | None]:
        """Returns the staged records that have no change: by the reason to skip them, and None if they have lines."""
        if not self._is_all_queued:
            self._plan.queued = self._queue.note_rows(with_extras=False)
            return self._staged.count_by_reason(self._queue.is_idle)
        has_one_each = not self._staged.has_rows_of_several_lines
        self._plan.queued = self._queue.lines_queued if has_one_each else self._staged.count()
        return Counter()

    def resolve_problems(self) -> None:
        """Drop the problems that this window has dealt with, unless a change of theirs is yet to have its outcome."""
        context, plan, first_seq = self._context, self._plan, self._window.first_seq
        problems = Problems(context.ledger)
        plan.from_ledger += self._staged.count(self._staged.c.seq < first_seq) + self._window.dropped_kept
        self._queue.note_rows()
        problems.learn_keys(self._staged)
        if self._staged.has_merged:
            problems.keep_merged(run=context.run, settings=context.settings)
        if not plan.is_abandoned:
            problems.drop_replaced(self._staged)
        if plan.tripped:
            problems.mark(Standing.GUARDED, from_seq=first_seq)
        else:
            problems.drop_taken(self._staged, first_seq)

    def keep_records(self) -> None:
        """Copy the records that have a change into the ledger, so that they outlast a kill."""
        outbox, seqs = Outbox(self._context.ledger), None
        if not self._is_all_queued or self._window.known or +self._plan.skipped:
            self._queue.note_rows()
            seqs = outbox.noted_rows()
        outbox.keep_records(self._window.spool.packed(seqs))
