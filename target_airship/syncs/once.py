"""What events and messages have in common: they fire once, and cannot be taken back."""

from typing import Any

from airship_client import answers
from airship_plugin.settings import Schema, setting
from target_airship.model import DAY
from target_airship.syncs.api import (
    Answer,
    Api,
)
from target_airship.syncs.base import RowSync, Strategy, logger
from target_airship.syncs.declaring import not_identifying

RETRY_SECONDS = 7 * DAY

_STRATEGIES = {"upsert": Strategy.FIRE_ONCE, "mirror": Strategy.FIRE_ON_ENTRY, "stream": Strategy.FIRE_STREAM}


def firing(*modes: str) -> dict[str, Strategy]:
    return {mode: _STRATEGIES[mode] for mode in modes}


def once_options(*, initial: str, in_doubt: str) -> dict[str, Schema]:
    rules = {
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
    return not_identifying(rules)


class OnceSync(RowSync):
    @property
    def retry_seconds(self) -> int:
        return RETRY_SECONDS

    def fire(self, api: Api, path: str, request: Any) -> Answer:
        """A 2xx is final, whatever it warns of: rejecting the rows would send them again."""
        answer = api.post(path, request, repeatable=not self.holds_in_doubt)
        for warning in answers.warnings(answer):
            logger.warning("Airship accepted a request to %s with a warning: %s", path, warning)
        return answer
