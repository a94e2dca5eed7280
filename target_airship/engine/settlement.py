"""After a window: what became of each row, and whether the sync as a whole has failed."""

import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from target_airship.engine.planner import Plan
from target_airship.engine.window import Window
from target_airship.input.objects import lenient
from target_airship.ledger.account import Account
from target_airship.ledger.outbox import Failed, Outbox
from target_airship.ledger.tables import KEYLESS, Change, State
from target_airship.reporting.files import JsonLines, timestamp
from target_airship.reporting.tally import Tally
from target_airship.rows.values import to_json
from target_airship.syncs.base import Kind, Sync, logger

_COUNTED_AS = {
    State.DUE: "unsent",
    State.REJECTED: "rejected",
    State.IN_DOUBT: "in_doubt",
    State.SENDING: "in_doubt",
}
_DOUBTS_LOGGED = 20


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
        self._standing = 0

    def settle(self, plan: Plan, *, completed: bool) -> None:
        sync, window = self._sync, self._window
        with self._account.ledger.transaction():
            left = (
                Counter[tuple[str, str, bool]]() if plan.abandoned else self._outbox.census(window.first_seq)
            )
            self._count(plan, left, completed=completed)
            if any(state != State.DUE for _, state, _ in left):
                for page in self._outbox.unreported():
                    self._report(page, keep_sources=completed or sync.kind is not Kind.LIST)
                if sync.mode == "stream" and sync.kind is not Kind.ONCE:
                    self._outbox.drop_overtaken(window.staged)
            if self._dry_run:
                self._take_stock()
        if plan.tripped:
            self._tally.fail(str(plan.tripped))
        if sync.mode == "stream":
            window.clear()

    def judge(self) -> None:
        tally, counts = self._tally, self._tally.counts
        if not self._dry_run:
            self._take_stock()
        if counts["in_doubt"] and self._sync.mode != "stream":
            tally.fail(
                f"{counts['in_doubt']:,} rows are in doubt: their request may have reached Airship, so they will not "
                "be sent again. --status lists them. The next run sends any that are unsent."
            )
        if tally.errors:
            return
        if counts["unsent"]:
            tally.fail("Stopped by a signal, with rows left to send. The next run sends them.")
        elif tally.read and tally.newly_rejected * 100 > tally.read * self._percent:
            self._fail_on_rejections(
                f"{tally.newly_rejected:,} of the {tally.read:,} rows read were rejected"
            )
        elif self._standing * 100 > self._held * self._percent:
            self._fail_on_rejections(
                f"{self._standing:,} of the {self._held:,} rows that it holds stand rejected"
            )

    def _take_stock(self) -> None:
        self._standing = self._outbox.rows_by_state()[State.REJECTED] if self._sync.stores_rows else 0
        self._held = self._account.rows_held() if self._standing else 0

    def _fail_on_rejections(self, what: str) -> None:
        example = "".join(
            f" Most often: {reason}" for reason, _ in self._tally.rejection_reasons.commonest(1)
        )
        self._tally.fail(
            f"{what}, which is more than `max_rejected_percent` ({self._percent:g}).{example.rstrip('.')}. "
            "Fix the rows, or create in Airship's dashboard what they name; the next run tries them again."
        )

    def _count(self, plan: Plan, left: Counter[tuple[str, str, bool]], *, completed: bool) -> None:
        tally, counts = self._tally, self._tally.counts
        from_ledger = sum(rows for (_, _, from_input), rows in plan.work.items() if not from_input)
        unqueued = (
            self._window.read
            + from_ledger
            + plan.unqueued_from_ledger
            - plan.skipped.total()
            - plan.work.total()
        )
        tally.from_ledger += from_ledger + plan.unqueued_from_ledger
        tally.withheld_removals += plan.withheld_removals
        for reason, rows in plan.skipped.items():
            tally.skip(reason, rows)
        if plan.abandoned:
            counts["unsent"] += plan.work.total()
        else:
            self._count_outcomes(plan.work, left)
        if plan.only_recorded:
            tally.skip("recorded by the first run", unqueued)
        elif self._sync.kind is Kind.LIST:
            refused = max(0, left.total() - plan.work.total()) if not plan.abandoned else 0
            counts["sent" if completed and not plan.abandoned else "unsent"] += unqueued - refused
        else:
            counts["unchanged"] += unqueued

    def _count_outcomes(
        self, work: Counter[tuple[str, str, bool]], left: Counter[tuple[str, str, bool]]
    ) -> None:
        done: Counter[str] = Counter()
        for (change, _, _), rows in work.items():
            done[change] += rows
        for (change, state, _), rows in left.items():
            if state != State.DUE or not self._dry_run:
                done[change] -= rows
                self._tally.counts[_COUNTED_AS[State(state)]] += rows
        done = +done
        self._tally.counts.update(
            sent=done[Change.ADDED] + done[Change.CHANGED], removed=done[Change.REMOVED]
        )
        self._tally.added += done[Change.ADDED]
        self._tally.changed += done[Change.CHANGED]

    def _report(self, entries: list[Failed], *, keep_sources: bool) -> None:
        now, sources, seen = int(time.time()), {}, set()
        for entry in sorted(entries, key=lambda each: each.seq):  # In the spool's order.
            record = self._window.spool.get(entry.seq) or (entry.source and lenient.decode(entry.source))
            retried_from_record = (
                keep_sources and record and (entry.action != "remove" or self._sync.mode == "remove")
            )
            sources[entry.id] = to_json(record) if retried_from_record else None
            if entry.seq not in seen:
                seen.add(entry.seq)
                self._tell(entry, record, now)
        self._outbox.mark_reported(sources, now)

    def _tell(self, entry: Failed, record: Any, now: int) -> None:
        tally = self._tally
        key = None if entry.key.startswith(KEYLESS) else entry.key
        if entry.state == State.REJECTED:
            tally.rejection_reasons.add(entry.reason or "")
            tally.newly_rejected += entry.since is None
        elif self._doubts_logged < _DOUBTS_LOGGED or self._sync.mode == "stream":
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
