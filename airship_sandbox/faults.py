"""Scripted and random misbehaviour."""

from random import Random
from typing import Any, Literal

import msgspec

from airship_sandbox.errors import Refusal
from airship_sandbox.routing import Reply
from airship_sandbox.traffic import Request

Drop = Literal["reset", "close", "hang", "eof"]
STREAM_PATHS = "/api/events*"


class Fault(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    # Which requests it strikes.
    method: str | None = None
    path: str = "/api/*"
    skip: int = 0
    times: int | None = 1
    # What it does to them, before or after Airship has acted on the request.
    when: Literal["before", "after"] = "before"
    hook: Any = None  # Called with the request, on a thread of its own.
    delay: float = 0
    status: int | None = None
    headers: dict[str, str] = {}
    body: str | dict[str, Any] | None = None
    drop: Drop | None = None
    # Where in an event stream `drop` happens.
    at_byte: int | None = None
    after_lines: int | None = None
    hits: int = 0

    def __post_init__(self) -> None:
        if self.hook is not None and not callable(self.hook):
            raise ValueError("Only Python can give a hook")
        if self.cuts_stream:
            self.drop = self.drop or "eof"
            self.path = STREAM_PATHS if self.path == "/api/*" else self.path

    @property
    def cuts_stream(self) -> bool:
        return self.at_byte is not None or self.after_lines is not None

    @property
    def spent(self) -> bool:
        return self.times is not None and self.hits >= self.times

    def reply(self) -> Reply | None:
        if self.status is None:
            return None
        if isinstance(self.body, str):
            return Reply(self.status, self.body.encode(), {"Content-Type": "text/html", **self.headers})
        body = Refusal(self.status).envelope if self.body is None else self.body
        return Reply(self.status, body, dict(self.headers))


class RandomFaults(msgspec.Struct, forbid_unknown_fields=True, dict=True):
    rate: float
    seed: int = 0
    path: str = "/api/*"
    kinds: tuple[Literal["429", "5xx", "reset", "hang", "cut"], ...] = ("429", "5xx", "reset", "cut")

    def __post_init__(self) -> None:
        self.dice = Random(self.seed)

    def draw(self, request: Request) -> Fault | None:
        kinds = [kind for kind in self.kinds if kind != "cut" or request.matches(None, STREAM_PATHS)]
        if not kinds or not request.matches(None, self.path) or self.dice.random() >= self.rate:
            return None
        pick = self.dice.choice
        match pick(kinds):
            case "429":
                return Fault(status=429, headers=pick([{}, {"Retry-After": "0"}]))
            case "5xx":
                return Fault(status=pick([500, 502, 503, 504]), when=pick(["before", "after"]))
            case "cut":
                return Fault(drop=pick(["eof", "close", "reset"]), at_byte=self.dice.randrange(100_000))
            case drop:
                return Fault(drop=drop, when=pick(["before", "after"]))


class Faults:
    """A request meets at most one fault: the first that was added, matches it and is not spent."""

    def __init__(self) -> None:
        self.scripted: list[Fault] = []
        self.at_random: RandomFaults | None = None

    def add(self, **fields: Any) -> Fault:
        fault = Fault(**fields)
        self.scripted.append(fault)
        return fault

    def random(self, rate: float, **fields: Any) -> None:
        self.at_random = RandomFaults(rate, **fields)

    def clear(self) -> None:
        self.scripted = []
        self.at_random = None

    def take(self, request: Request) -> Fault | None:
        for fault in self.scripted:
            if fault.spent or not request.matches(fault.method, fault.path):
                continue
            if fault.skip:
                fault.skip -= 1
                continue
            fault.hits += 1
            return fault
        return self.at_random.draw(request) if self.at_random else None
