"""The server's clock, and how a stream that never idles is known to have caught up."""

import time
from collections import deque
from datetime import UTC, datetime, timedelta

from tap_airship_rtds.rows import Row

_EVENTS_IN_A_ROW = 3  # `processed` is not strictly ordered, so one late stamp proves nothing.
_DATE_HEADER_PRECISION = timedelta(seconds=1)


class Head:
    def __init__(self) -> None:
        self._clock = datetime.now(UTC), time.monotonic()
        self._run_began: datetime | None = None
        self._latest: deque[datetime | None] = deque(maxlen=_EVENTS_IN_A_ROW)

    def set_clock(self, server_time: datetime) -> None:
        self._clock = server_time, time.monotonic()
        self._run_began = self._run_began or server_time + _DATE_HEADER_PRECISION

    def now(self) -> datetime:
        server_time, heard_at = self._clock
        return server_time + timedelta(seconds=time.monotonic() - heard_at)

    def reached_by(self, rows: list[Row]) -> bool:
        """Whether the stream, having gone on with these rows, is at events processed after the run began."""
        self._latest.extend(row.processed for row in rows[-_EVENTS_IN_A_ROW:])
        return sum(map(self.is_new, self._latest)) == _EVENTS_IN_A_ROW

    def is_new(self, processed: datetime | None) -> bool:
        return bool(self._run_began and processed and processed >= self._run_began)
