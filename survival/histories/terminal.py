"""The target's command line, as an operator sees it: options and input in; exit code, STATE and files out."""

import io
import json
import logging
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self
from unittest.mock import patch
from urllib.request import ProxyHandler, build_opener

import click

from airship_sandbox import Sandbox
from airship_sandbox.traffic import Request
from survival.inside import Conditions
from survival.processes import Process, wait_until
from survival.trial import SHORT_WAITS
from target_airship.target import TargetAirship
from tests.support import statements
from tests.target.harness import singer

DAY = 86_400

Settings = Mapping[str, Any]
Syncs = Settings | Sequence[Settings]
Given = str | list[dict[str, Any]] | Path
"""The input: its text, rows to send as Singer messages, or a file."""

_TARGETS_WAITS = {name: seconds for name, seconds in SHORT_WAITS.items() if not name.startswith("tap_")}


@dataclass(frozen=True)
class Result:
    code: int
    stdout: str
    log: str
    report: dict[str, Any]
    """Empty if none was written."""
    rejects: list[dict[str, Any]]
    requests: list[Request]

    @property
    def passed_state(self) -> bool:
        return bool(self.stdout.strip())

    @property
    def sync(self) -> dict[str, Any]:
        (only,) = self.report["syncs"]
        return only

    @property
    def writes(self) -> list[Request]:
        """The requests that could change something in Airship."""
        harmless = ("/token", "/api/push/validate")
        return [each for each in self.requests if each.method != "GET" and each.path not in harmless]

    def says(self, *phrases: str) -> bool:
        return all(phrase in self.log for phrase in phrases)


