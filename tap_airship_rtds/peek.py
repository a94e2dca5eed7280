"""A short look at the stream, on a connection of its own."""

import threading
import time
from collections.abc import Generator
from contextlib import closing
from datetime import datetime
from typing import Any

from airship_client.client import Client
from tap_airship_rtds.connection import Connection, Ended, Opened
from tap_airship_rtds.lines import LineSplitter
from tap_airship_rtds.parse import KeepAlive, NotAnEvent, parse
from tap_airship_rtds.rows import Row

PATIENCE_SECONDS = 3.0
QUIET_SECONDS = 3.0


class Peek:
    def __init__(self, client: Client, path: str) -> None:
        self._client = client
        self._path = path

    def lines(self, start: dict[str, str]) -> Generator[Row | KeepAlive, None, None]:
        """The unfiltered stream, until patience runs out. Nothing if Airship refuses."""
        with closing(self._watch({**start, "enable_offset_updates": True}, PATIENCE_SECONDS)) as seen:
            yield from (each for each in seen if isinstance(each, Row | KeepAlive))

    def first_line(self, start: dict[str, str]) -> Row | KeepAlive | None:
        with closing(self.lines(start)) as lines:
            return next(lines, None)

    def finds_quiet(self, body: object) -> bool:
        """Whether Airship has nothing for this request, and yet is serving. Silence alone may be a hang."""
        with closing(self._watch(body, QUIET_SECONDS)) as seen:
            is_silent = all(isinstance(each, Opened) for each in seen)
        return is_silent and self.first_line({"start": "EARLIEST"}) is not None

    def oldest_waiting(self, body: Any, if_unknown: datetime) -> datetime | None:
        """When the first event that this request would bring was processed. None if no event is waiting."""
        offset = body.get("resume_offset")
        answer: datetime | None = if_unknown
        with closing(self._watch(body, PATIENCE_SECONDS)) as seen:
            for each in seen:
                match each:
                    case Opened():
                        answer = None
                    case KeepAlive() if each.offset == offset:
                        return None
                    case KeepAlive():  # Airship is passing events that the filter does not match.
                        offset, answer = each.offset, if_unknown
                    case _:
                        return getattr(each, "processed", None) or if_unknown
        return answer

    def _watch(
        self, body: object, seconds: float
    ) -> Generator[Opened | Row | KeepAlive | NotAnEvent | Ended, None, None]:
        wake, splitter = threading.Event(), LineSplitter(lambda size: None)
        deadline = time.monotonic() + seconds
        with closing(Connection(self._client, self._path, body, wake)) as connection:
            while (left := deadline - time.monotonic()) > 0:
                wake.clear()
                match connection.take():
                    case None:
                        wake.wait(left)
                    case bytes(chunk):
                        yield from parse(splitter.feed(chunk))
                    case Opened() as opened:
                        yield opened
                    case Ended() as ended:
                        yield ended
                        return
