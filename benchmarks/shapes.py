"""Shapes of work that would be slow or large if they were done in the obvious way."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from shutil import copyfile
from typing import Any

import msgspec

from airship_sandbox import Sandbox
from airship_sandbox.state.project import WELCOME_TEMPLATE
from benchmarks import models
from benchmarks.measure import Comparison, Job, sandbox
from benchmarks.scenes import Row, Scene, access, require, user
from benchmarks.target import WORK

SIZES = (None,)
"""Each case has its own, unless --rows is given."""

_SUPPRESSED = 100_000
_WIDE = [f"text_{number}" for number in range(100)]
_UPLOAD, _PROFILE = "PUT /api/attribute-lists/{}/csv", "POST /api/named_users/{}"
_SCORES = {"name": "scores", "type": "attribute_list", "attributes": ["points", "city"], "changed_only": True}
_LIVE_PUSH = {"name": "push", "type": "templated_push", "mode": "stream", "where": {"kind": "push"}}
_LIVE_PUSH |= {"values": {"template_id": WELCOME_TEMPLATE}, "columns": {"occurred": None}}
_LIVE_PROFILES = {"name": "profiles", "type": "named_users", "mode": "stream", "where": {"kind": "profile"}}
_LIVE_PROFILES |= {"attributes": ["city"]}
_PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Wait:
    """A case whose figure is how long a row waits, and not how long a process takes."""

    name: str
    measure: Callable[[], str]


def comparisons(rows: int | None, folder: Path) -> Iterator[Comparison | Wait]:
    with sandbox("--latency-ms", "200") as airship:
        changed, scores = rows or 2_000_000, rows or 5_000_000
        yield Comparison("all-changed", [_changed_scores(Scene(airship, folder), changed, changed)])
        yield Comparison("one-changed", [_changed_scores(Scene(airship, folder), scores, 1)])
    with sandbox("--latency-ms", "50") as airship:
        yield Comparison("own-tags", [_own_tags(Scene(airship, folder), rows or 500)])
        yield Comparison("sms_channels", [_numbers(Scene(airship, folder), rows or 5_000)])
    with sandbox("--list-seconds", "10") as airship:
        yield Comparison("four-lists", [_four_lists(Scene(airship, folder), rows or 1_000)])
    with sandbox(*(f"--attribute={name}" for name in _WIDE)) as airship:
        yield Comparison("wide-rows", [*_wide_rows(airship, folder, rows or 10_000)])
        yield Comparison("suppressed", [*_with_people_suppressed(airship, folder, rows or 1_000_000)])
    yield Wait("beside-a-burst", partial(_beside_a_burst, folder, rows or 5_000))
    yield Wait("beside-a-dry-run", partial(_beside_a_dry_run, folder, rows or 500_000))


def _changed_scores(scene: Scene, rows: int, changed: int) -> Job:
    def scores(raised: int) -> Iterator[Row]:
        return ({"named_user_id": user(n), "points": n + (n < raised), "city": "Oslo"} for n in range(rows))

    def prepare() -> Path:
        scene.run([sync], scores(0))
        return scene.model(scores(changed))

    sync = _SCORES | {"list": f"scores_{scene.folder.name}"}
    return scene.job("changed_only", [sync], rows, prepare, {_UPLOAD: 1, "list_rows": changed})


def _own_tags(scene: Scene, users: int) -> Job:
    sync = {"name": "own", "type": "tags", "mode": "upsert", "values": {"group": "crm"}}
    rows = ({"named_user_id": user(n), "tags": [f"{n}-{tag}" for tag in range(40)]} for n in range(users))
    return scene.job(
        "40 tags each", [sync], users, lambda: scene.model(rows), {"POST /api/named_users/tags": users}
    )


def _numbers(scene: Scene, count: int) -> Job:
    sync = {
        "name": "numbers",
        "type": "sms_channels",
        "values": {"sms_sender": "12345"},
        "attributes": ["city"],
    }
    rows = (
        {"msisdn": f"1503{n:07}", "named_user_id": user(n), "opted_in": "2026-01-01", "city": "Oslo"}
        for n in range(count)
    )
    expected = dict.fromkeys(("POST /api/channels/sms", "POST /api/named_users/associate"), count)
    return scene.job("new, with users", [sync], count, lambda: scene.model(rows), expected)


def _four_lists(scene: Scene, count: int) -> Job:
    syncs = [{"name": name, "list": name, "type": "static_list"} for name in "abcd"]
    rows = ({"named_user_id": user(n), "_row_count": count} for n in range(count))
    return scene.job("10 s each", syncs, count, lambda: scene.model(rows), {"list_rows": 4 * count})


def _wide_rows(airship: dict[str, Any], folder: Path, count: int) -> Iterator[Job]:
    for kind, counted in (("named_users", _PROFILE), ("attribute_list", "list_rows")):
        scene, sync = Scene(airship, folder), {"name": "wide", "type": kind, "attributes": _WIDE}
        rows = (
            {"named_user_id": user(n)} | {name: os.urandom(100).hex() for name in _WIDE} for n in range(count)
        )
        yield scene.job(kind, [sync], count, partial(scene.model, rows), {counted: count})


def _with_people_suppressed(airship: dict[str, Any], folder: Path, rows: int) -> Iterator[Job]:
    """The bulk types, to be read beside the `target` suite's figures. A hundredth of the users are in the model."""
    erasing, ours = Scene(airship, folder), min(rows // 100, _SUPPRESSED)

    @cache
    def erased() -> set[str]:
        people = {user(n) for n in range(ours)} | {f"gone-{n}" for n in range(_SUPPRESSED - ours)}
        sync = {"name": "erase", "type": "named_users", "mode": "remove", "on_remove": "uninstall"}
        erasing.run(
            [sync | {"max_uninstalls_per_run": _SUPPRESSED}], ({"named_user_id": each} for each in people)
        )
        return people

    def prepare(scene: Scene, model: str, counted: str, expected: dict[str, int]) -> Path:
        people, path = erased(), models.write(folder, model, rows)
        copyfile(erasing.ledger, scene.ledger)
        with path.open("rb") as file:
            records = filter(None, (msgspec.json.decode(line).get("record") for line in file))
            expected[counted] = sum(record["named_user_id"] not in people for record in records)
        return path

    for kind, work in WORK.items():
        if work.counted != "requests":
            scene, expected = Scene(airship, folder), {}
            yield scene.job(
                kind, [work.sync], rows, partial(prepare, scene, work.model, work.counted, expected), expected
            )


def _beside_a_burst(folder: Path, burst: int) -> str:
    with Sandbox(latency=0.15) as airship:
        with _live(Scene(access(airship), folder), airship) as (write, push):
            write([{"named_user_id": user(n), "kind": "profile", "city": "Oslo"} for n in range(burst)])
            _await(lambda: airship.traffic.counts[_PROFILE])
            seconds = push()
        require(airship.traffic.counts[_PROFILE] == burst, airship.traffic.counts)
    return f"a push waited {seconds:.2f} s behind {burst:,} profiles, at 150 ms a request."


def _beside_a_dry_run(folder: Path, rows: int) -> str:
    work, waits = WORK["tags"], []
    with Sandbox() as airship, models.write(folder, work.model, rows).open() as model:
        scene = Scene(access(airship), folder)
        with _live(scene, airship) as (_, push):
            alone = max(push() for _ in range(10))
            command = scene.command([work.sync], "--dry-run")
            with subprocess.Popen(command, stdin=model, stderr=subprocess.PIPE, text=True) as dry_run:
                while dry_run.poll() is None:
                    waits.append(push())
                require(f"would send {rows:,}" in (log := dry_run.stderr.read()), log)
    return (
        f"beside a dry run of {rows:,} rows, {len(waits)} pushes waited a median {statistics.median(waits):.2f} s, and "
        f"at worst {max(waits):.2f} s. Alone, the worst was {alone:.2f} s."
    )


@contextmanager
def _live(
    scene: Scene, airship: Sandbox
) -> Iterator[tuple[Callable[[list[Row]], None], Callable[[], float]]]:
    """A run of two `stream` syncs. Yields a way to give it rows, and one to time a push."""

    def write(rows: list[Row]) -> None:
        run.stdin.write(b"".join(msgspec.json.encode(row) + b"\n" for row in rows))
        run.stdin.flush()

    def push() -> float:
        began, before = time.monotonic(), len(airship.pushes)
        write([{"named_user_id": f"reader-{before}", "kind": "push", "city": None}])
        _await(lambda: len(airship.pushes) > before)
        return time.monotonic() - began

    command = scene.command([_LIVE_PROFILES, _LIVE_PUSH])
    with (scene.folder / "log").open("w+") as log:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log) as run:
            push()  # Awaits start-up.
            yield write, push
        log.seek(0)
        require(run.returncode == 0, log.read())


def _await(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        require(time.monotonic() < deadline, "a row never arrived")
        time.sleep(0.002)
