"""How far this machine's clock is from Airship's."""

from typing import NamedTuple

from airship_client.answers import http_time

_RESOLUTION_SECONDS = 1


class Sighting(NamedTuple):
    """An answer's `Date` header, which Airship wrote at some moment between two readings of our clock."""

    date: str
    asked_at: float
    answered_at: float

    def skew(self) -> float | None:
        """Airship's time minus ours. It is 0 whenever the two clocks could be the same."""
        if not (moment := http_time(self.date)):
            return None
        theirs = moment.timestamp()  # Rounded down to the second.
        if self.asked_at - _RESOLUTION_SECONDS <= theirs <= self.answered_at:
            return 0.0
        return theirs + _RESOLUTION_SECONDS / 2 - self.answered_at
