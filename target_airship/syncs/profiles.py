"""What the syncs that describe a user or a channel have in common."""

from collections.abc import Mapping, Sequence
from typing import Any

from target_airship.rows.binding import Binding
from target_airship.rows.profile import Profile, expires
from target_airship.rows.values import to_json
from target_airship.syncs.base import REFRESH_SECONDS, Kind, Line, RowSync


class ProfileSync(RowSync):
    kind = Kind.PROFILE

    @property
    def profile(self) -> Profile:
        return Profile(self.settings, self.notes)

    def require_a_map(self, binding: Binding) -> None:
        if not (self.settings.get("attributes") or self.settings.get("tag_groups")):
            binding.faults.append(
                "The sync would send nothing. Give `attributes` (for example `all`) or `tag_groups`."
            )

    @staticmethod
    def lines(body: Mapping[str, Any], now: int, owner: str = "") -> Sequence[Line]:
        refresh_at = now + REFRESH_SECONDS if expires(body) else 0
        return (("", to_json(body), refresh_at, owner),) if body else ()
