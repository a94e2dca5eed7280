"""Runs the target against the sandbox, in this process or as a real one."""

import contextlib
import io
import json
import logging
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from airship_client.errors import AirshipError
from airship_plugin.errors import Failure
from target_airship.reporting.tally import OUTCOMES
from target_airship.rows.values import to_json
from target_airship.target import TargetAirship

COMMAND = str(Path(sys.executable).with_name("target-airship"))
PATIENCE_SECONDS = 30
STATE = {"bookmarks": {"rows": {"at": 1}}}
SEGMENT = "00000000-0000-4000-8000-000000000001"
TEMPLATE = "00000000-0000-4000-8000-000000000011"
PUSHES = "/api/push"
"""A harmless request goes ahead of a run's first message, so a fault that is meant for a push needs this path."""


def channel_id(number):
    return f"11111111-0000-4000-8000-{number:012}"


def users(count, start=0, **columns):
    return [{"named_user_id": f"u{number}", **columns} for number in range(start, start + count)]


def counted(rows):
    """The rows as a whole model, with the proof of it."""
    return [{**row, "_row_count": len(rows)} for row in rows] or [{"named_user_id": None, "_row_count": 0}]


def lines(*objects):
    return "".join(to_json(each) + "\n" for each in objects)


def schema(columns, key=(), stream="rows", **others):
    properties = columns if isinstance(columns, dict) else {column: {} for column in columns}
    return {
        "type": "SCHEMA",
        "stream": stream,
        "schema": {"properties": properties},
        "key_properties": key,
        **others,
    }


def record(row, stream="rows"):
    return {"type": "RECORD", "stream": stream, "record": row}


def state(value=STATE):
    return {"type": "STATE", "value": value}


def singer(rows, key=(), stream="rows", columns=None, **others):
    columns = columns or list(dict.fromkeys(column for row in rows for column in row))
    return lines(schema(columns, key, stream, **others), *(record(row, stream) for row in rows), state())


class Endless(io.StringIO):
    """Input that stays open after its text, as a live tap's does, until the run is over or `until()` is true."""

    def __init__(self, text, until=lambda: False):
        super().__init__(text)
        self._until = until
        self.has_run_out_of_patience = False

    def read(self, size):
        if block := super().read(size):
            return block
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (self.closed or self._until() or self.has_run_out_of_patience):
            time.sleep(0.005)
            self.has_run_out_of_patience = time.monotonic() > deadline
        return ""


def together(count):
    """A fault's hook that holds requests until that many are in flight at once."""
    barrier = threading.Barrier(count)
    return lambda _: barrier.wait(PATIENCE_SECONDS)


@dataclass
class Result:
    error: str | None
    stdout: str
    log: str
    report: dict
    requests: list

    @property
    def states(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    @property
    def sync(self):
        (only,) = self.report["syncs"]
        return only

    @property
    def counts(self):
        return {name: self.sync[name] for name in OUTCOMES if self.sync[name]}


class Target:
    def __init__(self, sandbox, folder, ledger_url):
        self.sandbox = sandbox
        self.folder = folder
        self.ledger_url = ledger_url
        self.credentials = {"access_token": sandbox.credentials.all_access_token}
        self._processes = []

    def use_oauth(self):
        keys = self.sandbox.credentials
        self.credentials = {"client_id": keys.client_id, "client_secret": keys.client_secret}

    def config(self, syncs, **settings):
        return {
            "app_key": self.sandbox.credentials.app_key,
            "api_url": self.sandbox.url,
            "ledger_url": self.ledger_url,
            "allow_first_run": True,
            "report_path": str(self.folder / "report.json"),
            "rejects_path": str(self.folder / "rejects.jsonl"),
            "syncs": [{"stream": "rows", **sync} for sync in (syncs if isinstance(syncs, list) else [syncs])],
            **self.credentials,
            **settings,
        }

    def attempt(self, syncs, given, **settings):
        """`given` is the input's text, an `Endless`, or rows to send as Singer messages."""
        is_endless = isinstance(given, Endless)
        file = given if is_endless else io.StringIO(given if isinstance(given, str) else singer(given))
        report, before = self.folder / "report.json", len(self.sandbox.requests)
        report.write_text("")
        stdout, error = io.StringIO(), None
        with _captured_log() as log, _signals_restored(), contextlib.redirect_stdout(stdout):
            try:
                TargetAirship(config=self.config(syncs, **settings)).listen(file)
            except (Failure, AirshipError) as failure:
                error = str(failure)
        if is_endless:
            file.close()
            assert not file.has_run_out_of_patience, "The run waited for its input to end."
        requests = list(self.sandbox.requests)[before:]
        result = Result(
            error, stdout.getvalue(), log.getvalue(), json.loads(report.read_text() or "{}"), requests
        )
        for sync in result.report.get("syncs", []):
            assert min(sync[name] for name in OUTCOMES) >= 0, sync
            assert sync["read"] + sync["from_ledger"] == sum(sync[name] for name in OUTCOMES), sync
        return result

    def run(self, syncs, given, **settings):
        result = self.attempt(syncs, given, **settings)
        assert result.error is None, result.error
        return result

    def fail(self, syncs, given, **settings):
        result = self.attempt(syncs, given, **settings)
        assert result.error, result.report
        assert result.states == []
        return result

    def leave_waiting(self, rows, syncs, given, **settings):
        """The run does its work and passes STATE on, and then fails because that many unsent rows wait."""
        result = self.attempt(syncs, given, **settings)
        assert (result.sync["waiting"], "--retry" in (result.error or "")) == (rows, True), result.error
        assert result.states == ([] if settings.get("dry_run") else [STATE])
        return result

    def release(self, syncs):
        done = self.command(syncs, "--retry", "rows")
        assert done.returncode == 0, done.stderr

    def start(self, syncs, *flags, env=None, **settings):
        path = self.folder / "config.json"
        path.write_text(to_json(self.config(syncs, **settings)))
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen([COMMAND, "--config", path, *flags], encoding="utf-8", env=env, **pipes)
        self._processes.append(process)
        return process

    def command(self, syncs, *flags, given="", **settings):
        process = self.start(syncs, *flags, **settings)
        stdout, stderr = process.communicate(given, timeout=60)
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    @property
    def rejects(self):
        return [json.loads(line) for line in (self.folder / "rejects.jsonl").read_bytes().splitlines()]

    def tagged(self, tag, group="loyalty"):
        return {name for name, user in self.sandbox.named_users.items() if tag in user.tags.get(group, ())}

    def close(self):
        for process in self._processes:
            process.kill()
            with contextlib.suppress(OSError), process:
                pass


@contextlib.contextmanager
def _captured_log():
    logger, text = logging.getLogger("target-airship"), io.StringIO()
    handler = logging.StreamHandler(text)
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield text
    finally:
        logger.removeHandler(handler)


@contextlib.contextmanager
def _signals_restored():
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
