"""One sync's way through a run."""

import copy
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from airship_client.client import Client
from airship_client.errors import AirshipError, Stopped
from airship_plugin.errors import Failure
from target_airship.engine import rehearsal
from target_airship.engine.basis import check_type
from target_airship.engine.courier import Courier
from target_airship.engine.plan import Plan
from target_airship.engine.planner import Planner
from target_airship.engine.removals import Removals
from target_airship.engine.settlement import Settlement
from target_airship.engine.upload import Upload, write_list
from target_airship.engine.window import Window
from target_airship.input.objects import Record
from target_airship.input.stream import Stream
from target_airship.ledger.account import Account, Memory
from target_airship.ledger.outbox import Outbox
from target_airship.ledger.tables import State
from target_airship.ledger.uploaded import Uploaded
from target_airship.reporting.files import JsonLines
from target_airship.reporting.tally import STOPPED, Tally
from target_airship.syncs.base import Action, RowSync, Sync
from target_airship.syncs.lists import ListSync


@dataclass(frozen=True)
class Surroundings:
    config: Mapping[str, Any]
    client: Client
    stop: threading.Event
    rejects: JsonLines | None


class Pipeline:
    """Its public methods do not raise: a failure goes into the tally, and ends this sync alone."""

    def __init__(
        self, sync: Sync, tally: Tally, stream: Stream, account: Account, around: Surroundings
    ) -> None:
        self.sync = sync
        self.tally = tally
        self.stream = stream
        self._account = account
        self._around = around
        self._dry_run = around.config["dry_run"]
        self._outbox = Outbox(account)
        self._memory = Memory(sync.type)
        self._is_open = self._has_planned = False
        self._postponed: Plan | None = None
        with self._contained():
            self._open()
        stream.readers.append(self.take)

    @property
    def waiting(self) -> int:
        """Records read and not yet acted on."""
        return 0 if self.tally.errors else self._window.read

    @property
    def progress(self) -> int:
        return self._courier.done if self._is_open and self._courier else 0

    def take(self, records: list[Record]) -> None:
        self.tally.read += len(records)
        if not self.tally.errors:
            with self._contained():
                self.tally.read -= len(records) - self._window.add(records)

    def flush(self, *, last: bool) -> None:
        """Act on the window. Uninstalls wait for `finish`, so that no other sync can undo them."""
        if self.tally.errors or not (last or self._window.read or not self._has_planned):
            return
        with self._contained():
            self._window.check_columns()
            plan = self._plan()
            if not self._dry_run:
                postpones = self.sync.uninstalls and Action.REMOVE in plan.actions
                self._carry_out(plan, [Action.PUT] if postpones else plan.actions, last_step=not postpones)
                self._postponed = plan if postpones else None

    def finish(self) -> None:
        with self._contained():
            if self._postponed:
                self._carry_out(self._postponed, [Action.REMOVE], last_step=True)
            if self._has_planned:
                self._settlement.judge()

    def close(self) -> None:
        self.tally.close()
        if self._is_open:
            with self._contained():
                if not self._dry_run and self._memory.known:
                    if not self.tally.errors:
                        self._memory.has_begun |= bool(self.tally.read)
                        self._memory.unconfirmed_since = self._memory.next_seq
                    self._account.remember(self._memory, self.tally.as_last_run())
            self._window.spool.close()
            if self._courier:
                self._courier.close()

    def _open(self) -> None:
        sync, account, around = self.sync, self._account, self._around
        if not self._dry_run:
            account.lock()
        if (stored := account.recall()) and stored.known:
            check_type(stored, sync)
            self._memory = stored
        sync.notes = self._memory.notes
        self._window = Window(sync, self.tally.name, self.stream, account, self._memory)
        self._settlement = Settlement(sync, self.tally, account, self._window, around.config, around.rejects)
        concurrency = around.config["concurrency"]
        self._courier = (
            Courier(sync, around.client, account, concurrency, around.stop)
            if isinstance(sync, RowSync)
            else None
        )
        self._is_open = True
        if sync.retries_rows:
            self._window.add_retries(self._outbox, self._memory)

    def _plan(self) -> Plan:
        window, memory = self._window, copy.copy(self._memory)
        window.staged.index()
        replaced = window.keep_last_of_each_key()
        with self._account.ledger.transaction(keep=not self._dry_run):
            planner = Planner(self.sync, self._around.config, self._account, window, memory)
            plan = planner.plan(first_of_run=not self._has_planned)
            plan.skipped += window.dropped + Counter({"replaced by a later record": replaced})
            memory.next_seq, memory.layout = window.next_seq, window.layout_or(memory.layout)
            if memory.known:
                self._account.remember(memory)
            if self._dry_run:
                self._rehearse(plan)
        self._memory, self._has_planned = memory, True
        return plan

    def _rehearse(self, plan: Plan) -> None:
        if isinstance(self.sync, RowSync):
            credentials = self._around.client.credentials
            self.tally.samples = rehearsal.sample_requests(self.sync, credentials, self._outbox, plan.actions)
            self._outbox.all_delivered(plan.actions)
        elif isinstance(self.sync, ListSync) and not plan.abandoned:
            self.tally.samples = rehearsal.sample_upload(self.sync, self._window.staged)
        self._settlement.settle(plan, completed=True)

    def _carry_out(self, plan: Plan, actions: list[Action], *, last_step: bool) -> None:
        completed = False
        try:
            if isinstance(self.sync, ListSync) and not plan.abandoned:
                self._upload(self.sync)
            elif self._courier and actions and any(standing.state is State.DUE for standing in plan.work):
                self._courier.deliver(actions)
            completed = True
        finally:  # A failure, too, leaves outcomes to count.
            if last_step or not completed:
                self._settlement.settle(plan, completed=completed)

    def _upload(self, sync: ListSync) -> None:
        staged, upload = self._window.staged, Upload(sync, self._around.client)
        if not staged.count_sendable():
            return
        with tempfile.TemporaryDirectory(prefix="target-airship-") as folder:
            file = Path(folder, "list.csv.gz")
            rows = write_list(sync, staged.sendable(), file)
            upload.prepare(save_notes=lambda: self._account.remember(self._memory))
            upload.send(file)
            outcome = upload.outcome()
            if sync.mode == "mirror":
                Removals(
                    sync, self._around.config, self._account, self._window, self._memory
                ).confirm_upload()
            status = "ready" if outcome else "not waited for"
            self.tally.upload = {"list": sync.list_name, "rows": rows, "status": status}
            errors = upload.errors(Path(folder)) if outcome and outcome.get("error_path") else ()
            uploaded = Uploaded(self._account, staged, sync)
            with self._account.ledger.transaction():
                uploaded.drop_retries()
                uploaded.reject(errors)

    @contextmanager
    def _contained(self) -> Iterator[None]:
        try:
            yield
        except Stopped:
            self.tally.fail(STOPPED)
        except AirshipError as error:
            self.tally.fail(self.sync.access.explained(error, self._around.client.credentials))
        except Failure as failure:
            self.tally.fail(str(failure))
        except OSError as error:
            self.tally.fail(no_temporary_room(error))


def no_temporary_room(error: OSError) -> str:
    # Not `gettempdir()`, which itself fails when no folder can be written to.
    where = f" {tempfile.tempdir}" if tempfile.tempdir else ""
    return f"Cannot write to the temporary folder{where}: {error.strerror}. Set TMPDIR."
