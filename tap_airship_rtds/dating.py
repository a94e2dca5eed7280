"""The times that go with an offset which a keep-alive gave.

A keep-alive bears the time at which it was sent. Under a filter its offset may lie days back in a backlog,
and the events that it passes are never seen. So their times are looked up, on a second connection.
"""

import time
from contextlib import closing
from datetime import datetime, timedelta
from itertools import takewhile

from tap_airship_rtds.head import Head
from tap_airship_rtds.parse import KeepAlive
from tap_airship_rtds.peek import Peek
from tap_airship_rtds.position import EARLIEST, LATEST, Position
from tap_airship_rtds.rows import Row
from tap_airship_rtds.window import RETENTION

LOCATE_EVERY_SECONDS = 15.0
FOLLOWER_LOCATES_EVERY_SECONDS = 600.0  # A look can hold up its events for seconds.
EVENTS_OF_A_BUSY_PROJECT = 5000
_RECENT = timedelta(days=1)


class Dating:
    def __init__(self, position: Position, peek: Peek, head: Head, follow: bool) -> None:
        self._position = position
        self._peek = peek
        self._head = head
        self._interval = FOLLOWER_LOCATES_EVERY_SECONDS if follow else LOCATE_EVERY_SECONDS
        self._first_offset = position.offset
        self._located_at = time.monotonic()
        self._looked_back_at: float | None = None
        self._unseen_from: dict[str, str] | None = None
        self.is_exact = True
        """Whether `read_to` is the time of the offset. A keep-alive can move the offset on by an unknown span."""

    def pass_events(self, rows: list[Row]) -> None:
        self._position.pass_events(rows)
        self.is_exact, self._unseen_from = True, None

    def pass_keep_alive(self, line: KeepAlive, start_position: str) -> bool:
        """True if the offset did not move, which means that the stream has no newer event."""
        position = self._position
        start = position.start(start_position)
        stood_still = line.offset in (None, position.offset)
        if not stood_still:
            self._unseen_from = self._unseen_from or (start if position.offset else EARLIEST)
            position.offset = line.offset
        self.is_exact = stood_still or start == LATEST
        if self.is_exact and position.offset:
            position.read_to = line.processed or self._head.now()
        return stood_still

    def locate_if_due(self) -> datetime | None:
        return self.locate() if time.monotonic() - self._located_at >= self._interval else None

    def locate(self) -> datetime | None:
        """Bring `read_to` up to the offset, by the time of the event that comes next."""
        position = self._position
        if self.is_exact or not position.offset:
            return None
        line = self._peek.first_line({"resume_offset": position.offset}) or self._event_at_offset()
        self._located_at = time.monotonic()
        if line is None or line.processed is None:
            return None
        if not isinstance(line, KeepAlive):
            position.last_event_at, self._unseen_from = line.processed, None
        elif line.offset != position.offset:
            return None
        position.read_to, self.is_exact = line.processed, True
        return line.processed

    def complete(self) -> None:
        """Any STATE may be the last, so each must hold the times by which the next run can tell a loss."""
        position = self._position
        if not position.read_to and position.offset != self._first_offset:
            position.read_to = self.locate() or self._head.now() - RETENTION
        if self._unseen_from and position.read_to and self._should_look_back(position.read_to):
            start, self._unseen_from = self._unseen_from, None
            position.last_event_at = self._last_event(start, position.read_to) or position.last_event_at
            self._looked_back_at = time.monotonic()

    def _event_at_offset(self) -> Row | None:
        """On a quiet stream no event comes next, but the way to the offset is short."""
        if not self._unseen_from:
            return None
        with closing(self._peek.lines(self._unseen_from)) as lines:
            events = takewhile(lambda line: not isinstance(line, KeepAlive), lines)
            return next((event for event in events if event.offset == self._position.offset), None)

    def _should_look_back(self, read_to: datetime) -> bool:
        """Only a recent event tells a window that was cut short from a project where nothing happened."""
        known = self._position.last_event_at
        is_due = self._looked_back_at is None or time.monotonic() - self._looked_back_at >= self._interval
        return self.is_exact and is_due and (known is None or read_to - known > _RECENT)

    def _last_event(self, start: dict[str, str], read_to: datetime) -> datetime | None:
        last = None
        with closing(self._peek.lines(start)) as lines:
            for count, line in enumerate(lines, 1):
                if isinstance(line, KeepAlive) or (line.processed and line.processed > read_to):
                    break
                if count >= EVENTS_OF_A_BUSY_PROJECT:  # Too many to read to their end.
                    return read_to
                last = line.processed or last
        return last
