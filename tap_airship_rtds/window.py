"""Whether events left Airship's window before they were read.

An offset that is too old may get a silent jump, and offsets cannot be compared. So the evidence is time:
if the oldest event that Airship still holds is newer than what we have read, those in between are gone.
"""

import logging
from datetime import datetime, timedelta

from airship_client.errors import StatusError
from tap_airship_rtds.parse import KeepAlive
from tap_airship_rtds.peek import Peek
from tap_airship_rtds.position import EARLIEST, Gap, Position

RETENTION = timedelta(days=7)
_DISORDER = timedelta(minutes=1)  # `processed` is not strictly ordered, so a smaller step proves nothing.


def says_expired(error: StatusError) -> bool:
    return 400 <= error.status < 500 and not error.transient and "offset" in error.reason.lower()


def _ended_at(gap: Gap, restart: datetime) -> Gap | None:
    """The restart after a refused offset shows where the loss ends, or that there is none."""
    if gap.start and gap.start - restart > _DISORDER:
        return None
    return Gap(gap.start, max(restart, gap.start or restart))


class Window:
    def __init__(self, position: Position, peek: Peek, logger: logging.Logger) -> None:
        self._position = position
        self._peek = peek
        self._logger = logger

    def offset_expired(self, now: datetime) -> None:
        self._position.offset = None
        self._note_gap(now)

    def resumed(self, at: datetime | None, now: datetime) -> None:
        """Check a connection's first line. `at` is when it was processed, if it is an event."""
        position = self._position
        if position.offset is None and position.unreported_gap:
            restart = at or self._oldest_held()
            position.unreported_gap = _ended_at(position.unreported_gap, restart or now)
            position.read_to = restart or now - RETENTION
        elif position.read_to and (
            not position.offset or self._is_suspicious(position.read_to, at or now, now)
        ):
            window_start = self._oldest_held() or now - RETENTION
            if window_start > position.read_to:
                self._logger.warning("Events processed %s may be lost.", self._note_gap(window_start))
            elif position.offset is None:  # A restart that the last run did not get to make.
                position.read_to = window_start

    def report(self) -> str | None:
        """Call this before the last STATE, which then no longer holds the gap: a loss fails one run only."""
        gap, self._position.unreported_gap = self._position.unreported_gap, None
        if gap is None:
            return None
        return (
            f"Events processed {gap} may be lost: they left Airship's window before they were read. "
            "This run read on and saved its position. Run the tap more often, or raise its caps."
        )

    def _note_gap(self, end: datetime) -> Gap:
        position = self._position
        start = position.unreported_gap.start if position.unreported_gap else position.read_to
        position.unreported_gap, position.read_to = Gap(start, end), end
        return position.unreported_gap

    def _is_suspicious(self, read_to: datetime, resumed_at: datetime, now: datetime) -> bool:
        # A busy project's window is shorter, being capped at 100 GB. A quiet project jumps too, and may hold
        # nothing old only because nothing happened. Knowing of a recent event rules that out.
        last_event_at = self._position.last_event_at
        should_be_held = last_event_at is not None and now - last_event_at < RETENTION
        return now - read_to > RETENTION or (should_be_held and resumed_at - read_to > _DISORDER)

    def _oldest_held(self) -> datetime | None:
        line = self._peek.first_line(EARLIEST)
        return None if line is None or isinstance(line, KeepAlive) else line.processed
