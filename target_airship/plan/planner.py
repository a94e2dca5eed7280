"""The steps that every strategy takes to plan a window. Each subclass says how its rows compare with the ledger."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from target_airship.input.evidence import Evidence
from target_airship.ledger.consents import Consents, place_opt_outs
from target_airship.ledger.database import Condition
from target_airship.ledger.diff import Diff
from target_airship.ledger.lines import EVERY_LINE, Lines
from target_airship.ledger.outbox import Outbox, Terms
from target_airship.ledger.problems import Problems
from target_airship.ledger.queueing import Queue
from target_airship.ledger.staged import Fate
from target_airship.ledger.suppressed_rows import SuppressedRows
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.model import KeptRecord, Problem, Standing, Verdict
from target_airship.plan import guards, identity, unsent
from target_airship.plan.accounts import Accounts
from target_airship.plan.context import Context
from target_airship.plan.guards import Guard
from target_airship.plan.identity import Response, Transition
from target_airship.plan.plan import Plan
from target_airship.stage import partial
from target_airship.stage.translator import Staging
from target_airship.state import Phase, SyncState
from target_airship.syncs.base import Sync, logger
from target_airship.syncs.declaring import Scope
from target_airship.upgrading import first_run


class Planner(ABC):
    """Plans one window: `compare`, and then `commit` in a transaction."""

    kind_of_mode: ClassVar[str]
    """Modes of one kind give their lines the same meaning."""
    is_endless: ClassVar[bool] = False
    keeps_unsent: ClassVar[bool] = True
    fires: ClassVar[bool] = False
    revives: ClassVar[bool] = False
    """Whether a live row can end the suppression of a user whom the sync has uninstalled."""
    holds_rows: ClassVar[bool] = True
    overtaken_by: ClassVar[str | None] = None
    logs_every_send: ClassVar[bool] = False
    """Otherwise the history has only the latest, through the line that it left."""
    shares_holdings: ClassVar[bool] = False
    """Whether it leaves in place what another such sync of its type holds."""
    scopes: ClassVar[frozenset[Scope]] = frozenset([Scope.EVERY_SYNC])
    """Those in which a setting is part of its identity."""

    def __init__(self, context: Context, state: SyncState, evidence: Evidence) -> None:
        self._context = context
        self._sync, self._ledger, self._window = context.sync, context.ledger, context.window
        self._state = state
        self._evidence = replace(evidence, earlier_version=state.version)
        self._staged = context.window.staged
        self._new = self._staged.c
        self._problems = Problems(self._ledger)
        self._has_problems = self._problems.any_open()
        self._outbox = Outbox(self._ledger)
        self._queue = Queue(self._ledger, self._staged)
        self._now = int(time.time())
        self._plan = Plan(state.phase, removals_due_since=state.removals_due_since)

    # What a strategy must say.

    @classmethod
    @abstractmethod
    def staging(cls, sync: Sync) -> Staging: ...

    @abstractmethod
    def _find_changes(self) -> None:
        """Compare the staged lines with the stored ones. It takes no write lock."""

    @abstractmethod
    def _queue_changes(self) -> None: ...

    # What it may.

    @classmethod
    def staging_after(cls, state: SyncState, sync: Sync) -> Staging:
        """Lines from another kind of mode are about to be forgotten, so no record may be passed over for them."""
        staging = cls.staging(sync)
        return (
            staging
            if state.identity.get("mode") == cls.kind_of_mode
            else replace(staging, only_unknown_keys=False)
        )

    @classmethod
    def recall(cls, context: Context, state: SyncState) -> None:
        """Called once a run, ahead of its input."""
        unsent.recall(context, cls._fate_of)

    @classmethod
    def _fate_of(cls, problem: Problem, record: KeptRecord, context: Context) -> Fate | None:
        return unsent.fate_of(problem, record, context)

    @classmethod
    def lacks_proof(cls, context: Context, state: SyncState, evidence: Evidence) -> bool:
        """Whether it needs a whole model, and its input is not shown to be one."""
        return False

    @classmethod
    def prune(cls, ledger: SyncLedger, state: SyncState) -> None:
        """Called now and then while endless input is read. Most keep their lines for good."""
        return

    @property
    def reads_other_syncs(self) -> bool:
        """Whether `commit` decides by other syncs' lines, which must then stand still."""
        return False

    @property
    def _needs_history(self) -> bool:
        """Whether it would do harm to take every row for new."""
        return False

    def _response_to(self, part: str) -> Response:
        """To a change of this part of the identity."""
        if part == "mode":
            return Response(asks=self._needs_history, forgets=True)
        if part == identity.READING or not self._has_history:
            return Response()
        return Response(asks=part != "key" or self._sync.takes_removals, forgets=True)

    @property
    def _lines_to_forget(self) -> Condition:
        """If a change of identity makes it forget."""
        return EVERY_LINE

    def _phase_after(self, transition: Transition) -> Phase:
        return Phase.STARTING if self._state.phase is Phase.NEW else self._state.phase

    def _guards(self) -> Iterable[Guard | None]:
        """Those that would trip for what is queued, in the order in which a person should hear of them."""
        return []

    def _commit_lines(self) -> None:  # noqa: B027 (not every strategy has any)
        """Make the changes to the lines that need no request. No guard has tripped."""

    def _after_trip(self) -> None:  # noqa: B027
        """A guard has tripped."""

    def _drop_unwanted_problems(self) -> None:
        """Of earlier runs."""
        if not self._plan.tripped:
            self._problems.drop_mirrors_removals(self._window.first_seq)

    def _skip_suppressed(self) -> None:
        self._suppressed.skip_suppressed()

    def _count_idle(self, rows: Counter[str | None]) -> None:
        """`rows` need no request: by the reason to skip them, and None if they have lines to send."""
        self._plan.unchanged += rows.pop(None, 0) + self._window.known
        self._skip(rows)

    def _skip(self, rows: Counter[str | None]) -> None:
        self._plan.skipped.update({str(reason): count for reason, count in rows.items()})

    def _choose_records(self) -> None:
        """Leave one record for each key."""
        window, staged = self._window, self._staged
        if window.has_natural_key and (window.stages_cancellations or self.staging(self._sync).lapses):
            since = self._matches_count_from
            self._skip(staged.drop_beside_others(Verdict.IGNORE, window.first_seq, from_seq=since))
        if self._has_problems:
            staged.withdraw(self._fates_withdrawn())
        self._weigh_records()
        has_repeats = staged.find_repeated_keys()
        self._complete_partial_records()
        if has_repeats:
            replaced = staged.drop_replaced(window.first_seq, keep_latest_time=not self.fires)
            self._plan.skipped["replaced by a later record"] += replaced

    def _complete_partial_records(self) -> None:
        if self._window.has_partial_records:
            partial.complete(self._window, self._sync, self._ledger)

    def _keep_records(self, accounts: Accounts) -> None:
        accounts.keep_records()

    @property
    def _matches_count_from(self) -> int:
        """Under a natural key, a record that fails `where` gives way to one that matches, from this number on."""
        return self._window.first_seq

    @property
    def _has_anything_to_start_on(self) -> bool:
        return bool(self._window.read) or self._staged.any()

    def _identity_guard(self) -> Guard:
        return guards.changed_identity(
            self._sync, self._transition, self._identity, self._outbox.count_rows()
        )

    def _fates_withdrawn(self) -> list[Fate]:
        return [Fate.WAIT]

    def _weigh_records(self) -> None:  # noqa: B027
        """Look at all the records of each key, before only the last is left."""

    # The steps.

    def compare(self) -> None:
        context, sync, window = self._context, self._sync, self._window
        self._staged.index()
        self._identity = identity.identity_of(
            sync, kind_of_mode=self.kind_of_mode, key=window.signature, api_url=context.api_url
        )
        before = first_run.catch_up(self._state, self._identity, window, self._ledger, fires=self.fires)
        self._has_history = self._ledger.has_lines()
        self._transition = identity.compare(
            before,
            self._identity | {identity.READING: "now"},
            identity.scopes(sync),
            self._response_to,
            counted=self.scopes,
            may_be_shared=self._has_history and not sync.has_own_name,
        )
        self._phase = self._phase_after(self._transition)
        disowned = self._lines_to_forget if self._transition.response.forgets else None
        self._stored = Lines(self._ledger, disowned=disowned)
        self._diff = Diff(self._stored, self._staged)
        self._suppressed = SuppressedRows(
            self._ledger, self._staged, self._diff, is_user=window.is_about_users
        )
        place_opt_outs(self._stored, self._staged)
        self._choose_records()
        self._find_changes()

    def commit(self) -> Plan:
        plan, context = self._plan, self._context
        if self._staged.has_choices:
            self._queue.add_consents(Consents(self._ledger.db, self._ledger.app_key).stray_news(self._staged))
        self._queue_changes()
        passed = []
        entry = self._entry_guard()
        for guard in filter(None, [entry, *self._guards()]):
            if not guard.is_covered_by(context.approvals):
                plan.tripped = guard
                break
            passed.append(guard)
        if not (entry and plan.tripped is entry):
            self._adopt_identity()
        if plan.tripped:
            self._after_trip()
        else:
            self._commit_lines()
            self._suppressed.end_reassigned()
        # An approval lasts through a run that a later guard stops, unless what it allowed is done by then. One that
        # a healthy run did not need must not be left to let some other accident through.
        is_healthy = self._window.read and not (plan.tripped or plan.faults)
        used = {guard.name for guard in passed if guard is entry or not plan.tripped}
        plan.approvals_used = [each.guard for each in context.approvals if is_healthy or each.guard in used]
        self._ledger.use_up(plan.approvals_used)
        self._account_for_rows()
        return plan

    def _entry_guard(self) -> Guard | None:
        """The one that stands between a sync and a history that it lacks, or that may not be its own."""
        sync, transition, is_allowed = self._sync, self._transition, self._context.config["allow_first_run"]
        if self._state.phase is Phase.NEW:
            if is_allowed or not self._needs_history:
                return None
            if self._has_anything_to_start_on:
                return guards.lost_ledger(sync, self._ledger.db.name, self._outbox.count_rows())
            self._phase = Phase.NEW  # With no rows there is nothing to stop, and no consent to start either.
        elif transition.response.asks and not (is_allowed and transition.is_first_run_flag_enough):
            return self._identity_guard()
        return None

    def _adopt_identity(self) -> None:
        plan, response = self._plan, self._transition.response
        plan.phase = self._phase
        if self._phase is not Phase.NEW:
            plan.identity = self._identity
        if response.forgets or response.records:
            logger.warning(
                "%s: the %s, so it starts again.",
                self._ledger.name,
                " and the ".join(self._transition.changes),
            )
        if response.forgets:
            self._stored.forget_disowned()
            plan.removals_due_since = None
        if identity.reverses_rows(self._state.identity, self._identity):
            self._problems.drop_rejected(before_seq=self._window.first_seq)
        plan.starts_again = self._starts_again

    def _account_for_rows(self) -> None:
        accounts = Accounts(self._context, self._queue, self._plan)
        self._count_idle(accounts.count_queued())
        if self._has_problems or self._staged.has_merged or self._staged.has_recalled:
            accounts.resolve_problems()
            self._drop_unwanted_problems()
        if self._outbox.any():
            self._keep_records(accounts)
            self._outbox.set_terms(self._terms())

    def _terms(self) -> Terms:
        context, sync, window = self._context, self._sync, self._window
        return Terms(
            run=context.run,
            settings=context.settings,
            unsent_as=Standing.GUARDED if self._plan.tripped else Standing.FAILED,
            keeps_unsent=self.keeps_unsent,
            columns=sorted(window.columns),
            used=sorted(window.used),
            origin=sync.origin,
            one_change_a_row=not (self._staged.has_rows_of_several_lines or self._queue.has_removals),
            overtaken_by=self.overtaken_by,
            keeps_history=bool(context.config["history_days"]),
            logs_every_send=self.logs_every_send,
            subjects_are_users=window.is_about_users,
            erasures=self._suppressed.erasures_to_note(),
        )

    # For the strategies.

    def _discard_absent(self, *, rejected_too: bool) -> None:
        rows = self._problems.drop_absent(self._window.first_seq, rejected_too=rejected_too)
        self._plan.give_up("left unsent by an earlier run, and not in this model", rows)

    @property
    def _starts_again(self) -> bool:
        """Whether the lines from now on have keys that cannot be compared with those of the stored ones."""
        return any(
            self._state.identity.get(part) != self._identity.get(part)
            for part in {"mode", "key"} & self._identity.keys()
        )

    def _why_first_model_is_partial(self, *, trusted: bool) -> str | None:
        return self._why_not_whole(trusted=trusted, mirror=False)

    def _why_not_whole(self, *, trusted: bool, mirror: bool) -> str | None:
        return self._evidence.why_not_whole(trusted=trusted, empty=self._window.is_empty_model, mirror=mirror)

    def _too_many_bad_rows(self, rejected: int) -> str | None:
        percent = self._context.config["max_rejected_percent"]
        rows = self._staged.count(self._new.verdict != Verdict.IGNORE) if rejected else 0
        if not rejected or not guards.is_too_many(rejected, rows, percent):
            return None
        return (
            f"{rejected:,} of {rows:,} rows fail local checks, which is more than `max_rejected_percent` "
            f"({percent:g}). Fix the rows, or raise it."
        )
