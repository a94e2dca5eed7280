"""--copy-ledger: moving the whole ledger, of every project, into an empty one."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NoReturn

from airship_plugin.errors import Failure, SettingsError
from target_airship.commands.output import say
from target_airship.commands.stopping import obey
from target_airship.configure import locate
from target_airship.ledger.copying import copy_whole, is_empty
from target_airship.ledger.database import Database
from target_airship.ledger.erasure import scrub_if_needed
from target_airship.ledger.opening import Location
from target_airship.ledger.sync_ledger import known_syncs
from target_airship.recovery import recover
from target_airship.signals import Stop
from target_airship.wording import counted


def copy_ledger(config: Mapping[str, Any], stop: Stop, url: str) -> None:
    if not url:  # As from a shell variable that is not set. It would mean the default ledger.
        raise SettingsError("--copy-ledger needs the URL of the new ledger.")
    # A destination of an older format has been used, and must be left as it is.
    here, there = locate(config, stop), Location(url, _refuse_as_used, stop, "The URL of --copy-ledger")
    with there.for_reading() as destination:  # First, since opening a source of an older format upgrades it.
        _require_empty(destination)
    with here.for_reading() if config["dry_run"] else here.opened_if_present() as source:
        if is_empty(source):
            raise Failure(f"The ledger ({source.name}) holds nothing to copy. Check `ledger_url`.")
        if config["dry_run"]:
            say(
                f"Dry run, so nothing was copied. The new ledger ({there.check()}) is empty, and can be written to."
            )
            return
        syncs = _bring_to_rest(source)
        with (
            there.opened() as destination,
            source.transaction(alone=True),
            destination.transaction(alone=True),
        ):
            _require_empty(destination)
            if len(known_syncs(source)) != syncs:
                raise Failure(
                    "Nothing was copied: a new sync has begun to run. Stop every job, and copy again."
                )
            rows = copy_whole(source, destination, partial(obey, stop))
    say(
        f"Copied {counted(syncs, 'sync')} ({counted(rows)}) from {source.name} to {destination.name}, and "
        "checked the copy. Now set `ledger_url` to it in every job. A job that goes on with the old ledger will not "
        "know what the others send or erase."
    )


def _bring_to_rest(db: Database) -> int:
    """Lock every sync and close its outbox. Returns their number."""
    ledgers = known_syncs(db)
    for ledger in ledgers:
        if not db.try_lock(ledger.id):
            raise Failure(
                f"Nothing was copied: `{ledger.name}` is running, and the copy would lack what it sends next. "
                "Stop every job that uses the ledger, and copy again."
            )
    for ledger in ledgers:
        recover(ledger)
    scrub_if_needed(db)
    return len(ledgers)


def _require_empty(destination: Database) -> None:
    if not is_empty(destination):
        _refuse_as_used(destination)


def _refuse_as_used(destination: Database) -> NoReturn:
    raise Failure(
        f"Nothing was copied: the new ledger ({destination.name}) is not empty, and two ledgers cannot be merged. "
        "Give a new file or an empty database."
    )
