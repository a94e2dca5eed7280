"""--check: trying the credentials, the ledger and what the syncs name, and changing nothing."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

from airship_client.client import Client
from airship_client.credentials import OAuth
from airship_client.errors import AirshipError
from airship_plugin.errors import Failure
from target_airship.commands.output import say
from target_airship.configure import configured_syncs, connect, locate
from target_airship.reporting.alerts import Alerts
from target_airship.reporting.summary import failure_message
from target_airship.reporting.tally import Tally
from target_airship.signals import Stop
from target_airship.syncs import probes
from target_airship.syncs.base import Sync


def check(config: Mapping[str, Any], stop: Stop) -> None:
    Alerts(config.get("alert_urls", []))
    with closing(connect(config, stop, None)) as client:
        syncs = configured_syncs(config, client.credentials)
        client.require_service(probes.NO_CHANNEL)  # Some syncs have nothing else that could show a gateway.
        tallies = [_check_sync(index, sync, client) for index, sync in enumerate(syncs)]
    if any("name" in sync.settings for sync in syncs):
        say(f"ledger: ok ({locate(config, stop).check()})")
    if any(tally.errors for tally in tallies):
        raise Failure(failure_message(tallies, []))
    say("Could not check the columns: try --dry-run with real input.")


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
    say(f"{tally.name} ({sync.type}, {sync.mode}): {'failed' if tally.errors else 'ok'}")
    for what in unchecked:
        say(f"  could not check {what}.")
    return tally
