"""What events and messages have in common: they fire once, and cannot be taken back."""

from typing import Any

from airship_client import answers
from airship_plugin.settings import Schema, setting
from target_airship.syncs.base import DAY, Api, Kind, RowSync, logger

RETRY_SECONDS = 7 * DAY


def once_options(*, initial: str, in_doubt: str) -> dict[str, Schema]:
    return {
        "initial": setting(
            "string",
            "Whether the rows of the first run fire, or are only recorded.",
            enum=["send", "skip"],
            default=initial,
        ),
        "in_doubt": setting(
            "string",
            "What to do when a request may have arrived: `resend` risks a repeat, `hold` risks a loss.",
            enum=["resend", "hold"],
            default=in_doubt,
        ),
    }


class OnceSync(RowSync):
    kind = Kind.ONCE

    @property
    def retry_seconds(self) -> int | None:
        return RETRY_SECONDS

    def fire(self, api: Api, path: str, request: Any) -> None:
        """A 2xx is final, whatever it warns of: rejecting the rows would send them again."""
        for warning in answers.warnings(api.post(path, request, repeatable=not self.holds_in_doubt)):
            logger.warning("Airship accepted a request to %s with a warning: %s", path, warning)
