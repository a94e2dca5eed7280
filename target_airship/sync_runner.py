"""One sync's way through a run: recover, stage, plan, deliver, report."""

import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from airship_client.client import Client
from airship_client.errors import AirshipError, Stopped
from airship_plugin.errors import Failure
from target_airship.deliver.deliveries import delivery_for
from target_airship.deliver.delivery import Route
from target_airship.input.layout import Layout
from target_airship.input.objects import Record
from target_airship.input.stream import Stream
from target_airship.ledger.database import Database
from target_airship.ledger.history import History
from target_airship.ledger.outbox import Outbox
from target_airship.ledger.problems import Problems
from target_airship.ledger.suppressed_rows import would_revive
from target_airship.ledger.suppressions import Suppressions
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.model import DAY, Action, Standing
from target_airship.plan.context import Context
from target_airship.plan.identity import settings_digest
from target_airship.plan.plan import Plan
from target_airship.plan.strategies import planner_for
from target_airship.recovery import close_outbox, recover, recover_dead_runs
from target_airship.renaming import take_over_former_name
from target_airship.reporting.files import JsonLines
from target_airship.reporting.reporter import Reporter
from target_airship.reporting.tally import STOPPED, Tally
from target_airship.rows.values import to_json
from target_airship.signals import Stop
from target_airship.stage.safekeeping import Safekeeping
from target_airship.stage.translator import Numbered
from target_airship.stage.window import Window
from target_airship.state import Phase
from target_airship.state_keeper import StateKeeper
from target_airship.syncs.base import Sync

_PRUNE_EVERY_SECONDS = 3600


@dataclass(frozen=True)
class Shared:
    """What all the syncs of a run use."""

    run: str
    config: Mapping[str, Any]
    client: Client
    pool: Executor
    stop: Stop
    rejects: JsonLines | None
    plan_file: JsonLines | None


@dataclass(frozen=True)
class Databases:
    own: Database
    """A throwaway one in a dry run, and for a sync with no name."""
    suppressions_from: Database | None = None
    """The lasting one, for a sync with no name."""
    records_to: Callable[[], Database] | None = None
    """In a dry run: opens the lasting one, for records that the tap will never send again."""


