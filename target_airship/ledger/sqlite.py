"""The ledger in a file."""

import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from target_airship.ledger.database import Database, LedgerError

_BUSY_SECONDS = 900  # Another sync's plan for millions of rows can hold SQLite's one write lock for a while.
_ROWS_PER_INSERT = 100


class SQLite(Database):
    _SETUP = (
        "PRAGMA page_size = 16384",  # First: the cache's size is worked out in pages.
        "PRAGMA synchronous = FULL",
        "PRAGMA secure_delete = FAST",
        "PRAGMA journal_size_limit = 67108864",
        "PRAGMA temp.page_size = 16384",
        "PRAGMA cache_size = -32000",
        "PRAGMA temp.cache_size = -24000",
    )
    _BEGIN_WRITING = "BEGIN IMMEDIATE"
    _EMPTY = "DELETE FROM"
    _DRIVER_ERROR = sqlite3.Error

    def __init__(self, path: Path, *, create: bool) -> None:
        self._path = path
        self.name = str(path)
        if create:
            with self._translated():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not path.exists():  # Opening and closing it would drop this process's locks on it.
                    path.touch(mode=0o600)
        super().__init__(sa.URL.create("sqlite", database=str(path)), self.name, timeout=_BUSY_SECONDS)

    def upsert(self, table: sa.Table) -> Any:
        return insert(table)

    def load(self, table: sa.Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
        marks = f"({','.join('?' * len(columns))})"
        with self.transaction(scratch_only=True), self._translated():
            execute = self._driver.execute
            for start in range(0, len(rows), _ROWS_PER_INSERT):
                some = rows[start : start + _ROWS_PER_INSERT]
                statement = (
                    f"INSERT INTO {table.name} ({','.join(columns)}) VALUES {','.join([marks] * len(some))}"
                )
                execute(statement, [*chain.from_iterable(some)])

    def among(self, column: sa.ColumnElement[Any], values: Sequence[int | str]) -> sa.ColumnElement[bool]:
        each = sa.func.json_each(msgspec.json.encode(values).decode()).table_valued("value")
        return column.in_(sa.select(each.c.value))

    def _as_json(self, rows: sa.Subquery) -> sa.ColumnElement[str]:
        return sa.func.json_group_array(sa.func.json_array(*rows.c))

    def _in_index_order(self) -> AbstractContextManager[None]:
        return nullcontext()

    def try_lock(self, sync_id: int) -> bool:
        # An empty database beside the ledger: SQLite's own file lock works everywhere and dies with us.
        folder = self._path.resolve().with_name(self._path.resolve().name + ".locks")
        with self._translated():
            folder.mkdir(mode=0o700, exist_ok=True)
            lock = sqlite3.connect(folder / str(sync_id), timeout=0, isolation_level=None)
            self._resources.callback(lock.close)
            try:
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                return False
        return True

    def founding(self) -> AbstractContextManager[None]:
        with suppress(LedgerError):  # Fails at once if another new run is doing the same.
            self.sql("PRAGMA journal_mode = WAL")
        return self.transaction()

    def analyze(self, table: sa.Table, rows_changed: int) -> None:
        pass  # Its plans follow the indexes.
