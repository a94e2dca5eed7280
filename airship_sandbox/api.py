"""Every route, and the checks that come before any handler."""

import re
from collections.abc import Mapping

from airship_sandbox import control
from airship_sandbox.airship import Airship
from airship_sandbox.credentials import Caller
from airship_sandbox.errors import Refusal
from airship_sandbox.rest import (
    attribute_lists,
    campaigns,
    channels,
    custom_events,
    email,
    journeys,
    named_users,
    oauth,
    push,
    reports,
    segments,
    sms,
    static_lists,
    subscription_lists,
    templates,
)
from airship_sandbox.routing import Route, Router
from airship_sandbox.stream import routes as stream

ROUTES = [
    *stream.ROUTES,
    *oauth.ROUTES,
    *subscription_lists.ROUTES,
    *named_users.ROUTES,
    *channels.ROUTES,
    *email.ROUTES,
    *sms.ROUTES,
    *custom_events.ROUTES,
    *static_lists.ROUTES,
    *attribute_lists.ROUTES,
    *push.ROUTES,
    *journeys.ROUTES,
    *segments.ROUTES,
    *templates.ROUTES,
    *campaigns.ROUTES,
    *reports.ROUTES,
    *control.ROUTES,
]
ROUTER = Router(ROUTES)


def admit(airship: Airship, route: Route, caller: Caller, headers: Mapping[str, str]) -> None:
    if route.access:
        route.access.check(caller)
    app_key = headers.get("X-UA-Appkey")
    if app_key is None and route.needs_app_key:
        raise Refusal(400, "The X-UA-Appkey header is required.")
    if app_key not in (None, airship.credentials.app_key):
        raise Refusal(401)
    accept = headers.get("Accept", "")
    if route.media_type and not (route.media_type in accept and re.search(r"; ?version=3\b", accept)):
        raise Refusal(406, f"The Accept header must be {route.media_type}; version=3")
