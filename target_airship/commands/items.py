"""A line's item for people to read, where the ledger is all there is to go by."""

from functools import lru_cache

from target_airship.rows.values import decode

_PARTS = {"tags": ("group", "tag"), "subscription_lists": ("list", "scope")}


@lru_cache(maxsize=1000)
def item_parts(sync_type: str, item: str) -> dict[str, str] | None:
    if not item:
        return None
    if names := _PARTS.get(sync_type):
        return dict(zip(names, decode(item)[-len(names) :], strict=True))
    return {"sender": item}
