"""The tap beside a plain singer-sdk tap and Airship's own `uaconnect`, on events of about 1 KB."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from datetime import datetime
from decimal import Decimal
from functools import cache, partial
from math import inf
from pathlib import Path
from typing import Any

from benchmarks import replay
from benchmarks.measure import ROOT, Comparison, Job, installed, json_file

SIZES = (1_000, 1_000_000)
OURS = [installed("tap-airship-rtds")]
PLAIN = [sys.executable, "-m", "benchmarks.baselines.plain_tap"]
_CLIENTS_PYTHON = ROOT / ".tools/airship-clients/bin/python"
_CREDENTIALS = {"app_key": "benchmark", "access_token": "benchmark-token"}
_CHUNKS = {"1k": 2**10, "16k": 2**14, "1m": 2**20}
_ROWS_COMPARED = 1_000
_MOST_MB = 200

Events = Callable[[], Path]
"""Gives a file of events, one a line."""


def comparisons(rows: int, folder: Path) -> Iterator[Comparison]:
    """Each recording is made only when a case that was asked for needs it."""
    events = cache(partial(replay.record_sandbox, rows, folder / "sandbox"))
    yield from _beside_the_plain_tap(events, rows, folder)
    yield from _by_chunk_size("sandbox", events, rows, folder)
    if replay.EXAMPLES.exists():
        examples = cache(partial(replay.record_examples, rows, folder / "examples"))
        yield from _by_chunk_size("examples", examples, rows, folder)
    else:
        print(f"Leaving out Airship's examples: {replay.EXAMPLES} is missing.", file=sys.stderr)


def _beside_the_plain_tap(events: Events, rows: int, folder: Path) -> Iterator[Comparison]:
    batches = folder / "batches"

    def compare(name: str, settings: dict[str, Any], *arguments: str | Path) -> Iterator[Comparison]:
        is_gzipped = name == "gzip"
        frame = cache(lambda: replay.frame(events(), folder / "recording", gzipped=is_gzipped))

        def prepare() -> None:
            frame()
            shutil.rmtree(batches, ignore_errors=True)
            check_same_records(config(url, min(rows, _ROWS_COMPARED)), folder)

        with replay.serving(folder / "recording", "gzip" if is_gzipped else "identity") as url:
            arguments = ("--config", json_file(folder / "tap.json", config(url, rows) | settings), *arguments)
            ours = _job("tap-airship-rtds", [*OURS, *arguments], rows, prepare, _MOST_MB)
            others = _uaconnect(url, rows, prepare) if name == "records" else []
            yield Comparison(name, [ours], [_job("plain tap", [*PLAIN, *arguments], rows, prepare), *others])

    yield from compare("records", {})
    yield from compare("without-raw", {}, "--catalog", _catalog_without_raw(folder))
    yield from compare("batch", _batch_config(batches, "gzip"))
    yield from compare("gzip", {})


def _by_chunk_size(source: str, events: Events, rows: int, folder: Path) -> Iterator[Comparison]:
    """With `omit_nulls`, beside `uaconnect`. The cases have names such as `sandbox-1k` and `examples-16k-tls`."""
    certificate, recording = replay.make_certificate(folder), folder / "recording"
    trusting = ["env", f"REQUESTS_CA_BUNDLE={certificate}"]

    def frame(chunk_bytes: int) -> None:
        replay.frame(events(), recording, chunk_bytes)

    for size, chunk_bytes in _CHUNKS.items():
        prepare = cache(partial(frame, chunk_bytes))
        for suffix, tls in (("", None), ("-tls", certificate)):
            with replay.serving(recording, certificate=tls) as url:
                settings = json_file(folder / "tap.json", config(url, rows) | {"omit_nulls": True})
                ours = _job(
                    "tap-airship-rtds", [*trusting, *OURS, "--config", settings], rows, prepare, _MOST_MB
                )
                yield Comparison(
                    f"{source}-{size}{suffix}", [ours], _uaconnect(url, rows, prepare, *trusting)
                )


def _job(label: str, command: list, rows: int, prepare: Callable[[], None], most_mb: float = inf) -> Job:
    return Job(label, command, prepare, partial(_check_count, rows), most_mb=most_mb)


def config(url: str, rows: int) -> dict[str, Any]:
    return {"api_url": url, "max_events_per_run": rows, "max_poll_seconds": 0} | _CREDENTIALS


def check_same_records(config: dict[str, Any], folder: Path) -> int:
    """Raises unless the baseline does the same job. Returns how many records were compared."""
    path = json_file(folder / "same.json", config)
    ours, theirs = (_records(_output(*tap, "--config", path)) for tap in (OURS, PLAIN))
    if ours != theirs:
        raise RuntimeError("The plain tap's records differ from the tap's, so it is no fair baseline.")
    return len(ours)


def _records(output: bytes) -> list[dict[str, Any]]:
    """With times as instants, since the tap spells them all one way."""
    schema, *messages = (json.loads(line, parse_float=Decimal) for line in output.splitlines())
    times = [name for name, rule in schema["schema"]["properties"].items() if "format" in rule]
    records = [message["record"] for message in messages if message["type"] == "RECORD"]
    return [
        each | {name: datetime.fromisoformat(each[name]) for name in times if each[name]} for each in records
    ]


def _check_count(rows: int, log: str) -> None:
    counted = sum(map(int, re.findall(r'"record_count","value":(\d+)', log)))
    if counted != rows:
        raise RuntimeError(f"Read {counted:,} of {rows:,} events:\n{log}")


def _uaconnect(url: str, rows: int, prepare: Callable[[], None], *prefix: str) -> list[Job]:
    if not _CLIENTS_PYTHON.exists():
        print(f"Leaving out uaconnect: {_CLIENTS_PYTHON} is missing.", file=sys.stderr)
        return []
    command = [*prefix, _CLIENTS_PYTHON, "-m", "benchmarks.baselines.uaconnect_reader", url, str(rows)]
    return [Job("uaconnect", command, prepare)]


def _catalog_without_raw(folder: Path) -> Path:
    settings = json_file(folder / "discover.json", _CREDENTIALS)
    catalog = json.loads(_output(*OURS, "--discover", "--config", settings))
    for entry in catalog["streams"][0]["metadata"]:
        entry["metadata"]["selected"] = entry["breadcrumb"] != ["properties", "raw"]
    return json_file(folder / "catalog.json", catalog)


def _batch_config(folder: Path, compression: str) -> dict[str, Any]:
    encoding = {"format": "jsonl", "compression": compression}
    return {"batch_config": {"encoding": encoding, "storage": {"root": folder.as_uri()}}}


def _output(*command: str | Path) -> bytes:
    return subprocess.run(command, capture_output=True, check=True, cwd=ROOT).stdout
