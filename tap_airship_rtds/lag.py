"""How far behind the stream a run ends, and whether the runs are losing ground."""

from datetime import datetime, timedelta

from tap_airship_rtds.peek import Peek
from tap_airship_rtds.position import Position
from tap_airship_rtds.window import RETENTION

TOLERATED = timedelta(days=1)


class Lag:
    def __init__(self, position: Position, peek: Peek) -> None:
        self._position = position
        self._peek = peek
        saved = position.seconds_behind
        self._last_run = None if saved is None else timedelta(seconds=saved)

    def caught_up(self) -> None:
        self._position.seconds_behind = 0

    def measure(self, read_to: datetime, now: datetime, next_request: object) -> timedelta:
        behind = _between(read_to, now)
        # The last event read is also old when nothing has happened since. So see what waits before failing.
        if self.complaint(behind):
            behind = _between(self._peek.oldest_waiting(next_request, if_unknown=read_to) or now, now)
        self._position.seconds_behind = int(behind.total_seconds())
        return behind

    def complaint(self, behind: timedelta) -> str | None:
        if self._last_run is None or behind <= max(self._last_run, TOLERATED):
            return None
        return (
            f"The tap is falling behind: this run ended {behind} behind the stream, and the one before "
            f"{self._last_run}. Airship keeps events for about {RETENTION.days} days. This run saved its "
            "position. Run the tap more often, raise `max_events_per_run` and `max_poll_seconds`, or use "
            "partitions."
        )


def _between(start: datetime, end: datetime) -> timedelta:
    return timedelta(seconds=max(0, round((end - start).total_seconds())))
