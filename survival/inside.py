"""What runs inside a forked process: the connector's own command, under the conditions that were asked for."""

import gc
import os
import pkgutil
import resource
import socket
import sys
import tempfile
import time
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path

COMMANDS = {
    "tap": "tap_airship_rtds.tap:TapAirshipRTDS",
    "target": "target_airship.target:TargetAirship",
}
_PHASES = {
    "planner": "planning",
    "courier": "sending",
    "upload": "sending",
    "recovery": "closing the outbox",
    "window": "reading",
    "opening": "opening the ledger",
}


@dataclass(frozen=True)
class Conditions:
    environment: Mapping[str, str] = field(default_factory=dict)
    constants: Mapping[str, float] = field(default_factory=dict)
    """New values for the product's waits and horizons, by `module.NAME`."""
    date: float | None = None
    """When its clock starts, if not now."""
    clock_speed: float = 1
    ports: Mapping[int, int] = field(default_factory=dict)
    """Where a connection to each port goes instead."""
    spare_memory: int | None = None
    """The bytes of address space that it may take beyond what it starts with."""
    largest_file: int | None = None
    pause_at_statement: int | None = None


def run(
    command: str, arguments: list[str], ends: list[Connection], leash: Connection, conditions: Conditions
) -> None:
    gc.freeze()  # Or the first collection would copy every page of the parent.
    sys.dont_write_bytecode = (
        True  # On a full disk Python leaves a torn .pyc, which fails every later import.
    )
    _adopt_standard_streams(ends)
    _impose(conditions, leash)
    pkgutil.resolve_name(COMMANDS[command]).cli(arguments, prog_name=command)


def _adopt_standard_streams(ends: list[Connection]) -> None:
    for number, end in enumerate(ends):
        os.dup2(end.fileno(), number)
        end.close()
    sys.stdin = os.fdopen(0, closefd=False)


def _impose(conditions: Conditions, leash: Connection) -> None:
    os.environ.update(conditions.environment)
    tempfile.tempdir = None
    for name, value in conditions.constants.items():
        module, _, constant = name.rpartition(".")
        pkgutil.resolve_name(f"{module}:{constant}")  # Fails if it has been renamed.
        setattr(sys.modules[module], constant, value)
    if conditions.date or conditions.clock_speed != 1:
        _set_clock(conditions.date or time.time(), conditions.clock_speed)
    if conditions.ports:
        _redirect(conditions.ports)
    if conditions.spare_memory:
        _cap_memory(conditions.spare_memory)
    if conditions.largest_file is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (conditions.largest_file, conditions.largest_file))
    if conditions.pause_at_statement is not None:
        _pause_at_statement(conditions.pause_at_statement, leash)


def _set_clock(date: float, speed: float) -> None:
    """Only the date is affected. Timeouts and windows use the monotonic clock."""
    real, began = time.time, time.time()
    time.time = lambda: date + (real() - began) * speed


def _redirect(ports: Mapping[int, int]) -> None:
    real = socket.getaddrinfo
    socket.getaddrinfo = lambda host, port, *more, **named: real(host, ports.get(port, port), *more, **named)


def _cap_memory(spare: int) -> None:
    cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + spare
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))


def _pause_at_statement(wanted: int, leash: Connection) -> None:
    """Stand still before one SQL statement, so that a fault can strike at a point that a seed finds again."""
    import sqlalchemy as sa

    numbers = count()

    @sa.event.listens_for(sa.Engine, "before_cursor_execute")
    def pause(*_: object) -> None:
        if next(numbers) == wanted:
            leash.send(_phase())
            leash.recv()


def _phase() -> str:
    modules = (Path(frame.f_code.co_filename).stem for frame, _ in traceback.walk_stack(None))
    return next((_PHASES[module] for module in modules if module in _PHASES), "between steps")
