"""The tap beside a plain singer-sdk tap and Airship's own `uaconnect`, on events of about 1 KB."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import replay
from benchmarks.measure import ROOT, Comparison, Job, installed, json_file

SIZES = (1_000, 1_000_000)
OURS = [installed("tap-airship-rtds")]
PLAIN = [sys.executable, "-m", "benchmarks.baselines.plain_tap"]
_CLIENTS_PYTHON = ROOT / ".tools/airship-clients/bin/python"
_ROWS_COMPARED = 1_000


def comparisons(rows: int, folder: Path) -> Iterator[Comparison]:
    plain, gzipped, batches = folder / "plain", folder / "gzipped", folder / "batches"
    replay.record(rows, plain, gzipped)
    with replay.serving(plain) as url, replay.serving(gzipped, "gzip") as gzip_url:
        config = {"api_url": url, "app_key": "benchmark", "access_token": "benchmark-token"}
        config |= {"max_events_per_run": rows, "max_poll_seconds": 0}
        check_same_records(config | {"max_events_per_run": min(rows, _ROWS_COMPARED)}, folder)

        def compare(name: str, settings: dict[str, Any], *arguments: str | Path, others=()) -> Comparison:
            arguments = ("--config", json_file(folder / f"{name}.json", config | settings), *arguments)
            check = partial(_check_count, rows, batches)
            ours = Job("tap-airship-rtds", [*OURS, *arguments], check=check, most_mb=200)
            return Comparison(name, [ours], [Job("plain tap", [*PLAIN, *arguments], check=check), *others])

        yield compare("records", {}, others=_uaconnect(url, rows))
        yield compare("without-raw", {}, "--catalog", _catalog_without_raw(config, folder))
        yield compare("batch", _batch_config(batches, "gzip"))
        yield compare("gzip", {"api_url": gzip_url})


def config(url: str, rows: int) -> dict[str, Any]:
    credentials = {"app_key": "benchmark", "access_token": "benchmark-token"}
    return {"api_url": url, "max_events_per_run": rows, "max_poll_seconds": 0} | credentials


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


def _check_count(rows: int, batches: Path, log: str) -> None:
    shutil.rmtree(batches, ignore_errors=True)
    counted = sum(map(int, re.findall(r'"record_count","value":(\d+)', log)))
    if counted != rows:
        raise RuntimeError(f"Read {counted:,} of {rows:,} events:\n{log}")


def _uaconnect(url: str, rows: int) -> list[Job]:
    if not _CLIENTS_PYTHON.exists():
        print(f"Leaving out uaconnect: {_CLIENTS_PYTHON} is missing.", file=sys.stderr)
        return []
    return [
        Job("uaconnect", [_CLIENTS_PYTHON, "-m", "benchmarks.baselines.uaconnect_reader", url, str(rows)])
    ]


def _catalog_without_raw(config: dict[str, Any], folder: Path) -> Path:
    catalog = json.loads(
        _output(*OURS, "--discover", "--config", json_file(folder / "discover.json", config))
    )
    for entry in catalog["streams"][0]["metadata"]:
        entry["metadata"]["selected"] = entry["breadcrumb"] != ["properties", "raw"]
    return json_file(folder / "catalog.json", catalog)


def _batch_config(folder: Path, compression: str) -> dict[str, Any]:
    encoding = {"format": "jsonl", "compression": compression}
    return {"batch_config": {"encoding": encoding, "storage": {"root": folder.as_uri()}}}


def _output(*command: str | Path) -> bytes:
    return subprocess.run(command, capture_output=True, check=True, cwd=ROOT).stdout
