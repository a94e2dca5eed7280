"""Other people's programs, which scripts/setup installs into .tools/."""

import json
import subprocess
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / ".tools"


def program(tool: str, name: str | None = None) -> Path:
    path = TOOLS / tool / "bin" / (name or tool)
    if not path.exists():
        pytest.skip(f"{tool} is not in .tools/ (scripts/test installs it)")
    return path


def run(
    path: Path, folder: Path, *flags: str, given: str = "", **files: object
) -> subprocess.CompletedProcess:
    """Each of `files` is saved as JSON, and given as the option of that name."""
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    options = [word for name in files for word in (f"--{name}", f"{name}.json")]
    command = [path, *options, *flags]
    return subprocess.run(
        command, cwd=folder, input=given, capture_output=True, encoding="utf-8", timeout=200
    )


def output(path: Path, folder: Path, *flags: str, given: str = "", **files: object) -> str:
    done = run(path, folder, *flags, given=given, **files)
    assert done.returncode == 0, done.stderr
    return done.stdout
