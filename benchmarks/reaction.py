"""From an event to its push, through `tap-airship-rtds` with `follow` piped into a `stream` sync."""

import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from airship_sandbox import Sandbox
from airship_sandbox.state.project import WELCOME_TEMPLATE
from benchmarks.measure import installed, json_file

SIZES = (40,)

_SYNC = {
    "stream": "events",
    "type": "templated_push",
    "mode": "stream",
    "where": {"type": "CUSTOM", "body_name": "cart_abandoned"},
    "values": {"template_id": WELCOME_TEMPLATE},
}
_PATIENCE_SECONDS = 30


def comparisons(rows: int, folder: Path) -> Iterator[str]:
    with Sandbox() as sandbox:
        keys = sandbox.credentials
        project = {"api_url": sandbox.url, "app_key": keys.app_key}
        reading = project | {"access_token": keys.rtds_token, "follow": True}
        sending = project | {
            "master_secret": keys.master_secret,
            "ledger_url": f"sqlite:///{folder}/ledger.db",
        }
        with (
            _started("tap-airship-rtds", reading, folder) as tap,
            _started("target-airship", sending | {"syncs": [_SYNC]}, folder, stdin=tap.stdout) as target,
        ):
            try:
                _react(sandbox, 0)  # Awaits start-up.
                seconds = [_react(sandbox, number) for number in range(1, rows + 1)]
            finally:
                tap.terminate()
                target.communicate()
    figures = f"median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s"
    yield f"From event to push, over {rows} events: {figures}."


def _started(command: str, config: dict, folder: Path, stdin: object = None) -> subprocess.Popen:
    arguments = [installed(command), "--config", json_file(folder / f"{command}.json", config)]
    return subprocess.Popen(arguments, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _react(sandbox: Sandbox, number: int) -> float:
    time.sleep(number % 7 / 20)  # To meet the target's window at every phase.
    began = time.monotonic()
    sandbox.events.add(
        type="CUSTOM", body={"name": "cart_abandoned"}, user={"named_user_id": f"user-{number}"}
    )
    while len(sandbox.pushes) <= number:
        if time.monotonic() - began > _PATIENCE_SECONDS:
            raise RuntimeError("The event led to no push.")
        time.sleep(0.002)
    return time.monotonic() - began
