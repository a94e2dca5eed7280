"""How `upgrade-1.*.sql` were written: python -m tests.stored.write_upgrade_ledgers COMMAND.

COMMAND is the `target-airship` of release 0.1.0, whose ledgers have format 1.
"""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from airship_sandbox import Sandbox
from survival.histories.terminal import Terminal
from tests.stored.scenes import (
    CURRENT,
    DELIVERED,
    IN_DOUBT,
    ORDINARY,
    RECORDING,
    REJECTED,
    SETTLED,
    UNNAMED,
    UNNAMED_SCENE,
    WAITING,
    given,
)
from tests.support.postgres import find_programs, running_server


def fill(command, folder, ledger_url):
    with Sandbox() as sandbox:

        def run(syncs, text, code):
            lenient = {"allow_first_run": True, "max_retries": 0, "max_rejected_percent": 100}
            config = Terminal(sandbox, folder, ledger_url).config(syncs, **lenient)
            (path := folder / "config.json").write_text(json.dumps(config))
            ending = subprocess.run([command, "--config", path], input=text, text=True, capture_output=True)
            assert ending.returncode == code, ending.stderr
            sandbox.faults.clear()

        def syncs(scenes):
            return [scene.sync for scene in scenes]

        for number in DELIVERED:
            sandbox.audience.add_named_user(CURRENT.user(number))
        run([*syncs(SETTLED), UNNAMED], given([*SETTLED, UNNAMED_SCENE], DELIVERED, whole=True), 0)
        run(RECORDING.sync, given([RECORDING], DELIVERED[:1]), 1)
        known = [*DELIVERED, REJECTED]
        run(syncs(ORDINARY), given(ORDINARY, known), 0)

        messages = [scene for scene in ORDINARY if scene.is_message]
        sandbox.faults.add(status=500, when="after", times=None)
        run(syncs(messages), given(messages, [IN_DOUBT], mirrored=[*known, IN_DOUBT]), 1)

        others = [scene for scene in ORDINARY if not scene.is_message]
        for scenes, mirrored in (
            (messages, [*known, IN_DOUBT, WAITING]),
            (others, [*DELIVERED[:-1], REJECTED, WAITING]),
        ):
            sandbox.faults.add(status=429, times=None)
            run(syncs(scenes), given(scenes, [WAITING], mirrored=mirrored), 1)


def main(command):
    programs = find_programs()
    with TemporaryDirectory() as name, running_server(programs) as server:
        folder = Path(name)
        fill(command, folder, f"sqlite:///{folder}/ledger.db")
        with closing(sqlite3.connect(folder / "ledger.db")) as ledger:
            keep("sqlite", ["PRAGMA journal_mode = WAL;", *ledger.iterdump()])
        fill(command, folder, server.url)
        pg_dump = [programs / "pg_dump", "--inserts", "--no-owner", "--no-privileges", server.url]
        dump = subprocess.run(pg_dump, capture_output=True, text=True, check=True).stdout.splitlines()
        only_for_psql = ("--", "\\", "SET ", "SELECT pg_catalog.set_config")
        keep("postgresql", [line for line in dump if line and not line.startswith(only_for_psql)])


def keep(dialect, statements):
    """The first line has the date, since what a ledger keeps of events and messages expires."""
    text = "\n".join([f"-- Written at {int(time.time())}", *statements, ""])
    Path(__file__).with_name(f"upgrade-1.{dialect}.sql").write_text(text)


if __name__ == "__main__":
    main(sys.argv[1])
