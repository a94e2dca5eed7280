"""The client with which a REST stream is read."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from airship_client.client import Client
from airship_client.credentials import Credentials, MasterSecret, OAuth
from airship_client.errors import Denied, Stopped
from airship_client.hosts import Hosts
from airship_client.pace import Pace
from tap_airship_rtds.rest.table import Table, Unreadable

_LONGEST_NAP_SECONDS = 0.1


class _PaceUntilSignal(Pace):
    """Polls, because a signal handler cannot safely set the event that `Pace` waits on."""

    def __init__(self, signalled: Callable[[], bool]) -> None:
        super().__init__()
        self._signalled = signalled

    def sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self._signalled():
            if (left := until - time.monotonic()) <= 0:
                return
            time.sleep(min(left, _LONGEST_NAP_SECONDS))
        raise Stopped("Stopped by a signal.")


def client_for(table: Table, config: Mapping[str, Any], signalled: Callable[[], bool]) -> Client:
    hosts = Hosts.of(config["region"], config.get("api_url"))
    return Client(
        config["app_key"], hosts, _credentials(table, config, hosts), pace=_PaceUntilSignal(signalled)
    )


def advice(table: Table, error: Denied, client: Client) -> str:
    """What to check after a 403, as sentences to append."""
    if error.status != 403:
        return ""
    scope = f" The OAuth client needs the scope `{table.scope}`." * isinstance(client.credentials, OAuth)
    return scope + " Your Airship plan must include the Reports API." * (table.scope == "rpt")


def _credentials(table: Table, config: Mapping[str, Any], hosts: Hosts) -> Credentials:
    if table.scope and "client_id" in config:
        proof = {name: config.get(name) for name in ("client_secret", "private_key")}
        return OAuth(hosts, config["app_key"], config["client_id"], **proof)
    if "master_secret" in config:
        return MasterSecret(config["app_key"], config["master_secret"])
    if table.scope:
        raise Unreadable(f"It needs `master_secret`, or an OAuth client with the scope `{table.scope}`.")
    raise Unreadable("It needs `master_secret`, since Airship takes no OAuth for it.")
