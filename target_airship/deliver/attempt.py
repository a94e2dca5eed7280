"""Sending one batch, and splitting it until the rows that Airship refuses are alone.

Rule 5: only Airship's answer counts. The client raises `ForeignAnswer` for anyone else's.
"""

import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from airship_client.client import Client
from airship_client.errors import AirshipError, Conflict, Denied, ForeignAnswer, Invalid, NotFound
from target_airship.deliver.batches import Batch, halves
from target_airship.model import Outcome, Receipt
from target_airship.syncs import probes
from target_airship.syncs.api import Answer, Needless, Refused, Unknown, Warned, is_about_a_tag_group
from target_airship.syncs.base import RowSync

_MISSING = re.compile(r"do(es)? not exist|Attribute not found")
_OUT_OF_REACH = re.compile(r"deactivated|secure")


@dataclass(frozen=True)
class Attempt:
    receipt: Receipt
    error: AirshipError | None = None
    """What kept it from an answer."""
    may_be_shared: bool = False
    """Other rows could be rejected for the same fault."""


def attempts(sync: RowSync, client: Client, batch: Batch, halt: threading.Event) -> Iterator[Attempt]:
    """Every change is in exactly one of them, in order."""
    parts, is_blocked = [batch] * bool(batch), False
    while parts:
        part = parts.pop()
        if is_blocked or halt.is_set():
            yield Attempt(Receipt(part, Outcome.UNSENT))
        elif attempt := _send(sync, client, part):
            is_blocked = attempt.error is not None
            yield attempt
        else:
            parts.extend(reversed(halves(part)))


def _send(sync: RowSync, client: Client, batch: Batch) -> Attempt | None:
    """None if the batch holds a bad row among others."""
    try:
        return Attempt(_accepted(batch, sync.send(client, batch)))
    except Needless as why:
        return Attempt(Receipt(batch, Outcome.SKIPPED, str(why)))
    except Refused as refusal:
        outcome = Outcome.REJECTED_IN_PART if isinstance(refusal, Warned) else Outcome.REJECTED
        return _rejected(sync, batch, outcome, str(refusal), may_be_shared=not isinstance(refusal, Unknown))
    except AirshipError as error:
        if not _blames_a_row(error, client):
            return _unanswered(sync, batch, error)
        if len(batch) > 1:
            return None
        reason = getattr(error, "reason", str(error))
        # A row that takes several requests may have been applied in part. So may a request that was repeated.
        outcome = (
            Outcome.REJECTED_IN_PART
            if sync.takes_several_requests or error.may_have_arrived
            else Outcome.REJECTED
        )
        if not isinstance(error, Invalid):
            return Attempt(Receipt(batch, outcome, reason), may_be_shared=True)
        return _rejected(sync, batch, outcome, reason, may_be_shared=True)


def _accepted(batch: Batch, answer: Answer) -> Receipt:
    push_ids, operation_id = answer.get("push_ids"), answer.get("operation_id")
    has_each = isinstance(push_ids, list) and len(push_ids) == len(batch)
    return Receipt(
        batch, Outcome.ACCEPTED, None, operation_id and str(operation_id), push_ids if has_each else None
    )


def _rejected(sync: RowSync, batch: Batch, outcome: Outcome, reason: str, *, may_be_shared: bool) -> Attempt:
    """Removing from a group or list that does not exist counts as done, or a mistyped one would fail for ever."""
    is_tidying = sync.may_remove_the_unknown and all(change.removes for change in batch)
    if is_tidying and _MISSING.search(reason) and not _OUT_OF_REACH.search(reason):
        return Attempt(Receipt(batch, Outcome.ACCEPTED))
    return Attempt(Receipt(batch, outcome, reason), may_be_shared=may_be_shared)


def _blames_a_row(error: AirshipError, client: Client) -> bool:
    if isinstance(error, Denied):
        return is_about_a_tag_group(error)
    if isinstance(error, ForeignAnswer) and error.status in (400, 403) and not error.may_have_arrived:
        # A firewall can object to one row's text. It is not an outage if other requests get through.
        try:
            client.require_service(probes.NO_CHANNEL)
        except AirshipError:
            return False
        return True
    return isinstance(error, Invalid | NotFound | Conflict)


def _unanswered(sync: RowSync, batch: Batch, error: AirshipError) -> Attempt:
    if error.may_have_arrived and sync.holds_in_doubt:
        return Attempt(Receipt(batch, Outcome.IN_DOUBT, str(error)), error)
    is_unsure = error.may_have_arrived or sync.takes_several_requests
    return Attempt(Receipt(batch, Outcome.UNCONFIRMED if is_unsure else Outcome.UNSENT), error)
