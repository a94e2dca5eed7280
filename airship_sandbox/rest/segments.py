"""Segments, to be read only."""

from airship_sandbox.airship import Airship
from airship_sandbox.errors import not_found
from airship_sandbox.rest.access import audience
from airship_sandbox.rest.paging import page
from airship_sandbox.routing import Call, Reply, Route

DATES = dict.fromkeys(("creation_date", "modification_date"), 1_700_000_000_000)


def list_all(airship: Airship, call: Call) -> Reply:
    segments = airship.project.segments
    ids, more = page(airship, call, "/api/segments", segments, most=200)
    return Reply(
        200, {"segments": [{"id": i, "display_name": segments[i].name, **DATES} for i in ids], **more}
    )


def look_up(airship: Airship, call: Call) -> Reply:
    segment = airship.project.segments.get(call.name)
    if segment is None:
        raise not_found("the segment")
    return Reply(200, {"display_name": segment.name, "criteria": segment.criteria})


ROUTES = [
    Route("GET", "/api/segments", list_all, audience(scope=None)),
    Route("GET", "/api/segments/{}", look_up, audience(scope=None)),
]
