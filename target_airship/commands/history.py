"""--history: past runs and their changes, as Singer messages for any loader."""

import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from airship_client.secrets import redact
from airship_plugin.errors import Failure
from target_airship.commands.output import say
from target_airship.commands.stopping import obey
from target_airship.configure import locate
from target_airship.ledger.history import Entry, History
from target_airship.ledger.sync_ledger import SyncLedger, known_syncs
from target_airship.model import DAY, KEYLESS, Outcome
from target_airship.reporting.files import timestamp
from target_airship.reporting.tally import COUNTED_AS, OUTCOMES
from target_airship.rows.identifiers import digest
from target_airship.rows.values import decode, to_json
from target_airship.signals import Stop
from target_airship.state import SyncState
from target_airship.syncs import TYPES

Row = dict[str, Any]

_KEY = {"type": ["string"]}
_COUNT = {"type": ["integer", "null"]}
_TEXT = {"type": ["string", "null"]}
_TIME = _TEXT | {"format": "date-time"}
COLUMNS: dict[str, dict[str, Any]] = {
    "runs": {
        **dict.fromkeys(("run", "sync"), _KEY),
        **dict.fromkeys(("app_key", "type", "mode"), _TEXT),
        **dict.fromkeys(("started", "ended"), _TIME),
        "ok": {"type": ["boolean", "null"]},
        **dict.fromkeys(("read", "from_ledger", *OUTCOMES, "waiting"), _COUNT),
        "error": _TEXT,
    },
    "changes": {
        "id": _KEY,
        **dict.fromkeys(("run", "sync", "app_key", "type", "identifier", "named_user_id", "key"), _TEXT),
        "item": {
            "type": ["object", "null"],
            "properties": dict.fromkeys(("group", "tag", "list", "scope", "sender"), _TEXT),
        },
        **dict.fromkeys(("action", "outcome", "reason"), _TEXT),
        "time": _TIME,
        **dict.fromkeys(("operation_id", "push_id"), _TEXT),
    },
}
_KEYS = {"runs": ["run", "sync"], "changes": ["id"]}
_OUTCOMES = {int(outcome): name for outcome, name in COUNTED_AS.items()} | {Outcome.ACCEPTED: "accepted"}

_timestamp = lru_cache(maxsize=1000)(timestamp)  # The changes of a request share theirs.


def write_history(config: Mapping[str, Any], stop: Stop) -> None:
    # A run prunes only its own sync's history, so one that has stopped running may have older.
    days, written = config["history_days"], dict.fromkeys(COLUMNS, 0)
    since = int(time.time()) - days * DAY
    with locate(config, stop).for_reading() as db, db.transaction(writes=False):
        ledgers = known_syncs(db, config["app_key"])
        if not ledgers:
            raise Failure(
                f"The ledger ({db.name}) knows no sync of this project. Check `ledger_url` and `app_key`."
            )
        for stream, read in (("runs", _runs), ("changes", _changes)):
            schema = {"type": "object", "properties": COLUMNS[stream]}
            _write([{"type": "SCHEMA", "stream": stream, "schema": schema, "key_properties": _KEYS[stream]}])
            for rows in (rows for ledger in ledgers if days for rows in read(ledger, since)):
                obey(stop)
                _write({"type": "RECORD", "stream": stream, "record": row} for row in rows)
                written[stream] += len(rows)
    say(f"Wrote the history of {days:,} days: runs {written['runs']:,}, changes {written['changes']:,}.")


def _runs(ledger: SyncLedger, since: int) -> Iterator[list[Row]]:
    for lot in History(ledger).runs(since=since):
        reports = (
            decode(report) | {"run": run, "sync": ledger.name, "app_key": ledger.app_key}
            for run, report in lot
        )
        yield [
            {name: report.get(name) for name in COLUMNS["runs"]}
            | {"error": redact("\n".join(report["errors"])) or None}
            for report in reports
        ]


def _changes(ledger: SyncLedger, since: int) -> Iterator[list[Row]]:
    sync_type = SyncState.of(ledger).type
    describe = lru_cache(maxsize=1000)(TYPES[sync_type].describe_item)
    for lot in History(ledger).entries(since=since):
        yield [
            {
                "id": _id(ledger.name, entry),
                "run": entry.run,
                "sync": ledger.name,
                "app_key": ledger.app_key,
                "type": sync_type,
                "identifier": entry.subject or None,
                "named_user_id": entry.owner or None,
                "key": None if entry.key[:1] in ("", KEYLESS) else entry.key,
                "item": describe(entry.item) if entry.item else None,
                "action": entry.action,
                "outcome": _OUTCOMES[entry.outcome],
                "reason": entry.reason and redact(entry.reason),
                "time": _timestamp(entry.at),
                "operation_id": entry.operation_id,
                "push_id": entry.push_id,
            }
            for entry in lot
        ]


def _id(sync: str, entry: Entry) -> str:
    """Made of what the change was, so that it is the same in every load and in a copy of the ledger.

    Airship's ID for the request tells two syncs apart as well as their names do, and outlasts a renaming.
    """
    source = entry.push_id or entry.operation_id or sync
    return digest(
        to_json([source, entry.run, entry.seq, entry.subject, entry.item, entry.action, entry.outcome])
    )


def _write(messages: Iterable[Row]) -> None:
    """Only reasons and errors are masked: a password such as `postgres` may also be part of an identifier."""
    try:
        sys.stdout.buffer.write("".join(to_json(message) + "\n" for message in messages).encode())
        sys.stdout.buffer.flush()
    except OSError as error:
        raise Failure(f"Cannot write the history to standard output: {error.strerror}.") from None
