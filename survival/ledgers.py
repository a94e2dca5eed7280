"""A ledger as the trials see it from outside."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from survival import Broken, forbid
from survival.processes import wait_until
from tests.support.postgres import Database

_OTHER_SESSIONS = """
    from pg_stat_activity
    where datname = current_database() and backend_type = 'client backend' and pid <> pg_backend_pid()
"""


class SQLiteLedger:
    cut = None

    def __init__(self, folder: Path) -> None:
        self.path = folder / "ledger.db"
        self.url = f"sqlite:///{self.path}"

    def check(self) -> None:
        """On a copy, so that recovering the real one is left to the next run."""
        with TemporaryDirectory() as folder:
            for file in self.path.parent.glob("ledger.db*"):
                if file.is_file():
                    shutil.copy(file, folder)
            try:
                with closing(sqlite3.connect(Path(folder, self.path.name))) as copy:
                    findings = copy.execute("pragma integrity_check").fetchall()
            except sqlite3.DatabaseError as error:
                raise Broken(f"The ledger is damaged: {error}") from None
        forbid("The ledger is damaged", findings != [("ok",)] and findings)


class PostgreSQLLedger:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.url = database.url

    def cut(self) -> None:
        self._database.execute(f"select pg_terminate_backend(pid) {_OTHER_SESSIONS}")

    def check(self) -> None:
        """Its pages are the server's to keep sound. What a run could leave behind is a lock."""
        wait_until(lambda: not self._database.execute(f"select 1 {_OTHER_SESSIONS}"), "its session to end")


Ledger = SQLiteLedger | PostgreSQLLedger
