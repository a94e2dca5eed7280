"""Reading a project's named users back."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from airship_client.client import Client
from airship_client.paging import Item, items

UNSCOPED = ""
"""In place of a scope, for a subscription that Airship lists without one."""


@dataclass(frozen=True, slots=True)
class NamedUser:
    id: str
    created: str | None
    last_modified: str | None
    tags: dict[str, list[str]]
    """By tag group."""
    attributes: dict[str, Any]
    """A number with a fraction is a `Decimal`."""
    user_attributes: dict[str, Any]
    """Country, language and time zone, which Airship copies from the channel that was associated last."""
    subscriptions: dict[str, set[str]]
    """The scopes of each subscription list."""
    channels: list[Item]
    """As Airship lists them, push tokens included."""


def read_named_users(client: Client) -> Iterator[NamedUser]:
    """All of them, in flat memory."""
    for user in items(client, "/api/named_users", "named_users"):
        yield NamedUser(
            id=user["named_user_id"],
            created=user.get("created"),
            last_modified=user.get("last_modified"),
            tags=user.get("tags") or {},
            attributes=user.get("attributes") or {},
            user_attributes=user.get("user_attributes") or {},
            subscriptions=scopes_by_list(user.get("subscription_lists") or []),
            channels=user.get("channels") or [],
        )


def scopes_by_list(subscription_lists: Iterable[Item]) -> dict[str, set[str]]:
    """Airship groups a user's lists by scope, and may name one scope twice."""
    scopes: dict[str, set[str]] = {}
    for group in subscription_lists:
        for list_id in group.get("list_ids") or []:
            scopes.setdefault(list_id, set()).add(group.get("scope") or UNSCOPED)
    return scopes
