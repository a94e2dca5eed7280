"""Writes a ledger in today's format as SQL, for later releases to open: python -m survival.keepsake.

Run it when a new format is released, and add that to `RELEASED_FORMATS`. Its files then stay in tests/stored for good.
"""

import json
import signal
import sqlite3
import subprocess
import sys
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from airship_sandbox import Sandbox
from survival import forbid
from survival.cases import Case
from survival.inside import Conditions
from survival.processes import Ending, Process
from target_airship.ledger.tables import FORMAT_VERSION
from tests.support.postgres import NOT_INSTALLED, Database, find_programs, running_server

FOLDER = Path(__file__).parents[1] / "tests" / "stored"
RELEASED_FORMATS = (1, 2)
WRITTEN_AT = 1_750_000_000
"""The date that the target is given, since what it keeps of events and messages expires."""

_PORT = 1
"""The target is always given this one, and led to the sandbox's, since a history belongs to one `api_url`."""

_SEND = {"initial": "send"}
SYNCS = {
    "profiles": Case("named_users", "mirror", {"on_remove": "clear"}),
    "tags": Case("tags", "mirror"),
    "subscriptions": Case("subscription_lists", "upsert"),
    "events": Case("custom_events", "stream"),
    "pushes": Case("templated_push", "upsert", _SEND),
    "broadcasts": Case("push", "upsert", _SEND),
    "sequences": Case("sequence", "upsert"),
    "members": Case("static_list", "mirror"),
    # Since format 2.
    "numbers": Case("sms_channels", "upsert"),
    "erasures": Case("named_users", "remove", {"on_remove": "uninstall"}),
}
DELIVERED, REJECTED, IN_DOUBT, CRASHED, UNSENT, ERASED = [0, 2, 4], 7, 10, 12, 14, 30


class Keeper:
    """Runs one of the syncs against one ledger."""

    def __init__(self, sandbox: Sandbox, folder: Path, ledger_url: str, date: float) -> None:
        self._sandbox = sandbox
        self._folder = folder
        self._ledger_url = ledger_url
        self._date = date

    def run(
        self, name: str, rows: Iterable[int], *flags: str, whole: bool = True, killed_after: int = 0
    ) -> Ending:
        """`whole` gives the proof that the rows are a whole model. `killed_after` is a number of push requests."""
        keys, case, rows = self._sandbox.credentials, SYNCS[name], list(rows)
        config = {
            "api_url": f"http://127.0.0.1:{_PORT}",
            "app_key": keys.app_key,
            "client_id": keys.client_id,
            "client_secret": keys.client_secret,
            "ledger_url": self._ledger_url,
            "max_retries": 0,
            "max_rejected_percent": 100,
            "syncs": [case.settings | {"name": name, "key": ["id"]}],
        }
        proof = {"_row_count": len(rows)} if whole else {}
        records = [{"id": row, **proof, **case.record(row, 0)} for row in rows]
        conditions = Conditions(date=self._date, ports={_PORT: self._sandbox.port})
        with Process("target", self._folder, config, *flags, conditions=conditions) as process:
            if killed_after:
                kill = {"when": "after", "hook": lambda _: process.signal(signal.SIGKILL)}
                self._sandbox.faults.add(path="/api/push", skip=killed_after - 1, **kill)
            process.feed([json.dumps(records).encode()])
            return process.end()


def fill(ledger_url: str) -> None:
    with TemporaryDirectory() as folder, Sandbox() as sandbox:
        keeper, known = Keeper(sandbox, Path(folder), ledger_url, WRITTEN_AT), [*DELIVERED, REJECTED]
        for name in SYNCS:
            first = keeper.run(name, [ERASED] if name == "erasures" else known, "--allow-first-run")
            forbid(f"The first run of {name} failed", first.code and first.stderr)
        # After two that set the rejected row apart.
        sandbox.faults.add(path="/api/push", status=500, when="after", skip=2)
        keeper.run("pushes", [IN_DOUBT], whole=False)
        # The first retries the rejected row.
        keeper.run("broadcasts", [CRASHED], whole=False, killed_after=2)
        sandbox.faults.add(status=429, times=None)
        for name in ("events", "pushes", "sequences"):
            keeper.run(name, [UNSENT], whole=False)
        for name in ("profiles", "tags"):  # The last delivered row leaves, and Airship is not told.
            keeper.run(name, [*DELIVERED[:-1], REJECTED, UNSENT])


def sqlite_dump() -> str:
    with TemporaryDirectory() as folder:
        fill(f"sqlite:///{folder}/ledger.db")
        with closing(sqlite3.connect(f"{folder}/ledger.db")) as ledger:
            return "\n".join(["PRAGMA journal_mode = WAL;", *ledger.iterdump(), ""])


def postgresql_dump(programs: Path, database: Database) -> str:
    fill(database.url)
    command = [programs / "pg_dump", "--inserts", "--no-owner", "--no-privileges", database.url]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    # Without what suits only psql, or only this version of the server.
    noise = ("--", "\\", "SET ", "SELECT pg_catalog.set_config")
    return "".join(f"{line}\n" for line in lines if line and not line.startswith(noise))


def main() -> None:
    if FORMAT_VERSION in RELEASED_FORMATS:
        sys.exit(f"Format {FORMAT_VERSION} has been released, so its files must stay as they are.")
    programs = find_programs() or sys.exit(NOT_INSTALLED)
    with running_server(programs) as server:
        dumps = {"sqlite": sqlite_dump(), "postgresql": postgresql_dump(programs, server)}
    for dialect, dump in dumps.items():
        (FOLDER / f"ledger-{FORMAT_VERSION}.{dialect}.sql").write_text(dump)


if __name__ == "__main__":
    main()
