"""Listings that come a page at a time."""

from collections.abc import Iterator
from typing import Any

from airship_client.client import Client
from airship_client.errors import AirshipError

Item = dict[str, Any]

_MOST_EMPTY_PAGES_IN_A_ROW = 100


def items(client: Client, path: str, *keys: str) -> Iterator[Item]:
    """Whatever each page holds under the first of `keys` that it has, with one page in memory at a time.

    A listing that cannot be read to its end raises, so that a part is never taken for the whole.
    """
    endpoint = path.partition("?")[0]
    seen: set[int] = set()  # Hashes of the paths asked for and of each page's two ends: some bytes a page.
    last: Item | None = None
    count = empty_pages = 0
    while True:
        seen.add(hash(path))
        page = client.get(path)
        found = _listed(page, next((key for key in keys if key in page), keys[0]), endpoint)
        if found and found[0] == last:  # `next_page` may start at the item that ended the page before.
            found = found[1:]
        if found:
            ends = hash(repr((found[0], found[-1])))
            if ends in seen:
                raise _endless(endpoint, count)
            seen.add(ends)
            last = found[-1]
        yield from found
        count += len(found)
        empty_pages = 0 if found else empty_pages + 1
        # A listing that pages by offset may offer a next page even past its end.
        if not page.get("next_page") or (not found and count >= page.get("total_count", count + 1)):
            return
        path = _on_our_host(endpoint, str(page["next_page"]))
        if hash(path) in seen and not found:
            return
        if hash(path) in seen or empty_pages >= _MOST_EMPTY_PAGES_IN_A_ROW:
            raise _endless(endpoint, count)


def _listed(page: Item, key: str, endpoint: str) -> list[Item]:
    found = page.get(key) or []
    if key not in page or not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise AirshipError(f"Airship's answer to GET {endpoint} has no list of objects under `{key}`.")
    return found


def _on_our_host(endpoint: str, next_page: str) -> str:
    """Only the query is kept: the link may be relative, or name a host that must not get our credentials."""
    return f"{endpoint}?{next_page.partition('?')[2].replace('#', '%23')}"


def _endless(endpoint: str, count: int) -> AirshipError:
    return AirshipError(
        f"Airship's listing {endpoint} stopped advancing after {count:,} items, so it cannot be read to its end. "
        "Check that no proxy or cache on the way drops a URL's query."
    )
