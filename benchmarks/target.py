"""The target beside a plain singer-sdk target, for every sync type."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import requests

from airship_sandbox.state.project import TESTERS_SEGMENT, WELCOME_TEMPLATE
from benchmarks import models
from benchmarks.measure import Comparison, Job, installed, json_file, measure, sandbox
from benchmarks.projects import meltano_run
from tests.support import meltano, postgres

SIZES = (1_000, 1_000_000)
OURS = [installed("target-airship")]
PLAIN = [sys.executable, "-m", "benchmarks.baselines.plain_target"]

_MOST_ROWS_UNDER_MELTANO = 100_000
_MOST_ROWS_WITH_LATENCY = 15_000
_MOST_ROWS_ONE_AT_A_TIME = 400
_SEND_ALL = {"initial": "send", "max_pushes_per_run": 10**9}
_PROFILE = ["first_name", "city", "loyalty_tier", "lifetime_value", "last_purchase"]


@dataclass(frozen=True)
class Work:
    model: str
    sync: dict[str, Any]
    counted: str
    """The sandbox's total that grows by one a row; "requests" if each row takes one."""


def _work(kind: str, model: str, counted: str, **sync: Any) -> tuple[str, Work]:
    return kind, Work(model, {"type": kind, "stream": model, **sync}, counted)


WORK = dict(
    [
        _work(
            "custom_events",
            "orders",
            "custom_events",
            values={"event_name": "purchased"},
            properties=["sku", "currency", "quantity"],
        ),
        _work(
            "tags",
            "customers",
            "tagged",
            mode="mirror",
            values={"group": "loyalty"},
            columns={"tags": "loyalty_tier"},
        ),
        _work("static_list", "customers", "list_rows", list="customers"),
        _work("attribute_list", "customers", "list_rows", list="customers", attributes=_PROFILE),
        _work(
            "templated_push",
            "customers",
            "pushes",
            values={"template_id": WELCOME_TEMPLATE},
            personalization=["first_name"],
            **_SEND_ALL,
        ),
        _work("named_users", "customers", "requests", attributes=_PROFILE),
        _work("channels", "devices", "requests", attributes=["first_name", "lifetime_value"]),
        _work(
            "email_channels",
            "devices",
            "requests",
            attributes=["first_name"],
            columns={"named_user_id": None},
        ),
        _work(
            "subscription_lists",
            "customers",
            "requests",
            mode="mirror",
            values={"lists": ["newsletter"], "scopes": ["email"]},
        ),
        _work(
            "sequence",
            "customers",
            "requests",
            values={"triggering_id": "welcome"},
            personalization=["lifetime_value"],
            **_SEND_ALL,
        ),
        _work(
            "push",
            "orders",
            "requests",
            values={"segment_id": TESTERS_SEGMENT},
            body="Back in stock: {{ row.sku }}",
            **_SEND_ALL,
        ),
    ]
)