class Terminal:
    """Commands run in this process, which is cheap, unless they are to be signalled or to overlap."""

    def __init__(self, sandbox: Sandbox, folder: Path, ledger_url: str) -> None:
        self.sandbox = sandbox
        self.folder = folder
        self.ledger_url = ledger_url
        self._seconds_ahead = 0.0
        self._patches = ExitStack()

    def __enter__(self) -> Self:
        real_time = time.time
        self._patches.enter_context(patch("time.time", lambda: real_time() + self._seconds_ahead))
        for name, seconds in _TARGETS_WAITS.items():
            self._patches.enter_context(patch(name, seconds))
        self._patches.enter_context(statements.compiled_once())
        return self

    def __exit__(self, *exception: object) -> None:
        self._patches.close()

    def wait(self, seconds: float) -> None:
        """Moves the date, for the target and the sandbox alike."""
        self._seconds_ahead += seconds

    def config(self, syncs: Syncs, **settings: Any) -> dict[str, Any]:
        syncs = [syncs] if isinstance(syncs, Mapping) else syncs
        keys = self.sandbox.credentials
        oauth = {"client_id": keys.client_id, "client_secret": keys.client_secret}
        needs_oauth = any(sync["type"] == "sequence" for sync in syncs)
        return {
            "app_key": keys.app_key,
            "api_url": self.sandbox.url,
            **(oauth if needs_oauth else {"access_token": keys.all_access_token}),
            "ledger_url": self.ledger_url,
            "report_path": str(self.folder / "report.json"),
            "rejects_path": str(self.folder / "rejects.jsonl"),
            "syncs": [_without_nulls({"stream": "rows", **sync}) for sync in syncs],
            **settings,
        }

    def attempt(self, syncs: Syncs, given: Given, *flags: str, **settings: Any) -> Result:
        config, rows = self.folder / "config.json", self.folder / "input"
        config.write_text(json.dumps(self.config(syncs, **settings)))
        if not isinstance(given, Path):
            rows.write_text(_text(given))
        source = given if isinstance(given, Path) else rows
        before = self._begin()
        with _captured_output() as (stdout, log), _signals_restored():
            try:
                _command().main(["--config", str(config), "--input", str(source), *flags], "target-airship")
            except SystemExit as ending:
                code = int(ending.code or 0)
        return self._result(code, stdout.getvalue(), log.getvalue(), before)

    def run(self, syncs: Syncs, given: Given, *flags: str, **settings: Any) -> Result:
        result = self.attempt(syncs, given, *flags, **settings)
        assert result.code == 0, result.log
        return result

    def first_run(self, syncs: Syncs, given: Given, **settings: Any) -> Result:
        return self.run(syncs, given, "--allow-first-run", **settings)

    def fail(self, syncs: Syncs, given: Given, *flags: str, **settings: Any) -> Result:
        result = self.attempt(syncs, given, *flags, **settings)
        assert result.code == 1, result.log
        return result

    def operate(self, syncs: Syncs, *flags: str, **settings: Any) -> Result:
        """An option that reads no input, such as `--retry NAME`."""
        return self.run(syncs, "", *flags, **settings)

    def process(
        self,
        syncs: Syncs,
        *flags: str,
        stdin: Connection | None = None,
        pause_at: int | None = None,
        **settings: Any,
    ) -> Process:
        """A real process that is not yet started. It stands still before the SQL statement `pause_at`."""
        conditions = Conditions(constants=_TARGETS_WAITS, date=time.time(), pause_at_statement=pause_at)
        config = self.config(syncs, **settings)
        return Process("target", self.folder, config, *flags, conditions=conditions, stdin=stdin)

    def signal_during(self, process: Process, number: int, at: Settings | None = None) -> None:
        """The signal comes during the first request that `at` picks out, in the terms of a sandbox fault."""
        # Later requests are slowed too, so that the run hears the signal before it can finish.
        strike = {"hook": lambda _: process.signal(number), "times": None, "delay": 0.03}
        self.sandbox.faults.add(**strike, **(at or {}))

    def finish(self, process: Process, given: Given | None) -> Result:
        """Starts the process, feeds it unless it has an input of its own, and waits for its end."""
        before = self._begin()
        with process:
            if given is not None:
                process.feed([_text(given).encode()])
            ending = process.end()
        self._let_airship_finish()
        ending.require_decent()
        return self._result(ending.code, ending.stdout.decode(), ending.stderr, before)

    def interrupt(
        self,
        number: int,
        syncs: Syncs,
        given: Given,
        *flags: str,
        at: Settings | None = None,
        **settings: Any,
    ) -> Result:
        process = self.process(syncs, *flags, **settings)
        self.signal_during(process, number, at)
        return self.finish(process, given)

    def _begin(self) -> int:
        for name in ("report.json", "rejects.jsonl"):
            (self.folder / name).write_text("")
        return len(self.sandbox.requests)

    def _result(self, code: int, stdout: str, log: str, requests_before: int) -> Result:
        report = json.loads((self.folder / "report.json").read_text() or "{}")
        rejects = [json.loads(line) for line in (self.folder / "rejects.jsonl").read_bytes().splitlines()]
        return Result(code, stdout, log, report, rejects, self.sandbox.requests[requests_before:])

    def _let_airship_finish(self) -> None:
        """A dead process's requests may still be in their sockets. One of ours queues behind them."""
        _opener().open(f"{self.sandbox.url}/sandbox/counts").close()
        wait_until(lambda: not self.sandbox.traffic.in_flight, "the last requests")
        self.sandbox.faults.clear()


def _text(given: Given) -> str:
    return given if isinstance(given, str) else singer(given)


def _without_nulls(settings: Settings) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


@cache
def _opener() -> Any:
    return build_opener(ProxyHandler({}))


@cache
def _command() -> click.Command:
    return TargetAirship.cli


@contextmanager
def _captured_output() -> Iterator[tuple[io.StringIO, io.StringIO]]:
    stdout, log, logger = io.StringIO(), io.StringIO(), logging.getLogger("target-airship")
    logger.setLevel(logging.INFO)
    with (
        patch.multiple(logger, handlers=[logging.StreamHandler(log)], propagate=False),
        redirect_stdout(stdout),
        redirect_stderr(log),
    ):
        yield stdout, log


@contextmanager
def _signals_restored() -> Iterator[None]:
    with ExitStack() as restorations:
        for number in (signal.SIGINT, signal.SIGTERM):
            restorations.callback(signal.signal, number, signal.getsignal(number))
        yield
