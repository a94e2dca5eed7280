"""Decides what a window means for Airship, and writes that intention to the ledger. It sends nothing."""

import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from target_airship.engine import guards, leftovers
from target_airship.engine.basis import Basis
from target_airship.engine.guards import Tripped
from target_airship.engine.plan import Plan
from target_airship.engine.removals import Removals
from target_airship.engine.window import Window
from target_airship.ledger.account import Account, Memory
from target_airship.ledger.diff import Diff
from target_airship.ledger.outbox import Outbox
from target_airship.syncs.base import Action, Kind, Sync


class Planner:
    """Plans one window, inside the caller's transaction. `memory` is changed in place."""

    def __init__(
        self, sync: Sync, config: Mapping[str, Any], account: Account, window: Window, memory: Memory
    ) -> None:
        self._sync = sync
        self._config = config
        self._account = account
        self._window = window
        self._memory = memory
        self._now = int(time.time())
        self._outbox = Outbox(account)
        self._diff = Diff(account, window.staged, sync, self._now)
        self._plan = Plan()

    def plan(self, *, first_of_run: bool) -> Plan:
        plan, basis = self._plan, Basis(self._sync, self._account, self._window, self._memory)
        if not basis.establish(allow_first_run=self._config["allow_first_run"]):
            return plan
        self._outbox.prune(self._now, self._sync.retry_seconds)
        if first_of_run:
            self._take_up_leftovers()
        try:
            with self._account.ledger.transaction():
                withdrawn = self._replace_waiting(first_of_run=first_of_run)
                self._add()
                self._remove()
                self._count()
                self._check_caps()
        except Tripped as tripped:
            plan.tripped, plan.abandoned, plan.actions = tripped, True, []
        else:
            plan.skipped += withdrawn
            plan.unqueued_from_ledger += withdrawn.total()
            if first_of_run:
                self._memory.purpose = leftovers.purpose(self._sync)
        if self._memory.recording:
            self._finish_recording()
        return plan

    def _take_up_leftovers(self) -> None:
        self._outbox.revive(self._now)
        if not self._sync.takes_removals:
            self._outbox.drop_unsent([Action.REMOVE])

    def _replace_waiting(self, *, first_of_run: bool) -> Counter[str]:
        """Returns, by reason, how many unsent rows did not come again and are no longer wanted."""
        sync, diff = self._sync, self._diff
        is_outdated = first_of_run and leftovers.are_outdated(sync, self._memory)
        if is_outdated and sync.mode != "remove":
            diff.take_back_removals()
        diff.replace_waiting()
        if sync.mode == "mirror":  # Even if a guard keeps the rows from leaving.
            return Counter({"left unsent by an earlier run, and not in this model": diff.withdraw_due(0)})
        if not is_outdated:
            return Counter()
        self._outbox.suspend_retries()
        withdrawn = diff.withdraw_due(self._memory.unconfirmed_since)
        return Counter({"left unsent under other settings, and not in this input": withdrawn})

    def _add(self) -> None:
        sync, diff = self._sync, self._diff
        if sync.kind is Kind.ONCE and sync.mode == "stream":
            diff.forget_old_keys()
        if diff.find_fresh(resync=sync.settings["resync"]):
            diff.queue_fresh(recording=self._memory.recording)
            if sync.stores_rows and self._memory.key != []:
                diff.store_fresh()

    def _remove(self) -> None:
        sync = self._sync
        if sync.mode == "mirror" or (
            sync.mode in ("upsert", "update") and sync.kind in (Kind.PROFILE, Kind.MEMBERSHIP)
        ):
            Removals(sync, self._config, self._account, self._window, self._memory).add_to(self._plan)
            if sync.kind is Kind.PROFILE:
                self._diff.queue_rows_behind_retries()
                self._diff.queue_refreshes()

    def _count(self) -> None:
        plan, window, kind = self._plan, self._window, self._sync.kind
        if kind is Kind.ONCE:
            from_input, late = self._outbox.drop_late(self._now, window.first_seq)
            plan.skipped["too late to send"] = late
            plan.unqueued_from_ledger = late - from_input
        if kind is Kind.LIST and self._sync.retries_rows:
            plan.unqueued_from_ledger = window.staged.count_sendable(before_seq=window.first_seq)
        plan.skipped += window.staged.skipped(window.first_seq)
        plan.work = self._outbox.census(window.first_seq, line_a_row=kind is Kind.ONCE)
        plan.only_recorded = self._memory.recording

    def _check_caps(self) -> None:
        sync = self._sync
        if sync.is_message:
            guards.cap_messages(self._outbox.count_due(Action.PUT), sync)
        if sync.mode == "remove":
            guards.cap_uninstalls(self._outbox.count_due(Action.REMOVE), sync)
        if sync.kind is Kind.LIST and sync.mode == "mirror":
            guards.never_empty(self._window.staged.count_sendable())

    def _finish_recording(self) -> None:
        """Whoever the first run fails to record would look new to the next."""
        window, settings = self._window, self._sync.settings
        # A tap that has run before sends only an increment, which looks like any other end of input.
        resumes = self._memory.restarted and window.stream.evidence.incremental
        problem = (
            window.unproven(trusted=settings["trust_end_of_input"] and not resumes)
            or window.missing_keys()
            or window.too_many_bad_rows(self._config, keyless_only=True)
        )
        if problem:
            self._plan.tripped = Tripped(
                f"The first run is not finished, so nothing will be sent yet: {problem}"
            )
        self._memory.recording = bool(problem) or self._plan.abandoned
        self._memory.has_begun |= not self._memory.recording
