"""Channels of any platform."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, structs

from airship_sandbox.airship import Airship
from airship_sandbox.errors import invalid, not_found
from airship_sandbox.rest.access import audience, audience_or_app
from airship_sandbox.rest.attributes import AttributeChange, check_attributes
from airship_sandbox.rest.paging import page
from airship_sandbox.rest.tags import TagChanges, check_tags
from airship_sandbox.rest.values import Email, NamedUserId, Uuid, platform_of
from airship_sandbox.rest.views import channel_view
from airship_sandbox.routing import Call, Reply, Route, ok
from airship_sandbox.shapes import Omittable, Some, Strict, given, listed
from airship_sandbox.state.audience import Profile

UpTo100 = Meta(min_length=1, max_length=100)
ChannelIds = Omittable[Uuid | Annotated[list[Uuid], UpTo100]]
TagSelector = Literal["ios_channel", "android_channel", "amazon_channel", "channel"]


class Tagging(TagChanges, kw_only=True):
    audience: Annotated[dict[TagSelector, Uuid | Some[Uuid]], Meta(min_length=1)]


class AttributeAudience(Strict):
    ios_channel: ChannelIds = UNSET
    android_channel: ChannelIds = UNSET
    amazon_channel: ChannelIds = UNSET
    web_channel: ChannelIds = UNSET
    channel: ChannelIds = UNSET
    email_address: Omittable[Email | Annotated[list[Email], UpTo100]] = UNSET
    named_user_id: Omittable[NamedUserId | Annotated[list[NamedUserId], UpTo100]] = UNSET

    def __post_init__(self) -> None:
        if not given(*structs.astuple(self)):
            raise ValueError("The audience is empty")


class Attributes(Strict):
    audience: AttributeAudience
    attributes: Some[AttributeChange]


def list_all(airship: Airship, call: Call) -> Reply:
    ids, more = page(airship, call, "/api/channels", airship.channels, most=1000)
    return Reply(
        200, {"ok": True, "channels": [channel_view(airship, airship.channels[i]) for i in ids], **more}
    )


def look_up(airship: Airship, call: Call) -> Reply:
    if call.name.lower() not in airship.channels:
        raise not_found("the channel")
    return ok(channel=channel_view(airship, airship.channels[call.name.lower()]))


def change_tags(airship: Airship, call: Call) -> Reply:
    body = call.parse(Tagging)
    count = sum(len(listed(ids)) for ids in body.audience.values())
    if count > 1000:
        raise invalid("A request may name at most 1000 channels", "audience")
    tags = check_tags(airship, call.caller, body)
    tags.require_some()
    airship.totals["tagged"] += count
    if airship.keep_history:
        tags.apply(_profiles(airship, body.audience))
    return ok(warnings=tags.warnings)


def change_attributes(airship: Airship, call: Call) -> Reply:
    body = call.parse(Attributes)
    attributes = check_attributes(airship, body.attributes)
    attributes.apply(_profiles(airship, structs.asdict(body.audience)))
    return ok(warning=" ".join(attributes.warnings))


def _profiles(airship: Airship, selectors: dict[str, Any]) -> Iterator[Profile]:
    """Whoever exists of those named. Airship works through these later, and so reports no miss."""
    for selector, ids in selectors.items():
        for each in listed(ids):
            if profile := _find(airship, selector, each):
                yield profile


def _find(airship: Airship, selector: str, key: str) -> Profile | None:
    if selector == "named_user_id":
        return airship.named_users.get(key)
    if selector == "email_address":
        return airship.audience.by_address.get(key)
    return airship.audience.find_channel(key, platform_of(selector))


ROUTES = [
    Route("GET", "/api/channels", list_all, audience("chn")),
    Route("GET", "/api/channels/{}", look_up, audience_or_app("chn")),
    Route("POST", "/api/channels/attributes", change_attributes, audience_or_app("chn")),
    Route("POST", "/api/channels/tags", change_tags, audience_or_app("chn")),
]
