"""The requests that a dry run would make."""

from itertools import islice
from typing import Any

from airship_client.credentials import Credentials
from target_airship.engine.batches import batches
from target_airship.ledger.outbox import Outbox
from target_airship.ledger.staged import Staged
from target_airship.rows.values import decode, encode
from target_airship.syncs.base import Action, RowSync
from target_airship.syncs.lists import ListSync

_SAMPLES = 2
_ROWS_IN_A_SAMPLE = 3


class _Recorder:
    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials
        self.requests: list[dict[str, Any]] = []

    def get(self, path: str) -> dict[str, Any]:
        return {}

    def post(self, path: str, body: object, *, repeatable: bool = True) -> dict[str, Any]:
        self.requests.append({"method": "POST", "path": path, "body": decode(encode(body))})
        return {}


def sample_requests(
    sync: RowSync, credentials: Credentials, outbox: Outbox, actions: list[Action]
) -> list[dict[str, Any]]:
    recorder = _Recorder(credentials)
    for action in actions:
        for batch in islice(batches(next(outbox.due([action]), []), sync), _SAMPLES):
            sync.send(recorder, batch[:_ROWS_IN_A_SAMPLE])
    return recorder.requests


def sample_upload(sync: ListSync, staged: Staged) -> list[dict[str, Any]]:
    lines = next(staged.sendable(), [])[:_ROWS_IN_A_SAMPLE]
    body = sync.header() + "".join(sync.completed(lines))
    return [{"method": "PUT", "path": f"{sync.path}/{sync.list_name}/csv", "body": body}] if lines else []
