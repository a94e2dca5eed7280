"""Running the tap against the sandbox, in this process or in a real one."""

import io
import json
import logging
import os
import subprocess
import sys
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

import jsonschema

from airship_client.errors import AirshipError
from airship_plugin.errors import Failure
from tap_airship_rtds.rows import SCHEMA
from tap_airship_rtds.tap import TapAirshipRTDS

COMMAND = Path(sys.executable).with_name("tap-airship-rtds")
DAY = 86400
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


def loads(text: str | bytes):
    return json.loads(text, parse_float=Decimal)


def ids(events) -> list[str]:
    return [event["id"] for event in events]


@dataclass
class Result:
    stdout: bytes
    log: str
    failure: str | None

    @cached_property
    def messages(self) -> list[dict]:
        assert not self.stdout or self.stdout.endswith(b"\n"), "the last line is torn"
        return [loads(line) for line in self.stdout.splitlines()]

    def of_type(self, kind: str) -> list[dict]:
        return [message for message in self.messages if message["type"] == kind]

    def records_of(self, stream: str) -> list[dict]:
        return [message["record"] for message in self.of_type("RECORD") if message["stream"] == stream]

    @property
    def records(self) -> list[dict]:
        return self.records_of("events")

    @property
    def state(self) -> dict:
        return self.of_type("STATE")[-1]["value"]

    @property
    def offset(self) -> str | None:
        return self.state["bookmarks"]["events"].get("replication_key_value")

    def metric(self, name: str) -> int:
        points = (
            loads(line.partition("METRIC: ")[2]) for line in self.log.splitlines() if "METRIC: " in line
        )
        return sum(point["value"] for point in points if point["metric"] == name)


class Process:
    """The installed command, read line by line."""

    def __init__(self, popen: subprocess.Popen, log: Path) -> None:
        self.popen = popen
        self._log = log
        self._read = b""

    def read(self, size: int) -> None:
        self._read += self.popen.stdout.read(size)

    def read_until(self, kind: str) -> dict:
        for line in self.popen.stdout:
            self._read += line
            if (message := loads(line))["type"] == kind:
                return message
        raise AssertionError(f"no {kind} came:\n{self._log.read_text()}")

    def finish(self) -> Result:
        if self.popen.stdout and not self.popen.stdout.closed:
            self._read += self.popen.stdout.read()
        status, log = self.popen.wait(30), self._log.read_text()
        assert "Traceback" not in log and "Exception ignored" not in log, log
        errors = [line for line in log.splitlines() if "| ERROR" in line]
        assert (status, len(errors)) in ((0, 0), (1, 1)), f"exit {status}, and not one message:\n{log}"
        return Result(self._read, log, errors[0] if errors else None)


class Runner:
    def __init__(self, sandbox, folder: Path, caplog, cleanup: ExitStack) -> None:
        self._sandbox = sandbox
        self._folder = folder
        self._caplog = caplog
        self._cleanup = cleanup
        self.instance: TapAirshipRTDS | None = None

    def config(self, **settings) -> dict:
        keys = self._sandbox.credentials
        return {
            "api_url": self._sandbox.url,
            "app_key": keys.app_key,
            "access_token": keys.rtds_token,
        } | settings

    def attempt(self, state=None, catalog=None, **settings) -> Result:
        stdout, failure = io.TextIOWrapper(io.BytesIO()), None
        self._caplog.clear()
        self._written = stdout.buffer.getvalue
        with self._caplog.at_level(logging.INFO), redirect_stdout(stdout):
            try:
                self.instance = TapAirshipRTDS(config=self.config(**settings), state=state, catalog=catalog)
                self.instance.sync_all()
            except (Failure, AirshipError) as error:
                failure = str(error)
        return Result(self._written(), self._caplog.text, failure)

    def run(self, *arguments, **settings) -> Result:
        result = self.attempt(*arguments, **settings)
        assert result.failure is None, result.failure
        return result

    def fail(self, *arguments, **settings) -> Result:
        result = self.attempt(*arguments, **settings)
        assert result.failure, result.log
        return result

    def has_written(self, text: str) -> bool:
        """Of a run in this process, also while it lasts."""
        return text.encode() in self._written()

    def catalog(self, *, without=(), **settings) -> dict:
        """Everything selected but the streams and columns named."""
        catalog = TapAirshipRTDS(config=self.config(**settings)).catalog_dict
        for stream in catalog["streams"]:
            for entry in stream["metadata"]:
                name = entry["breadcrumb"][-1] if entry["breadcrumb"] else stream["stream"]
                entry["metadata"]["selected"] = name not in without
        return catalog

    def spawn(self, *arguments, env=(), command=(COMMAND,), stdout=subprocess.PIPE, **settings) -> Process:
        config, log = self._folder / "config.json", self._folder / "stderr"
        config.write_text(json.dumps(self.config(**settings)))
        with log.open("w") as stderr:
            popen = subprocess.Popen(
                [*command, "--config", config, *arguments],
                stdout=stdout,
                stderr=stderr,
                env=os.environ | dict(env),
                cwd=self._folder,
            )
        self._cleanup.enter_context(popen)
        self._cleanup.callback(popen.kill)
        return Process(popen, log)
