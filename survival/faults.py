"""The faults, and the moments at which they strike."""

import resource
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from random import Random
from typing import Any

from airship_sandbox import Sandbox
from survival.processes import Ending, Process


class Fault(StrEnum):
    KILL = "kill -9"
    TERM = "SIGTERM"
    RESET = "reset"
    TIMEOUT = "timeout"
    THROTTLING = "429 storm"
    OUTAGE = "5xx"
    FULL_DISK = "full disk"
    LOST_LEDGER = "lost ledger"
    DEAD_TAP = "dead tap"

    @property
    def leaves_doubt(self) -> bool:
        return self not in (Fault.TERM, Fault.THROTTLING, Fault.DEAD_TAP)


TIMEOUT_SECONDS = 0.2
RETRIES = 2

_STATEMENTS_IN_A_RUN = (160, 160, 300)  # Streams, and messages sent one by one, take the most.
_SECONDS_IN_A_RUN = 0.2


@dataclass(frozen=True)
class Landing:
    """A fault that took effect while its run was under way."""

    fault: Fault
    moment: str


class Blow:
    """One fault for one run. The dice settle everything about it before the run starts."""

    def __init__(self, fault: Fault, dice: Random, request: dict[str, Any], *, has_ledger: bool) -> None:
        """`request` chooses a request, or a place in a stream, in the terms of the sandbox's faults."""
        self.fault = fault
        self._request = request
        self._answer = _wrong_answer(fault, dice, in_stream="at_byte" in request)
        self._trigger = dice.choice(["clock", "request", *["statement"] * 2 * has_ledger])
        self._seconds = dice.uniform(0, _SECONDS_IN_A_RUN)
        self._statement = dice.randrange(dice.choice(_STATEMENTS_IN_A_RUN))
        self._room = dice.choice([0, dice.randrange(2**10), dice.randrange(2**17)])
        self._share_of_input = dice.random()
        self._ends_on_a_line = dice.random() < 0.5
        self._moment: str | None = None

    @property
    def pause_at_statement(self) -> int | None:
        return self._statement if self._trigger == "statement" and self._hits_the_process else None

    @property
    def _hits_the_process(self) -> bool:
        return self.fault in (Fault.KILL, Fault.TERM, Fault.FULL_DISK, Fault.LOST_LEDGER)

    def cut(self, messages: bytes) -> bytes:
        """As much of the input as its tap lives to write."""
        if self.fault is not Fault.DEAD_TAP:
            return messages
        self._moment, part = "reading", messages[: int(len(messages) * self._share_of_input)]
        return part[: part.rfind(b"\n") + 1] if self._ends_on_a_line else part

    def aim(self, process: Process, sandbox: Sandbox, cut_ledger: Callable[[], object] | None = None) -> None:
        """Call it before the process starts."""

        def strike(moment: str) -> None:
            if process.is_running():
                self._moment = moment
                self._strike(process, cut_ledger)

        if self._answer:
            sandbox.faults.add(**self._request | self._answer, hook=lambda _: strike("in a request"))
        elif not self._hits_the_process:
            return
        elif self._trigger == "request":
            sandbox.faults.add(**self._request, hook=lambda _: strike("in a request"))
        elif self._trigger == "statement":
            process.when_paused(strike)
        else:
            process.meanwhile(lambda: (time.sleep(self._seconds), strike("by the clock")))

    def landing(self, ending: Ending) -> Landing | None:
        """None if the run was over first, or never needed the disk or ledger that it lost."""
        unnoticed = self.fault in (Fault.KILL, Fault.FULL_DISK, Fault.LOST_LEDGER) and ending.code == 0
        return Landing(self.fault, self._moment) if self._moment and not unnoticed else None

    def _strike(self, process: Process, cut_ledger: Callable[[], object] | None) -> None:
        match self.fault:
            case Fault.KILL:
                process.signal(signal.SIGKILL)
            case Fault.TERM:
                process.signal(signal.SIGTERM)
            case Fault.FULL_DISK:  # From now on, the kernel refuses to write past this size in any file.
                with suppress(ProcessLookupError):
                    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (self._room, self._room))
            case Fault.LOST_LEDGER:
                cut_ledger()


def _wrong_answer(fault: Fault, dice: Random, *, in_stream: bool) -> dict[str, Any] | None:
    """Some pass within the retries, and some outlast them."""
    times = dice.choice([1, 2, 12] if in_stream else [1, 2, 10, 1000])
    instead_of_a_stream = {"at_byte": None, "when": "before"} if in_stream else {}
    match fault:
        case Fault.RESET:
            return {"drop": dice.choice(["reset", "close"]), "times": times}
        case Fault.TIMEOUT:
            return {"drop": "hang", "times": min(times, RETRIES + 2)}
        case Fault.THROTTLING:
            headers = dice.choice([{}, {"Retry-After": "0"}])
            return {"status": 429, "headers": headers, "when": "before", "times": times * 3, "at_byte": None}
        case Fault.OUTAGE:
            return {"status": dice.choice([500, 502, 503, 504]), "times": times, **instead_of_a_stream}
    return None
