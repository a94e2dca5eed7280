"""Email channels."""

from typing import Any, Literal

from msgspec import UNSET, field

from airship_sandbox.airship import Airship
from airship_sandbox.errors import invalid
from airship_sandbox.rest.access import audience
from airship_sandbox.rest.registration import Locale, check_extras, look_up, tag_channel
from airship_sandbox.rest.tags import TagChanges
from airship_sandbox.rest.values import Email, read_time, stored_time
from airship_sandbox.routing import Call, Reply, Route, ok
from airship_sandbox.shapes import Omittable, Strict, given
from airship_sandbox.state.audience import Channel

CONSENTS = "commercial", "transactional", "open_tracking", "click_tracking"


class Registration(Locale):
    commercial_opted_in: Omittable[str] = UNSET
    commercial_opted_out: Omittable[str] = UNSET
    transactional_opted_in: Omittable[str] = UNSET
    transactional_opted_out: Omittable[str] = UNSET
    open_tracking_opted_in: Omittable[str] = UNSET
    open_tracking_opted_out: Omittable[str] = UNSET
    click_tracking_opted_in: Omittable[str] = UNSET
    click_tracking_opted_out: Omittable[str] = UNSET
    suppression_state: Omittable[str] = UNSET

    def __post_init__(self) -> None:
        for consent in CONSENTS:
            dates = getattr(self, f"{consent}_opted_in"), getattr(self, f"{consent}_opted_out")
            if given(*dates) == 2:
                raise ValueError(f"{consent}_opted_in and {consent}_opted_out cannot share a request")
            for date in dates:
                if date is not UNSET:
                    read_time(date)

    def apply(self, airship: Airship, channel: Channel, registration_type: str) -> None:
        dates = {name: getattr(self, name) for name in self.__struct_fields__ if "_opted_" in name}
        consent = {name: stored_time(date) for name, date in dates.items() if date is not UNSET}
        channel.registration |= consent | self.locale()
        if self.suppression_state is not UNSET:
            channel.registration["suppression_state"] = self.suppression_state
        airship.echo.registration(channel, registration_type, consent)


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
    extras = check_extras(airship, call, body.attributes, body.tag_operations)
    existing = airship.audience.by_address.get(body.channel.address)
    channel = existing or airship.audience.register("email", body.channel.address)
    body.channel.apply(airship, channel, "update" if existing else "create")
    answer = {"ok": True, "channel_id": channel.id, **extras.apply(channel)}
    return Reply(200 if existing else 201, answer, {"Location": f"{call.origin}/api/channels/{channel.id}"})


def update(airship: Airship, call: Call) -> Reply:
    """Unlike the lookup on the same path, this takes a channel ID."""
    changes, channel = call.parse(Update).channel, airship.channels.get(call.name.lower())
    if channel is None or channel.device_type != "email":
        raise invalid(f"The email channel {call.name} does not exist")
    if changes.address not in (UNSET, channel.address):
        raise invalid("The address of a channel cannot be changed here", "channel.address")
    changes.apply(airship, channel, "update")
    return ok(channel_id=channel.id)


def change_tags(airship: Airship, call: Call) -> Reply:
    body = call.parse(Tagging)
    channel = airship.audience.by_address.get(body.audience.email_address)
    if channel is None:
        raise invalid("No channel has this email address", "audience.email_address")
    return tag_channel(airship, call, body, channel)


ROUTES = [
    Route("POST", "/api/channels/email", create, audience("chn")),
    Route("POST", "/api/channels/email/tags", change_tags, audience("chn")),
    Route("GET", "/api/channels/email/{}", look_up, audience("chn")),
    Route("PUT", "/api/channels/email/{}", update, audience("chn")),
]
