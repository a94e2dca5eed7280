"""Opening a stream."""

from msgspec import UNSET

from airship_sandbox.airship import Airship
from airship_sandbox.credentials import Access, Kind
from airship_sandbox.errors import Refusal, invalid
from airship_sandbox.routing import NDJSON, Call, Reply, Route
from airship_sandbox.shapes import given, listed
from airship_sandbox.stream.feed import feed
from airship_sandbox.stream.log import EventLog
from airship_sandbox.stream.query import Query

COOKIE = "SRV=sandbox-1"
KNOWN_TYPES = {
    *("CLOSE", "COMPLIANCE", "CONTROL", "CUSTOM", "LOCATION", "OPEN", "REGION", "UNINSTALL"),
    *("ATTRIBUTE_OPERATION", "CONTACT_CHANGE", "TAG_CHANGE", "SUBSCRIPTION", "SUBSCRIPTION_LIST"),
    *("FEATURE_FLAG_INTERACTION", "LABEL_EVENT", "MOBILE_ORIGINATED", "SCREEN_VIEWED", "SHORT_LINK_CLICK"),
    *("FIRST_OPEN", "FIRST_OPT_IN", "PUSH_BODY", "SEND", "SEND_ABORTED", "SEND_REJECTED"),
    *("WEB_CLICK", "WEB_SESSION", "RICH_CONTROL", "RICH_DELETE", "RICH_DELIVERY", "RICH_READ"),
    *(f"IN_APP_MESSAGE_{end}" for end in ("CONTROL", "DISPLAY", "EXCLUSION", "EXPIRATION", "RESOLUTION")),
    *(f"IN_APP_{end}" for end in ("BUTTON_TAP", "EXPERIENCES", "FORM_DISPLAY", "FORM_RESULT")),
    *(f"IN_APP_{end}" for end in ("PAGE_SWIPE", "PAGE_VIEW", "PAGER_COMPLETED", "PAGER_SUMMARY")),
}


def open_events(airship: Airship, call: Call) -> Reply:
    query: Query = call.parse(Query)
    # Airship adds types over time. Here, a type is new once the stream has carried it.
    if unknown := query.named_types - KNOWN_TYPES - airship.events.types_seen:
        raise invalid(f"Unknown event types {','.join(sorted(unknown))}", "filters.types")
    if denied := query.named_types & airship.stream.unentitled_types:
        raise Refusal(
            403, f"Requested event types to which client is not entitled {','.join(sorted(denied))}"
        )
    return _open(airship, call, airship.events, query)


def open_compliance(airship: Airship, call: Call) -> Reply:
    query: Query = call.parse(Query)
    for each in listed(query.filters):
        others = given(each.types, each.devices, each.users, each.notifications, each.predicates)
        if others or not set(each.device_types or ()) <= {"email", "sms"}:
            raise invalid("This stream filters only by latency and the device types email and sms", "filters")
    return _open(airship, call, airship.compliance, query)


def _open(airship: Airship, call: Call, log: EventLog, query: Query) -> Reply:
    settings = airship.stream
    if settings.require_cookie and COOKIE not in call.headers.get("Cookie", ""):
        return Reply(307, headers={"Set-Cookie": f"{COOKIE}; Path=/"})
    if not settings.has_data:
        raise Refusal(404, "There is no data for this app key.")
    if settings.max_connections is not None and airship.traffic.open_streams >= settings.max_connections:
        raise Refusal(402, "Too many open connections.")
    headers = {"Content-Type": f"{NDJSON}; version=3;"}
    asked = "gzip" in call.headers.get("Accept-Encoding", "")
    if settings.gzip == "always" or (settings.gzip == "asked" and asked):
        headers["Content-Encoding"] = "gzip"
    return Reply(200, feed(log, _position(airship, log, query), query, settings, airship.clock), headers)


def _position(airship: Airship, log: EventLog, query: Query) -> int:
    if query.resume_offset is UNSET:
        return log.start if query.start == "EARLIEST" else log.end
    position = log.offsets.position(query.resume_offset)
    if position is None or position > log.end:
        raise invalid(f"Invalid offset {query.resume_offset}", "resume_offset")
    if position < log.start and airship.stream.on_expired_offset == "refuse":
        raise invalid(f"The offset {query.resume_offset} is outside the data window", "resume_offset")
    return position


ROUTES = [
    Route("POST", "/api/events", open_events, Access(Kind.RTDS), NDJSON, needs_app_key=True),
    Route(
        "POST", "/api/events/general", open_compliance, Access(Kind.MASTER_SECRET), NDJSON, needs_app_key=True
    ),
]
