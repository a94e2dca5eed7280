"""Subscription lists, and who is on them."""

from msgspec import field

from airship_sandbox.airship import Airship
from airship_sandbox.errors import invalid
from airship_sandbox.people import change_subscriptions
from airship_sandbox.rest.access import audience, audience_or_app
from airship_sandbox.rest.named_users import id_in_path
from airship_sandbox.rest.views import subscriptions_view
from airship_sandbox.routing import Call, Reply, Route, done
from airship_sandbox.shapes import Some, Strict
from airship_sandbox.state.project import Project, Scope


class ListChanges(Strict):
    subscribe: list[str] = field(default_factory=list)
    unsubscribe: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if both := set(self.subscribe) & set(self.unsubscribe):
            raise ValueError(f"The list '{min(both)}' is in both subscribe and unsubscribe")


class ScopedChange(Strict):
    scope: Some[Scope]
    subscription_lists: ListChanges


class Scoped(Strict):
    scoped: Some[ScopedChange]


def list_all(airship: Airship, call: Call) -> Reply:
    lists = [
        {"list_id": name, "name": name, "scopes": scopes, "default_opted_in": False}
        for name, scopes in airship.project.subscription_lists.items()
    ]
    return Reply(200, {"ok": True, "subscription_lists": lists})


def list_for_user(airship: Airship, call: Call) -> Reply:
    user = airship.named_users.get(id_in_path(call))
    return Reply(200, {"ok": True, "subscription_lists": subscriptions_view(user) if user else []})


def change(airship: Airship, call: Call) -> Reply:
    name, changes = id_in_path(call), call.parse(Scoped).scoped
    for each in changes:
        _check(airship.project, each)
    user = airship.audience.add_named_user(name)
    for each in changes:
        lists = each.subscription_lists
        change_subscriptions(airship, user, each.scope, lists.subscribe, lists.unsubscribe)
    return done()


def _check(project: Project, change: ScopedChange) -> None:
    for name in change.subscription_lists.subscribe + change.subscription_lists.unsubscribe:
        if name not in project.subscription_lists:
            raise invalid(f"The subscription list '{name}' does not exist", "scoped")
        if lacking := set(change.scope).difference(project.subscription_lists[name]):
            raise invalid(f"The subscription list '{name}' lacks the scope {min(lacking)}", "scoped")


ROUTES = [
    Route("GET", "/api/subscription_lists", list_all, audience("lst")),
    Route("GET", "/api/subscription_lists/named_users/{}", list_for_user, audience("nu")),
    Route("POST", "/api/named_users/scoped/{}", change, audience_or_app("nu")),
]
