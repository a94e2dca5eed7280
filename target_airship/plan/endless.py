"""What the strategies for `stream` mode have in common: they act on a moment of their input at a time."""

from dataclasses import replace

from target_airship.plan.guards import Guard
from target_airship.plan.planner import Planner


class Endless(Planner):
    kind_of_mode = "stream"
    is_endless = True
    logs_every_send = True  # It keeps no lines for long that could point to its requests.

    def _identity_guard(self) -> Guard:
        """The size of a window is a matter of chance, so an approval cannot go by it."""
        return replace(super()._identity_guard(), rows=0)
