"""After a window: what became of each row, and whether the sync as a whole has failed."""

import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from target_airship.engine.plan import Plan
from target_airship.engine.spool import Source
from target_airship.engine.window import Window
from target_airship.input.objects import Record
from target_airship.ledger.account import Account
from target_airship.ledger.outbox import Census, Failed, Outbox
from target_airship.ledger.tables import KEYLESS, Change, State
from target_airship.ledger.uploaded import Uploaded
from target_airship.reporting.files import JsonLines, timestamp
from target_airship.reporting.tally import STOPPED, Tally
from target_airship.rows.values import to_json
from target_airship.syncs.base import Action, Kind, Sync, logger

_COUNTED_AS = {
    State.DUE: "unsent",
    State.REJECTED: "rejected",
    State.IN_DOUBT: "in_doubt",
    State.SENDING: "in_doubt",
}
_MOST_LOGGED = 20
_REJECTIONS_THAT_END_A_STREAM = 50


class Settlement:
    def __init__(
        self,
        sync: Sync,
        tally: Tally,
        account: Account,
        window: Window,
        config: Mapping[str, Any],
        rejects: JsonLines | None,
    ) -> None:
        self._sync = sync
        self._tally = tally
        self._account = account
        self._outbox = Outbox(account)
        self._window = window
        self._percent = config["max_rejected_percent"]
        self._dry_run = config["dry_run"]
        self._rejects = None if self._dry_run else rejects
        self._doubts_logged = 0
        self._standing = self._held = 0

    def settle(self, plan: Plan, *, completed: bool) -> None:
        sync, window = self._sync, self._window
        with self._account.ledger.transaction():
            left: Census = Counter() if plan.abandoned else self._outbox.census(window.first_seq)
            self._count(plan, left, completed=completed)
            if any(standing.state is not State.DUE for standing in left):
                for page in self._outbox.unreported():
                    self._report(page, keep_sources=completed or sync.kind is not Kind.LIST)
                if sync.mode == "stream" and sync.kind is not Kind.ONCE:
                    self._outbox.drop_overtaken(window.staged)
            if sync.kind is Kind.LIST and sync.retries_rows and completed and window.may_repeat_subjects:
                Uploaded(self._account, window.staged, sync).drop_overtaken()
            if self._dry_run:  # Its ledger is about to be rolled back.
                self._take_stock()
        self._tally.holds_state |= plan.holds_state
        if plan.tripped:
            self._tally.fail(str(plan.tripped))
        if sync.mode == "stream":
            window.clear()
            if self._all_fail_alike():
                self._judge_rejections()

    def judge(self) -> None:
        tally, counts = self._tally, self._tally.counts
        if not self._dry_run:
            self._take_stock()
        if counts["in_doubt"] and self._sync.mode != "stream":
            tally.fail(
                f"{counts['in_doubt']:,} rows are in doubt: their request may have reached Airship, so they will not "
                "be sent again. --status lists them. The next run sends any that are unsent."
            )
        if counts["unsent"] and not tally.errors:
            tally.fail(STOPPED)
        if not tally.errors:
            self._judge_rejections()

    def _all_fail_alike(self) -> bool:
        """An endless stream is never judged at its end."""
        tally = self._tally
        delivers = tally.counts["sent"] or tally.counts["unchanged"]
        return (
            tally.newly_rejected >= _REJECTIONS_THAT_END_A_STREAM
            and len(tally.rejection_reasons) == 1
            and not delivers
        )

    def _take_stock(self) -> None:
        self._standing = self._outbox.rows_by_state()[State.REJECTED] if self._sync.stores_rows else 0
        self._held = self._account.rows_held() if self._standing else 0

    def _judge_rejections(self) -> None:
        tally = self._tally
        # Refused removals count too, and can outnumber the rows.
        new, held = min(tally.newly_rejected, tally.read), max(self._held, self._standing)
        if new * 100 > tally.read * self._percent:
            what = f"{new:,} of the {tally.read:,} rows read were rejected"
        elif self._standing * 100 > held * self._percent:
            what = f"{self._standing:,} of the {held:,} rows that it holds stand rejected"
        else:
            return
        reasons = [reason for reason, _ in tally.rejection_reasons.commonest(1)]
        example = f"Most often: {reasons[0].rstrip('.')}." if reasons else "--status shows why."
        tally.fail(
            f"{what}, which is more than `max_rejected_percent` ({self._percent:g}). {example} Fix the rows or the "
            "sync, or create in Airship's dashboard whatever Airship says is missing, and run again."
        )

    def _count(self, plan: Plan, left: Census, *, completed: bool) -> None:
        tally, counts = self._tally, self._tally.counts
        from_ledger = plan.unqueued_from_ledger + sum(
            rows for each, rows in plan.work.items() if not each.from_input
        )
        unqueued = self._window.read + from_ledger - plan.skipped.total() - plan.work.total()
        tally.from_ledger += from_ledger
        tally.withheld_removals += plan.withheld_removals
        for reason, rows in plan.skipped.items():
            tally.skip(reason, rows)
        if plan.abandoned:
            counts["unsent"] += plan.work.total()
        else:
            self._count_outcomes(plan.work, left)
        if plan.only_recorded:
            tally.skip("recorded by the first run", unqueued)
        elif self._sync.kind is not Kind.LIST:
            counts["unchanged"] += unqueued
        elif completed and not plan.abandoned:
            counts["sent"] += unqueued - (
                left.total() - plan.work.total()
            )  # Less those in Airship's error file.

    def _count_outcomes(self, work: Census, left: Census) -> None:
        done: Counter[str] = Counter()
        for (change, _, _), rows in work.items():
            done[change] += rows
        for (change, state, _), rows in left.items():
            done[change] -= rows
            self._tally.counts[_COUNTED_AS[state]] += rows
        done = +done
        self._tally.counts.update(
            sent=done[Change.ADDED] + done[Change.CHANGED], removed=done[Change.REMOVED]
        )
        self._tally.added += done[Change.ADDED]
        self._tally.changed += done[Change.CHANGED]

    def _report(self, entries: list[Failed], *, keep_sources: bool) -> None:
        now, sources, seen = int(time.time()), {}, set()
        for entry in sorted(entries, key=lambda each: each.seq):  # In the spool's order.
            source = self._window.spool.get(entry.seq) or (Source.of(entry.source) if entry.source else None)
            comes_from_row = entry.action != Action.REMOVE or self._sync.mode == "remove"
            sources[entry.id] = to_json(source) if source and keep_sources and comes_from_row else None
            if entry.seq not in seen:
                seen.add(entry.seq)
                self._tell(entry, source.record if source else None, now)
        self._outbox.mark_reported(sources, now)

    def _is_new(self, entry: Failed) -> bool:
        """Without a model to stand in, a record that is rejected again counts again."""
        has_model = self._sync.stores_rows and self._sync.mode != "stream"
        return entry.since is None or (not has_model and entry.seq >= self._window.first_seq)

    def _tell(self, entry: Failed, record: Record | None, now: int) -> None:
        tally, is_stream = self._tally, self._sync.mode == "stream"
        key = None if entry.key.startswith(KEYLESS) else entry.key
        if entry.state == State.REJECTED:
            kinds = len(tally.rejection_reasons)
            tally.rejection_reasons.add(entry.reason or "")
            tally.newly_rejected += self._is_new(entry)
            if (
                is_stream and kinds < len(tally.rejection_reasons) <= _MOST_LOGGED
            ):  # Its summary may never come.
                logger.warning("%s: rejected a row. %s", tally.name, entry.reason)
        elif self._doubts_logged < _MOST_LOGGED or is_stream:
            self._doubts_logged += 1
            logger.warning("%s: the row with key %s is in doubt. %s", tally.name, key, entry.reason)
        if self._rejects:
            where = {
                "at": timestamp(now),
                "sync": tally.name,
                "key": key,
                "identifier": entry.subject or None,
            }
            self._rejects.write(where | {"status": entry.state, "reason": entry.reason, "row": record})
