"""Turning the rows that have left into removals, unless a guard withholds them."""

from collections.abc import Mapping
from typing import Any

from target_airship.engine import guards
from target_airship.engine.guards import Tripped
from target_airship.engine.plan import Plan
from target_airship.engine.window import Window
from target_airship.ledger.account import Account, Memory
from target_airship.ledger.departures import Departures, Gone
from target_airship.ledger.outbox import Outbox
from target_airship.syncs.base import Action, Kind, Sync, logger


class Removals:
    def __init__(
        self, sync: Sync, config: Mapping[str, Any], account: Account, window: Window, memory: Memory
    ) -> None:
        self._sync = sync
        self._config = config
        self._account = account
        self._window = window
        self._memory = memory
        self._is_mirror = sync.mode == "mirror"
        self._departures = Departures(account, window.staged, sync)

    def add_to(self, plan: Plan) -> None:
        """Raises `Tripped` only for a list, which cannot be sent in part."""
        is_list = self._sync.kind is Kind.LIST
        try:
            # A list's rows go when it has been uploaded, so that failed uploads do not wear its guard down.
            with self._account.ledger.transaction(keep=not is_list):
                gone = self._drop_gone()
                plan.withheld_removals = gone.entries
                self._remove(gone, plan)
        except Tripped as tripped:
            if is_list:
                raise
            plan.tripped, plan.actions = tripped, [Action.PUT]
        else:
            plan.withheld_removals = 0

    def confirm_upload(self) -> None:
        with self._account.ledger.transaction():
            self._drop_gone()
            self._memory.withheld_since = None
            self._account.remember(self._memory)

    def _drop_gone(self) -> Gone:
        return self._departures.drop(by_absence=self._is_mirror, key_since=self._memory.key_since)

    def _remove(self, gone: Gone, plan: Plan) -> None:
        sync, memory = self._sync, self._memory
        if self._is_mirror:
            if gone.lines or sync.kind is Kind.LIST:
                memory.withheld_since = memory.withheld_since or self._window.first_seq
            self._guard_mirror(gone, plan)
        if gone.entries and sync.takes_removals:
            self._departures.queue_removals()
        if sync.uninstalls:
            guards.cap_uninstalls(Outbox(self._account).count_due(Action.REMOVE), sync)
        if self._is_mirror and not self._unproven:
            self._departures.drop_waiting_for_absent_rows(self._window.first_seq)
            if sync.kind is not Kind.LIST:
                memory.withheld_since = None

    @property
    def _unproven(self) -> str | None:
        return self._window.unproven(trusted=self._sync.settings["trust_end_of_input"])

    def _guard_mirror(self, gone: Gone, plan: Plan) -> None:
        window, is_list = self._window, self._sync.kind is Kind.LIST
        if gone.lines or is_list:
            unsure = window.missing_keys() if self._sync.kind is Kind.ONCE else None
            problem = (
                self._unproven or unsure or window.too_many_bad_rows(self._config) or self._too_many(gone)
            )
        else:
            problem = window.cut_off()
        if problem:
            raise Tripped(f"{'The list was left as it was' if is_list else 'Nothing was removed'}: {problem}")
        if window.read and self._unproven:
            # A tap that resumed from here would send the rest of the model as if it were all of it.
            plan.holds_state = True
            logger.warning(
                "%s: STATE is held back, and nothing can be removed: %s", window.label, self._unproven
            )

    def _too_many(self, gone: Gone) -> str | None:
        """Also measured against what it held before removals were withheld, which later additions dilute."""
        if not gone.entries or self._sync.settings["max_removed_percent"] >= 100:
            return None
        for seq in sorted({self._memory.withheld_since or 0, self._window.first_seq}):
            if problem := guards.too_many_removals(
                *self._departures.share_of_entries_before(seq), self._sync
            ):
                return problem
        return None
