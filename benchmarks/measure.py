"""Timing whole processes, and the sandbox that they run against."""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
_STOPWATCH = (sys.executable, "-I", "-S", Path(__file__).with_name("stopwatch.py"))


@dataclass(frozen=True)
class Job:
    label: str
    command: Sequence[str | Path]
    prepare: Callable[[], Path | None] = lambda: None
    """Not timed. Returns the file for standard input."""
    check: Callable[[str], None] = lambda log: None
    """Given standard error; raises if the job did not do all its work."""
    rows: int | None = None
    """If not the suite's number."""
    most_mb: float = math.inf
    """A promised limit on its memory."""


@dataclass(frozen=True)
class Comparison:
    name: str
    ours: Sequence[Job]
    baselines: Sequence[Job] = ()


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def installed(command: str) -> Path:
    return Path(sys.executable).with_name(command)


def measure(job: Job) -> Measurement:
    """From start to exit, between two pipes, as in a shell."""
    with (
        tempfile.TemporaryFile("w+") as log,
        tempfile.NamedTemporaryFile("r") as report,
        subprocess.Popen(["cat", job.prepare() or os.devnull], stdout=subprocess.PIPE) as feed,
    ):
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as drain:
            command = [*_STOPWATCH, report.name, *job.command]
            status = subprocess.call(command, stdin=feed.stdout, stdout=drain.stdin, stderr=log, cwd=ROOT)
        log.seek(0)
        if status:
            raise RuntimeError(f"{job.label} failed:\n{log.read()}")
        job.check(log.read())
        took = Measurement(*map(float, report.read().split()))
    if took.peak_mb > job.most_mb:
        raise RuntimeError(f"{job.label} took {took.peak_mb:.0f} MB, over its limit of {job.most_mb}.")
    return took


@contextmanager
def sandbox(*options: str) -> Iterator[dict[str, Any]]:
    """A sandbox in a process of its own. Yields its `api_url` and credentials."""
    command = [installed("airship-sandbox"), "serve", "--port", "0", "--json", "--no-history", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()


def json_file(path: Path, content: object) -> Path:
    path.write_text(json.dumps(content))
    return path
