"""What mirrors of every type have in common: absence counts only in a model that is proven whole."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace

from target_airship.input.evidence import Evidence
from target_airship.model import Verdict
from target_airship.plan import guards
from target_airship.plan.accounts import Accounts
from target_airship.plan.context import Context
from target_airship.plan.guards import Guard
from target_airship.plan.planner import Planner
from target_airship.state import SyncState
from target_airship.syncs.base import logger


class Mirroring(Planner):
    """Each run brings every row, so it keeps no record for the next, and each record stands for its whole row."""

    keeps_unsent = False
    _nothing_done = guards.NOTHING_SENT
    _is_withholding = False

    @classmethod
    def recall(cls, context: Context, state: SyncState) -> None:
        pass

    @classmethod
    def lacks_proof(cls, context: Context, state: SyncState, evidence: Evidence) -> bool:
        trusted, empty = context.sync.settings["trust_end_of_input"], context.window.is_empty_model
        return bool(
            replace(evidence, earlier_version=state.version).why_not_whole(trusted=trusted, empty=empty)
        )

    def _complete_partial_records(self) -> None:
        pass

    def _keep_records(self, accounts: Accounts) -> None:
        pass

    def _why_first_model_is_partial(self, *, trusted: bool) -> str | None:
        return self._why_not_whole(trusted=trusted, mirror=True)

    @abstractmethod
    def _share_leaving(self, held_before: int) -> tuple[int, int]:
        """Of what it held before that record, how much would go, and how much there was."""

    def _doubt_about_rows(self) -> str | None:
        """Why a row that seems absent may be among the bad ones."""
        return self._too_many_bad_rows(self._staged.count_with(Verdict.REJECT))

    @property
    def _unproven(self) -> str | None:
        return self._why_not_whole(trusted=self._sync.settings["trust_end_of_input"], mirror=True)

    def _weigh_proof(self, *, gone: int, leaving: int) -> None:
        """Without proof a mirror still sends its additions, but takes nothing away."""
        plan, window = self._plan, self._window
        if gone:
            plan.removals_due_since = plan.removals_due_since or window.first_seq
            problem = self._unproven or self._doubt_about_rows()
        else:
            problem = self._evidence.why_partial(empty=window.is_empty_model)
        if problem:
            self._is_withholding, plan.withheld_removals = True, leaving
            plan.faults.append(f"Nothing was removed: {problem}")
        elif window.read and self._unproven:
            # A tap that resumed from here would send the rest of the model as if it were all of it.
            plan.holds_state = True
            logger.warning(
                "%s: STATE is held back, and nothing can be removed: %s", self._ledger.name, self._unproven
            )

    def _removal_guards(self) -> Iterable[Guard | None]:
        """Also measured against what it held before removals were first withheld, which later additions dilute."""
        since = self._plan.removals_due_since
        if self._is_withholding or not since or self._sync.settings["max_removed_percent"] >= 100:
            return []
        found = (
            guards.removals(self._sync, *self._share_leaving(seq), self._nothing_done)
            for seq in sorted({since, self._window.first_seq})
        )
        return [max(filter(None, found), key=lambda guard: guard.rows, default=None)]

    def _note_removals_made(self) -> None:
        if not (self._is_withholding or self._unproven):
            self._plan.removals_due_since = None

    def _drop_unwanted_problems(self) -> None:
        self._discard_absent(rejected_too=not (self._is_withholding or self._plan.tripped or self._unproven))
