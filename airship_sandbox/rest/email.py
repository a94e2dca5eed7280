"""Email channels."""

from typing import Any, Literal

from msgspec import UNSET, field

from airship_sandbox.airship import Airship
from airship_sandbox.errors import invalid, not_found
from airship_sandbox.rest.access import audience
from airship_sandbox.rest.attributes import AttributeChange, CheckedAttributes, check_attributes
from airship_sandbox.rest.tags import TagChanges, check_tags
from airship_sandbox.rest.values import Email, read_time
from airship_sandbox.rest.views import channel_view
from airship_sandbox.routing import Call, Reply, Route, ok
from airship_sandbox.shapes import Omittable, Strict, given
from airship_sandbox.state.audience import Channel

CONSENTS = "commercial", "transactional", "open_tracking", "click_tracking"


class Registration(Strict):
    commercial_opted_in: Omittable[str] = UNSET
    commercial_opted_out: Omittable[str] = UNSET
    transactional_opted_in: Omittable[str] = UNSET
    transactional_opted_out: Omittable[str] = UNSET
    open_tracking_opted_in: Omittable[str] = UNSET
    open_tracking_opted_out: Omittable[str] = UNSET
    click_tracking_opted_in: Omittable[str] = UNSET
    click_tracking_opted_out: Omittable[str] = UNSET
    suppression_state: Omittable[str] = UNSET
    timezone: Omittable[str] = UNSET
    locale_country: Omittable[str] = UNSET
    locale_language: Omittable[str] = UNSET

    def __post_init__(self) -> None:
        for consent in CONSENTS:
            dates = getattr(self, f"{consent}_opted_in"), getattr(self, f"{consent}_opted_out")
            if given(*dates) == 2:
                raise ValueError(f"{consent}_opted_in and {consent}_opted_out cannot share a request")
            for date in dates:
                if date is not UNSET:
                    read_time(date)

    def apply(self, channel: Channel) -> None:
        values = {name: getattr(self, name) for name in Registration.__struct_fields__}
        channel.registration |= {name: value for name, value in values.items() if value is not UNSET}


class NewChannel(Registration, kw_only=True):
    type: Literal["email"]
    address: Email


class ChangedChannel(Registration):
    type: Literal["email"] = "email"
    device_type: Literal["email"] = "email"
    address: Omittable[Email] = UNSET


class Create(Strict):
    channel: NewChannel
    opt_in_mode: Literal["classic", "double"] = "classic"
    properties: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)
    tag_operations: Omittable[TagChanges] = UNSET


class Update(Strict):
    channel: ChangedChannel


class Address(Strict):
    email_address: Email


class Tagging(TagChanges, kw_only=True):
    audience: Address


def create(airship: Airship, call: Call) -> Reply:
    """Creates the channel, or updates the one that has this address."""
    body: Create = call.parse(Create)
    attributes = _check_attributes(airship, body.attributes)
    existing = airship.audience.by_address.get(body.channel.address)
    channel = existing or _register(airship, body.channel.address)
    body.channel.apply(channel)
    answer: dict[str, Any] = {"ok": True, "channel_id": channel.id}
    if body.attributes:
        attributes.apply([channel])
        answer["attributes"] = _outcome(attributes.warnings)
    if body.tag_operations:
        tags = check_tags(airship.project, call.caller, body.tag_operations)
        tags.apply([channel])
        answer["tags"] = _outcome(tags.warnings)
    return Reply(200 if existing else 201, answer, {"Location": f"{call.origin}/api/channels/{channel.id}"})


def look_up(airship: Airship, call: Call) -> Reply:
    channel = airship.audience.by_address.get(call.name)
    if channel is None or channel.known_from > airship.clock.now():
        raise not_found("the channel")
    return ok(channel=channel_view(airship, channel))


def update(airship: Airship, call: Call) -> Reply:
    """Unlike the lookup on the same path, this takes a channel ID."""
    changes, channel = call.parse(Update).channel, airship.channels.get(call.name.lower())
    if channel is None or channel.device_type != "email":
        raise invalid(f"The email channel {call.name} does not exist")
    if changes.address not in (UNSET, channel.address):
        raise invalid("The address of a channel cannot be changed here", "channel.address")
    changes.apply(channel)
    return ok(channel_id=channel.id)


def change_tags(airship: Airship, call: Call) -> Reply:
    body = call.parse(Tagging)
    tags = check_tags(airship.project, call.caller, body)
    tags.require_some()
    channel = airship.audience.by_address.get(body.audience.email_address)
    if channel is None:
        raise invalid("No channel has this email address", "audience.email_address")
    tags.apply([channel])
    return ok(warnings=tags.warnings)


def _register(airship: Airship, address: str) -> Channel:
    channel = airship.audience.add_channel("email", address=address)
    channel.known_from = channel.created + airship.audience.channel_creation_seconds
    return channel


def _check_attributes(airship: Airship, values: dict[str, Any]) -> CheckedAttributes:
    try:
        changes = [AttributeChange(action="set", key=key, value=value) for key, value in values.items()]
    except ValueError as error:
        raise invalid(str(error), "attributes") from None
    return check_attributes(airship, changes)


def _outcome(warnings: list[str]) -> dict[str, Any]:
    return {"ok": False, "warnings": warnings} if warnings else {"ok": True}


ROUTES = [
    Route("POST", "/api/channels/email", create, audience("chn")),
    Route("POST", "/api/channels/email/tags", change_tags, audience("chn")),
    Route("GET", "/api/channels/email/{}", look_up, audience("chn")),
    Route("PUT", "/api/channels/email/{}", update, audience("chn")),
]
