"""The one writer of a sync's state. Each method is one of the moments at which that can change."""

from copy import deepcopy

from msgspec.structs import replace

from target_airship.input.evidence import Evidence
from target_airship.input.layout import Layout
from target_airship.ledger.lines import Lines
from target_airship.ledger.problems import Problems
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.plan.context import Context
from target_airship.plan.plan import Plan
from target_airship.plan.planner import Planner
from target_airship.plan.strategies import planner_for
from target_airship.rows.values import to_json
from target_airship.state import Phase, SyncState, Trip
from target_airship.syncs.base import Sync


class StateKeeper:
    """Make it once the sync is locked. `state` moves on only when a transaction has been committed."""

    def __init__(self, sync: Sync, ledger: SyncLedger) -> None:
        self._sync = sync
        self._ledger = ledger
        self._adopt(SyncState.of(ledger, sync.type))

    def take_over(self, former: SyncLedger, theirs: SyncState) -> None:
        """The whole history of the sync's former name."""
        shift = Lines(former).next_seq(theirs.next_seq)
        state = replace(theirs, next_seq=shift, tripped=None, renamed_from=former.name)
        with self._ledger.db.transaction():
            self._ledger.take_over(former, shift=shift)
            self._store(state)
        self._adopt(state)

    def commit_plan(self, planner: Planner, context: Context, evidence: Evidence) -> Plan:
        with self._ledger.db.transaction(alone=planner.reads_other_syncs):
            plan = planner.commit()
            self._store(state := self._after(plan, context, evidence))
        self.state = state
        return plan

    def save_notes(self) -> None:
        self._store(replace(self.state, notes=self.notes))

    def save_layout(self, layout: Layout) -> None:
        """A later run with no input of its own needs it, to read the records that were kept."""
        self._store(replace(self.state, layout=layout))

    def end_run(self, report: str, *, has_begun: bool, layout: Layout | None) -> None:
        """`has_begun` says that it has read rows and ended well."""
        phase = Phase.LIVE if has_begun and self.state.phase is Phase.STARTING else self.state.phase
        self._store(
            replace(self.state, phase=phase, notes=self.notes, layout=layout or self.state.layout), report
        )

    def _adopt(self, state: SyncState) -> None:
        self.state = state
        self.notes = deepcopy(state.notes)
        """A working copy for the sync's type."""

    def _after(self, plan: Plan, context: Context, evidence: Evidence) -> SyncState:
        state, window = self.state, context.window
        old_digest, _ = state.rendered_under
        return replace(
            state,
            type=self._sync.type,
            phase=plan.phase,
            identity=state.identity | (plan.identity or {}),
            identity_since=window.first_seq if plan.starts_again else state.identity_since,
            next_seq=window.next_seq,
            layout=window.layout,
            version=evidence.version if window.read and not plan.tripped else state.version,
            removals_due_since=plan.removals_due_since,
            tripped=self._trip_after(plan, context),
            notes=deepcopy(self.notes),
            rendered_under=(old_digest, context.settings)
            if window.made_old_requests
            else state.rendered_under,
            upgraded=state.upgraded and not (window.read and plan.identity),
        )

    def _trip_after(self, plan: Plan, context: Context) -> Trip | None:
        if guard := plan.tripped:
            return Trip(guard.name, guard.rows, context.run, context.settings) if guard.name else None
        is_past = plan.approvals_used or (context.window.read and not Problems(self._ledger).any_guarded())
        return None if is_past else self.state.tripped

    def _store(self, state: SyncState, last_run: str | None = None) -> None:
        shared_type = self._sync.type if planner_for(self._sync).shares_holdings else None
        self._ledger.save(to_json(state), shared_type=shared_type, last_run=last_run)
