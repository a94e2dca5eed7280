"""What static lists and attribute lists have in common."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, field

from airship_sandbox.airship import Airship
from airship_sandbox.clock import rest_time
from airship_sandbox.errors import Refusal, not_found
from airship_sandbox.routing import Reply, done
from airship_sandbox.shapes import Omittable, Strict
from airship_sandbox.state.lists import AudienceList, Upload

ATTRIBUTE_PREFIX = "ua_attributes_"

Extra = dict[Annotated[str, Meta(max_length=64)], Annotated[str, Meta(max_length=1024)]]


class NewList(Strict):
    name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{1,64}\Z")]
    description: Omittable[Annotated[str, Meta(min_length=1, max_length=1000)]] = UNSET
    extra: Annotated[Extra, Meta(max_length=100)] = field(default_factory=dict)


def of_kind(airship: Airship, *, attributes: bool) -> dict[str, AudienceList]:
    return {
        name: each for name, each in airship.lists.items() if name.startswith(ATTRIBUTE_PREFIX) == attributes
    }


def find(airship: Airship, name: str, *, attributes: bool) -> AudienceList:
    if name not in airship.lists or name.startswith(ATTRIBUTE_PREFIX) != attributes:
        raise not_found(f"the list {name}")
    return airship.lists[name]


def create(airship: Airship, body: NewList, url: str) -> Reply:
    lists = airship.lists
    if body.name in lists:
        require_idle(lists[body.name])
    if body.name in lists or body.name in lists.deleted:
        raise Refusal(409, f"A list named {body.name} exists, or once did.", code=40907)
    if len(lists) >= lists.max_lists:
        raise Refusal(409, "The project has as many lists as it may.", code=40906)
    lists.add(body.name, body.description or "", body.extra)
    return Reply(201, done().body, {"Location": f"{url}/{body.name}"})


def require_idle(target: AudienceList) -> None:
    if target.pending:
        raise Refusal(409, f"The list {target.name} is still processing.", code=40910)


def submit(airship: Airship, target: AudienceList, upload: Upload) -> Reply:
    if upload.count > airship.lists.max_rows:
        raise Refusal(400, "The CSV has too many rows.", code=40002)
    airship.totals["list_rows"] += upload.count
    airship.lists.submit(target, upload)
    return done(202)


def view(airship: Airship, each: AudienceList) -> dict[str, Any]:
    return {
        "name": each.name,
        **({"description": each.description} if each.description else {}),
        "extra": each.extra,
        "created": rest_time(each.created),
        "last_updated": rest_time(each.last_updated),
        "channel_count": each.current.channel_count,
        "status": each.status(airship.clock.now()),
    }
