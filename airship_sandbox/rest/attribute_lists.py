"""Attribute lists: attributes for many, from a CSV file."""

from functools import partial

from airship_sandbox.airship import Airship
from airship_sandbox.errors import Refusal, invalid, not_found
from airship_sandbox.rest import csv_files, lists
from airship_sandbox.rest.access import audience
from airship_sandbox.rest.attributes import CheckedAttributes, convert
from airship_sandbox.rest.email import CONSENTS
from airship_sandbox.rest.values import EMAIL, MSISDN, NAMED_USER_ID, UUID
from airship_sandbox.routing import CSV, Call, Reply, Route
from airship_sandbox.state.audience import Profile, sms_address
from airship_sandbox.state.lists import Upload

SNAPSHOT_PREFIX = f"{lists.ATTRIBUTE_PREFIX}snapshot_"
MAX_COLUMNS = 101
IDENTIFIERS = {
    "named_user": NAMED_USER_ID,
    "channel_id": UUID,
    "email_address": EMAIL,
    "msisdn": MSISDN,
}
# Columns that describe the channel, and so need not be attributes.
CHANNEL_COLUMNS = {
    "msisdn": {"sms_sender", "ua_opted_in"},
    "email_address": {"timezone", "ua_email_suppression_state"}
    | {f"ua_{consent}_opted_{way}" for consent in CONSENTS for way in ("in", "out")},
}


def create(airship: Airship, call: Call) -> Reply:
    body = call.parse(lists.NewList)
    if not body.name.startswith(lists.ATTRIBUTE_PREFIX):
        raise invalid(f"The name must start with {lists.ATTRIBUTE_PREFIX}", "name")
    return lists.create(airship, body, f"{call.origin}/api/attribute-lists")


def list_all(airship: Airship, call: Call) -> Reply:
    views = [
        lists.view(airship, each)
        | {"error_path": f"{call.origin}/api/attribute-lists/{name}/errors" if each.errors else ""}
        for name, each in lists.of_kind(airship, attributes=True).items()
        if each.uploads  # Airship may leave a list out until its first upload.
    ]
    return Reply(200, {"ok": True, "lists": views})


def errors(airship: Airship, call: Call) -> Reply:
    rows = lists.find(airship, call.name, attributes=True).errors
    if not rows:
        raise not_found("an error file")
    return Reply(200, csv_files.encode(rows), {"Content-Type": "text/csv"})


def upload(airship: Airship, call: Call) -> Reply:
    target = lists.find(airship, call.name, attributes=True)
    lists.require_idle(target)
    header = next(csv_files.rows(call), [""])
    _check_header(airship, header)
    if not airship.keep_history:
        return lists.submit(airship, target, Upload(header, count=csv_files.count_rows(call) - 1))
    rows = list(csv_files.rows(call))[1:]
    apply = partial(_apply, airship, header, rows, snapshot=call.name.startswith(SNAPSHOT_PREFIX))
    return lists.submit(airship, target, Upload(header, rows, len(rows), apply))


def _check_header(airship: Airship, header: list[str]) -> None:
    if len(header) > MAX_COLUMNS:
        raise Refusal(400, "The CSV header has too many columns.", code=40003)
    if header[0] not in IDENTIFIERS:
        raise Refusal(400, "The first column of the CSV header must be an identifier.", code=40013)
    if len(set(header)) < len(header):
        raise Refusal(400, "The CSV header names a column twice.", code=40017)
    if header[0] == "msisdn" and "sms_sender" not in header:
        raise Refusal(400, "The CSV header has msisdn but not sms_sender.", code=40018)
    for column in header[1:]:
        usable = airship.project.attributes.get(column) in ("text", "number", "date")
        if not usable and column not in CHANNEL_COLUMNS.get(header[0], ()):
            raise Refusal(400, f"The CSV header has an unknown attribute name: {column}", code=40014)


def _apply(airship: Airship, header: list[str], rows: list[list[str]], *, snapshot: bool) -> list[list[str]]:
    failures = []
    for row in rows:
        try:
            changes = _changes(airship, header, row, snapshot=snapshot)
            changes.apply(_profiles(airship, header[0], dict(zip(header, row, strict=True))))
        except ValueError as error:
            failures.append([row[0], "ERROR", str(error)])
    return failures


def _changes(airship: Airship, header: list[str], row: list[str], *, snapshot: bool) -> CheckedAttributes:
    if len(row) != len(header):
        raise ValueError(f"The row has {len(row)} columns and the header {len(header)}")
    if not IDENTIFIERS[header[0]].fullmatch(row[0]):
        raise ValueError(f"Invalid {header[0]}")
    types, cells = airship.project.attributes, zip(header[1:], row[1:], strict=True)
    wanted = [(key, cell) for key, cell in cells if key in types and (cell or snapshot)]
    return CheckedAttributes({key: convert(types[key], cell) if cell else None for key, cell in wanted})


def _profiles(airship: Airship, identifier: str, row: dict[str, str]) -> list[Profile]:
    people, key = airship.audience, row[identifier]
    if identifier == "named_user":
        return [
            people.named_users.get(key) or people.held.setdefault(key, Profile(created=airship.clock.now()))
        ]
    if identifier == "channel_id":
        return list(filter(None, [people.find_channel(key)]))
    platform, address = (
        ("sms", sms_address(key, row["sms_sender"])) if identifier == "msisdn" else ("email", key)
    )
    channel = people.by_address.get(address) or people.add_channel(platform, address=address)
    details = CHANNEL_COLUMNS[identifier]
    channel.registration |= {name.removeprefix("ua_"): row[name] for name in details if row.get(name)}
    return [channel]


ROUTES = [
    Route("GET", "/api/attribute-lists", list_all, audience("lst")),
    Route("POST", "/api/attribute-lists", create, audience("lst")),
    Route("PUT", "/api/attribute-lists/{}/csv", upload, audience("lst"), takes_file=True),
    Route("GET", "/api/attribute-lists/{}/errors", errors, audience("lst"), CSV),
]
