"""What was decided for one window."""

from collections import Counter
from dataclasses import dataclass, field

from target_airship.engine.guards import Tripped
from target_airship.ledger.outbox import Census
from target_airship.syncs.base import Action


@dataclass
class Plan:
    actions: list[Action] = field(default_factory=lambda: [Action.PUT, Action.REMOVE])
    """What may be delivered."""
    work: Census = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    unqueued_from_ledger: int = 0
    """Earlier runs' rows that are not in `work`: too late to send, or retried as part of a list."""
    withheld_removals: int = 0
    only_recorded: bool = False
    holds_state: bool = False
    """The tap must start over, though nothing has failed."""
    abandoned: bool = False
    """A guard has undone all of it."""
    tripped: Tripped | None = None
