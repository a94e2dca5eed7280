"""The delivery of a dry run. It makes no request, and takes every change for accepted."""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from airship_client.credentials import Credentials
from target_airship.deliver.batches import batches
from target_airship.deliver.delivery import Delivery, Route
from target_airship.deliver.upload import bodies
from target_airship.ledger.consents import Consents
from target_airship.model import Action, Change, Outcome, Receipt
from target_airship.rows.values import decode, encode
from target_airship.syncs.api import Answer, Needless, Refused
from target_airship.syncs.base import RowSync, Sync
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


class Preview(Delivery):
    def __init__(self, sync: Sync, route: Route) -> None:
        super().__init__(route)
        self._sync = sync
        self._samples: list[dict[str, Any]] = self.details.setdefault("sample_requests", [])

    def now(self) -> int:
        return int(time.time())

    def start(self, actions: Sequence[Action]) -> None:
        if isinstance(self._sync, ListSync):
            self._sample_upload(self._sync)
        elif isinstance(self._sync, RowSync):
            for action in actions:
                self._sample_requests(self._sync, action)
        if self._outbox.terms():
            self._outbox.file_for_the_rest(Outcome.ACCEPTED)

    def _sample_requests(self, sync: RowSync, action: Action) -> None:
        recorder, wanted = _Recorder(self._client.credentials, self._samples), _SAMPLES
        for page in self._outbox.pages([action]):
            for batch in islice(batches(self._without_skipped(sync, page), sync), wanted):
                wanted -= 1
                with suppress(Needless, Refused):
                    sync.send(recorder, batch[:_ROWS_IN_A_SAMPLE])
            if not sync.keeps_consent:
                return

    def _without_skipped(self, sync: RowSync, page: list[Change]) -> list[Change]:
        if not sync.keeps_consent:
            return page
        ledger = self._route.ledger
        Consents(ledger.db, ledger.app_key).attach(page, self._route.window.staged)
        reasons = [(change, sync.reason_to_skip(change)) for change in page]
        with ledger.db.transaction():
            self._outbox.file(
                [Receipt([change], Outcome.SKIPPED, reason) for change, reason in reasons if reason]
            )
        return [change for change, reason in reasons if not reason]

    def _sample_upload(self, sync: ListSync) -> None:
        notes, self.has_carried_unchanged = self._route.notes, sync.uploads_every_row
        if some := next(bodies(sync, self._route), [])[:_ROWS_IN_A_SAMPLE]:
            body = sync.header(notes) + "".join(sync.csv_lines(some, notes))
            self._samples.append({"method": "PUT", "path": f"{sync.path}/{sync.list_name}/csv", "body": body})
