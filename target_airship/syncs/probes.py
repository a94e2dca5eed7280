"""Requests that show whether something is there, and change nothing."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from airship_client.errors import Denied, NotFound
from airship_plugin.errors import Failure, did_you_mean, listed
from target_airship.syncs.api import (
    Api,
    escaped,
    found,
)

NOBODY = "target-airship-check"
NO_CHANNEL = "/api/channels/00000000-0000-4000-8000-000000000000"
"""Any credentials may ask for it, and get Airship's refusal at once."""

DEFINITIONS = "that its attributes and tag groups exist: Airship's API does not list them"


def user_exists(api: Api, named_user_id: str) -> bool:
    return found(api, f"/api/named_users?id={escaped(named_user_id)}") is not None


def reach_named_users(api: Api) -> None:
    user_exists(api, NOBODY)


def reach_channels(api: Api) -> None:
    api.get("/api/channels?limit=1")


def validate_push(api: Api, push: Mapping[str, Any] | None) -> None:
    """With no push, it only tries the access."""
    plain = {"audience": {"named_user": NOBODY}, "device_types": ["ios"], "notification": {"alert": "-"}}
    api.post("/api/push/validate", push or plain)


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
