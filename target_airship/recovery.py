"""Closing an outbox. A run does this when its requests are over, and the next run does it for one that died."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from target_airship.ledger.closing import Closing, Keeper, Result
from target_airship.ledger.database import Database
from target_airship.ledger.erasure import Erasure
from target_airship.ledger.outbox import Outbox, Terms
from target_airship.ledger.suppressed_rows import end_unless_pending
from target_airship.ledger.suppressions import Suppressions
from target_airship.ledger.sync_ledger import SyncLedger, syncs_with_open_outbox
from target_airship.model import UNSENT, Outcome, Standing
from target_airship.rows.values import to_json
from target_airship.stage import kept
from target_airship.stage.spool import Spool
from target_airship.syncs.named_users import linked_channels

_MOST_NAMED = 100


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
    suppressions = Suppressions(ledger.db, ledger.app_key)
    if terms.uninstalls:  # What a dead run left in its outbox would be out of an erasure's reach.
        recover_dead_runs(ledger.db, ledger.app_key, only_uninstalls=False)
    while True:
        may_erase = terms.uninstalls or terms.erasures != suppressions.erasures()
        with ledger.db.transaction(alone=may_erase):
            if (
                may_erase or terms.erasures == suppressions.erasures()
            ):  # Else an erasure slipped in while we waited.
                return _close(ledger, terms, _keeper(terms, spool), may_erase=may_erase)


def _close(ledger: SyncLedger, terms: Terms, keep: Keeper, *, may_erase: bool) -> Results:
    changes, erasure = Closing(ledger, terms), Erasure(ledger)
    # A sync that uninstalls does so last, after its own requests and those of its run.
    raced = changes.sent_since_erased(_MOST_NAMED) if may_erase and not terms.uninstalls else []
    results = Results(changes.count(), changes.reasons_skipped(), raced)
    if terms.uninstalls:
        for outcomes, is_certain in (
            ([Outcome.UNCONFIRMED], False),
            ([Outcome.ACCEPTED, Outcome.SKIPPED], True),
        ):
            if erasure.find(changes.subjects_removed(outcomes), linked_channels):
                erasure.suppress(is_certain=is_certain, is_requested=terms.on_request)
                erasure.distrust_lines()
    # Those just uninstalled, those erased while this run was sending, and those whose opt-out it has passed on.
    # They are found before the lines change, since these say which channels are theirs.
    erases = may_erase and erasure.find(
        changes.subjects_erased(), linked_channels, are_users=terms.subjects_are_users
    )
    changes.apply(keep)
    if erases:
        erasure.erase()
    if terms.uninstalls and terms.keeps_unsent:
        end_unless_pending(ledger)
    changes.clear()
    return results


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
