"""Everything that the sandbox knows, as plain Python."""

from collections import Counter
from typing import Any

from airship_sandbox.clock import Clock
from airship_sandbox.credentials import Credentials
from airship_sandbox.faults import Faults
from airship_sandbox.people import People
from airship_sandbox.state.audience import Audience
from airship_sandbox.state.lists import Lists
from airship_sandbox.state.messages import Delivery, Entrance, OptInText, Push
from airship_sandbox.state.project import default_project
from airship_sandbox.state.reports import Reports
from airship_sandbox.stream.echo import Echo
from airship_sandbox.stream.feed import StreamSettings
from airship_sandbox.stream.log import EventLog
from airship_sandbox.traffic import Request, Traffic


class Airship:
    def __init__(self, *, latency: float = 0, keep_history: bool = True) -> None:
        self.latency = latency
        self.keep_history = keep_history
        self.clock = Clock()
        self.credentials = Credentials(self.clock)
        self.project = default_project()
        self.faults = Faults()

        self.stream = StreamSettings()
        self.events = EventLog(self.clock, "events")
        self.compliance = EventLog(self.clock, "compliance", ["COMPLIANCE"])
        self.echo = Echo(self.events, self.compliance, enabled=keep_history)
        self.reports = Reports(self.events)

        self.audience = Audience(self.clock)
        self.named_users = self.audience.named_users
        self.channels = self.audience.channels
        self.lists = Lists(self.clock)
        self.people = People(self)
        self.listings: dict[str, list[str]] = {}  # The sorted IDs of each paged listing that has been begun.

        self.traffic = Traffic()
        self.requests = self.traffic.requests
        self.custom_events: list[dict[str, Any]] = []
        self.pushes: list[Push] = []
        self.deliveries: list[Delivery] = []
        self.entrances: list[Entrance] = []
        self.opt_in_texts: list[OptInText] = []
        self.totals: Counter[str] = Counter()  # Kept even when history is not.

    def record(self, request: Request, route: str) -> None:
        self.traffic.counts[f"{request.method} {route}"] += 1
        if self.keep_history:
            self.traffic.note(request)

    def reset(self) -> None:
        """Forget what was sent, and every fault. The project, the settings and the streams stay."""
        history = (
            self.custom_events,
            self.pushes,
            self.deliveries,
            self.entrances,
            self.opt_in_texts,
            self.totals,
        )
        for part in (self.audience, self.lists, self.lists.deleted, self.faults, self.traffic, *history):
            part.clear()
