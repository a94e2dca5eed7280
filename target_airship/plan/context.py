"""What planning is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from target_airship.ledger.sync_ledger import Approval, SyncLedger
from target_airship.plan.guards import Guard
from target_airship.stage.window import Window
from target_airship.syncs.base import Sync
from target_airship.syncs.notes import Notes


class Witness(Protocol):
    """What a plan may need to know of Airship. A dry run's asks nothing."""

    def now(self) -> int | None:
        """By Airship's clock. None if it cannot be reached, and then nothing will be sent either."""

    def foreign_list(self, rows: int) -> Guard | None: ...


@dataclass(frozen=True)
class Context:
    """What is the same for every window of one sync's run."""

    sync: Sync
    config: Mapping[str, Any]
    ledger: SyncLedger
    window: Window
    notes: Notes
    witness: Witness
    run: str
    api_url: str
    settings: str
    """A digest of the sync's."""
    approvals: list[Approval]
    expects_revivals: bool = False
    """Whether users who are suppressed, but did not ask to be, may be back when the tap repeats these rows."""
