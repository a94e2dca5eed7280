"""Static lists: an audience, replaced whole by each upload."""

from airship_sandbox.airship import Airship
from airship_sandbox.errors import Refusal
from airship_sandbox.rest import csv_files, lists
from airship_sandbox.rest.access import audience
from airship_sandbox.rest.values import UUID
from airship_sandbox.routing import Call, Reply, Route
from airship_sandbox.state.lists import Upload

PLATFORMS = "ios", "android", "amazon", "sms", "email", "open", "web"
IDENTIFIER_TYPES = {"named_user", *(f"{platform}_channel" for platform in PLATFORMS)}


def create(airship: Airship, call: Call) -> Reply:
    body = call.parse(lists.NewList)
    _refuse_reserved(body.name)
    return lists.create(airship, body, f"{call.origin}/api/lists")


def list_all(airship: Airship, call: Call) -> Reply:
    found = lists.of_kind(airship, attributes=False).values()
    return Reply(200, {"ok": True, "lists": [lists.view(airship, each) for each in found]})


def look_up(airship: Airship, call: Call) -> Reply:
    return Reply(200, {"ok": True, **lists.view(airship, lists.find(airship, call.name, attributes=False))})


def delete(airship: Airship, call: Call) -> Reply:
    _refuse_reserved(call.name)
    del airship.lists[lists.find(airship, call.name, attributes=False).name]
    airship.lists.deleted.add(call.name)
    return Reply(204)


def upload(airship: Airship, call: Call) -> Reply:
    _refuse_reserved(call.name)
    target = lists.find(airship, call.name, attributes=False)
    lists.require_idle(target)
    first = next(csv_files.rows(call), [])
    header = first if len(first) == 2 and first[0] not in IDENTIFIER_TYPES else []
    if not airship.keep_history:
        count = csv_files.count_rows(call) - bool(header)
        return lists.submit(airship, target, Upload(header, count=count, channel_count=count))
    rows = list(csv_files.rows(call))[bool(header) :]
    for number, row in enumerate(rows, 1):
        _check(row, number)
    return lists.submit(
        airship, target, Upload(header, rows, len(rows), channel_count=_channels(airship, rows))
    )


def _channels(airship: Airship, rows: list[list[str]]) -> int:
    count = 0
    for kind, key in rows:
        if kind == "named_user":
            known = len(airship.named_users[key].channels) if key in airship.named_users else 0
        else:
            known = key.lower() in airship.channels
        count += known or airship.audience.imagine_devices
    return count


def _check(row: list[str], number: int) -> None:
    if len(row) != 2:
        raise Refusal(400, f"Entry {number} does not have two columns.", code=40003)
    if row[0] not in IDENTIFIER_TYPES:
        raise Refusal(400, f"Entry {number} has the unknown identifier type {row[0]}.", code=40004)
    if row[0] != "named_user" and not UUID.fullmatch(row[1]):
        raise Refusal(400, f"Entry {number} has a channel ID that is not a UUID.", code=40005)


def _refuse_reserved(name: str) -> None:
    if name.startswith("ua_"):
        raise Refusal(403, "Lists whose names start with ua_ belong to Airship.")


ROUTES = [
    Route("GET", "/api/lists", list_all, audience("lst")),
    Route("POST", "/api/lists", create, audience("lst")),
    Route("GET", "/api/lists/{}", look_up, audience("lst")),
    Route("DELETE", "/api/lists/{}", delete, audience("lst")),
    Route("PUT", "/api/lists/{}/csv", upload, audience("lst"), takes_file=True),
]
