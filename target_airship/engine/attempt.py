"""Sending one batch, and splitting it until the rows that Airship refuses are alone."""

import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from airship_client.errors import AirshipError, Conflict, Invalid, NotFound
from target_airship.engine.batches import Batch, halves
from target_airship.ledger.tables import State
from target_airship.syncs.base import Api, Refused, RowSync, Unknown

_MISSING = re.compile(r"do(es)? not exist|Attribute not found")
_OUT_OF_REACH = re.compile(r"deactivated|secure")


@dataclass(frozen=True)
class Outcome:
    entries: Batch
    state: State | None
    """None if they were delivered."""
    reason: str | None = None
    error: AirshipError | None = None
    may_be_shared: bool = False
    """Other rows could have the same fault."""


def attempt(sync: RowSync, api: Api, batch: Batch, halt: threading.Event) -> Iterator[Outcome]:
    """Every entry gets exactly one outcome, in order."""
    parts, blocked = [batch], False
    while parts:
        part = parts.pop()
        outcome = Outcome(part, State.DUE) if blocked or halt.is_set() else _send(sync, api, part)
        if outcome is None:
            parts.extend(reversed(halves(part)))
        else:
            goes_on = outcome.state is State.IN_DOUBT and sync.mode == "stream"
            blocked = blocked or (outcome.error is not None and not goes_on)
            yield outcome


def _send(sync: RowSync, api: Api, batch: Batch) -> Outcome | None:
    """None if the batch holds a bad row among others."""
    try:
        sync.send(api, batch)
    except Refused as refusal:
        if _had_nothing_to_remove(sync, batch, str(refusal)):
            return Outcome(batch, None)
        return Outcome(batch, State.REJECTED, str(refusal), may_be_shared=not isinstance(refusal, Unknown))
    except (Invalid, NotFound, Conflict) as error:
        if len(batch) > 1:
            return None
        if _had_nothing_to_remove(sync, batch, error.reason):
            return Outcome(batch, None)
        return Outcome(batch, State.REJECTED, error.reason, may_be_shared=True)
    except AirshipError as error:
        in_doubt = error.may_have_arrived and sync.holds_in_doubt
        return (
            Outcome(batch, State.IN_DOUBT, str(error), error)
            if in_doubt
            else Outcome(batch, State.DUE, error=error)
        )
    return Outcome(batch, None)


def _had_nothing_to_remove(sync: RowSync, batch: Batch, reason: str) -> bool:
    """Else a mistyped group or list would fail the sync for ever."""
    is_tidying = sync.may_remove_the_unknown and all(entry.removes for entry in batch)
    return is_tidying and bool(_MISSING.search(reason)) and not _OUT_OF_REACH.search(reason)
