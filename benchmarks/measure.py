"""Timing whole processes, and the sandbox that they run against."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
_MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


@dataclass(frozen=True)
class Job:
    label: str
    command: Sequence[str | Path]
    stdin: Path | None = None
    check: Callable[[str], None] = lambda log: None
    """Given standard error; raises if the job did not do all its work."""


@dataclass(frozen=True)
class Comparison:
    name: str
    ours: Job
    baselines: Sequence[Job] = ()


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def installed(command: str) -> Path:
    return Path(sys.executable).with_name(command)


def measure(job: Job) -> Measurement:
    """From start to exit, with standard output drained through a pipe, as a target would."""
    with tempfile.TemporaryFile("w+") as log, (job.stdin or Path(os.devnull)).open("rb") as stdin:
        began = time.perf_counter()
        with (
            subprocess.Popen(
                job.command, stdin=stdin, stdout=subprocess.PIPE, stderr=log, cwd=ROOT
            ) as process,
            subprocess.Popen(["cat"], stdin=process.stdout, stdout=subprocess.DEVNULL),
        ):
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
        log.seek(0)
        if status:
            raise RuntimeError(f"{job.label} failed:\n{log.read()}")
        job.check(log.read())
    return Measurement(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _MAXRSS_PER_MB)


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
