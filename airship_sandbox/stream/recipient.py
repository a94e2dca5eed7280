"""The events of one message and one person, in the order in which Airship reports them."""

from collections.abc import Iterator

from airship_sandbox.stream.campaigns import Message
from airship_sandbox.stream.made_up import SMS_SENDER, Dice, Json, shopping

Step = tuple[str, Json]  # An event's type and body.

CONTROL_TYPES = {"in_app": "IN_APP_MESSAGE_CONTROL", "message_center": "RICH_CONTROL"}


class Recipient:
    """`place` is their number in the message's audience, and decides what they do.

    The first people open, click and convert. The last of those reached are the ones who buy anyway,
    opt out or have their email prefetched. After them come the failed, and then the aborted.
    """

    def __init__(self, dice: Dice, message: Message, push: Json, place: int, device: Json) -> None:
        self._dice, self._message, self._push, self._device = dice, message, push, device
        self._place = place
        self._from_last = message.reached - 1 - place
        self._failed = place >= message.reached

    def messaged(self) -> Iterator[Step]:
        message = self._message
        if self._place >= message.reached + message.failed:
            yield "SEND_ABORTED", self._ids() | {"reason": "FREQUENCY_LIMIT_REACHED"}
            return
        yield from {
            "push": self._notification,
            "web": self._notification,
            "email": self._email,
            "sms": self._sms,
            "in_app": self._in_app,
            "message_center": self._message_center,
        }[message.channel]()
        if self._among_last(message.bought_anyway):
            yield from self._visit({"last_delivered": self._push}, buys=True)

    def held_out(self, *, buys: bool) -> Iterator[Step]:
        kind = CONTROL_TYPES.get(self._message.channel, "CONTROL")
        yield kind, self._ids() | ({"type": "CONTROL"} if self._message.channel == "in_app" else {})
        if buys:
            yield from self._visit({}, buys=True)

    def _notification(self) -> Iterator[Step]:
        yield "SEND", self._push | {"alerting": True}
        if self._failed:
            yield "SEND_REJECTED", self._push | {"status": "Uninstalled"}
            yield "UNINSTALL", {"decay": False}
        elif self._place < self._message.opened:
            if self._message.channel == "web":
                yield "WEB_CLICK", self._push
            cause = {"triggering_push": self._push, "last_delivered": self._push}
            yield from self._visit(cause, buys=self._place < self._message.converted)

    def _email(self) -> Iterator[Step]:
        message, address = self._message, self._device["delivery_address"]
        about = {"sender": "shop@example.com", "subject": message.text, "email": address}
        tracking = {"open_tracking": message.tracked, "click_tracking": message.tracked}
        yield "SEND", self._push | {"alerting": True} | tracking
        if self._failed:
            yield self._report("bounce", about | {"bounce_event_type": "bounce", "bounce_class": "10"})
            return
        yield self._report("delivery", about)
        reader = about | {"os_family": "iOS", "is_mobile": "true", "is_prefetched": "false"}
        if self._place < message.opened:
            yield self._report("initial_open", reader)
            if self._place % 2:  # The second pixel is at the bottom, which a mail client may cut off.
                yield self._report("open", reader)
        if self._place < message.clicked:
            yield self._report("click", reader | {"link_url": "https://www.example.com/new"})
        if self._among_last(message.prefetched):
            yield self._report("initial_open", reader | {"is_prefetched": "true"})
        if self._among_last(message.opted_out):
            yield self._report("unsubscribe", {"unsubscribe_event_type": "link_unsubscribe"})
            yield "SUBSCRIPTION", {"event_type": "link_unsubscribe", "identifiers": {"address": address}}

    def _sms(self) -> Iterator[Step]:
        yield "SEND", self._push | {"alerting": True}
        vendor = {"sender": SMS_SENDER, "vendor": "CLX", "vendorDeliveryId": self._dice.randbytes(8).hex()}
        outcome = "undeliverable" if self._failed else "delivered"
        yield self._report(outcome, vendor, interaction_type="delivery_report")
        if self._place < self._message.clicked:
            yield "SHORT_LINK_CLICK", self._ids() | {"properties": {"original_url": "https://example.com/t"}}
        if self._among_last(self._message.opted_out):
            yield "SUBSCRIPTION_LIST", {"canceled": ["parcel_updates"], "scope": "sms"}

    def _in_app(self) -> Iterator[Step]:
        shown = self._push | {"session_id": self._dice.uuid()}
        yield "IN_APP_MESSAGE_DISPLAY", shown
        clicked = self._place < self._message.clicked
        outcome = "MESSAGE_CLICK" if clicked else self._dice.choice(["USER_DISMISSED", "TIMED_OUT"])
        yield "IN_APP_MESSAGE_RESOLUTION", shown | {"type": outcome, "duration": self._dice.randrange(15_000)}
        if self._place % 10 == 0:
            yield "IN_APP_MESSAGE_EXPIRATION", shown | {"type": "EXPIRED"}

    def _message_center(self) -> Iterator[Step]:
        yield "RICH_DELIVERY", self._push
        if self._place < self._message.opened:
            yield "RICH_READ", self._push
        if self._place % 4 == 0:
            yield "RICH_DELETE", self._push

    def _visit(self, attribution: Json, *, buys: bool) -> Iterator[Step]:
        return visit(self._dice, self._device, attribution, ["added_to_cart", "purchased"] if buys else [])

    def _report(self, name: str, properties: Json, **more: str) -> Step:
        """Airship reports on emails and texts in custom events."""
        body = {"name": name, "source": "API", "triggering_push": self._push, "properties": properties}
        return "CUSTOM", body | more

    def _ids(self) -> Json:
        """Some types of event name the push and its group, but no variant and no categories."""
        return {key: self._push[key] for key in ("push_id", "group_id") if key in self._push}

    def _among_last(self, count: int) -> bool:
        return 0 <= self._from_last < count


def visit(dice: Dice, device: Json, attribution: Json, custom_events: list[str]) -> Iterator[Step]:
    """A session in the app or on the website."""
    session, on_web = {"session_id": dice.uuid()}, device["device_type"] == "WEB"
    yield "WEB_SESSION" if on_web else "OPEN", session | attribution
    for name in custom_events:
        yield "CUSTOM", session | shopping(dice, name) | attribution
    if not on_web:
        yield "CLOSE", session
