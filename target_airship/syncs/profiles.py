"""What the syncs that describe a user or a channel have in common."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from target_airship.input.objects import Record
from target_airship.model import Line
from target_airship.rows import profile
from target_airship.rows.binding import Binding
from target_airship.rows.profile import Profile
from target_airship.rows.values import decode, to_json
from target_airship.syncs.base import RowSync
from target_airship.syncs.declaring import not_identifying
from target_airship.syncs.notes import Notes

ATTRIBUTES = not_identifying(profile.ATTRIBUTES)
TAG_GROUPS = not_identifying(profile.TAG_GROUPS)
ON_EMPTY = not_identifying(profile.ON_EMPTY)


class ProfileSync(RowSync):
    def profile(self, notes: Notes) -> Profile:
        return Profile(self.settings, notes.attribute_keys, notes.tag_groups)

    def profile_reader(self, binding: Binding, notes: Notes) -> Callable[[Record], dict[str, Any]]:
        return self.profile(notes).reader(binding)

    def require_a_map(self, binding: Binding) -> None:
        if not (self.settings.get("attributes") or self.settings.get("tag_groups")):
            binding.faults.append(
                "The sync would send nothing. Give `attributes` (for example `all`) or `tag_groups`."
            )

    def lines(
        self, binding: Binding, record: Record, body: Mapping[str, Any], **others: Any
    ) -> Sequence[Line]:
        """What Airship will drop in time keeps its record, to be worked out and sent again before then."""
        source = to_json(self.keep(binding, record)) if profile.expires(body) else ""
        return (Line(body=to_json(body), source=source, **others),) if body else ()

    def without(self, body: str, later: Sequence[str]) -> str:
        return without_later(body, later)


def without_later(body: str, later: Sequence[str]) -> str:
    kept: dict[str, Any] = decode(body)
    for other in map(decode, later):
        for part in kept.keys() & other.keys() & {"attributes", "tags", "channel"}:
            kept[part] = {name: value for name, value in kept[part].items() if name not in other[part]}
    return to_json({name: part for name, part in kept.items() if part or name == "channel"})
