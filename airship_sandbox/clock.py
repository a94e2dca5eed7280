"""The sandbox's time, which a test can move."""

import time
from datetime import UTC, datetime


class Clock:
    def __init__(self) -> None:
        self.skew = 0.0

    def now(self) -> float:
        return time.time() + self.skew

    def advance(self, seconds: float) -> None:
        """Jump ahead, or back: tokens expire, lists finish and events age accordingly."""
        self.skew += seconds


def event_time(moment: float) -> str:
    """A moment as the stream spells it."""
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def rest_time(moment: float) -> str:
    """A moment as the REST API spells it."""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment))


def parse_time(text: str) -> float:
    """Read ISO 8601, in which no zone means UTC. Raises `ValueError`."""
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
