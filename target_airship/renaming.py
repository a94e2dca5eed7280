"""`renamed_from`: a sync takes over the history of its former name."""

from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.recovery import recover
from target_airship.state import Phase, SyncState
from target_airship.state_keeper import StateKeeper
from target_airship.syncs.base import Sync, logger


def take_over_former_name(sync: Sync, ledger: SyncLedger, keeper: StateKeeper) -> None:
    """Only while the new name has sent and recorded nothing, so that the setting can stay in the config."""
    if not (name := sync.settings.get("renamed_from")):
        return
    former, own = SyncLedger(ledger.db, ledger.app_key, name), keeper.state
    has_begun = (
        ledger.has_lines() or own.renamed_from == name or (own.phase is Phase.LIVE and not former.has_lines())
    )
    if has_begun or not former.state():
        return
    former.lock()
    recover(former)
    if (theirs := SyncState.of(former)).type == sync.type:
        keeper.take_over(former, theirs)
        logger.info("%s: took over the history of `%s`.", ledger.name, name)
    else:
        logger.warning(
            "%s: `renamed_from` names a `%s` sync, whose history cannot be this one's.",
            ledger.name,
            theirs.type,
        )
    ledger.db.unlock(former.id)
