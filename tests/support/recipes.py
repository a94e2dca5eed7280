"""The shell scripts of docs/tap.md, with their settings, for the tests and the benchmarks to run as written."""

import json
import os
from pathlib import Path

from tests.docs.manual import files, text
from tests.support.meltano import EXECUTABLES, ROOT

DUCKDB = ROOT / ".tools/duckdb/bin/duckdb"
FILES = files(text("docs/tap.md"))


def save(folder: Path, tap: dict, postgres_url: str = "") -> None:
    """`tap` has the settings that the reader would fill in."""
    loader = json.loads(FILES["postgres.json"]) | {"sqlalchemy_url": postgres_url}
    filled = {"tap.json": json.dumps({"omit_nulls": True} | tap), "postgres.json": json.dumps(loader)}
    for name, body in (FILES | filled).items():
        (folder / name).write_text(body)


def command(folder: Path, script: str) -> list[str]:
    """A program in the folder's `bin` takes the place of the real one."""
    programs = [
        folder / "bin" / "any",
        EXECUTABLES["tap-airship-rtds"],
        EXECUTABLES["target-postgres"],
        DUCKDB,
    ]
    path = os.pathsep.join([*(str(each.parent) for each in programs), os.environ["PATH"]])
    return ["env", f"PATH={path}", "sh", "-c", 'cd "$1" && exec bash "$2"', "-", str(folder), script]
