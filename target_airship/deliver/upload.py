"""Delivering by one upload. Airship takes minutes over a list, so the waiting is done on a thread of its own."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from isal import igzip

from airship_plugin.errors import Failure
from target_airship.deliver.delivery import Delivery, Route
from target_airship.deliver.list_api import Described, FileRefused, ListApi, read_errors
from target_airship.deliver.list_rows import ListRows
from target_airship.model import Action, Outcome, Standing
from target_airship.plan import guards
from target_airship.plan.guards import Guard
from target_airship.syncs.lists import ListSync


class Upload(Delivery):
    def __init__(self, sync: ListSync, route: Route, rows: ListRows) -> None:
        super().__init__(route)
        self._list_rows = rows
        self._sync = sync
        self._api = ListApi(sync, route.client, route.notes)
        self._resources = ExitStack()
        self._processing: Future[Described | None] | None = None
        self._folder = Path()
        self._rows = 0

    def foreign_list(self, rows: int) -> Guard | None:
        sync, notes = self._sync, self._route.notes
        if not (found := self._api.look()):
            return None
        sync.check_ownership(found, notes)
        maker = None if sync.is_own(found, notes) else sync.maker_of(found)
        return guards.foreign_list(sync, maker=maker, size=int(found.get("channel_count") or 0), rows=rows)

    def start(self, actions: Sequence[Action]) -> None:
        with ExitStack() as resources:
            self._folder = Path(
                resources.enter_context(tempfile.TemporaryDirectory(prefix="target-airship-"))
            )
            if not self._write(file := self._folder / "list.csv.gz"):
                return
            self._api.find_or_create(self._route.save_notes)
            self._outbox.file_for_the_rest(self._list_rows.outcome_meanwhile)
            self._processing = resources.enter_context(ThreadPoolExecutor(1)).submit(self._upload, file)
            self._resources = resources.pop_all()

    @property
    def is_processing(self) -> bool:
        return self._processing is not None

    def wait(self) -> None:
        processing, self._processing = self._processing, None
        if not processing:
            return
        with self._resources:
            try:
                described = processing.result()
            except FileRefused:  # Its rows must wait, or they would spoil each later file too.
                self._outbox.leave_unsent_as(Standing.GUARDED)
                self._outbox.file_for_the_rest(Outcome.UNSENT)
                raise
            with self._route.ledger.db.transaction():
                self._outbox.file_for_the_rest(Outcome.ACCEPTED, self._api.operation_id)
                if (errors := self._folder / "errors.csv").exists():
                    self._outbox.reject_subjects(read_errors(errors))
        self._route.notes.uploaded = self._sync.list_name
        self.done, self.has_carried_unchanged = self._rows, self._list_rows.include_unchanged
        status = "ready" if described else "not waited for"
        self.details["upload"] = {"list": self._sync.list_name, "rows": self._rows, "status": status}

    def _upload(self, file: Path) -> Described | None:
        self._api.send(file)
        described = self._api.outcome()
        if described and described.get("error_path"):
            self._api.download_errors(self._folder / "errors.csv")
        return described

    def _write(self, path: Path) -> int:
        sync, notes = self._sync, self._route.notes
        self._rows = size = 0
        with igzip.open(path, "wb", compresslevel=1) as file:  # type: ignore[no-untyped-call]
            for page in self._list_rows.pages(self._route):
                size += file.write(("" if self._rows else sync.header(notes)).encode())
                self._rows += len(page)
                size += file.write("".join(sync.csv_lines(page, notes)).encode())
                if self._rows > sync.most_rows or size > sync.most_bytes:
                    raise Failure(
                        f"The list was not uploaded: Airship takes at most {sync.most_rows:,} rows and "
                        f"{sync.most_bytes / 1e9:g} GB. Split the model between syncs with `where`."
                    )
        return self._rows
