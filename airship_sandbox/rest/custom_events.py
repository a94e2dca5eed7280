"""Custom events."""

from decimal import Decimal
from typing import Annotated, Any

from msgspec import UNSET, Meta, field, structs

from airship_sandbox.airship import Airship
from airship_sandbox.credentials import Access, Kind
from airship_sandbox.errors import invalid
from airship_sandbox.rest.values import Campaigns, NamedUserId, Uuid, platform_of, read_time, strings_in
from airship_sandbox.routing import Call, Reply, Route, done
from airship_sandbox.shapes import Omittable, Strict, listed
from airship_sandbox.stream.echo import identified

MAX_AGE_SECONDS = 90 * 86400


class User(Strict):
    named_user_id: Omittable[NamedUserId] = UNSET
    ios_channel: Omittable[Uuid] = UNSET
    android_channel: Omittable[Uuid] = UNSET
    amazon_channel: Omittable[Uuid] = UNSET
    web_channel: Omittable[Uuid] = UNSET
    channel: Omittable[Uuid] = UNSET

    def __post_init__(self) -> None:
        identifiers = structs.astuple(self)
        if identifiers.count(UNSET) != len(identifiers) - 1:
            raise ValueError("user takes exactly one identifier")


class Body(Strict):
    name: Annotated[str, Meta(min_length=1, max_length=255)]
    value: Any = 0
    properties: dict[str, Any] = field(default_factory=dict)
    session_id: Omittable[Uuid] = UNSET
    unique_id: Omittable[str] = UNSET
    transaction: Omittable[str] = UNSET
    interaction_id: Omittable[str] = UNSET
    interaction_type: Omittable[str] = UNSET
    external_campaigns: Omittable[Campaigns] = UNSET

    def __post_init__(self) -> None:
        if self.name != self.name.lower():
            raise ValueError("name cannot hold upper-case characters")
        if type(self.value) not in (int, Decimal):
            raise ValueError("value must be a number")
        if any(len(text) > 255 for text in strings_in(self.properties)):
            raise ValueError("A string in properties is longer than 255 characters")


class Event(Strict):
    user: User
    body: Body
    occurred: Omittable[str] = UNSET


Events = Event | Annotated[list[Event], Meta(min_length=1, max_length=100)]


def add_events(airship: Airship, call: Call) -> Reply:
    now = airship.clock.now()
    events: list[Event] = listed(call.parse(Events))
    times = [_occurred(event, now, f"[{index}].occurred") for index, event in enumerate(events)]
    airship.totals["custom_events"] += len(events)
    if airship.keep_history:
        for event, occurred in zip(listed(call.parse(Any)), times, strict=True):
            airship.custom_events.append(event)
            airship.echo.custom_event(_who(airship, event["user"]), event["body"], occurred)
    return done()


def _who(airship: Airship, user: dict[str, str]) -> dict[str, Any]:
    [(selector, key)] = user.items()
    if selector == "named_user_id":
        return identified(key)
    if channel := airship.channels.get(key.lower()):
        return identified(channel.named_user_id, channel.id, channel.device_type)
    return identified(None, key, platform_of(selector))


def _occurred(event: Event, now: float, path: str) -> float:
    try:
        occurred = now if event.occurred is UNSET else read_time(event.occurred)
    except ValueError as error:
        raise invalid(str(error), path) from None
    if not now - MAX_AGE_SECONDS <= occurred <= now:
        raise invalid("occurred must be within the past 90 days, and not in the future", path)
    return occurred


TOKENS_ONLY = Access(Kind.ALL_ACCESS, Kind.AUDIENCE, scope="evt")
ROUTES = [Route("POST", "/api/custom-events", add_events, TOKENS_ONLY, needs_app_key=True)]
