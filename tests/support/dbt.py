"""Real dbt, in a project that has only the package, on PostgreSQL or DuckDB."""

import json
import os
import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
DBT = ROOT / ".tools/dbt/bin/dbt"
NOT_INSTALLED = "dbt is not in .tools/ (scripts/test installs it)"


def environment() -> dict[str, str]:
    """Ours, less any settings for the developer's real projects, and with no call home."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    return kept | {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DO_NOT_TRACK": "1", "NO_COLOR": "1"}


class Project:
    def __init__(self, folder: Path, connection: dict) -> None:
        self.folder = folder
        (folder / "dbt_packages").mkdir(parents=True)
        (folder / "dbt_packages/airship").symlink_to(ROOT / "dbt_airship")  # As `dbt deps` does.
        output = connection | {"schema": "analytics"}
        self._save("profiles.yml", {"shop": {"target": "test", "outputs": {"test": output}}})
        self.set_variables()

    def set_variables(self, **variables: object) -> None:
        self._save("dbt_project.yml", {"name": "shop", "profile": "shop", "vars": variables})

    def attempt(self, *arguments: str) -> subprocess.CompletedProcess:
        return subprocess.run(
            [DBT, *arguments], cwd=self.folder, env=environment(), capture_output=True, text=True
        )

    def succeed(self, *arguments: str) -> str:
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def statuses(self, artifact: str = "run_results") -> dict[str, str]:
        """How each model, test or source fared in the last command."""
        results = json.loads((self.folder / "target" / f"{artifact}.json").read_text())["results"]
        return {result["unique_id"].split(".", 2)[2]: result["status"] for result in results}

    def _save(self, name: str, content: dict) -> None:
        (self.folder / name).write_text(yaml.safe_dump(content))
