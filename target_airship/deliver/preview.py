"""The delivery of a dry run. It makes no request, and takes every change for accepted."""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from airship_client.credentials import Credentials
from target_airship.deliver.batches import batches
from target_airship.deliver.consent_courier import against_choices
from target_airship.deliver.delivery import Delivery, Route
from target_airship.deliver.list_rows import ListRows
from target_airship.ledger.consents import Consents
from target_airship.model import Action, Change, Outcome
from target_airship.rows.values import decode, encode
from target_airship.syncs.api import Answer, Needless, Refused
from target_airship.syncs.base import RowSync
from target_airship.syncs.lists import ListSync

_SAMPLES = 2
_ROWS_IN_A_SAMPLE = 3


class _Recorder:
    """Stands in for an Airship that has every user, and no channel."""

    skew = None

    def __init__(self, credentials: Credentials, requests: list[dict[str, Any]]) -> None:
        self.credentials = credentials
        self._requests = requests

    def get(self, path: str) -> Answer:
        return {}

    def post(self, path: str, body: object, *, repeatable: bool = True) -> Answer:
        self._requests.append({"method": "POST", "path": path, "body": decode(encode(body))})
        return {}

    def put(self, path: str, body: object) -> Answer:
        self._requests.append({"method": "PUT", "path": path, "body": decode(encode(body))})
        return {}


class _Preview(Delivery):
    def __init__(self, route: Route) -> None:
        super().__init__(route)
        self._samples: list[dict[str, Any]] = self.details.setdefault("sample_requests", [])

    def now(self) -> int:
        return int(time.time())


class RequestsPreview(_Preview):
    def __init__(self, sync: RowSync, route: Route) -> None:
        super().__init__(route)
        self._sync = sync

    def start(self, actions: Sequence[Action]) -> None:
        for action in actions:
            self._sample(action)
        self._outbox.file_for_the_rest(Outcome.ACCEPTED)

    def _sample(self, action: Action) -> None:
        recorder = _Recorder(self._client.credentials, self._samples)
        for batch in islice(batches(self._first_changes(action), self._sync), _SAMPLES):
            with suppress(Needless, Refused):
                self._sync.send(recorder, batch[:_ROWS_IN_A_SAMPLE])

    def _first_changes(self, action: Action) -> list[Change]:
        return next(self._outbox.pages([action]), [])


class ConsentsPreview(RequestsPreview):
    def _first_changes(self, action: Action) -> list[Change]:
        """It looks at every page, so that what a real run would skip is counted so."""
        ledger, first = self._route.ledger, list[Change]()
        for page in self._outbox.pages([action]):
            Consents(ledger.db, ledger.app_key).attach(page, self._route.window.staged)
            skipped, rest = against_choices(self._sync, page)
            with ledger.db.transaction():
                self._outbox.file(skipped)
            first = first or rest
        return first


class UploadPreview(_Preview):
    def __init__(self, sync: ListSync, route: Route, rows: ListRows) -> None:
        super().__init__(route)
        self._list_rows = rows
        self._sync = sync

    def start(self, actions: Sequence[Action]) -> None:
        sync, notes = self._sync, self._route.notes
        if some := next(self._list_rows.pages(self._route), [])[:_ROWS_IN_A_SAMPLE]:
            body = sync.header(notes) + "".join(sync.csv_lines(some, notes))
            self._samples.append({"method": "PUT", "path": f"{sync.path}/{sync.list_name}/csv", "body": body})
        self.has_carried_unchanged = self._list_rows.include_unchanged
        self._outbox.file_for_the_rest(Outcome.ACCEPTED)
