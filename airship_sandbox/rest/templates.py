"""Content templates, to be read only."""

from typing import Any

from msgspec import structs

from airship_sandbox.airship import Airship
from airship_sandbox.credentials import Access, Kind
from airship_sandbox.errors import not_found
from airship_sandbox.rest.paging import number
from airship_sandbox.routing import Call, Reply, Route, ok

DATES = dict.fromkeys(("created_at", "modified_at"), "2024-01-01T00:00:00Z")


def list_all(airship: Airship, call: Call) -> Reply:
    page, size = number(call, "page", 1, 1_000_000), number(call, "page_size", 25, 1000)
    ids = list(airship.project.templates)
    shown = [_view(airship, each) for each in ids[(page - 1) * size : page * size]]
    body = {"ok": True, "content_templates": shown, "count": len(shown), "total_count": len(ids)}
    if page * size < len(ids):
        body["next_page"] = f"{call.origin}/api/content/templates?page={page + 1}&page_size={size}"
    return Reply(200, body)


def look_up(airship: Airship, call: Call) -> Reply:
    if call.name not in airship.project.templates:
        raise not_found("the template")
    return ok(content_template=_view(airship, call.name))


def _view(airship: Airship, template_id: str) -> dict[str, Any]:
    return {"id": template_id, **structs.asdict(airship.project.templates[template_id]), **DATES}


NO_BEARER_TOKENS = Access(Kind.MASTER_SECRET, scope="tpl")
ROUTES = [
    Route("GET", "/api/content/templates", list_all, NO_BEARER_TOKENS),
    Route("GET", "/api/content/templates/{}", look_up, NO_BEARER_TOKENS),
]