class Runner:
    """Its public methods do not raise: a failure goes into the tally, and ends this sync alone."""

    _context: Context

    def __init__(
        self, sync: Sync, tally: Tally, stream: Stream, databases: Databases, shared: Shared
    ) -> None:
        self.sync = sync
        self.tally = tally
        self.stream = stream
        self._databases = databases
        self._shared = shared
        self._ledger = SyncLedger(databases.own, shared.config["app_key"], tally.name)
        self._outbox, self._problems = Outbox(self._ledger), Problems(self._ledger)
        self.planner = planner_for(sync)
        self._settings = settings_digest(sync, shared.client.hosts.rest)
        self._is_open = self._has_recalled = self._has_planned = self._keeping_has_failed = False
        self._unplanned = self._pruned_at = 0
        self.lacks_proof = False
        """Known once `revive` has been called."""
        self._plan: Plan | None = None
        """That of a window whose outbox is open."""
        self._safekeeping: Safekeeping | None = None
        with self._contained():
            self._open()

    @property
    def is_endless(self) -> bool:
        return self.planner.is_endless

    @property
    def unplanned(self) -> int:
        """Records read and not yet acted on."""
        return 0 if self.tally.errors else self._unplanned

    @property
    def is_losing_records(self) -> bool:
        """It cannot keep them, and its tap will not send them again."""
        return self.stream.evidence.confirms_early and (not self._is_open or self._keeping_has_failed)

    @property
    def progress(self) -> int:
        return self._delivery.done if self._is_open else 0

    def expect_revivals(self) -> None:
        """A sync that might have brought users back has not had all its rows, and may do so in the next run."""
        if self._is_open:
            self._context = replace(self._context, expects_revivals=True)

    def take(self, layout: Layout, records: list[Record]) -> None:
        self.tally.read += len(records)
        self._unplanned += len(records)
        if not self._is_open:
            return
        window = self._window
        window.layout, first_seq = layout, window.next_seq
        with self._contained():
            if self.stream.evidence.confirms_early:
                self._keep_at_once(layout, enumerate(records, first_seq))
            window.next_seq += len(records)
            if self.tally.errors:
                return
            self._recall()
            if self.stream.evidence.claims_empty and window.translator.is_blank(records[0]):
                window.is_empty_model, window.next_seq = True, first_seq
                self.tally.read = self._unplanned = 0
            else:
                window.add(first_seq, records)

    def revive(self) -> None:
        """If its input brings users back, make now the plan that the last `flush` is to deliver."""
        if self.tally.errors:
            return
        with self._delivering():
            self.lacks_proof = self.planner.lacks_proof(
                self._context, self._keeper.state, self.stream.evidence
            )
            if would_revive(self._ledger, self._window.staged) and self._plan_window().tripped:
                self._close_window()

    def flush(self, *, last: bool) -> None:
        """Plan the window and start delivering it. Its `last_actions` wait for `finish`."""
        if self.tally.errors or not (last or self._unplanned or not self._has_planned):
            return
        with self._delivering():
            if not (plan := self._plan or self._plan_window()).tripped:
                self._delivery.start([action for action in Action if action not in self.sync.last_actions])
            if plan.tripped or not (self.sync.last_actions or self._delivery.is_processing):
                self._close_window()

    def wait(self) -> None:
        """For Airship to process a list."""
        if self._plan and self._delivery.is_processing:
            with self._delivering():
                self._delivery.wait()
                self._close_window()

    def finish(self) -> None:
        self.wait()
        if self._plan:
            with self._delivering():
                self._delivery.start(self.sync.last_actions)
                self._close_window()
        if self._has_planned:
            with self._contained():
                self._reporter.judge(before_seq=self._first_seq)

    def close(self) -> None:
        if not self._is_open:
            self.tally.counts["unsent"] += self._unplanned
            return
        self.wait()
        with self._delivering():
            self._close_window()
        self.tally.counts["unsent"] += self._unplanned
        self.tally.details = self._delivery.details
        with self._contained():
            self._end_run()
        self._window.spool.close()

    def _open(self) -> None:
        sync, ledger, shared = self.sync, self._ledger, self._shared
        ledger.lock()
        recover(ledger)
        recover_dead_runs(
            self._databases.suppressions_from or ledger.db, ledger.app_key, only_uninstalls=True
        )
        self._keeper = keeper = StateKeeper(sync, ledger)
        take_over_former_name(sync, ledger, keeper)
        state = keeper.state
        if state.type != sync.type and state.phase is not Phase.NEW:
            raise Failure(
                f"The ledger knows this name as a `{state.type}` sync, and a history cannot change its type. "
                "Give it a `name` of its own, or drop the other's history with --forget."
            )
        staging = self.planner.staging_after(state, sync)
        self._window = window = Window(sync, ledger, state, keeper.notes, staging, self._settings)
        self._first_seq = window.first_seq
        route = Route(
            shared.config,
            shared.client,
            shared.pool,
            shared.stop,
            ledger,
            window,
            keeper.notes,
            keeper.save_notes,
            self._note_signal,
        )
        self._delivery = delivery_for(sync, route, is_endless=self.is_endless)
        self._context = Context(
            sync,
            shared.config,
            ledger,
            window,
            keeper.notes,
            self._delivery,
            shared.run,
            shared.client.hosts.rest,
            self._settings,
            ledger.approvals(self._settings),
        )
        self._reporter = Reporter(
            sync, self.tally, ledger, shared.config, shared.run, shared.rejects, self.planner
        )
        self._is_open = True
        self._reporter.report_doubts_of_dead_run()

    def _recall(self) -> None:
        if not self._has_recalled:
            self._has_recalled = True
            self.planner.recall(self._context, self._keeper.state)

    def _keep_at_once(self, layout: Layout, numbered: Numbered) -> None:
        try:
            self._opened_safekeeping(layout).keep(layout, numbered)
        except Failure:
            self._keeping_has_failed = True
            raise

    def _opened_safekeeping(self, layout: Layout) -> Safekeeping:
        if not self._safekeeping:
            ledger = self._ledger
            if opened := self._databases.records_to:
                (ledger := SyncLedger(opened(), ledger.app_key, ledger.name)).lock()
            StateKeeper(self.sync, ledger).save_layout(layout)
            self._safekeeping = Safekeeping(ledger, self.sync, run=self._shared.run, settings=self._settings)
        return self._safekeeping

    def _plan_window(self) -> Plan:
        window, ledger = self._window, self._ledger
        if self.stream.layout.columns and not (self.is_endless and self.tally.read):
            window.layout = self.stream.layout
        if window.layout is not self._keeper.state.layout:
            window.check_columns()
        self._recall()
        if source := self._databases.suppressions_from:
            Suppressions(ledger.db, ledger.app_key).copy_from(source)
        planner = self.planner(self._context, self._keeper.state, self.stream.evidence)
        planner.compare()
        plan = self._keeper.commit_plan(planner, self._context, self.stream.evidence)
        self._plan, self._has_planned, self._unplanned = plan, True, 0
        if self._shared.plan_file and (plan.tripped or self._shared.config["dry_run"]):
            self._reporter.write_plan(self._shared.plan_file)
        return plan

    def _close_window(self) -> None:
        plan, self._plan = self._plan, None
        if not plan:
            return
        self._reporter.count_plan(plan)
        try:
            self._note_signal()
            results = close_outbox(self._ledger, self._window.spool)
        except BaseException:
            self._reporter.count_as_unsent(plan)
            raise
        self._reporter.count_results(plan, results, self._delivery.has_carried_unchanged)
        self._reporter.report_problems(first_seq=self._window.first_seq)
        if self.is_endless:
            self._reporter.judge_window(before_seq=self._first_seq)
            self._window.clear()
            if abs(time.time() - self._pruned_at) > _PRUNE_EVERY_SECONDS:  # Its end may never come.
                with self._ledger.db.transaction():
                    self._prune()
                    self.planner.prune(self._ledger, self._keeper.state)

    def _note_signal(self) -> None:
        """Ctrl-C is a person saying that this run was a mistake, so what it leaves waits for them."""
        if self._shared.stop.is_ctrl_c:
            self._outbox.leave_unsent_as(Standing.INTERRUPTED)

    def _end_run(self) -> None:
        ledger, tally, run = self._ledger, self.tally, self._shared.run
        if self._safekeeping and self._shared.stop.is_ctrl_c:
            self._safekeeping.interrupt(from_seq=self._first_seq)
        if not ledger.state():
            return
        report, layout = to_json(tally.as_last_run(run)), self._window.layout if self._safekeeping else None
        with ledger.db.transaction():
            self._keeper.end_run(report, has_begun=bool(tally.read and not tally.errors), layout=layout)
            History(ledger).add_run(run, int(time.time()), report)
            self._prune()

    def _prune(self) -> None:
        now, days = int(time.time()), self._shared.config["history_days"]
        self._pruned_at = now
        self._problems.prune(now)
        History(self._ledger).prune(before=now - days * DAY if days else now + 1)

    @contextmanager
    def _delivering(self) -> Iterator[None]:
        """A failure, too, leaves outcomes to store."""
        with self._contained():
            yield
            return
        with self._contained():
            self._close_window()

    @contextmanager
    def _contained(self) -> Iterator[None]:
        try:
            yield
        except Stopped:
            self.tally.fail(STOPPED)
        except AirshipError as error:
            self.tally.fail(self.sync.access.explained(error, self._shared.client.credentials))
        except Failure as failure:
            self.tally.fail(str(failure))
        except OSError as error:
            self.tally.fail(no_temporary_room(error))


def no_temporary_room(error: OSError) -> str:
    # Not `gettempdir()`, which itself fails when no folder can be written to.
    where = f" {tempfile.tempdir}" if tempfile.tempdir else ""
    return f"Cannot write to the temporary folder{where}: {error.strerror}. Set TMPDIR."
