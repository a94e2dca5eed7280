"""Records → RECORD messages, in bulk."""

from datetime import UTC, datetime
from itertools import repeat
from typing import Any

import msgspec

from tap_airship_rtds import stdout


class _Message(msgspec.Struct, tag="RECORD", gc=False):
    stream: str
    record: Any
    time_extracted: str


class RecordWriter:
    def write(self, stream: str, records: list[Any]) -> None:
        now = datetime.now(UTC).isoformat()
        stdout.write(stdout.encode_lines(list(map(_Message, repeat(stream), records, repeat(now)))))

    def flush(self) -> None:
        """Records are never held back."""
