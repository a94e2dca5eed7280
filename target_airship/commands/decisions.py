"""--approve, --retry, --discard, --forget and --unsuppress: a person's decisions. They change only the ledger."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from airship_plugin.errors import Failure
from target_airship.commands.output import say, sync_named
from target_airship.configure import locate
from target_airship.ledger.database import Database
from target_airship.ledger.erasure import scrub_if_needed
from target_airship.ledger.lines import Lines
from target_airship.ledger.problems import Problems
from target_airship.ledger.suppressed_rows import end_unless_pending
from target_airship.ledger.suppressions import Suppressions
from target_airship.ledger.sync_ledger import Approval, SyncLedger
from target_airship.model import Standing
from target_airship.recovery import recover
from target_airship.signals import Stop
from target_airship.state import SyncState
from target_airship.wording import counted


class Decisions:
    """With `dry_run`, each acts on a copy of the ledger."""

    def __init__(self, config: Mapping[str, Any], stop: Stop) -> None:
        self._config = config
        self._location = locate(config, stop)

    def approve(self, name: str) -> None:
        with self._sync(name) as ledger:
            if not (trip := SyncState.of(ledger).tripped):
                raise Failure(
                    f"No guard that can be approved has stopped `{name}`. --status shows how its last run ended. "
                    "An approval cannot stand in for proof that a model is whole. A dry run leaves nothing to "
                    "approve: make a real run, which sends nothing while the guard trips."
                )
            ledger.approve(approval := Approval(trip.guard, trip.rows, trip.run), trip.settings)
        self._say(
            f"Approved. The guard on {approval.topic} lets `{name}` pass once, within 8 days, under the same settings."
        )

    def retry(self, name: str, *, in_doubt: bool) -> None:
        with self._sync(name) as ledger, ledger.db.transaction():
            rows = Problems(ledger).release(in_doubt_too=in_doubt)
            held = 0 if in_doubt else Problems(ledger).count_by_standing()[Standing.IN_DOUBT]
        self._say(
            f"Released {counted(rows)} of `{name}`."
            + " Its next run takes them as input, under that run's settings." * bool(rows)
            + f" To release its {counted(held)} in doubt, add --in-doubt." * bool(held)
        )

    def discard(self, name: str) -> None:
        with self._sync(name) as ledger, ledger.db.transaction():
            rows, was_approved = Problems(ledger).discard(), bool(ledger.pending_approvals())
            ledger.withdraw_approvals()  # It was given for those rows, and must not let others through.
            end_unless_pending(ledger)
        self._say(
            f"Discarded {counted(rows)} of `{name}`. They are sent only if the input brings them again."
            + " Its approval is withdrawn." * was_approved
        )

    def forget(self, name: str) -> None:
        with self._sync(name) as ledger:
            rows = Lines(ledger).count_rows()
            with ledger.db.transaction():
                ledger.forget()
                end_unless_pending(ledger)
        self._say(
            f"Forgot `{name}` and its {counted(rows)}. Airship is unchanged, and the sync's next run is a first run."
        )

    def unsuppress(self, anyone: str) -> None:
        with self._opened([]) as db, db.transaction():
            if not Suppressions(db, self._config["app_key"]).end_for(anyone):
                raise Failure(
                    f"Nobody is suppressed under that ID in the ledger ({db.name}). Named user IDs are case-sensitive."
                )
        self._say(
            "The suppression has ended. Their rows are sent when they next come, but no old event or message fires."
        )

    @contextmanager
    def _sync(self, name: str) -> Iterator[SyncLedger]:
        with self._opened([name]) as db:
            ledger = sync_named(db, self._config["app_key"], name)
            ledger.lock()
            recover(ledger)
            yield ledger

    @contextmanager
    def _opened(self, names: list[str]) -> Iterator[Database]:
        location = self._location
        with (
            location.copy_for(self._config["app_key"], names, ())
            if self._config["dry_run"]
            else location.opened_if_present() as db
        ):
            yield db
            scrub_if_needed(db)
            db.shrink()

    def _say(self, line: str) -> None:
        say("Dry run, so nothing has changed. Otherwise: " * self._config["dry_run"] + line)
