"""Everything that the sandbox knows, as plain Python."""

from airship_sandbox.clock import Clock
from airship_sandbox.credentials import Credentials
from airship_sandbox.faults import Faults
from airship_sandbox.stream.feed import StreamSettings
from airship_sandbox.stream.log import EventLog
from airship_sandbox.traffic import Request, Traffic


class Airship:
    def __init__(self, *, latency: float = 0, keep_history: bool = True) -> None:
        self.latency = latency
        self.keep_history = keep_history
        self.clock = Clock()
        self.credentials = Credentials(self.clock)
        self.stream = StreamSettings()
        self.events = EventLog(self.clock, "events")
        self.compliance = EventLog(self.clock, "compliance", ["COMPLIANCE"])
        self.faults = Faults()
        self.traffic = Traffic()

    @property
    def requests(self) -> list[Request]:
        return self.traffic.requests

    def record(self, request: Request, route: str) -> None:
        self.traffic.counts[f"{request.method} {route}"] += 1
        if self.keep_history:
            self.traffic.requests.append(request)
