"""What email channels and SMS channels have in common."""

from typing import Any, NamedTuple

from msgspec import UNSET

from airship_sandbox.airship import Airship
from airship_sandbox.errors import invalid, not_found
from airship_sandbox.rest.attributes import AttributeChange, CheckedAttributes, check_attributes
from airship_sandbox.rest.tags import CheckedTags, TagChanges, check_tags
from airship_sandbox.rest.views import channel_view
from airship_sandbox.routing import Call, Reply, done, ok
from airship_sandbox.shapes import Omittable, Strict
from airship_sandbox.state.audience import Channel


class Locale(Strict):
    timezone: Omittable[str] = UNSET
    locale_country: Omittable[str] = UNSET
    locale_language: Omittable[str] = UNSET

    def locale(self) -> dict[str, str]:
        values = {name: getattr(self, name) for name in Locale.__struct_fields__}
        return {name: value for name, value in values.items() if value is not UNSET}


class Extras(NamedTuple):
    """The attributes and tags that come with a registration."""

    attributes: CheckedAttributes | None
    tags: CheckedTags | None

    def apply(self, channel: Channel) -> dict[str, Any]:
        """Returns their part of the answer, in which each has an `ok` of its own."""
        outcomes: dict[str, Any] = {}
        for name, changes in (("attributes", self.attributes), ("tags", self.tags)):
            if changes:
                changes.apply([channel])
                outcomes[name] = (
                    {"ok": False, "warnings": changes.warnings} if changes.warnings else {"ok": True}
                )
        return outcomes


def check_extras(
    airship: Airship, call: Call, attributes: dict[str, Any], tags: Omittable[TagChanges]
) -> Extras:
    try:
        changes = [AttributeChange(action="set", key=key, value=value) for key, value in attributes.items()]
    except ValueError as error:
        raise invalid(str(error), "attributes") from None
    return Extras(
        check_attributes(airship, changes) if changes else None,
        check_tags(airship, call.caller, tags) if tags else None,
    )


def look_up(airship: Airship, call: Call) -> Reply:
    """By the address in the path: an email address, or a number and its sender."""
    channel = airship.audience.by_address.get(call.name)
    if channel is None or channel.known_from > airship.clock.now():
        raise not_found("the channel")
    return ok(channel=channel_view(airship, channel))


def tag_channel(airship: Airship, call: Call, changes: TagChanges, channel: Channel) -> Reply:
    tags = check_tags(airship, call.caller, changes)
    tags.require_some()
    tags.apply([channel])
    return done(warnings=tags.warnings)