class Bench:
    """Jobs against one sandbox, each with a new ledger, and checked against what the sandbox received."""

    def __init__(self, airship: dict[str, Any], folder: Path) -> None:
        self._airship = airship
        self._folder = folder
        self._settings = {
            name: airship[name] for name in ("api_url", "app_key", "client_id", "client_secret")
        }

    def config(self, work: Work, ledger_url: str | None = None) -> dict[str, Any]:
        ledger_url = ledger_url or f"sqlite:///{self._folder}/ledger-{time.time_ns()}.db"
        return self._settings | {"syncs": [work.sync], "allow_first_run": True, "ledger_url": ledger_url}

    def job(
        self, label: str, work: Work, rows: int, *, ledger_url: str | None = None, singer: bool = True
    ) -> Job:
        config = self.config(work if singer else replace(work, sync=work.sync | {"key": ["id"]}), ledger_url)
        path = json_file(self._folder / f"config-{time.time_ns()}.json", config)

        def prepare() -> Path:
            self.reset()
            return models.write(self._folder, work.model, rows, singer=singer)

        command = PLAIN if label == "plain target" else OURS
        return Job(label, [*command, "--config", path], prepare, self.check(work, rows), rows, most_mb=300)

    def ways(self, work: Work, rows: int) -> list[Job]:
        """The same work through each interface."""
        jobs = [self.job("Singer", work, rows), self.job("plain JSON", work, rows, singer=False)]
        if meltano.is_installed():
            rows = min(rows, _MOST_ROWS_UNDER_MELTANO)
            model, configs = (
                models.path_of(self._folder, work.model, rows),
                {"target-airship": self.config(work)},
            )
            command = meltano_run(self._folder, "tap-replay", "target-airship", configs, replay=model)
            job = self.job("meltano run", work, rows)
            jobs.append(replace(job, command=command, prepare=lambda: job.prepare() and None))
        return jobs

    def unchanged(self, first_run: Job) -> Job:
        def prepare() -> Path | None:
            measure(first_run)
            return first_run.prepare()

        return replace(first_run, prepare=prepare, check=lambda log: _expect(self._requests(), 0, 0, log))

    def reset(self) -> None:
        requests.post(f"{self._airship['api_url']}/sandbox/reset", timeout=60).raise_for_status()

    def check(self, work: Work, rows: int) -> Callable[[str], None]:
        if work.counted == "requests":  # A few rows are identical, and share one.
            others = 1 + ("initial" in work.sync)  # For a token, and to try the way before the first message.
            return lambda log: _expect(self._requests(), rows * 0.5, rows + others, log)
        return lambda log: _expect(self._counts()["totals"].get(work.counted, 0), rows, rows, log)

    def _counts(self) -> dict[str, Any]:
        return requests.get(f"{self._airship['api_url']}/sandbox/counts", timeout=60).json()

    def _requests(self) -> int:
        return sum(self._counts()["requests"].values())


def _expect(found: int, least: float, most: int, log: str) -> None:
    if not least <= found <= most:
        raise RuntimeError(f"The sandbox counted {found:,}, not {most:,}:\n{log}")


def comparisons(rows: int, folder: Path) -> Iterator[Comparison]:
    with sandbox() as airship:
        yield from _bulk(Bench(airship, folder), rows)
    with sandbox("--latency-ms", "50") as airship:
        yield from _one_request_a_row(Bench(airship, folder), rows)


def _bulk(bench: Bench, rows: int) -> Iterator[Comparison]:
    for kind, work in WORK.items():
        if work.counted != "requests":
            ways = bench.ways(work, rows)
            if kind in ("custom_events", "tags"):
                ways.append(bench.unchanged(bench.job("unchanged", work, rows)))
                yield from _with_postgres(bench, kind, ways, rows)
            else:
                yield Comparison(kind, ways, [bench.job("plain target", work, rows)])
    events = WORK["custom_events"]
    yield Comparison("one-row", [bench.job("Singer", events, 1)], [bench.job("plain target", events, 1)])


def _with_postgres(bench: Bench, kind: str, ways: list[Job], rows: int) -> Iterator[Comparison]:
    with ExitStack() as stack:
        if programs := postgres.find_programs():
            server = stack.enter_context(postgres.running_server(programs))
            first, second = (stack.enter_context(server.fresh_database()).url for _ in range(2))
            ways.append(bench.job("PostgreSQL", WORK[kind], rows, ledger_url=first))
            ways.append(
                bench.unchanged(bench.job("PostgreSQL, unchanged", WORK[kind], rows, ledger_url=second))
            )
        yield Comparison(kind, ways, [bench.job("plain target", WORK[kind], rows)])


def _one_request_a_row(bench: Bench, rows: int) -> Iterator[Comparison]:
    few = min(rows, _MOST_ROWS_ONE_AT_A_TIME)
    for kind, work in WORK.items():
        if work.counted == "requests":
            many = few if "initial" in work.sync else min(rows, _MOST_ROWS_WITH_LATENCY)
            ways = bench.ways(work, many)
            yield Comparison(kind, ways, [bench.job("plain target", work, few)])
