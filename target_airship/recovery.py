"""Closing an outbox. A run does this when its requests are over, and the next run does it for one that died."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from target_airship.audit.cancelling import cancel_overtaken_repairs
from target_airship.erasing import apply_beside_erasures, apply_uninstalls
from target_airship.ledger.closing import Closing, Keeper, Result
from target_airship.ledger.database import Database
from target_airship.ledger.outbox import Outbox, Terms
from target_airship.ledger.suppressions import Suppressions
from target_airship.ledger.sync_ledger import SyncLedger, syncs_with_open_outbox
from target_airship.model import UNSENT, Standing
from target_airship.rows.values import to_json
from target_airship.stage import kept
from target_airship.stage.spool import Spool


class Results(NamedTuple):
    rows: Counter[Result]
    skip_reasons: Counter[str]
    sent_since_erased: Sequence[str] = ()


def recover(ledger: SyncLedger) -> None:
    """Turn whatever a dead run left into lines and problems, so that planning always starts from an empty outbox."""
    outbox = Outbox(ledger)
    if outbox.terms():
        with closing(Spool()) as spool:
            with ledger.db.transaction(writes=False):
                for first_seq, chunk in outbox.kept_records():
                    spool.unpack(first_seq, chunk)
            close_outbox(ledger, spool)


def close_outbox(ledger: SyncLedger, spool: Spool) -> Results:
    if not (terms := Outbox(ledger).terms()):
        return Results(Counter(), Counter())
    suppressions, keep = Suppressions(ledger.db, ledger.app_key), _keeper(terms, spool)
    if terms.uninstalls:  # What a dead run left in its outbox would be out of an erasure's reach.
        recover_dead_runs(ledger.db, ledger.app_key, only_uninstalls=False)
    elif terms.erasures == suppressions.erasures():
        with ledger.db.transaction():
            # Another run can erase someone while this one waits.
            if terms.erasures == suppressions.erasures():
                return _close(ledger, terms, keep, _apply)
    with ledger.db.transaction(alone=True):
        return _close(ledger, terms, keep, apply_uninstalls if terms.uninstalls else apply_beside_erasures)


def _close(
    ledger: SyncLedger,
    terms: Terms,
    keep: Keeper,
    apply: Callable[[SyncLedger, Terms, Closing, Keeper], list[str]],
) -> Results:
    changes = Closing(ledger, terms)
    results = Results(changes.count(), changes.reasons_skipped(), apply(ledger, terms, changes, keep))
    cancel_overtaken_repairs(ledger, changes)
    changes.clear()
    return results


def _apply(ledger: SyncLedger, terms: Terms, changes: Closing, keep: Keeper) -> list[str]:
    changes.apply(keep)
    return []


def recover_dead_runs(db: Database, app_key: str, *, only_uninstalls: bool) -> None:
    """Of any sync. Until then, the users whom such a run has uninstalled are not suppressed."""
    for ledger in syncs_with_open_outbox(db, app_key):
        terms = Outbox(ledger).terms()
        if terms and (terms.uninstalls or not only_uninstalls) and db.try_lock(ledger.id, patient=False):
            try:
                recover(ledger)
            finally:
                db.unlock(ledger.id)


def _keeper(terms: Terms, spool: Spool) -> Keeper:
    def keep(seq: int, standing: Standing, had: str | None) -> str | None:
        if standing in UNSENT and (had or not terms.keeps_unsent):
            return had
        if had:
            record = kept.decoded(had)
        elif (read := spool.get(seq)) is not None:
            record = kept.whole(read, terms.columns, terms.origin)
        else:
            return None
        return to_json(record if standing in UNSENT else kept.trimmed(record, terms.used))

    return keep
