"""Events at rest: encoded once, and kept in columns so that a page is a slice."""

from __future__ import annotations

import json
import threading
import uuid
import zlib
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import msgspec

from airship_sandbox.clock import Clock, event_time
from airship_sandbox.stream.backlog import Backlog, Entry
from airship_sandbox.stream.offsets import Offsets

_encode_exactly = msgspec.json.Encoder(decimal_format="number").encode


class Page(NamedTuple):
    start: int
    lines: list[bytes]
    types: list[str]
    shards: array[int]

    @property
    def end(self) -> int:
        return self.start + len(self.lines)


class EventLog:
    """A position counts the events that ever came before it, so expiry moves none. Safe across threads."""

    def __init__(self, clock: Clock, name: str, usual_types: Iterable[str] | None = None) -> None:
        self.offsets = Offsets(name)
        self.retention_seconds: float = 7 * 86400
        self.max_events: int | None = None
        self.types_seen: set[str] = set()
        self._usual_types = usual_types
        self._clock = clock
        self._lock = threading.RLock()
        self._start = 0
        self._lines: list[bytes] = []
        self._types: list[str] = []
        self._shards = array("I")
        self._arrivals = array("d")

    def __len__(self) -> int:
        return len(self._lines)

    def add(self, event: Mapping[str, Any] | None = None, /, **fields: Any) -> dict[str, Any]:
        """Append an event and return it. It gets a new offset, and whatever else of an envelope it lacks."""
        with self._lock:
            now = self._clock.now()
            envelope = {"id": str(uuid.uuid4()), "type": "CUSTOM", "occurred": event_time(now)}
            whole = {**envelope, "processed": envelope["occurred"], **(event or {}), **fields}
            whole["offset"] = self.offsets.at(self.end + 1)
            self._append([(_encode(whole) + b"\n", str(whole["type"]), _shard(whole["id"]), now)])
            return whole

    def extend(self, events: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
        with self._lock:
            return [self.add(event) for event in events]

    def add_raw(self, line: bytes | str) -> str:
        """Append any line, with `$OFFSET` replaced by its offset. It passes every filter on types."""
        with self._lock:
            offset = self.offsets.at(self.end + 1)
            data = (line.encode() if isinstance(line, str) else line).replace(b"$OFFSET", offset.encode())
            self._append([(data + b"\n", "", zlib.crc32(data), self._clock.now())])
            return offset

    def generate(
        self, count: int, *, seed: int = 0, types: Iterable[str] | None = None, hours: float = 24
    ) -> None:
        """Append a made-up backlog, spread over the `hours` that ended a minute ago."""
        with self._lock:
            # The position is part of the seed, so that a second backlog has ids of its own.
            backlog = Backlog(f"{seed}/{self.offsets.at(self.end)}", count, types or self._usual_types)
            offsets = map(self.offsets.at, range(self.end + 1, self.end + 1 + count))
            self._append(backlog.entries(offsets, self._clock.now() - 60, hours * 3600))

    def expire(self, count: int | None = None) -> None:
        """Drop the oldest `count` events, or all of them, as the retention window would."""
        with self._lock:
            count = len(self) if count is None else min(count, len(self))
            del self._lines[:count], self._types[:count], self._shards[:count], self._arrivals[:count]
            self._start += count

    def all(self) -> list[dict[str, Any]]:
        """Every event in the window, decoded. Raw lines are left out."""
        page = self.page(0, self.end)
        return [json.loads(line) for line, kind in zip(page.lines, page.types, strict=True) if kind]

    @property
    def start(self) -> int:
        with self._lock:
            too_old = bisect_left(self._arrivals, self._clock.now() - self.retention_seconds)
            too_many = 0 if self.max_events is None else len(self) - self.max_events
            self.expire(max(too_old, too_many))
            return self._start

    @property
    def end(self) -> int:
        with self._lock:
            return self._start + len(self._lines)

    @property
    def last_offset(self) -> str:
        return self.offsets.at(self.end)

    def page(self, position: int, size: int) -> Page:
        """Up to `size` events from `position`, or from the start of the window if that is later."""
        with self._lock:
            start = max(position, self.start)
            part = slice(start - self._start, start - self._start + size)
            return Page(start, self._lines[part], self._types[part], self._shards[part])

    def since(self, position: int) -> Page:
        """Every event from `position` that is still held, even if its time in the window is up."""
        with self._lock:
            part = slice(max(position - self._start, 0), None)
            return Page(max(position, self._start), self._lines[part], self._types[part], self._shards[part])

    def _append(self, entries: Iterable[Entry]) -> None:
        latest = self._arrivals[-1] if self._arrivals else 0.0
        for line, kind, shard, arrival in entries:
            latest = max(latest, arrival)
            self._lines.append(line)
            self._types.append(kind)
            self._shards.append(shard)
            self._arrivals.append(latest)
            self.types_seen.add(kind)


def _shard(event_id: object) -> int:
    """Repeats of an id fall in one partition."""
    return zlib.crc32(str(event_id).encode(errors="replace"))


def _encode(event: dict[str, Any]) -> bytes:
    try:
        return _encode_exactly(event)
    except UnicodeEncodeError:  # Half an emoji, which only an escape can spell.
        return json.dumps(event, separators=(",", ":"), default=float).encode()
