"""Creating a list in Airship, uploading its file, and waiting for Airship to process that very upload."""

import csv
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from airship_client.client import Client
from airship_client.errors import Conflict, Invalid, Stopped
from airship_plugin.errors import Failure
from target_airship.syncs.base import logger
from target_airship.syncs.lists import ListSync
from target_airship.syncs.notes import Notes

Described = dict[str, Any]

FIRST_POLL_SECONDS = 0.1
STALE_STATUS_SECONDS = 60.0
TIMESTAMP_RESOLUTION_SECONDS = 1.0

_LONGEST_POLL_SECONDS = 15.0
_EARLIER_UPLOAD_MINUTES = 30
_TOO_MANY_LISTS, _STILL_PROCESSING = 40906, 40910
_FAILED = ("failure", "failed")
_ERRORS_AT_A_TIME = 10_000


class FileRefused(Failure):
    """The same rows would be refused again."""


class ListApi:
    def __init__(self, sync: ListSync, client: Client, notes: Notes) -> None:
        self._sync = sync
        self._client = client
        self._notes = notes
        self._name = sync.list_name
        self._minutes = float(sync.settings["wait_minutes"])
        self._before: Described = {}
        self._looked_at = 0.0
        self.operation_id: str | None = None

    def look(self) -> Described:
        """Airship's record of the list; empty if it has none."""
        self._before, self._looked_at = self._sync.describe(self._client) or {}, time.monotonic()
        return self._before

    def find_or_create(self, save_notes: Callable[[], None]) -> None:
        if found := self.look():
            self._sync.check_ownership(found, self._notes)
        else:
            self._create(save_notes)

    def send(self, file: Path) -> None:
        if self._before.get("status") in (None, "processing"):
            self._wait_until_idle()
        for _ in self._polls_while_busy():
            if self._minutes and self._before:  # Else our upload could end in the same second as the last.
                self._client.pace.sleep(self._looked_at + TIMESTAMP_RESOLUTION_SECONDS - time.monotonic())
            try:
                self.operation_id = self._client.put_csv(f"{self._sync.path}/{self._name}/csv", file).get(
                    "operation_id"
                )
            except Invalid as error:
                raise FileRefused(self._sync.explain(error, self._notes)) from None
            except Conflict as error:
                if error.code != _STILL_PROCESSING:
                    raise
                self._wait_until_idle()
            else:
                return

    def outcome(self) -> Described | None:
        """The list once this upload is processed; None if the sync does not wait."""
        if not self._minutes:
            return None
        began, is_ours = time.monotonic(), False
        try:
            for _ in self._polls(self._minutes, "was uploaded, but was still being processed"):
                found = self._sync.describe(self._client) or {}
                status = found.get("status")
                is_ours = is_ours or _progress(found) != _progress(self._before)
                # A failure leaves no new time, so one that follows another can only be told by waiting.
                if status in _FAILED and (is_ours or time.monotonic() - began > STALE_STATUS_SECONDS):
                    raise Failure(
                        f"Airship could not process the list `{self._name}`. Its dashboard may say why."
                    )
                if status == "ready" and is_ours:
                    break
        except Stopped:
            raise Failure(
                f"The list `{self._name}` was uploaded, but the run was stopped before it was ready."
            ) from None
        return found

    def download_errors(self, path: Path) -> None:
        self._client.download_csv(f"{self._sync.path}/{self._name}/errors", path)

    def _create(self, save_notes: Callable[[], None]) -> None:
        # A list can be unlisted until its first upload. After a crash, only this note says whose it is.
        notes = self._notes
        tried_before, notes.creating = notes.creating == self._name, self._name
        save_notes()
        request = {
            "name": self._name,
            "description": "Kept in sync by target-airship.",
            "extra": self._sync.signature,
        }
        try:
            self._client.post(self._sync.path, request)
            logger.info("Created the list `%s`.", self._name)
        except Conflict as error:
            notes.creating = ""
            if error.code == _TOO_MANY_LISTS:
                raise Failure(
                    f"The project has no room for the list `{self._name}`. Delete one: {error.reason}"
                ) from None
            if not (error.may_have_arrived or tried_before):  # Else the conflict is with our own attempt.
                self._sync.check_ownership(self._sync.describe(self._client) or {}, notes)
        notes.created = self._name

    def _wait_until_idle(self) -> None:
        for _ in self._polls_while_busy():
            if self.look().get("status") != "processing":
                return

    def _polls_while_busy(self) -> Iterator[None]:
        return self._polls(self._minutes or _EARLIER_UPLOAD_MINUTES, "was still busy with an earlier upload")

    def _polls(self, minutes: float, otherwise: str) -> Iterator[None]:
        deadline, pause = time.monotonic() + minutes * 60, FIRST_POLL_SECONDS
        yield
        while (left := deadline - time.monotonic()) > 0:
            self._client.pace.sleep(min(pause, left))
            pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)
            yield
        raise Failure(f"The list `{self._name}` {otherwise} after {minutes:g} minutes. Raise `wait_minutes`.")


def read_errors(path: Path) -> Iterator[list[tuple[str, str]]]:
    """Pages of (identifier, Airship's reason)."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        errors = ((cells[0], cells[-1]) for cells in csv.reader(file) if cells)
        yield from iter(lambda: list(islice(errors, _ERRORS_AT_A_TIME)), [])


def _progress(described: Described) -> tuple[Any, Any]:
    return described.get("status"), described.get("last_updated") or described.get("last_modified")
