"""The shop's campaigns. Every count is exact, so a report's rates can be checked against them."""

from typing import Literal, NamedTuple

Channel = Literal["push", "web", "email", "sms", "in_app", "message_center"]
Resource = Literal["PUSH", "PIPELINES", "EXPERIMENTS", "IN_APP_AUTOMATION"]


class Message(NamedTuple):
    """Each count is of people. Those who open, click, convert or opt out are among the `reached`."""

    channel: Channel
    text: str
    reached: int
    failed: int = 0  # Rejected by the push service, or bounced.
    aborted: int = 0  # Dropped by Airship before it was sent.
    opened: int = 0
    clicked: int = 0  # A link or a button. A tap on a notification is an open.
    prefetched: int = 0  # The mail service loaded the email's images, and the person never opened it.
    converted: int = 0  # Bought in the session that the message started.
    bought_anyway: int = 0  # Others, whose purchase Airship attributes to nothing.
    opted_out: int = 0
    tracked: bool = True  # Whether an email reports its opens and clicks.
    variant: int | None = None
    name: str | None = None  # A journey's step has a name of its own.

    @property
    def audience(self) -> int:
        return self.reached + self.failed + self.aborted


class Campaign(NamedTuple):
    """Nobody is in two campaigns or two variants. A journey's steps go to the same people."""

    name: str
    resource: Resource
    messages: list[Message]
    held_out: int = 0
    held_out_bought: int = 0


CAMPAIGNS = [
    Campaign(
        "Flash sale",
        "PUSH",
        [Message("push", "30% off until midnight", 100, failed=10, aborted=5, opened=25, converted=8)],
    ),
    Campaign(
        "Cart reminder",
        "EXPERIMENTS",
        [
            Message("push", "Still thinking?", 100, opened=20, converted=10, bought_anyway=25, variant=1),
            Message("push", "Free shipping 🎉", 100, opened=50, converted=30, bought_anyway=20, variant=2),
        ],
        held_out=100,
        held_out_bought=30,
    ),
    Campaign(
        "Welcome series",
        "PIPELINES",
        [
            Message("push", "Glad you're here", 40, opened=24, converted=4, name="Welcome: hello"),
            Message("email", "10% off your first order", 40, opened=12, clicked=2, name="Welcome: offer"),
        ],
        held_out=10,
    ),
    Campaign("Price drop", "PUSH", [Message("web", "Now cheaper", 50, failed=2, opened=6, converted=2)]),
    Campaign(
        "Weekly digest",
        "PUSH",
        [Message("email", "New this week", 100, failed=5, opened=40, clicked=10, prefetched=8, opted_out=3)],
    ),
    Campaign("Receipt", "PUSH", [Message("email", "Your receipt", 20, tracked=False)]),
    Campaign(
        "Delivery update",
        "PUSH",
        [Message("sms", "Track your parcel", 50, failed=4, clicked=10, opted_out=2)],
    ),
    Campaign(
        "Try express checkout",
        "IN_APP_AUTOMATION",
        [Message("in_app", "Pay in one tap", 60, clicked=18, bought_anyway=12)],
        held_out=20,
        held_out_bought=2,
    ),
    Campaign(
        "Points statement",
        "PUSH",
        [Message("message_center", "Your points this month", 40, opened=18, bought_anyway=4)],
        held_out=10,
        held_out_bought=1,
    ),
]
