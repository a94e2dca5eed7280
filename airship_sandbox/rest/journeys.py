"""Entering Sequences."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, field

from airship_sandbox.airship import Airship
from airship_sandbox.credentials import Access
from airship_sandbox.rest.selectors import reach
from airship_sandbox.routing import Call, Reply, Route, done
from airship_sandbox.shapes import Omittable, Strict, listed
from airship_sandbox.state.messages import Entrance

TriggeringId = Annotated[str, Meta(min_length=1, max_length=256)]


class Trigger(Strict):
    audience: Any
    triggering_id: TriggeringId | Annotated[list[TriggeringId], Meta(min_length=1, max_length=10)]
    entrance_id: Omittable[Annotated[str, Meta(min_length=1, max_length=64)]] = UNSET
    global_attributes: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if any(key.startswith("ua_") for key in self.global_attributes):
            raise ValueError("A global attribute cannot start with ua_")


def trigger(airship: Airship, call: Call) -> Reply:
    """Answers 200 whether or not any Sequence has this trigger."""
    body = call.parse(Trigger)
    devices = reach(airship, body.audience).values()
    people = {device.named_user_id or device.id: device.named_user_id for device in devices}
    entrances = [
        Entrance(triggering_id, name, body.entrance_id or None, body.global_attributes)
        for triggering_id in listed(body.triggering_id)
        if triggering_id in airship.project.sequences
        for name in people.values()
    ]
    airship.totals["entrances"] += len(entrances)
    if airship.keep_history:
        airship.entrances.extend(entrances)
    return done()


ROUTES = [Route("POST", "/api/journeys/trigger", trigger, Access(scope="jny"))]
