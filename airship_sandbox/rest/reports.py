"""The Reports API: the activity log, the bodies of its pushes, and daily figures."""

import base64
from collections import Counter
from collections.abc import Callable
from typing import Any

import msgspec

from airship_sandbox.airship import Airship
from airship_sandbox.clock import rest_time
from airship_sandbox.credentials import Access, Kind
from airship_sandbox.errors import Refusal, invalid
from airship_sandbox.rest.paging import page_by_offset
from airship_sandbox.rest.values import read_time
from airship_sandbox.routing import Call, Handler, Reply, Route
from airship_sandbox.state.reports import Activity, Reports

DAY = 86400
PAGE_SIZE = 100
NOT_APPLICABLE = -1

Figure = Callable[[Callable[[str], int]], object]  # Of one platform on one day, from its counts by name.


def activity_log(airship: Airship, call: Call) -> Reply:
    reports, (start, end) = _reports(airship), _period(call)
    logged = [each for each in reports.activities.values() if start <= int(each.time) <= end]
    shown, more = page_by_offset(call, "/api/reports/activity/details", sorted(logged, key=_time), PAGE_SIZE)
    activities = [_activity_view(each, reports.by_message[each.id]) for each in shown]
    period = {"start": rest_time(start), "end": rest_time(end)}
    return Reply(200, {"app_key": airship.credentials.app_key, **period, "activities": activities, **more})


def push_body(airship: Airship, call: Call) -> Reply:
    """For a group, the automation. A push that the log leaves out has an empty body."""
    activity = _reports(airship).activities.get(call.name)
    if automation := airship.project.automations.get(call.name):
        return Reply(200, {"push_body": base64.b64encode(msgspec.json.encode(automation)).decode()})
    return Reply(200, {"push_body": activity.payload if activity else ""})


def _daily(name: str, key: str, figure: Figure) -> Route:
    path = f"/api/reports/{name}"

    def report(airship: Airship, call: Call) -> Reply:
        reports, (start, end) = _reports(airship), _period(call)
        if call.query.get("precision") != "DAILY":
            raise invalid("The sandbox reports only with the precision DAILY", "precision")
        days, more = page_by_offset(call, path, range(int(start // DAY * DAY), int(end) + 1, DAY), PAGE_SIZE)
        return Reply(200, {key: [_day_view(reports, rest_time(day)[:10], figure) for day in days], **more})

    return _route(path, report)


def _reports(airship: Airship) -> Reports:
    if not airship.reports.in_plan:
        raise Refusal(403, "This feature is not included in your plan.")
    airship.reports.catch_up()
    return airship.reports


def _period(call: Call) -> tuple[float, float]:
    """Both ends are included."""
    try:
        start, end = read_time(call.query.get("start")), read_time(call.query.get("end"))
    except ValueError as error:
        raise invalid(str(error)) from None
    if start > end:
        raise invalid("start must be before end")
    if start == end:
        raise Refusal(500)  # As Airship is said to.
    return start, end


def _time(activity: Activity) -> float:
    return activity.time


def _activity_view(activity: Activity, counts: Counter[str]) -> dict[str, Any]:
    def named(*names: str, applies: bool = True) -> dict[str, int]:
        return {name: counts[name] if applies else NOT_APPLICABLE for name in names}

    app = named("direct", "indirect", "influenced") | named("rich_read", applies=bool(counts["rich"]))
    return {
        "push_id": activity.id,
        "type": activity.type,
        "timestamp": rest_time(activity.time).replace("T", " "),
        "experiment": activity.is_experiment,
        "delivery": {"app": named("alerting", "silent", "rich"), "web": {"total": counts["web"]}},
        "details": {
            "interaction": {"app": app, "web": named("clicks", "sessions", applies=bool(counts["web"]))}
        },
    }


def _day_view(reports: Reports, date: str, figure: Figure) -> dict[str, Any]:
    def of(platform: str) -> object:
        return figure(lambda name: reports.by_day[date, platform, name])

    return {"date": f"{date} 00:00:00", "ios": of("ios"), "android": of("android")}


def _route(path: str, handler: Handler) -> Route:
    return Route("GET", path, handler, Access(Kind.MASTER_SECRET, Kind.ALL_ACCESS, scope="rpt"))


ROUTES = [
    _route("/api/reports/activity/details", activity_log),
    _route("/api/reports/perpush/pushbody/{}", push_body),
    _daily("sends", "sends", lambda count: count("sends")),
    _daily("opens", "opens", lambda count: count("opens")),
    _daily("optins", "optins", lambda count: count("optins")),
    _daily("optouts", "optouts", lambda count: count("optouts")),
    # The specs give this report's rows under `sends` too. Here every session lasts a minute.
    _daily("timeinapp", "sends", lambda count: count("opens") * 60),
    _daily("responses", "responses", lambda count: {name: count(name) for name in ("direct", "influenced")}),
]
