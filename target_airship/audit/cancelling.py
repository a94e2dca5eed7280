"""A repair has lines sent again. That must not put back what a `remove` sync has taken away in the meantime."""

from target_airship.ledger.auditing import cancel_repairs
from target_airship.ledger.closing import Closing
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.rows.values import decode

_Part = tuple[str, ...]
"""An attribute, a whole tag group or one tag."""


def cancel_overtaken_repairs(ledger: SyncLedger, changes: Closing) -> None:
    if changes.has_removals:
        cancel_repairs(ledger, changes.requests_for_removal(), _would_undo)


def _would_undo(item: str, body: str, removed_item: str, request: str) -> bool:
    given = _parts(item, body)
    # A tag that is given also puts something back into a group that was cleared.
    return not _parts(removed_item, request).isdisjoint(given | {part[:2] for part in given})


def _parts(item: str, body: str) -> set[_Part]:
    """What a line sets, or a request takes away. An audit repairs no subscription, so one has no parts."""
    match decode(item or body or "{}"):
        case ["named_users", group, tag]:
            return {("tags", group, tag)}
        case dict(profile):
            parts: set[_Part] = {("attributes", name) for name in profile.get("attributes", ())}
            for group, tags in profile.get("tags", {}).items():
                parts.update([("tags", group, tag) for tag in tags] if tags else [("tags", group)])
            return parts
    return set()
