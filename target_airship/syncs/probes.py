"""Requests that show whether something is there, and change nothing."""

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import quote

from airship_client.errors import Denied, NotFound
from airship_plugin.errors import Failure, did_you_mean, listed
from target_airship.syncs.base import Api

DEFINITIONS = "that its attributes and tag groups exist: Airship's API does not list them"


def escaped(text: str) -> str:
    return quote(text, safe="")


def user_exists(api: Api, named_user_id: str) -> bool:
    try:
        api.get(f"/api/named_users?id={escaped(named_user_id)}")
    except NotFound:
        return False
    return True


def reach_named_users(api: Api) -> None:
    user_exists(api, "target-airship-check")


def reach_channels(api: Api) -> None:
    api.get("/api/channels?limit=1")


def reach_pushes(api: Api) -> None:
    nobody = {"named_user": "target-airship-check"}
    api.post(
        "/api/push/validate", {"audience": nobody, "device_types": ["ios"], "notification": {"alert": "-"}}
    )


def require(what: str, wanted: str, present: Iterable[str]) -> None:
    if wanted not in (present := list(present)):
        raise Failure(
            f"The project has no {what} `{wanted}`.{did_you_mean(wanted, present)} It has {listed(present)}."
        )


def look_up(api: Api, what: str, path: str, wanted: str, listing: str, label: str) -> bool:
    """False if these credentials may not look. `listing` and `label` are keys in the answer for `path`."""
    with suppress(Denied):
        try:
            api.get(f"{path}/{escaped(wanted)}")
        except NotFound:
            require(
                what, wanted, (f"{each['id']} ({each.get(label)})" for each in api.get(path).get(listing, []))
            )
        return True
    return False
