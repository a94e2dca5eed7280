"""Decides what a window means for Airship, and writes that intention to the ledger. It sends nothing."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from airship_plugin.errors import Failure
from target_airship.engine import guards
from target_airship.engine.guards import Tripped
from target_airship.engine.window import Window
from target_airship.ledger.account import Account, Memory
from target_airship.ledger.diff import Diff
from target_airship.ledger.outbox import Outbox
from target_airship.ledger.tables import Action
from target_airship.syncs.base import Kind, Sync, logger


@dataclass
class Plan:
    actions: list[Action] = field(default_factory=lambda: [Action.PUT, Action.REMOVE])
    """What may be delivered."""
    work: Counter[tuple[str, str, bool]] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    unqueued_from_ledger: int = 0
    """Earlier runs' rows that are not in `work`: too late to send, or retried as part of a list."""
    withheld_removals: int = 0
    only_recorded: bool = False
    abandoned: bool = False
    """A guard has undone all of it."""
    tripped: Tripped | None = None


class Planner:
    """Plans one window, inside the caller's transaction. `memory` is changed in place."""

    def __init__(
        self,
        sync: Sync,
        label: str,
        config: Mapping[str, Any],
        account: Account,
        window: Window,
        memory: Memory,
    ) -> None:
        self._sync = sync
        self._label = label
        self._config = config
        self._account = account
        self._window = window
        self._memory = memory
        self._now = int(time.time())
        self._outbox = Outbox(account)
        self._diff = Diff(account, window.staged, sync, self._now)
        self._evidence = window.stream.evidence
        self._plan = Plan()

    def plan(self, *, first_of_run: bool) -> Plan:
        plan = self._plan
        if not self._begin():
            return plan
        self._outbox.prune(self._now, self._sync.retry_seconds)
        if first_of_run:
            self._take_up_leftovers()
        try:
            with self._account.ledger.transaction():
                self._add()
                self._remove()
                self._count()
                self._check_whole_plan()
        except Tripped as tripped:
            plan.tripped, plan.abandoned, plan.actions = tripped, True, []
        return plan

    def _begin(self) -> bool:
        """Settle whether the ledger's history applies. False if there is nothing to plan."""
        memory, sync, window = self._memory, self._sync, self._window
        change = self._change_of_basis() if memory.known else None
        if (
            (change or not memory.known)
            and guards.needs_history(sync)
            and not self._config["allow_first_run"]
        ):
            if change:
                raise guards.changed_basis(self._account, change)
            if window.read or sync.settings.get("initial") == "skip":
                raise guards.lost_ledger(self._account)
            return False
        if change:
            self._start_again(change)
        if change or not memory.known:
            skips = bool(change) or sync.settings.get("initial") == "skip"
            memory.recording = sync.kind is Kind.ONCE and sync.mode != "stream" and skips
        memory.known, memory.family = True, self._family
        memory.recording &= sync.mode != "stream"
        memory.describes_users = sync.kind in (Kind.PROFILE, Kind.MEMBERSHIP) and sync.mode != "remove"
        if window.key_signature is not None:
            if memory.key != window.key_signature:
                window.staged.drop_before(window.first_seq)  # Retries, read under the old key.
            memory.key = window.key_signature
        return True

    @property
    def _family(self) -> str:
        return self._sync.mode if self._sync.mode in ("stream", "remove") else "model"

    def _change_of_basis(self) -> str | None:
        memory, sync, key = self._memory, self._sync, self._window.key_signature
        once = sync.kind is Kind.ONCE
        if memory.family != self._family and not (once and sync.mode == "stream"):
            return f"mode has changed to `{sync.mode}`"
        # A mirror compares whole models, so it comes out right under any key.
        if None not in (key, memory.key) and key != memory.key and (once or sync.mode != "mirror"):
            return f"key has changed from {memory.key} to {key}"
        return None

    def _start_again(self, change: str) -> None:
        logger.warning("%s: the %s, so its stored rows are dropped.", self._label, change)
        self._account.forget_rows()
        self._outbox.drop_unsent(removals=self._memory.family != self._family, others=True)
        self._window.staged.drop_before(self._window.first_seq)
        self._memory.key = self._memory.held_before = None

    def _take_up_leftovers(self) -> None:
        self._outbox.revive(self._now, resend_in_doubt=not self._sync.holds_in_doubt)
        if not self._sync.takes_removals:
            self._outbox.drop_unsent(removals=True, others=False)

    def _add(self) -> None:
        sync, diff = self._sync, self._diff
        if sync.kind is Kind.ONCE and sync.mode == "stream":
            diff.forget_old_keys()
        diff.replace_waiting()
        if not diff.find_fresh(resync=sync.settings["resync"]):
            return
        if not self._memory.recording:
            diff.queue_fresh()
        if sync.stores_rows and self._window.key_signature != []:
            diff.store_fresh()

    def _remove(self) -> None:
        sync, plan = self._sync, self._plan
        if (
            sync.mode in ("stream", "remove")
            or not sync.stores_rows
            or (sync.kind is Kind.ONCE and sync.mode != "mirror")
        ):
            return
        try:
            with self._account.ledger.transaction():
                self._remove_unless_guarded()
            plan.withheld_removals = 0
        except Tripped as tripped:
            if sync.kind is Kind.LIST:
                raise
            plan.tripped, plan.actions = tripped, [Action.PUT]
        if sync.kind is Kind.PROFILE:
            self._diff.queue_rows_behind_retries()
            self._diff.queue_refreshes()

    def _remove_unless_guarded(self) -> None:
        sync, mirror = self._sync, self._sync.mode == "mirror"
        removals = self._plan.withheld_removals = self._diff.drop_gone(by_absence=mirror)
        if mirror and (problem := self._reason_not_to_mirror(removals)):
            withheld = "The list was left as it was" if sync.kind is Kind.LIST else "Nothing was removed"
            raise Tripped(f"{withheld}: {problem}")
        if removals and sync.takes_removals:
            self._diff.queue_removals()
        if sync.uninstalls:
            guards.cap_uninstalls(self._outbox.count_due(Action.REMOVE), sync)
        if mirror and not self._unproven:
            self._diff.drop_waiting_for_absent_rows()
            self._memory.held_before = None

    @property
    def _unproven(self) -> str | None:
        return guards.unproven(self._evidence, self._sync, empty=self._window.is_empty_model)

    def _reason_not_to_mirror(self, removals: int) -> str | None:
        sync, window = self._sync, self._window
        at_stake = self._diff.lines_gone or sync.kind is Kind.LIST
        if not at_stake:
            problem = guards.cut_off(self._evidence, sync, empty=window.is_empty_model)
            if not problem and window.read and self._unproven:
                logger.warning("%s: it will not be able to remove anything: %s", self._label, self._unproven)
            return problem
        in_model = window.read - window.dropped.total() - window.staged.ignored()
        return (
            self._unproven
            or guards.too_many_bad_rows(window.staged.rejected(), in_model, self._config)
            or self._too_many_removals(removals)
        )

    def _too_many_removals(self, removals: int) -> str | None:
        if not guards.may_be_too_many_removals(removals, self._sync):
            return None
        # Additions sent while removals are withheld must not dilute the share on the next try.
        held = self._memory.held_before or self._diff.entries_held_before(self._window.first_seq)
        if problem := guards.too_many_removals(removals, held, self._sync):
            self._memory.held_before = held
        return problem

    def _count(self) -> None:
        plan, window = self._plan, self._window
        if self._sync.kind is Kind.ONCE:
            from_input, late = self._outbox.drop_late(self._now, window.first_seq)
            plan.skipped["too late to send"], plan.unqueued_from_ledger = late, late - from_input
        if self._sync.kind is Kind.LIST and self._sync.retries_rows:
            plan.unqueued_from_ledger = window.staged.count_sendable(before_seq=window.first_seq)
        plan.skipped += window.staged.skipped(window.first_seq)
        plan.work = self._outbox.census(window.first_seq, line_a_row=self._sync.kind is Kind.ONCE)
        plan.only_recorded = self._memory.recording

    def _check_whole_plan(self) -> None:
        sync, plan = self._sync, self._plan
        if "max_pushes_per_run" in sync.settings:
            guards.cap_messages(self._outbox.count_due(Action.PUT), sync)
        if sync.mode == "remove":
            guards.cap_uninstalls(self._outbox.count_due(Action.REMOVE), sync)
        if sync.kind is Kind.LIST and sync.mode == "mirror" and not self._window.staged.count_sendable():
            raise Tripped(
                "The list was left as it was: the model has no usable row, and a static list is never emptied."
            )
        if self._memory.recording:
            if problem := self._unproven:
                plan.tripped = Tripped(
                    f"The first run is not finished, so nothing will be sent yet: {problem}"
                )
            self._memory.recording = bool(problem)


def check_type(memory: Memory, sync: Sync) -> None:
    if memory.known and memory.type != sync.type:
        raise Failure(
            f"The ledger knows this name as a `{memory.type}` sync, not `{sync.type}`. "
            "Give it another `name`, or drop the old one's memory with --forget."
        )
