"""One open connection's view of the log: pages of events, then keep-alives for as long as it is read."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from airship_sandbox.clock import Clock, event_time
from airship_sandbox.stream.log import EventLog
from airship_sandbox.stream.query import Query

POLL_SECONDS = 0.01


@dataclass
class StreamSettings:
    keepalive_seconds: float = 0.1
    page_size: int = 500
    page_delay: float = 0
    keepalive_in_backlog: bool = False
    gzip: Literal["never", "asked", "always"] = "never"
    require_cookie: bool = False
    on_expired_offset: Literal["refuse", "jump"] = "refuse"
    unentitled_types: set[str] = field(default_factory=set)
    max_connections: int | None = None
    has_data: bool = True


async def feed(
    log: EventLog, position: int, query: Query, settings: StreamSettings, clock: Clock
) -> AsyncIterator[bytes]:
    """Yields whole lines."""
    last_write = time.monotonic()
    while True:
        page = log.page(position, settings.page_size)
        position = page.end
        lines = query.select(page, clock.now()) if page.lines else []
        overdue = time.monotonic() - last_write >= settings.keepalive_seconds
        if not lines and (overdue or (page.lines and settings.keepalive_in_backlog)):
            lines = [_offset_update(log, position, clock) if query.enable_offset_updates else b"\n"]
        if lines:
            yield b"".join(lines)
            last_write = time.monotonic()
        await asyncio.sleep(settings.page_delay if page.lines else POLL_SECONDS)


def _offset_update(log: EventLog, position: int, clock: Clock) -> bytes:
    now = event_time(clock.now())
    event = {"id": uuid.uuid4(), "type": "OFFSET_UPDATE", "offset": log.offsets.at(position)}
    return msgspec.json.encode({**event, "occurred": now, "processed": now}) + b"\n"
