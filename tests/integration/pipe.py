"""`tap-airship-rtds | target-postgres`, as a shell runs it."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support import meltano

PIPELINE = """
set -eo pipefail
[ -f state.json ] && state="--state state.json"
"$1" --config tap.json $state | tee messages.jsonl | "$2" --config postgres.json > states.jsonl
tail -n 1 states.jsonl > state.json
"""


def load(sandbox, postgres, folder: Path, **settings) -> list[str]:
    """Loads the `airship` schema from where the last call left off. Gives the IDs that the tap read."""
    if not meltano.is_installed():
        pytest.skip(meltano.NOT_INSTALLED)
    keys = sandbox.credentials
    tap = {"api_url": sandbox.url, "app_key": keys.app_key, "access_token": keys.rtds_token} | settings
    target = {"sqlalchemy_url": postgres.url, "default_target_schema": "airship"}
    (folder / "tap.json").write_text(json.dumps(tap))
    (folder / "postgres.json").write_text(json.dumps(target))
    commands = [meltano.EXECUTABLES[name] for name in ("tap-airship-rtds", "target-postgres")]
    shell = subprocess.run(
        ["bash", "-c", PIPELINE, "-", *commands], cwd=folder, capture_output=True, text=True
    )
    assert shell.returncode == 0, shell.stderr
    messages = map(json.loads, (folder / "messages.jsonl").read_bytes().splitlines())
    return [message["record"]["id"] for message in messages if message["type"] == "RECORD"]
