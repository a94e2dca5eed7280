"""Runs the target against the sandbox, in this process or as a real one."""

import contextlib
import io
import json
import logging
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from airship_client.errors import AirshipError
from airship_plugin.errors import Failure
from target_airship.reporting.tally import OUTCOMES
from target_airship.rows.values import to_json
from target_airship.target import TargetAirship

COMMAND = str(Path(sys.executable).with_name("target-airship"))
STATE = {"bookmarks": {"rows": {"at": 1}}}
SEGMENT = "00000000-0000-4000-8000-000000000001"
TEMPLATE = "00000000-0000-4000-8000-000000000011"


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
        """`given` is the input's text, or rows to send as Singer messages."""
        text = given if isinstance(given, str) else singer(given)
        report, before = self.folder / "report.json", len(self.sandbox.requests)
        report.write_text("")
        stdout, error = io.StringIO(), None
        with _captured_log() as log, _signals_restored(), contextlib.redirect_stdout(stdout):
            try:
                TargetAirship(config=self.config(syncs, **settings)).listen(io.StringIO(text))
            except (Failure, AirshipError) as failure:
                error = str(failure)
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
