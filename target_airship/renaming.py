"""`renamed_from`: a sync takes over the history of its former name."""

from collections.abc import Callable

import msgspec

from target_airship.ledger.problems import Problems
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.recovery import recover
from target_airship.state import Phase, SyncState
from target_airship.syncs.base import Sync, logger


def take_over_former_name(
    sync: Sync, ledger: SyncLedger, save: Callable[[SyncLedger, SyncState], None]
) -> None:
    """Only while the new name has sent and recorded nothing, so that the setting can stay in the config."""
    if not (name := sync.settings.get("renamed_from")):
        return
    former = SyncLedger(ledger.db, ledger.app_key, name)
    own = SyncState.decode(stored) if (stored := ledger.state()) else SyncState(sync.type)
    has_begun = (
        ledger.has_lines() or own.renamed_from == name or (own.phase is Phase.LIVE and not former.has_lines())
    )
    if has_begun or not former.state():
        return
    former.lock()
    recover(former)
    state = SyncState.decode(former.state() or "")
    if state.type == sync.type:
        shift = max(state.next_seq, Problems(former).last_seq() + 1)
        with ledger.db.transaction():
            ledger.take_over(former, shift=shift)
            save(ledger, msgspec.structs.replace(state, next_seq=shift, tripped=None, renamed_from=name))
        logger.info("%s: took over the history of `%s`.", ledger.name, name)
    else:
        logger.warning(
            "%s: `renamed_from` names a `%s` sync, whose history cannot be this one's.",
            ledger.name,
            state.type,
        )
    ledger.db.unlock(former.id)
