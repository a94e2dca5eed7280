"""--check, --status and --forget. They read no input, and write to standard error like all else but STATE."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

import click

from airship_client.client import Client
from airship_client.credentials import OAuth
from airship_client.errors import AirshipError
from airship_client.secrets import redact
from airship_plugin.errors import Failure, did_you_mean, listed
from target_airship.configure import configured_syncs, connect
from target_airship.ledger.account import Account, accounts
from target_airship.ledger.opening import check_ledger, open_ledger
from target_airship.ledger.outbox import Outbox
from target_airship.ledger.tables import State
from target_airship.reporting.alerts import Alerts
from target_airship.reporting.files import timestamp
from target_airship.reporting.summary import failure_message
from target_airship.reporting.tally import OUTCOMES, Reasons, Tally
from target_airship.syncs.base import Sync


def _say(line: str) -> None:
    click.echo(redact(line), err=True)


def check(config: Mapping[str, Any], stop: threading.Event) -> None:
    Alerts(config.get("alert_urls", []))
    with closing(connect(config, stop, None)) as client:
        syncs = configured_syncs(config, client.credentials)
        client.sign_in()
        tallies = [_check_sync(index, sync, client) for index, sync in enumerate(syncs)]
    if any("name" in sync.settings for sync in syncs):
        _say(f"ledger: ok ({check_ledger(config.get('ledger_url'))})")
    if any(tally.errors for tally in tallies):
        raise Failure(failure_message(tallies, []))
    _say("Could not check the columns: try --dry-run with real input.")


def _check_sync(index: int, sync: Sync, client: Client) -> Tally:
    tally, unchecked = Tally(sync.label(index), sync.type, sync.mode), []
    try:
        if isinstance(client.credentials, OAuth):
            sync.access.check_scopes(client.credentials.scopes)
        unchecked = list(sync.check(client))
    except AirshipError as error:
        tally.fail(sync.access.explained(error, client.credentials))
    except Failure as failure:
        tally.fail(str(failure))
    _say(f"{tally.name} ({sync.type}, {sync.mode}): {'failed' if tally.errors else 'ok'}")
    for what in unchecked:
        _say(f"  could not check {what}.")
    return tally


def status(config: Mapping[str, Any]) -> None:
    with open_ledger(config.get("ledger_url"), create=False) as ledger:
        known = accounts(ledger, config["app_key"])
        _say(f"The ledger ({ledger.name}) knows {len(known)} sync{'s' * (len(known) != 1)} of this project.")
        for line in (line for account in known for line in _status(account)):
            _say(line)


def _status(account: Account) -> Iterator[str]:
    outbox, memory, last = Outbox(account), account.recall(), account.last_run()
    states = outbox.rows_by_state()
    yield (
        f"{account.name} ({memory.type if memory else '?'}): holds {account.rows_held():,} rows; "
        f"rejected {states[State.REJECTED]:,}, in doubt {states[State.IN_DOUBT] + states[State.SENDING]:,}, "
        f"unsent {states[State.DUE]:,}"
    )
    if memory and memory.recording:
        yield "  its first run is not finished, so it sends nothing yet"
    if last:
        counts = ", ".join(f"{name.replace('_', ' ')} {last[name]:,}" for name in ("read", *OUTCOMES))
        yield f"  last run {'ok' if last['ok'] else 'failed'} at {last['ended']}: {counts}"
        yield from (f"    {error}" for error in last["errors"])
    reasons = Reasons()
    for entry in (entry for page in outbox.failed() for entry in page):
        if entry.state == State.REJECTED:
            reasons.add(entry.reason or "")
        else:
            since = f" since {timestamp(entry.since)}" if entry.since else ""
            yield f"  in doubt{since}: key {entry.key}" + (f", to {entry.subject}" if entry.subject else "")
    yield from (f"  rejected {count:,}: {reason}" for reason, count in reasons.commonest())


def forget(config: Mapping[str, Any], name: str) -> None:
    with open_ledger(config.get("ledger_url"), create=False) as ledger:
        known = {account.name: account for account in accounts(ledger, config["app_key"])}
        if name not in known:
            raise Failure(
                f"The ledger ({ledger.name}) knows no sync `{name}`.{did_you_mean(name, known)} "
                f"It knows {listed(known)}."
            )
        if config["dry_run"]:
            _say(f"Would forget `{name}` and its {known[name].rows_held():,} rows.")
            return
        known[name].lock()
        known[name].forget()
    _say(f"Forgot `{name}`. Airship is unchanged, and the sync's next run is a first run.")
