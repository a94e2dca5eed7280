"""Real Meltano, in a project whose plugins are the environments that scripts/setup has built."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
MELTANO = ROOT / ".tools/meltano/bin/meltano"
EXECUTABLES = {
    "tap-airship-rtds": Path(sys.executable).with_name("tap-airship-rtds"),
    "target-airship": Path(sys.executable).with_name("target-airship"),
    "tap-postgres": ROOT / ".tools/tap-postgres/bin/tap-postgres",
    "target-postgres": ROOT / ".tools/target-postgres/bin/target-postgres",
}
NOT_INSTALLED = "Meltano and its plugins are not in .tools/ (scripts/test installs them)"
LONGEST_RUN_SECONDS = 200


def is_installed() -> bool:
    return all(path.exists() for path in (MELTANO, *EXECUTABLES.values()))


def environment(folder: Path) -> dict[str, str]:
    """Ours, less any settings for the developer's real projects, and with no call home."""
    settings = ("MELTANO_", "TAP_", "TARGET_")
    return {name: value for name, value in os.environ.items() if not name.startswith(settings)} | {
        "MELTANO_SEND_ANONYMOUS_USAGE_STATS": "false",
        "MELTANO_CLI_DISABLE_VERSION_CHECK": "true",
        "NO_COLOR": "1",
        "TARGET_AIRSHIP_LEDGER_URL": f"sqlite:///{folder}/ledger.db",
    }


@dataclass
class Outcome:
    status: int
    stdout: str
    log: str


class Project:
    def __init__(self, folder: Path, content: dict) -> None:
        self.folder = folder
        self.env = environment(folder)
        folder.mkdir(exist_ok=True)
        self._save(content)

    @classmethod
    def like(cls, original: Path, folder: Path) -> "Project":
        """A copy of the project in `original`, with nothing to install."""
        project = cls(folder, yaml.safe_load((original / "meltano.yml").read_text()))
        project.use_prebuilt_plugins()
        return project

    def use_prebuilt_plugins(self) -> None:
        with self.editing() as content:
            for plugin in _plugins(content):
                if plugin.pop("pip_url", None):
                    plugin["executable"] = str(EXECUTABLES[plugin["name"]])

    def borrow_system_database(self, other: "Project") -> None:
        """Saves the second that Meltano takes to make one."""
        (self.folder / ".meltano").mkdir(exist_ok=True)
        shutil.copy(other.folder / ".meltano/meltano.db", self.folder / ".meltano")

    @contextmanager
    def editing(self) -> Iterator[dict]:
        content = yaml.safe_load((self.folder / "meltano.yml").read_text())
        yield content
        self._save(content)

    def set(self, name: str, **keys: object) -> None:
        """Sets keys of a plugin's entry, such as `select` or `metadata`."""
        with self.editing() as content:
            _plugin(content, name).update(keys)

    def configure(self, name: str, **settings: object) -> None:
        with self.editing() as content:
            _plugin(content, name).setdefault("config", {}).update(settings)

    @contextmanager
    def started(self, *arguments: str, **env: str) -> Iterator["Running"]:
        with subprocess.Popen(
            [MELTANO, "--log-format=json", *arguments],
            cwd=self.folder,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                yield Running(process)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # Its plugins too.

    def attempt(self, *arguments: str, **env: str) -> Outcome:
        with self.started(*arguments, **env) as running:
            return running.finish()

    def succeed(self, *arguments: str, **env: str) -> Outcome:
        outcome = self.attempt(*arguments, **env)
        assert outcome.status == 0, outcome.log
        return outcome

    def fail(self, *arguments: str, **env: str) -> Outcome:
        outcome = self.attempt(*arguments, **env)
        assert outcome.status != 0, outcome.log
        return outcome

    def _save(self, content: dict) -> None:
        (self.folder / "meltano.yml").write_text(yaml.safe_dump(content, sort_keys=False))


@dataclass
class Running:
    process: subprocess.Popen

    def finish(self) -> Outcome:
        stdout, stderr = self.process.communicate(timeout=LONGEST_RUN_SECONDS)
        return Outcome(self.process.returncode, stdout, "\n".join(map(_message, stderr.splitlines())))


def _message(line: str) -> str:
    """Read from JSON, since Meltano's plain format wraps and pads its lines."""
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(line)["event"])
    return line


def _plugins(content: dict) -> list[dict]:
    return [plugin for plugins in content["plugins"].values() for plugin in plugins]


def _plugin(content: dict, name: str) -> dict:
    return next(plugin for plugin in _plugins(content) if plugin["name"] == name)
