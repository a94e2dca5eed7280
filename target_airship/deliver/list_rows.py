"""Which rows go into a list's file."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from target_airship.deliver.delivery import Route
from target_airship.ledger.outbox import Outbox
from target_airship.model import Action, Outcome


class ListRows(NamedTuple):
    pages: Callable[[Route], Iterator[list[str]]]
    include_unchanged: bool
    outcome_meanwhile: Outcome
    """What the changes count as if the run ends before Airship has processed the file."""


def _every_row(route: Route) -> Iterator[list[str]]:
    return route.window.staged.bodies()


def _changed_rows(route: Route) -> Iterator[list[str]]:
    return ([change.request for change in page] for page in Outbox(route.ledger).pages([Action.SEND]))


# The next upload of every row makes up for any doubt about this one.
EVERY_ROW = ListRows(_every_row, include_unchanged=True, outcome_meanwhile=Outcome.UNSENT)
CHANGED_ROWS = ListRows(_changed_rows, include_unchanged=False, outcome_meanwhile=Outcome.UNCONFIRMED)
