"""What was sent, and what people saw."""

from typing import Any

from msgspec import Struct


class Delivery(Struct):
    """A push on one device, as displayed."""

    push_id: str
    named_user_id: str | None
    channel_id: str
    device_type: str
    title: str | None  # Of an email, the subject.
    body: str | None  # Of an email, the plain text.
    fields: dict[str, Any]  # The platform's whole part of the notification.
    in_message_center: bool = False


class Push(Struct):
    id: str
    payload: dict[str, Any]
    personalized: bool  # Whether Handlebars was on.


class Entrance(Struct):
    """Someone entering a Sequence."""

    triggering_id: str
    named_user_id: str | None
    entrance_id: str | None
    global_attributes: dict[str, Any]


class OptInText(Struct):
    """A text that asks a person to opt in, which Airship sends for a number registered without consent."""

    msisdn: str
    sender: str
    push_id: str
