"""A short look at the unfiltered stream, on a connection of its own."""

import threading
import time
from contextlib import closing

from airship_client.client import Client
from tap_airship_rtds.connection import Connection, Ended
from tap_airship_rtds.lines import LineSplitter
from tap_airship_rtds.parse import KeepAlive, NotAnEvent, parse
from tap_airship_rtds.rows import Row

PATIENCE_SECONDS = 3.0


def first_event(client: Client, path: str, start: dict[str, str]) -> Row | None:
    """None if Airship holds no event from `start` on, or refuses or is slow to say."""
    wake, splitter = threading.Event(), LineSplitter(lambda size: None)
    deadline = time.monotonic() + PATIENCE_SECONDS
    with closing(Connection(client, path, {**start, "enable_offset_updates": True}, wake)) as connection:
        while (left := deadline - time.monotonic()) > 0:
            wake.clear()
            match connection.take():
                case None:
                    wake.wait(left)
                case Ended():
                    break
                case bytes(chunk):
                    for line in parse(splitter.feed(chunk)):
                        if not isinstance(line, NotAnEvent):
                            return None if isinstance(line, KeepAlive) else line
    return None
