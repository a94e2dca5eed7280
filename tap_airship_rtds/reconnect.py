"""How long to wait before the next connection, and when to give up."""

from airship_client.errors import AirshipError
from airship_client.pace import LONGEST_RETRY_AFTER_SECONDS, delays

MOST_FRUITLESS_ATTEMPTS = 10


class Attempts:
    """An attempt is fruitless if it brings neither an event nor a keep-alive, whatever its status."""

    def __init__(self, follow: bool) -> None:
        self._follow = follow
        self._delays = delays()
        self._fruitless = 0
        self._heard_on_this_one = False
        self._cause = "it sent no event or keep-alive in time"
        self.ever_heard = False

    def heard(self) -> None:
        if not self._heard_on_this_one:
            self._delays, self._fruitless = delays(), 0
            self._heard_on_this_one = self.ever_heard = True

    def ended(self, error: AirshipError | None) -> float:
        """The seconds to wait before the next attempt."""
        self._fruitless += not self._heard_on_this_one
        self._heard_on_this_one = False
        self._cause = str(error or "the stream ended before any event or keep-alive")
        return max(next(self._delays), min((error and error.retry_after) or 0, LONGEST_RETRY_AFTER_SECONDS))

    @property
    def failing(self) -> bool:
        return self._fruitless > 0

    @property
    def hopeless(self) -> bool:
        """A follower that has once been served sits out any outage."""
        return self._fruitless >= MOST_FRUITLESS_ATTEMPTS and not (self._follow and self.ever_heard)

    @property
    def complaint(self) -> str:
        return f"Could not read from Airship: {self._cause.rstrip('.')}. The next run resumes from here."
