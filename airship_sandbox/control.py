"""Endpoints under /sandbox/, for whoever runs the sandbox in another process. Airship has none of them."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field, structs

from airship_sandbox.airship import Airship
from airship_sandbox.errors import Refusal, not_found
from airship_sandbox.faults import Fault, RandomFaults
from airship_sandbox.rest.sms import Number
from airship_sandbox.routing import Call, Handler, Reply, Route, ok
from airship_sandbox.shapes import Strict, listed
from airship_sandbox.state.lists import AudienceList
from airship_sandbox.state.project import Project, Scope
from airship_sandbox.traffic import Request


class StreamChange(Strict):
    stream: Literal["events", "compliance"] = "events"
    expire: Annotated[int, Meta(ge=0)] = 0
    generate: Annotated[int, Meta(ge=0)] = 0
    seed: int = 0
    events: list[dict[str, Any]] = field(default_factory=list)


class Receipt(Strict):
    push_id: str
    named_user_id: str | None = None


class Subscription(Strict):
    named_user_id: str
    list_id: str
    scopes: list[Scope] | None = None


class Address(Strict):
    address: str


# The methods of `People`, each with its arguments.
ACTS = {
    "open": Receipt,
    **dict.fromkeys(("subscribe", "unsubscribe"), Subscription),
    **dict.fromkeys(("subscribe_to_email", "unsubscribe_from_email"), Address),
    **dict.fromkeys(("text_stop", "text_join", "deactivate_number", "reassign_number"), Number),
}


def counts(airship: Airship, call: Call) -> Reply:
    return Reply(200, _counts(airship))


def state(airship: Airship, call: Call) -> Reply:
    records = (
        "project",
        "named_users",
        "channels",
        "custom_events",
        "pushes",
        "deliveries",
        "entrances",
        "opt_in_texts",
    )
    lists = {name: _list_view(each, airship.clock.now()) for name, each in airship.lists.items()}
    return Reply(
        200, {**_counts(airship), "lists": lists, **{name: getattr(airship, name) for name in records}}
    )


def requests(airship: Airship, call: Call) -> Reply:
    return Reply(200, {"requests": [_request_view(each) for each in airship.requests]})


def change_stream(airship: Airship, call: Call) -> Reply:
    change = call.parse(StreamChange)
    log = airship.events if change.stream == "events" else airship.compliance
    log.expire(change.expire)
    log.generate(change.generate, seed=change.seed)
    log.extend(change.events)
    return ok(last_offset=log.last_offset)


def act(airship: Airship, call: Call) -> Reply:
    if call.name not in ACTS:
        raise Refusal(404, f"People can do these: {', '.join(ACTS)}.")
    arguments = structs.asdict(call.parse(ACTS[call.name]))
    try:
        getattr(airship.people, call.name)(**arguments)
    except KeyError as missing:
        raise not_found(str(missing)) from None
    return ok()


def add_faults(airship: Airship, call: Call) -> Reply:
    airship.faults.scripted += listed(call.parse(Fault | list[Fault]))
    return ok()


def play_random_faults(airship: Airship, call: Call) -> Reply:
    airship.faults.at_random = call.parse(RandomFaults)
    return ok()


def clear_faults(airship: Airship, call: Call) -> Reply:
    airship.faults.clear()
    return ok()


def extend_project(airship: Airship, call: Call) -> Reply:
    airship.project.extend(call.parse(Project))
    return ok()


def reset(airship: Airship, call: Call) -> Reply:
    airship.reset()
    return ok()


def _counts(airship: Airship) -> dict[str, Any]:
    held = {name: len(getattr(airship, name)) for name in ("named_users", "channels", "lists", "events")}
    traffic = airship.traffic
    return {
        "totals": {**held, **airship.totals},
        "requests": traffic.counts,
        "peak_concurrency": traffic.peak_concurrency,
    }


def _list_view(each: AudienceList, now: float) -> dict[str, Any]:
    content = {"header": each.current.header, "count": each.current.count, "rows": each.rows}
    return {"status": each.status(now), "uploads": each.uploads, **content, "errors": each.errors}


def _request_view(request: Request) -> dict[str, Any]:
    plain = {
        name: getattr(request, name)
        for name in ("method", "path", "query", "credential", "status", "applied")
    }
    return {**plain, "body": request.body.decode(errors="replace")}


def _route(method: str, name: str, handler: Handler) -> Route:
    return Route(method, f"/sandbox/{name}", handler, access=None, media_type=None)


ROUTES = [
    _route("GET", "counts", counts),
    _route("GET", "state", state),
    _route("GET", "requests", requests),
    _route("POST", "events", change_stream),
    _route("POST", "people/{}", act),
    _route("POST", "faults", add_faults),
    _route("POST", "faults/random", play_random_faults),
    _route("DELETE", "faults", clear_faults),
    _route("POST", "project", extend_project),
    _route("POST", "reset", reset),
]
