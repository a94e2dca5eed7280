"""How long to wait before the next connection, and when to give up."""

import time

from airship_client.errors import AirshipError
from airship_client.pace import LONGEST_RETRY_AFTER_SECONDS, delays

MOST_FRUITLESS_ATTEMPTS = 10
MOST_ATTEMPTS_IN_A_TEST = 3  # Somebody is waiting for the answer.
ANSWER_SECONDS = 3.0  # How long an attempt has to bring something, even if the time cap comes first.
_NOTHING_IN_TIME = "it sent no event or keep-alive in time"


class Attempts:
    """An attempt is fruitless if it brings neither an event nor a keep-alive, whatever its status."""

    def __init__(self, follow: bool, is_test: bool = False) -> None:
        self._follow = follow
        self._most = MOST_ATTEMPTS_IN_A_TEST if is_test else MOST_FRUITLESS_ATTEMPTS
        self._delays = delays()
        self._fruitless = 0
        self.heard_on_this_one = False
        self._cause = _NOTHING_IN_TIME
        self._answer_due = 0.0
        self.ever_heard = False

    def begins_in(self, delay: float) -> None:
        self._answer_due = time.monotonic() + delay + ANSWER_SECONDS

    def opened(self) -> None:
        self._cause = _NOTHING_IN_TIME

    def heard(self) -> None:
        if not self.heard_on_this_one:
            self._delays, self._fruitless = delays(), 0
            self.heard_on_this_one = self.ever_heard = True

    def ended(self, error: AirshipError | None) -> float:
        """The seconds to wait before the next attempt."""
        self._fruitless += not self.heard_on_this_one
        self.heard_on_this_one = False
        cause = str(error or "the stream ended before any event or keep-alive")
        self._cause = cause if self.failing else _NOTHING_IN_TIME
        return max(next(self._delays), min((error and error.retry_after) or 0, LONGEST_RETRY_AFTER_SECONDS))

    @property
    def failing(self) -> bool:
        return self._fruitless > 0

    @property
    def may_yet_answer(self) -> bool:
        return not self.heard_on_this_one and time.monotonic() < self._answer_due

    @property
    def hopeless(self) -> bool:
        """A follower that has once been served sits out any outage."""
        return self._fruitless >= self._most and not (self._follow and self.ever_heard)

    @property
    def complaint(self) -> str:
        return f"Could not read from Airship: {self._cause.rstrip('.')}. The next run resumes from here."
