"""A stream's place, as it is kept in STATE."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from airship_plugin.errors import Failure, listed
from tap_airship_rtds.events import Time
from tap_airship_rtds.rows import Row

EARLIEST, LATEST = {"start": "EARLIEST"}, {"start": "LATEST"}
_OFFSET_KEY = "replication_key_value"
_SDK_KEYS = {"replication_key", "replication_key_signpost", "starting_replication_value", "progress_markers"}


class Gap(msgspec.Struct):
    """A span of `processed` times in which events may have left Airship's window unread."""

    start: Time | None
    end: Time

    def __str__(self) -> str:
        start = f"{self.start:%Y-%m-%d %H:%M:%S %Z}" if self.start else "the saved offset"
        return f"between {start} and {self.end:%Y-%m-%d %H:%M:%S %Z}"


class LongLines(msgspec.Struct):
    count: int
    after: str | None
    """The offset before the first of them."""


class Position(msgspec.Struct, omit_defaults=True):
    offset: str | None = msgspec.field(default=None, name=_OFFSET_KEY)
    app_key: str | None = None
    partition: str | None = None
    read_to: Time | None = None
    """Every event that Airship processed before this time has been read. If in doubt, it is too early."""
    last_event_at: Time | None = None
    """The newest event known to have been in the stream by then, whether or not it passed the filters."""
    unreported_gap: Gap | None = None
    """Kept in STATE so that a run which is killed leaves the report to the next."""
    unreported_long_lines: LongLines | None = None
    seconds_behind: Annotated[int, msgspec.Meta(ge=0, lt=10**12)] | None = None
    """How far behind the stream the last run ended, of those that could tell."""

    @classmethod
    def load(cls, stream: str, bookmark: dict[str, Any], config: Mapping[str, Any]) -> "Position":
        try:
            position = msgspec.convert(bookmark, cls)
        except msgspec.ValidationError as error:
            raise Failure(
                f"The saved state of `{stream}` is damaged: {error}. Correct it or clear it."
            ) from None
        position._require_offset(stream, bookmark.keys() - _SDK_KEYS)
        position._claim(stream, config["app_key"], _partition(config))
        return position

    def bookmark(self) -> dict[str, Any]:
        return {"replication_key": "offset", **msgspec.to_builtins(self)}

    def start(self, start_position: str) -> dict[str, str]:
        if self.offset:
            return {"resume_offset": self.offset}
        had_a_place = self.read_to or self.unreported_gap
        return EARLIEST if had_a_place or start_position == "earliest" else LATEST

    def pass_events(self, rows: list[Row]) -> None:
        self.offset = next((row.offset for row in reversed(rows) if row.offset), self.offset)
        if processed := next((row.processed for row in reversed(rows) if row.processed), None):
            self.read_to = self.last_event_at = processed

    def _require_offset(self, stream: str, keys: set[str]) -> None:
        """To take such a bookmark for a first run would read the window again, or with `latest` skip events."""
        unknown = keys - set(self.__struct_encode_fields__)
        # The tap's own bookmark has no offset until Airship has given one, but it always has the app key.
        is_own = self.app_key and not unknown and _OFFSET_KEY not in keys
        if "offset" in unknown or (keys and not self.offset and not is_own):
            raise Failure(
                f"The saved state of `{stream}` must hold its offset as `{_OFFSET_KEY}`, and under no other "
                f"key. It has {listed(sorted(keys))}. Correct it or clear it."
            )

    def _claim(self, stream: str, app_key: str, partition: str | None) -> None:
        """A bookmark that names no app key was written by hand, and is taken on trust."""
        if self.app_key and (self.app_key, self.partition) != (app_key, partition):
            raise Failure(
                f"The state of `{stream}` was saved for {_source(self.app_key, self.partition)}, but this "
                f"run reads {_source(app_key, partition)}. Give each its own state, or clear it."
            )
        self.app_key, self.partition = app_key, partition


def _partition(config: Mapping[str, Any]) -> str | None:
    count = int(config.get("partition_count", 1))
    return f"{int(config['partition_index'])} of {count}" if count > 1 else None


def _source(app_key: str, partition: str | None) -> str:
    return f"{f'partition {partition}' if partition else 'the whole stream'} of app key `{app_key}`"
