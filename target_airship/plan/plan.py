"""What planning a window comes to."""

from collections import Counter
from dataclasses import dataclass, field

from target_airship.plan.guards import Guard
from target_airship.plan.identity import Identity
from target_airship.state import Phase


@dataclass
class Plan:
    """What planning a window found. Its changes are in the outbox."""

    phase: Phase
    identity: Identity | None = None
    """None if the sync's has changed and may not be adopted."""
    starts_again: bool = False
    tripped: Guard | None = None
    approvals_used: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """Why the run must fail, though what was planned can be sent."""
    holds_state: bool = False
    """The tap must start over, though nothing has failed."""
    removals_due_since: int | None = None
    queued: int = 0
    """The rows that have a change in the outbox."""
    # The rows that need no request.
    unchanged: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    guarded: int = 0
    """Those that a guard has stopped, if it has left nothing of the window: see `is_abandoned`."""
    is_abandoned: bool = False
    from_ledger: int = 0
    """Earlier runs' rows that were taken as input, or given up."""
    withheld_removals: int = 0
    left_to: Counter[str] = field(default_factory=Counter)
    """By the name of another mirror, what was not removed because that one holds it."""

    def give_up(self, reason: str, rows: int) -> None:
        """Count unsent rows of earlier runs that will not be sent after all."""
        self.skipped[reason] += rows
        self.from_ledger += rows
