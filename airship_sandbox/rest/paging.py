"""Listings that come a page at a time."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from urllib.parse import urlencode

from airship_sandbox.airship import Airship
from airship_sandbox.errors import invalid
from airship_sandbox.routing import Call
from airship_sandbox.shapes import T


def number(call: Call, name: str, default: int, most: int, least: int = 1) -> int:
    text = call.query.get(name, str(default))
    if not (text.isdecimal() and least <= int(text) <= most):
        raise invalid(f"{name} must be between {least} and {most}", name)
    return int(text)


def page(
    airship: Airship, call: Call, path: str, ids: Collection[str], most: int
) -> tuple[list[str], dict[str, str]]:
    """The IDs from `start` on, and the `next_page` member if there are more.

    The IDs are sorted for a listing's first page only, so what is created while it is read does not appear in it.
    """
    limit, start = number(call, "limit", most, most), call.query.get("start", "")
    if not start or path not in airship.listings:
        airship.listings[path] = sorted(ids)
    in_order = airship.listings[path]
    first = bisect_left(in_order, start)
    shown = [each for each in in_order[first : first + limit] if each in ids]
    if first + limit >= len(in_order):
        return shown, {}
    query = urlencode({"start": in_order[first + limit], "limit": limit})
    return shown, {"next_page": f"{call.origin}{path}?{query}"}


def page_by_offset(
    call: Call, path: str, items: Sequence[T], most: int, usual: int | None = None
) -> tuple[Sequence[T], dict[str, str]]:
    """The items from `offset` on, and a relative `next_page` if there are more."""
    first = number(call, "offset", 0, 10**9, least=0)
    end = first + number(call, "limit", usual or most, most)
    more = {"next_page": f"{path}?{urlencode({**call.query, 'offset': end})}"} if end < len(items) else {}
    return items[first:end], more
