"""A `follow` tap piped into `stream` syncs under steady load, while the target's calendar races ahead."""

import signal
import sqlite3
import time
from contextlib import ExitStack, closing
from dataclasses import astuple, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from airship_sandbox import Sandbox
from airship_sandbox.state.project import WELCOME_TEMPLATE
from survival import Broken, forbid
from survival.inside import Conditions
from survival.processes import Process, pipe, wait_until

DAYS = 28
"""What the whole soak lasts by the target's clock: four times as long as it keeps a key or its history."""

_ONE_PUSH_IN = 20
_SAMPLES = 40
_TICK_SECONDS = 0.05
_MOST_GROWTH = 1.1
_MOST_HELD = 0.6  # Of all that were seen. A quarter is expected, and the backlog may add to it.
_MOST_BACKLOG = 0.1  # Of all the events. Past it the load waits, or a stalled machine would look like growth.

_EVERY_SYNC = {"stream": "events", "mode": "stream"}
_SYNCS = [
    {"type": "custom_events", "values": {"event_name": "opened"}, "columns": {"occurred": None}},
    {"type": "tags", "values": {"group": "crm", "tags": ["active"]}},
    {
        "type": "templated_push",
        "where": {"type": "CLOSE"},
        "values": {"template_id": WELCOME_TEMPLATE},
        "max_age_minutes": 100 * DAYS * 24 * 60,
    },
]


@dataclass(frozen=True)
class Sample:
    events: int
    tap_mb: float
    target_mb: float
    keys: int
    history: int
    ledger_mb: float


def soak(seconds: float, rate: int) -> list[Sample]:
    with TemporaryDirectory(prefix="soak-") as name, Sandbox(keep_history=False) as sandbox:
        return _Pipeline(sandbox, Path(name), seconds, rate).run()


def judge(samples: list[Sample]) -> None:
    """By its second quarter, the pipeline holds all that it ever should."""
    _, settled, _, last = quarters(samples)
    for process, early, late in (
        ("tap", settled.tap_mb, last.tap_mb),
        ("target", settled.target_mb, last.target_mb),
    ):
        if late > early * _MOST_GROWTH:
            raise Broken(f"The {process}'s memory grew from {early:.0f} MB to {late:.0f} MB")
    # Each event leaves one key, and an entry of history in each of the two syncs that take every event.
    for held, each, what in ((samples[-1].keys, 1, "keys"), (samples[-1].history, 2, "entries of history")):
        if held > last.events * each * _MOST_HELD:
            raise Broken(f"The ledger still holds {held:,} {what} after {last.events:,} events")


def quarters(samples: list[Sample]) -> list[Sample]:
    """The highest of each measure in each quarter."""
    size = len(samples) // 4
    parts = (samples[quarter * size : (quarter + 1) * size] for quarter in range(4))
    return [Sample(*map(max, zip(*(vars(each).values() for each in part), strict=True))) for part in parts]


def table(samples: list[Sample]) -> str:
    row = "{:<8}{:>10}{:>9}{:>11}{:>11}{:>10}{:>11}".format
    lines = [row("quarter", "events", "tap MB", "target MB", "keys held", "history", "ledger MB")]
    lines += [
        row(number, *(f"{round(each, 1):,}" for each in astuple(peak)))
        for number, peak in enumerate(quarters(samples), 1)
    ]
    return "\n".join(lines)


class _Pipeline:
    def __init__(self, sandbox: Sandbox, folder: Path, seconds: float, rate: int) -> None:
        self._sandbox = sandbox
        self._folder = folder
        self._ledger = folder / "ledger.db"
        self._seconds = seconds
        self._rate = rate
        self._events = 0
        sandbox.events.max_events = 200 * rate

    def run(self) -> list[Sample]:
        reading, writing = pipe()
        with ExitStack() as running:
            tap = running.enter_context(self._tap(stdout=writing))
            target = running.enter_context(self._target(stdin=reading))
            self._add_events(up_to=1)
            self._catch_up()
            samples = [self._keep_up_load(tap, target) for _ in range(_SAMPLES)]
            self._catch_up()
            tap.signal(signal.SIGTERM)
            for ending in (tap.end(), target.end()):
                forbid("The pipeline did not end well", ending.code and ending.stderr)
            last_state = target.stdout.decode().splitlines()[-1]
        forbid("The last STATE is behind", self._sandbox.events.last_offset not in last_state and last_state)
        forbid("Airship got too much", {name for name, owed in self._owed().items() if owed < 0})
        return samples

    def _tap(self, **streams: object) -> Process:
        config = self._project() | {"access_token": self._sandbox.credentials.rtds_token, "follow": True}
        # Its memory of recent IDs must fill within the first quarter too.
        horizon = {"tap_airship_rtds.repeats.REMEMBERED": self._seconds * self._rate // 10}
        return Process("tap", self._folder, config, conditions=Conditions(constants=horizon), **streams)

    def _target(self, **streams: object) -> Process:
        config = self._project() | {
            "access_token": self._sandbox.credentials.all_access_token,
            "ledger_url": f"sqlite:///{self._ledger}",
            "history_days": DAYS // 4,
            "syncs": [{**_EVERY_SYNC, "name": sync["type"], **sync} for sync in _SYNCS],
        }
        conditions = Conditions(clock_speed=DAYS * 86400 / self._seconds)
        return Process("target", self._folder, config, conditions=conditions, **streams)

    def _project(self) -> dict[str, object]:
        return {"api_url": self._sandbox.url, "app_key": self._sandbox.credentials.app_key}

    def _keep_up_load(self, tap: Process, target: Process) -> Sample:
        self._catch_up(but_for=self._seconds * self._rate * _MOST_BACKLOG)
        began, before, span = time.monotonic(), self._events, self._seconds / _SAMPLES
        while (elapsed := time.monotonic() - began) < span:
            time.sleep(_TICK_SECONDS)
            self._add_events(up_to=before + int(min(elapsed + _TICK_SECONDS, span) * self._rate))
        for process in (tap, target):
            forbid("The pipeline stopped", not process.is_running() and process.end().stderr)
        with closing(sqlite3.connect(self._ledger)) as ledger:
            counts = "select (select count(*) from airship_lines), (select count(*) from airship_history)"
            keys, history = ledger.execute(counts).fetchone()
        on_disk = sum(file.stat().st_size for file in self._folder.glob("ledger.db*"))
        return Sample(self._events, _resident_mb(tap), _resident_mb(target), keys, history, on_disk / 1e6)

    def _add_events(self, *, up_to: int) -> None:
        for number in range(self._events, up_to):
            kind = "OPEN" if number % _ONE_PUSH_IN else "CLOSE"
            self._sandbox.events.add(type=kind, user={"named_user_id": f"u{number}"}, body={})
        self._events = max(self._events, up_to)

    def _owed(self) -> dict[str, int]:
        due = {"custom_events": self._events, "tagged": self._events}
        due["pushes"] = len(range(0, self._events, _ONE_PUSH_IN))
        return {name: count - self._sandbox.totals[name] for name, count in due.items()}

    def _catch_up(self, *, but_for: float = 0) -> None:
        wait_until(lambda: max(self._owed().values()) <= but_for, "the events to reach Airship")


def _resident_mb(process: Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) * 1024 / 1e6
