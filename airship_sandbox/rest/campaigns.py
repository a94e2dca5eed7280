"""Automations and experiments, to be listed only."""

from airship_sandbox.airship import Airship
from airship_sandbox.credentials import Access, Kind
from airship_sandbox.rest.paging import page_by_offset
from airship_sandbox.routing import Call, Reply, Route

CREATED = "2024-01-01T00:00:00"


def list_automations(airship: Airship, call: Call) -> Reply:
    automations = airship.project.automations
    ids, more = page_by_offset(call, "/api/pipelines", list(automations), 100)
    dates = {"creation_time": CREATED, "last_modified_time": CREATED}
    shown = [{"uid": i, "url": f"{call.origin}/api/pipelines/{i}", **dates, **automations[i]} for i in ids]
    return Reply(200, {"ok": True, "pipelines": shown, "total_count": len(automations), **more})


def list_experiments(airship: Airship, call: Call) -> Reply:
    experiments = airship.project.experiments
    ids, more = page_by_offset(call, "/api/experiments", list(experiments), 100, usual=10)
    shown = [{"id": each, "created_at": CREATED, **experiments[each]} for each in ids]
    counts = {"count": len(shown), "total_count": len(experiments)}
    return Reply(200, {"ok": True, "experiments": shown, **counts, **more})


ROUTES = [
    Route(
        "GET", "/api/pipelines", list_automations, Access(Kind.MASTER_SECRET, Kind.ALL_ACCESS, scope="pln")
    ),
    Route("GET", "/api/experiments", list_experiments, Access(Kind.MASTER_SECRET)),
]
