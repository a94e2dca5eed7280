"""A ledger as the trials see it from outside."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from survival import Broken, forbid
from tests.support.postgres import Database

_END_OTHER_SESSIONS = """
    select pg_terminate_backend(pid) from pg_stat_activity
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
        self._database.execute(_END_OTHER_SESSIONS)

    def check(self) -> None:
        """Its pages are the server's to keep sound. A lock that is left behind fails the next run."""


Ledger = SQLiteLedger | PostgreSQLLedger
