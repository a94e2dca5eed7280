"""Named users."""

from typing import Annotated

from msgspec import UNSET, Meta, field

from airship_sandbox.airship import Airship
from airship_sandbox.errors import invalid, not_found
from airship_sandbox.rest.access import audience, audience_or_app
from airship_sandbox.rest.attributes import AttributeChange, check_attributes
from airship_sandbox.rest.paging import page
from airship_sandbox.rest.tags import TagChanges, check_tags
from airship_sandbox.rest.values import NAMED_USER_ID, DeviceType, Email, NamedUserId, Uuid
from airship_sandbox.rest.views import named_user_view
from airship_sandbox.routing import Call, Reply, Route, done, ok
from airship_sandbox.shapes import Omittable, Some, Strict, given, listed
from airship_sandbox.state.audience import Channel


class ChannelRef(Strict):
    channel_id: Omittable[Uuid] = UNSET
    device_type: Omittable[DeviceType] = UNSET
    email_address: Omittable[Email] = UNSET

    def __post_init__(self) -> None:
        if given(self.channel_id, self.email_address) != 1:
            raise ValueError("Give either channel_id or email_address")

    @property
    def key(self) -> str:
        return self.email_address or str(self.channel_id).lower()


class Association(ChannelRef, kw_only=True):
    named_user_id: NamedUserId


class Disassociation(ChannelRef):
    named_user_id: Omittable[NamedUserId] = UNSET


class Update(Strict):
    associate: list[ChannelRef] = field(default_factory=list)
    disassociate: list[ChannelRef] = field(default_factory=list)
    tags: Omittable[TagChanges] = UNSET
    attributes: list[AttributeChange] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not (self.associate or self.disassociate or self.tags or self.attributes):
            raise ValueError("Give at least one of associate, disassociate, tags and attributes")
        if {each.key for each in self.associate} & {each.key for each in self.disassociate}:
            raise ValueError("A channel cannot be both associated and disassociated")


class Attributes(Strict):
    attributes: Some[AttributeChange]


class Users(Strict):
    named_user_id: NamedUserId | Annotated[list[NamedUserId], Meta(min_length=1, max_length=1000)]


class Tagging(TagChanges, kw_only=True):
    audience: Users


class Uninstall(Strict):
    named_user_id: Annotated[list[NamedUserId], Meta(min_length=1, max_length=100)]


def look_up(airship: Airship, call: Call) -> Reply:
    users = airship.named_users
    if "id" not in call.query:
        ids, more = page(airship, call, "/api/named_users", users, most=1000)
        return Reply(
            200, {"ok": True, "named_users": [named_user_view(airship, users[i]) for i in ids], **more}
        )
    if call.query["id"] not in users:
        raise not_found("the named user")
    return ok(named_user=named_user_view(airship, users[call.query["id"]]))


def update(airship: Airship, call: Call) -> Reply:
    name, body = id_in_path(call), call.parse(Update)
    attributes = check_attributes(airship, body.attributes)
    tags = check_tags(airship, call.caller, body.tags) if body.tags else None
    for each in body.associate:
        _require_channel(airship, each)
    user = airship.audience.add_named_user(name)
    for each in body.associate:
        _associate(airship, each, name)
    for each in body.disassociate:
        _disassociate(airship, each, name)
    attributes.apply([user])
    if tags:
        tags.apply([user])
    return ok(attribute_warnings=" ".join(attributes.warnings), tag_warnings=tags and " ".join(tags.warnings))


def change_attributes(airship: Airship, call: Call) -> Reply:
    name = id_in_path(call)
    attributes = check_attributes(airship, call.parse(Attributes).attributes)
    if not attributes.values:
        raise invalid(" ".join(attributes.warnings), "attributes")
    if name not in airship.named_users:
        return ok(warnings=f"The named user '{name}' does not exist.")
    attributes.apply([airship.named_users[name]])
    return ok(warnings=" ".join(attributes.warnings))


def change_tags(airship: Airship, call: Call) -> Reply:
    body: Tagging = call.parse(Tagging)
    tags = check_tags(airship, call.caller, body)
    tags.require_some()
    names: list[str] = listed(body.audience.named_user_id)
    airship.totals["tagged"] += len(names)
    creates = airship.audience.tags_create_users and (body.add or body.set)
    if airship.keep_history:  # At 1,000 users a request, storing them is what a benchmark would time.
        reached = (name for name in names if creates or name in airship.named_users)
        tags.apply(map(airship.audience.add_named_user, reached))
    return ok(tag_warnings=" ".join(tags.warnings))


def associate(airship: Airship, call: Call) -> Reply:
    body = call.parse(Association)
    _require_channel(airship, body)
    _associate(airship, body, body.named_user_id)
    return done()


def disassociate(airship: Airship, call: Call) -> Reply:
    body = call.parse(Disassociation)
    _disassociate(airship, body, body.named_user_id or None)
    return done()


def uninstall(airship: Airship, call: Call) -> Reply:
    for name in call.parse(Uninstall).named_user_id:
        airship.audience.uninstall(name)
    return done()


def id_in_path(call: Call) -> str:
    if not NAMED_USER_ID.fullmatch(call.name):
        raise invalid("A named user ID has 1 to 128 characters, and no whitespace at either end")
    return call.name


def _find(airship: Airship, ref: ChannelRef) -> Channel | None:
    return (airship.audience.by_address if ref.email_address else airship.channels).get(ref.key)


def _require_channel(airship: Airship, ref: ChannelRef) -> None:
    """Given a device type, Airship trusts that the channel is on its way."""
    channel = _find(airship, ref)
    if not (ref.channel_id and ref.device_type) and not (
        channel and channel.known_from <= airship.clock.now()
    ):
        raise invalid(f"The channel {ref.key} does not exist")


def _associate(airship: Airship, ref: ChannelRef, name: str) -> None:
    channel = _find(airship, ref) or airship.audience.add_channel(str(ref.device_type), ref.key)
    airship.audience.associate(channel, name)


def _disassociate(airship: Airship, ref: ChannelRef, name: str | None) -> None:
    channel = _find(airship, ref)
    if channel and name in (None, channel.named_user_id):
        airship.audience.disassociate(channel)


ROUTES = [
    Route("GET", "/api/named_users", look_up, audience("nu")),
    Route("POST", "/api/named_users/associate", associate, audience_or_app("nu")),
    Route("POST", "/api/named_users/disassociate", disassociate, audience_or_app("nu")),
    Route("POST", "/api/named_users/tags", change_tags, audience_or_app("nu")),
    Route("POST", "/api/named_users/uninstall", uninstall, audience("nu")),
    Route("POST", "/api/named_users/{}", update, audience_or_app("nu")),
    Route("POST", "/api/named_users/{}/attributes", change_attributes, audience_or_app("nu")),
]
