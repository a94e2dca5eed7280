"""The connectors as real processes, forked from a parent that has already paid for their imports."""

import json
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Self

from survival import Broken, inside
from survival.inside import Conditions

HANG_SECONDS = 60

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    [
        "survival.inside",
        "tap_airship_rtds.tap",
        "target_airship.target",
        "target_airship.commands.sync",
        "target_airship.commands.check",
        "target_airship.commands.decisions",
        "target_airship.commands.status",
        "target_airship.rows.templates",
        "sqlalchemy.dialects.sqlite",
        "sqlalchemy.dialects.postgresql",
        "psycopg",
        "jwt",
    ]
)


@dataclass(frozen=True)
class Ending:
    code: int
    stdout: bytes
    stderr: str

    def require_decent(self) -> None:
        """It succeeded, was killed, or said what went wrong."""
        if "Traceback" in self.stderr:
            raise Broken("A traceback was printed")
        if self.code not in (0, -signal.SIGKILL, -signal.SIGTERM) and "ERROR" not in self.stderr:
            raise Broken(f"The run ended with status {self.code} and no message")


class Process:
    """Runs from `with` to the end of the block. Its standard streams are pipes, unless others are given."""

    def __init__(
        self,
        command: str,
        folder: Path,
        config: Mapping[str, Any],
        *flags: str,
        conditions: Conditions | None = None,
        stdin: Connection | None = None,
        stdout: Connection | None = None,
    ) -> None:
        path = folder / f"{command}-config.json"
        path.write_text(json.dumps(config))
        conditions = conditions or Conditions()
        home = {"TMPDIR": str(folder), "XDG_DATA_HOME": str(folder)}
        conditions = replace(conditions, environment={**home, **conditions.environment})
        stdin, self._input = (stdin, None) if stdin else pipe()
        self._output, stdout = (None, stdout) if stdout else pipe()
        self._errors, stderr = pipe()
        self._leash, their_leash = multiprocessing.Pipe()
        self._theirs = [stdin, stdout, stderr, their_leash]
        arguments = command, ["--config", str(path), *flags], self._theirs[:3], their_leash, conditions
        self._process = _forks.Process(target=inside.run, args=arguments)
        self._threads: list[threading.Thread] = []
        self.stdout, self.stderr = bytearray(), bytearray()
        self._started = threading.Event()

    def __enter__(self) -> Self:
        self._process.start()
        self.pid = self._process.pid
        self._started.set()
        for end in self._theirs:
            end.close()
        for end, collected in ((self._output, self.stdout), (self._errors, self.stderr)):
            if end:
                self.meanwhile(_drain, end, collected)
        return self

    def __exit__(self, *exception: object) -> None:
        self.signal(signal.SIGKILL)
        self._join()
        for end in filter(None, (self._input, self._output, self._errors, self._leash)):
            end.close()

    def is_running(self, *, after: float = 0) -> bool:
        return self._started.wait() and not wait([self._process.sentinel], after)

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            if self.is_running():
                os.kill(self.pid, number)

    def meanwhile(self, work: Callable[..., object], *arguments: object) -> None:
        """Do it on a thread of its own, once the process has started."""
        self._threads.append(threading.Thread(target=lambda: self._started.wait() and work(*arguments)))
        self._threads[-1].start()

    def feed(self, pieces: Iterable[bytes], pause: float = 0) -> None:
        self.meanwhile(_pour, self._input, pieces, pause)

    def when_paused(self, act: Callable[[str], object]) -> None:
        """Call `act` with the run's phase, while it stands at `Conditions.pause_at_statement`."""

        def watch() -> None:
            with suppress(EOFError, ConnectionError):
                act(self._leash.recv())
                self._leash.send("go on")

        self.meanwhile(watch)

    def end(self) -> Ending:
        if self.is_running(after=HANG_SECONDS):
            raise Broken(f"The run hung for {HANG_SECONDS} s")
        self._join()
        return Ending(self._process.exitcode, bytes(self.stdout), self.stderr.decode(errors="replace"))

    def _join(self) -> None:
        self._process.join()
        for thread in self._threads:
            thread.join()


def run(
    command: str,
    folder: Path,
    config: Mapping[str, Any],
    *flags: str,
    given: Iterable[bytes] = (),
    conditions: Conditions | None = None,
) -> Ending:
    with Process(command, folder, config, *flags, conditions=conditions) as process:
        process.feed(given)
        return process.end()


def pipe() -> tuple[Connection, Connection]:
    """The ends to read and to write, in a form that can be handed to a process."""
    return multiprocessing.Pipe(duplex=False)


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise Broken(f"Waited {HANG_SECONDS} s for {what}")
        time.sleep(0.005)


def _drain(end: Connection, collected: bytearray) -> None:
    while block := os.read(end.fileno(), 2**16):
        collected += block


def _pour(end: Connection, pieces: Iterable[bytes], pause: float) -> None:
    with end, suppress(BrokenPipeError), os.fdopen(end.fileno(), "wb", closefd=False) as file:
        for piece in pieces:
            file.write(piece)
            file.flush()
            time.sleep(pause)
