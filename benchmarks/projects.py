"""Jobs that run under real Meltano."""

import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from tests.support import meltano


@cache
def _blank(folder: Path) -> meltano.Project:
    """Has a system database, as a project does that has run before."""
    project = meltano.Project.like(meltano.ROOT, folder / "blank")
    project.succeed("state", "list")
    return project


def meltano_run(
    folder: Path, tap: str, target: str, configs: dict[str, dict], replay: Path | None = None
) -> Sequence[str | Path]:
    """The command. With `replay`, the tap is one that only prints that file."""
    project = meltano.Project.like(meltano.ROOT, folder / f"meltano-{time.time_ns()}")
    if replay:
        script = project.folder / tap
        script.write_text(f"#!/bin/sh\nexec cat '{replay}'\n")
        script.chmod(0o755)
        with project.editing() as content:
            content["plugins"]["extractors"].append(
                {"name": tap, "namespace": "replay", "executable": str(script)}
            )
    for plugin, config in configs.items():
        project.configure(plugin, **config)
    quiet = [f"{name}={value}" for name, value in project.env.items() if name.startswith("MELTANO_")]
    project.borrow_system_database(_blank(folder))
    return ["env", *quiet, meltano.MELTANO, "--cwd", project.folder, "run", tap, target]
