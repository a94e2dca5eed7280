"""Where one stream's rows go, and their count."""

from typing import Any, Protocol

from singer_sdk.metrics import Counter

from tap_airship_rtds.rows import Row
from tap_airship_rtds.shaping import Shaper


class Writer(Protocol):
    def write(self, stream: str, records: list[Any]) -> None: ...

    def flush(self) -> None:
        """Afterwards, every record written is on standard output or named there."""


class Output:
    def __init__(self, shaper: Shaper, writer: Writer, counter: Counter) -> None:
        self._shaper = shaper
        self._writer = writer
        self._counter = counter
        self.row_type = shaper.row_type
        self.count = 0

    def write(self, rows: list[Row]) -> None:
        for stream, records in self._shaper.shape(rows):
            self._writer.write(stream, records)
        self.count += len(rows)
        self._counter.increment(len(rows))

    def flush(self) -> None:
        self._writer.flush()
