"""How the commands speak, and how they find the sync that a person names."""

import click

from airship_client.secrets import redact
from airship_plugin.errors import Failure, did_you_mean, listed
from target_airship.ledger.database import Database
from target_airship.ledger.sync_ledger import SyncLedger, known_syncs


def say(line: str) -> None:
    click.echo(redact(line), err=True)


def sync_named(db: Database, app_key: str, name: str) -> SyncLedger:
    known = {each.name: each for each in known_syncs(db, app_key)}
    if name not in known:
        raise Failure(
            f"The ledger ({db.name}) knows no sync `{name}`.{did_you_mean(name, known)} It knows {listed(known)}."
        )
    return known[name]
