"""What the cases that need a model or a history of their own are built from."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import msgspec
import requests

from airship_sandbox import Sandbox
from benchmarks.measure import Job, json_file, measure
from benchmarks.target import OURS

Row = dict[str, Any]


def access(airship: Sandbox) -> dict[str, Any]:
    keys = airship.credentials
    return {
        "api_url": airship.url,
        "app_key": keys.app_key,
        "client_id": keys.client_id,
        "client_secret": keys.client_secret,
    }


def user(number: int) -> str:
    """In no order."""
    return f"user-{number * 2654435761 % 2**32:08x}"


def require(is_done: bool, found: object) -> None:
    if not is_done:
        raise RuntimeError(f"The work was not done as it should be: {found}")


class Scene:
    """One ledger, in a folder of its own. Nothing is made until a job is prepared."""

    def __init__(self, airship: dict[str, Any], folder: Path, ledger_url: str | None = None) -> None:
        self.folder = folder / str(time.time_ns())
        self.folder.mkdir()
        self.ledger = self.folder / "ledger.db"
        self._settings = {
            name: airship[name] for name in ("api_url", "app_key", "client_id", "client_secret")
        }
        self._settings |= {"ledger_url": ledger_url or f"sqlite:///{self.ledger}", "allow_first_run": True}
        self._before: Counter[str] = Counter()

    def command(self, syncs: list[Row], *flags: str) -> list[str | Path]:
        config = json_file(self.folder / f"config-{time.time_ns()}.json", self._settings | {"syncs": syncs})
        return [*OURS, "--config", config, *flags]

    def model(self, rows: Iterable[Row]) -> Path:
        """It takes the place of the last."""
        with (path := self.folder / "model.jsonl").open("wb") as file:
            file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)
        return path

    def run(self, syncs: list[Row], rows: Iterable[Row]) -> None:
        measure(Job("an earlier run", self.command(syncs), lambda: self.model(rows)))

    def job(
        self, label: str, syncs: list[Row], rows: int, prepare: Callable[[], Path], expected: dict[str, int]
    ) -> Job:
        """`expected` is how much the job must add to the sandbox's totals and counts of requests."""

        def prepare_and_count() -> Path:
            path = prepare()
            self._before = self._counts()
            return path

        def check(log: str) -> None:
            found = self._counts() - self._before
            require(
                all(found[name] == count for name, count in expected.items()), f"{json.dumps(found)}\n{log}"
            )

        return Job(label, self.command(syncs), prepare_and_count, check, rows, most_mb=300)

    def _counts(self) -> Counter[str]:
        counts = requests.get(f"{self._settings['api_url']}/sandbox/counts", timeout=60).json()
        return Counter(counts["totals"] | counts["requests"])
