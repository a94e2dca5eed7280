"""The words that every part of the target shares.

A **record** is one object of the input, and a **row** is what the records with one key stand for. A sync turns
a record into **lines** about its **subject**: a user, channel, address or number. A line that differs from the
ledger's becomes a **change**, a request gives each of its changes an **outcome**, and a row that Airship has
not accepted is kept as a **problem**.
"""

from enum import Enum, IntEnum, StrEnum, auto
from typing import Any

import msgspec

DAY = 24 * 60 * 60
CLOCK_SLACK_SECONDS = 60
"""How far ahead of Airship's clock a row's time may be, and still be taken for the present."""

KEYLESS = "\t"
"""Starts the stand-in key of a rejected record that has none. Real keys are printable."""


class Line(msgspec.Struct, array_like=True, gc=False):
    """One thing that a record asks of Airship."""

    item: str = ""
    """Which of the subject's tags, subscriptions or senders, where it can have several."""
    body: str = ""
    """What Airship is to hold. The line has changed when this has, so keep times of day out of it."""
    request: str = ""
    """What to send, if that is not `body`."""
    owner: str = ""
    """The named user, where that is not the subject."""
    occurred: int = 0
    """When the row says that it happened, in epoch seconds; 0 if it does not say."""
    source: str = ""
    """What the ledger keeps of the record: all that a refresh needs, or only a fingerprint."""


class Verdict(IntEnum):
    """What a record turned out to be."""

    SEND = 0
    REJECT = 1
    SKIP = 2  # In the model, with nothing to send.
    DELETE = 3
    IGNORE = 4  # Not this sync's.


class Action(StrEnum):
    SEND = "send"
    REMOVE = "remove"
    CONSENT = "consent"  # Pass on a person's latest choices, and nothing else of their row.


class Order(Enum):
    """The order in which changes are delivered, which decides what can share a request."""

    AS_READ = auto()  # A subject's later change may overwrite an earlier one, and so must follow it.
    BY_SUBJECT = auto()
    BY_ITEM = auto()


class Novelty(IntEnum):
    ADDED = 0
    CHANGED = 1
    RETURNED = 2  # The row is back after failing `where`.


class Outcome(IntEnum):
    """Worst last: a row has the worst outcome of its changes."""

    SKIPPED = 0  # A look at Airship, or at the person's choices, showed that nothing should be sent.
    ACCEPTED = 1
    REJECTED = 2
    REJECTED_IN_PART = 3  # Airship may have applied the rest.
    UNSENT = 4
    UNCONFIRMED = 5  # It may have arrived, and is safe to send again.
    IN_DOUBT = 6  # It may have arrived, and must not be sent again.


class Ending(StrEnum):
    """Why a subscription that the target sent has ended, if the target ended it while Airship still had it."""

    NONE = ""
    ROW_LEFT = "row left"
    REQUESTED = "requested"  # By a `remove` sync.


class Consent(msgspec.Struct, omit_defaults=True):
    """What is known of one subscription, address or number, whichever sync learned it."""

    choices: dict[str, int] = {}
    """By topic, the `choice` that Airship last accepted."""
    opted_in_at: int = 0
    """When the target last subscribed or registered it."""
    declined_at: int = 0
    """When a `remove` sync last brought the person's request to leave."""
    retired_at: int = 0
    """When the target opted it out because its row had moved on to another."""
    ending: Ending = Ending.NONE
    capitals: list[int] = []
    """For each spelling of an address that Airship was given, a bit for each capital letter."""


def choice(at: int, *, opts_in: bool) -> int:
    """A number that sorts a person's choices by time. In a tie, they have opted out."""
    return at * 2 + (not opts_in)


def time_of(choice: int) -> int:
    return choice // 2


def opts_in(choice: int) -> bool:
    return choice % 2 == 0


class Change(msgspec.Struct, array_like=True, gc=False):
    """A line on its way to Airship."""

    id: int
    subject: str
    item: str
    request: str
    action: Action
    novelty: Novelty
    owner: str
    occurred: int
    rejected_since: int
    """When its row was first rejected; 0 if never."""
    kept_since: int
    """When an earlier run failed to deliver its row; 0 if none did."""
    consent: Consent | None = None
    """For the types that keep one. The sync brings it up to date, and it is stored with the outcome."""
    choices: dict[str, int] | None = None
    """By topic, the latest `choice` in any of this run's records about the subject."""

    @property
    def removes(self) -> bool:
        return self.action is Action.REMOVE


class Receipt(msgspec.Struct):
    """What became of some changes."""

    changes: list[Change]
    outcome: Outcome
    reason: str | None = None
    operation_id: str | None = None
    push_ids: list[str] | None = None
    """One for each change."""


class Standing(StrEnum):
    """Why a row is a problem."""

    REJECTED = "rejected"
    IN_DOUBT = "in doubt"
    FAILED = "failed"  # Unsent after an outage, SIGTERM or a crash.
    INTERRUPTED = "interrupted"  # Unsent after Ctrl-C.
    GUARDED = "guarded"  # Unsent because a guard tripped.
    RELEASED = "released"  # Unsent, and a person has asked for it to go.


UNSENT = (Standing.FAILED, Standing.INTERRUPTED, Standing.GUARDED, Standing.RELEASED)


class KeptRecord(msgspec.Struct, array_like=True):
    """A record that the ledger keeps for a later run."""

    record: dict[str, Any]
    absent: list[str]
    """The columns that it is known to have lacked. What it held in any other column is not known."""
    mapped: dict[str, str]
    """The stream maps that it had been through."""
    stream: str = ""
    asks_for_removal: bool = False
    """It was read in `remove` mode. In any other, the same record would ask for the opposite."""
    rendered: list[tuple[str, str, Action, Line]] = []
    """In place of the record, which ledger format 1 did not keep: (key, subject, action, line)."""


class Problem(msgspec.Struct, array_like=True):
    """A row that is rejected, unsent or in doubt."""

    seq: int
    """The number of its record. A sync's records are numbered on across runs."""
    key: str | None
    subject: str
    action: Action
    standing: Standing
    reason: str | None
    since: int | None
    """When it was first reported."""
    run: str
    settings: str
    """A digest of the sync's settings in that run."""
    record: str | None
    """A `KeptRecord`, as JSON. A mirror keeps none of its unsent rows, since each run brings them all."""
