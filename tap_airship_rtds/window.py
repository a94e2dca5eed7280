"""Whether events left Airship's window before they were read.

An offset that is too old may get a silent jump, and offsets cannot be compared. So the evidence is time:
if the oldest event that Airship still holds is newer than what we have read, those in between are gone.
"""

import logging
import threading
import time
from contextlib import closing
from datetime import datetime, timedelta

from airship_client.client import Client
from airship_client.errors import StatusError
from tap_airship_rtds.connection import Connection, Ended
from tap_airship_rtds.lines import LineSplitter
from tap_airship_rtds.parse import KeepAlive, NotAnEvent, parse
from tap_airship_rtds.position import Gap, Position

RETENTION = timedelta(days=7)
_SUSPICIOUS_JUMP = timedelta(minutes=1)
_PROBE_SECONDS = 3.0


def says_expired(error: StatusError) -> bool:
    return 400 <= error.status < 500 and not error.transient and "offset" in error.reason.lower()


class Window:
    def __init__(self, position: Position, client: Client, path: str, logger: logging.Logger) -> None:
        self._position = position
        self._client = client
        self._path = path
        self._logger = logger

    def offset_expired(self, now: datetime) -> None:
        self._position.offset = None
        self._note_gap(now)

    def resumed(self, at: datetime, now: datetime) -> None:
        """Check a connection's first line, which Airship processed `at` that time."""
        position = self._position
        if position.offset is None:
            if position.unreported_gap:  # The restart after an expired offset shows where the loss ends.
                position.unreported_gap.end = at
        elif position.read_to and self._is_suspicious(position.read_to, at, now):
            window_start = self._oldest_held() or now - RETENTION
            if window_start > position.read_to:
                self._logger.warning("Events processed %s may be lost.", self._note_gap(window_start))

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
        # nothing old only because nothing happened. Having read a recent event rules that out.
        last_event_at = self._position.last_event_at
        should_be_held = last_event_at is not None and now - last_event_at < RETENTION
        return now - read_to > RETENTION or (should_be_held and resumed_at - read_to > _SUSPICIOUS_JUMP)

    def _oldest_held(self) -> datetime | None:
        """When Airship processed the oldest event that it holds; None if it has none or is slow to say."""
        wake, splitter = threading.Event(), LineSplitter(lambda size: None)
        deadline = time.monotonic() + _PROBE_SECONDS
        body = {"start": "EARLIEST", "enable_offset_updates": True}
        with closing(Connection(self._client, self._path, body, wake)) as connection:
            while (left := deadline - time.monotonic()) > 0:
                wake.clear()
                match connection.take():
                    case None:
                        wake.wait(left)
                    case Ended():
                        break
                    case bytes(chunk) if lines := parse(splitter.feed(chunk)):
                        return None if isinstance(lines[0], KeepAlive | NotAnEvent) else lines[0].processed
        return None
