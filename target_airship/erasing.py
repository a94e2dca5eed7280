"""What closing an outbox does about erased people."""

from target_airship.ledger.closing import Closing, Keeper
from target_airship.ledger.erasure import Erasure
from target_airship.ledger.outbox import Terms
from target_airship.ledger.suppressed_rows import end_unless_pending
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.model import Outcome
from target_airship.syncs.named_users import linked_channels

_MOST_NAMED = 100


def apply_uninstalls(ledger: SyncLedger, terms: Terms, changes: Closing, keep: Keeper) -> list[str]:
    """Returns nobody: a run's uninstalls go after its other requests, so none of those can undo one."""
    erasure = Erasure(ledger)
    for outcomes, is_certain in (([Outcome.UNCONFIRMED], False), ([Outcome.ACCEPTED, Outcome.SKIPPED], True)):
        if erasure.find(changes.subjects_removed(outcomes), linked_channels):
            erasure.suppress(is_certain=is_certain, is_requested=terms.on_request)
            erasure.distrust_lines()
    _apply_and_erase(erasure, terms, changes, keep)
    if terms.keeps_unsent:
        end_unless_pending(ledger)
    return []


def apply_beside_erasures(ledger: SyncLedger, terms: Terms, changes: Closing, keep: Keeper) -> list[str]:
    """Returns those whom another run erased while a request about them was on its way."""
    raced = changes.sent_since_erased(_MOST_NAMED)
    _apply_and_erase(Erasure(ledger), terms, changes, keep)
    return raced


def _apply_and_erase(erasure: Erasure, terms: Terms, changes: Closing, keep: Keeper) -> None:
    """Erase those just uninstalled, those erased while the run was sending, and those whose opt-out it passed on."""
    # They are found before the lines change, since the lines say which channels are theirs.
    has_any = erasure.find(changes.subjects_erased(), linked_channels, are_users=terms.subjects_are_users)
    changes.apply(keep)
    if has_any:
        erasure.erase()
