"""What was asked of the sandbox."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

import msgspec


@dataclass(slots=True)
class Request:
    method: str
    path: str  # As sent, so still escaped.
    query: dict[str, str]
    headers: Mapping[str, str]  # Names match in any letter case.
    time: float
    credential: str
    body: bytes = b""  # Of an upload, only its first bytes, as sent.
    status: int | None = None  # None if no answer was given.
    applied: bool = False  # Whether Airship accepted it, whatever the client was told.
    operation_id: str | None = None

    @property
    def json(self) -> Any:
        return msgspec.json.decode(self.body)

    @property
    def is_control(self) -> bool:
        return self.path.startswith("/sandbox/")

    def matches(self, method: str | None, path: str) -> bool:
        return method in (None, self.method) and fnmatchcase(self.path.removesuffix("/"), path)


@dataclass
class Traffic:
    requests: list[Request] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    listeners: list[Callable[[Request], object]] = field(default_factory=list)
    in_flight: int = 0
    open_streams: int = 0
    peak_concurrency: int = 0

    def note(self, request: Request) -> None:
        self.requests.append(request)
        for listener in self.listeners:
            listener(request)

    def find(self, method: str | None = None, path: str = "*") -> list[Request]:
        return [request for request in self.requests if request.matches(method, path)]

    @contextmanager
    def watching(self, request: Request) -> Iterator[None]:
        weight = 0 if request.is_control else 1
        self.in_flight += weight
        self.peak_concurrency = max(self.peak_concurrency, self.in_flight)
        try:
            yield
        finally:
            self.in_flight -= weight

    def clear(self) -> None:
        self.requests.clear()
        self.counts.clear()
        self.peak_concurrency = 0
