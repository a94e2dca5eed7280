"""Listings that come a page at a time."""

from collections.abc import Iterable
from urllib.parse import urlencode

from airship_sandbox.errors import invalid
from airship_sandbox.routing import Call


def number(call: Call, name: str, default: int, most: int) -> int:
    text = call.query.get(name, str(default))
    if not (text.isdecimal() and 1 <= int(text) <= most):
        raise invalid(f"{name} must be between 1 and {most}", name)
    return int(text)


def page(call: Call, url: str, ids: Iterable[str], most: int) -> tuple[list[str], dict[str, str]]:
    """The IDs from `start` on, and the `next_page` member if there are more."""
    limit, start = number(call, "limit", most, most), call.query.get("start", "")
    rest = sorted(each for each in ids if each >= start)
    if len(rest) <= limit:
        return rest, {}
    return rest[:limit], {"next_page": f"{url}?{urlencode({'start': rest[limit], 'limit': limit})}"}
