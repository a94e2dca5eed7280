"""A REST stream's records → what the user asked for, by selection, stream maps and `omit_nulls` → standard output."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from singer_sdk.mapper import StreamMap

from airship_plugin.stream_maps import writing
from tap_airship_rtds import stdout
from tap_airship_rtds.output import Writer
from tap_airship_rtds.shaping import transformed, without_nulls

Record = dict[str, Any]

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class VersionedWriter:
    """Writes a whole table as one version. When that is activated, a loader drops the rows that it lacks."""

    def __init__(self, version: int) -> None:
        self._version = version

    def write(self, stream: str, records: list[Any]) -> None:
        now = datetime.now(UTC).isoformat()
        message = {"type": "RECORD", "stream": stream, "version": self._version, "time_extracted": now}
        stdout.write(stdout.encode_lines([message | {"record": record} for record in records]))

    def flush(self) -> None:
        """Records are never held back."""

    def activate(self, stream: str) -> None:
        stdout.write(
            stdout.encode_lines([{"type": "ACTIVATE_VERSION", "stream": stream, "version": self._version}])
        )


class TableOutput:
    def __init__(self, stream_maps: Sequence[StreamMap], omit_nulls: bool, writer: Writer) -> None:
        self._maps = writing(stream_maps)
        self._omit_nulls = omit_nulls
        self._writer = writer

    def write(self, records: list[Record]) -> None:
        records = records if _is_storable(records) else _storable(records)
        for stream_map in self._maps:
            kept = [mapped for each in records if (mapped := transformed(stream_map, each)) is not None]
            self._writer.write(
                stream_map.stream_alias, list(map(without_nulls, kept)) if self._omit_nulls else kept
            )

    def flush(self) -> None:
        self._writer.flush()

    def activate(self) -> None:
        """Says that the table was read to its end, if its records carry a version."""
        if isinstance(self._writer, VersionedWriter):
            for stream_map in self._maps:
                self._writer.activate(stream_map.stream_alias)


def _is_storable(records: list[Record]) -> bool:
    try:
        return b"\\u0000" not in stdout.encode_lines(records)
    except UnicodeEncodeError:
        return False


def _storable(value: Any) -> Any:
    """PostgreSQL takes no NUL, and UTF-8 no half of an emoji. Each becomes the replacement character."""
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return _UNSTORABLE.sub("\ufffd", value) if isinstance(value, str) else value
