"""Reads events with Airship's own client and does nothing with them. Runs in that client's environment."""

import sys
from itertools import islice

import uaconnect


class _Forgetful(uaconnect.Recorder):
    """The client's file recorder would write to disk for every event."""

    def read_offset(self):
        return None

    def write_offset(self, offset):
        pass


def main(url: str, count: str) -> None:
    consumer = uaconnect.EventConsumer("benchmark", "benchmark-token", _Forgetful(), url=f"{url}/")
    consumer.connect(start="EARLIEST")
    for event in islice(filter(None, consumer.read()), int(count)):
        consumer.ack(event)  # Or the client keeps every event in memory.


if __name__ == "__main__":
    main(*sys.argv[1:])
