"""Delivering subscriptions, addresses and numbers. Each change is weighed against the person's known choices."""

from collections.abc import Iterator

from target_airship.deliver.attempt import Attempt
from target_airship.deliver.batches import Batch
from target_airship.deliver.courier import Courier
from target_airship.deliver.delivery import Route
from target_airship.ledger.consents import Consents
from target_airship.model import Change, Outcome, Receipt
from target_airship.syncs.base import RowSync


def against_choices(sync: RowSync, changes: list[Change]) -> tuple[list[Receipt], list[Change]]:
    """A receipt for each change that the person's choices forbid, and the other changes."""
    reasons = [(change, sync.reason_to_skip(change)) for change in changes]
    skipped = [Receipt([change], Outcome.SKIPPED, reason) for change, reason in reasons if reason]
    return skipped, [change for change, reason in reasons if not reason]


class ConsentCourier(Courier):
    def __init__(self, sync: RowSync, route: Route) -> None:
        super().__init__(sync, route)
        self._consents = Consents(self._db, route.ledger.app_key)

    def _send_page(self, page: list[Change]) -> None:
        self._pump(until_idle=True)  # The last page may yet learn something of a person in this one.
        super()._send_page(page)

    def _prepare(self, changes: list[Change]) -> None:
        self._file()
        self._consents.attach(changes, self._route.window.staged)

    def _attempts(self, batch: Batch) -> Iterator[Attempt]:
        skipped, rest = against_choices(self._sync, batch)
        yield from map(Attempt, skipped)
        yield from super()._attempts(rest)

    def _remember(self, receipts: list[Receipt]) -> None:
        changes = (change for receipt in receipts for change in receipt.changes)
        self._consents.store({(each.subject, each.item): each.consent for each in changes if each.consent})
