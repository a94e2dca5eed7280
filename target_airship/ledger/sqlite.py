"""The ledger in a file."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from target_airship.ledger.database import Condition, Database, LedgerError, Query
from target_airship.ledger.hashes import hashed

_BUSY_MILLISECONDS = 60_000  # For a reader, which waits only while another run opens or closes the file.
_ATTEMPT_MILLISECONDS = 200
_SCRUB_MILLISECONDS = 10_000
_ROWS_PER_INSERT = 100
_FREE_PAGES_WORTH_RETURNING = 64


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
    _BEGIN_READING = "BEGIN"
    _EMPTY = "DELETE FROM"
    _DRIVER_ERROR = sqlite3.Error

    def __init__(self, path: Path, *, create: bool, stop: threading.Event | None = None) -> None:
        self._path = path
        self.name = str(path)
        if create:
            with self._translated():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                # Closing any descriptor of a file drops all of this process's locks on it, so touch only a new one.
                if not path.exists():
                    path.touch(mode=0o600)
        url = sa.URL.create("sqlite", database=str(path))
        super().__init__(url, self.name, stop, timeout=_BUSY_MILLISECONDS / 1000, check_same_thread=False)
        self._driver.create_function("hashed", 1, hashed, deterministic=True)
        if create and not self.scalar(sa.text("PRAGMA page_count")):
            with suppress(LedgerError):  # Fails at once if another new run is doing the same.
                self.sql("PRAGMA auto_vacuum = INCREMENTAL")
                self.sql("PRAGMA journal_mode = WAL")

    def upsert(self, table: sa.Table) -> Any:
        return insert(table)

    def load(self, table: sa.Table, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        start, marks = (
            f"INSERT INTO {table.name} ({','.join(columns)}) VALUES ",
            f"({','.join('?' * len(columns))})",
        )
        with self.transaction(writes=False), self._translated():
            for at in range(0, len(rows), _ROWS_PER_INSERT):
                some = rows[at : at + _ROWS_PER_INSERT]
                self._driver.execute(start + ",".join([marks] * len(some)), [*chain.from_iterable(some)])

    def delete_all_of(self, column: sa.Column[int], value: int) -> None:
        """With no condition, SQLite frees whole pages and looks at no row."""
        has_others = self.any(column < value) or self.any(column > value)
        self.run(column.table.delete().where(column == value) if has_others else column.table.delete())

    def among(self, column: sa.ColumnElement[Any], values: Sequence[int | str]) -> Condition:
        each = sa.func.json_each(msgspec.json.encode(values).decode()).table_valued("value")
        return column.in_(sa.select(each.c.value))

    def elements(self, array: sa.ColumnElement[Any]) -> tuple[sa.FromClause, Any, Any]:
        each = sa.func.json_each(array).table_valued("value", "key")
        return each, each.c.value, each.c.key

    def element(self, array: sa.ColumnElement[Any], place: sa.ColumnElement[Any]) -> sa.ColumnElement[str]:
        return sa.func.json_extract(array, sa.func.printf("$[%d]", place))

    def contains(self, text: sa.ColumnElement[Any], part: sa.ColumnElement[Any]) -> Condition:
        return sa.func.instr(text, part) > 0

    def hashed(self, text: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
        return sa.func.hashed(text, type_=sa.Text)

    def analyze(self, table: sa.Table, rows_changed: int) -> None:
        pass  # Its plans follow the indexes.

    def shrink(self) -> None:
        if self.scalar(sa.text("PRAGMA freelist_count")) > _FREE_PAGES_WORTH_RETURNING:
            # As a script, since the statement frees one page for each row that is fetched from it.
            self._unless_busy(lambda: self._driver.executescript("PRAGMA incremental_vacuum"))

    def scrub(self) -> bool:
        def rewrite() -> bool:
            self._driver.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
            is_blocked, *_ = self._driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            return not is_blocked

        return bool(self._unless_busy(rewrite, _SCRUB_MILLISECONDS))

    def _try_to_begin(self, *, alone: bool) -> bool:
        return bool(self._unless_busy(lambda: self._driver.execute("BEGIN IMMEDIATE")))

    def _unless_busy(self, write: Callable[[], object], milliseconds: int = _ATTEMPT_MILLISECONDS) -> object:
        """None if another connection keeps the write lock for that long."""
        with self._translated():
            self._driver.execute(f"PRAGMA busy_timeout = {milliseconds}")
            try:
                return write()
            except sqlite3.OperationalError as error:
                _raise_unless_busy(error)
                return None
            finally:
                self._driver.execute(f"PRAGMA busy_timeout = {_BUSY_MILLISECONDS}")

    def _try_lock(self, sync_id: int, *, patient: bool) -> Callable[[], object] | None:
        # An empty database beside the ledger: SQLite's own file lock works everywhere and dies with us.
        folder = self._path.resolve().with_name(self._path.resolve().name + ".locks")
        with self._translated():
            folder.mkdir(mode=0o700, exist_ok=True)
            lock = sqlite3.connect(
                folder / str(sync_id), timeout=0, isolation_level=None, check_same_thread=False
            )
            self._resources.callback(lock.close)
            try:
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                _raise_unless_busy(error)
                return None
        return lock.close

    def _scan(self, query: Query, at_a_time: int) -> Iterator[Sequence[Any]]:
        with self._connection.execute(query) as result:
            yield from result.partitions(at_a_time)

    def _size(self, text: sa.ColumnElement[Any]) -> sa.ColumnElement[int]:
        return sa.func.length(sa.cast(text, sa.LargeBinary))  # Quicker than counting characters.

    def _as_json(self, rows: sa.Subquery) -> sa.ColumnElement[str]:
        return sa.func.json_group_array(sa.func.json_array(*rows.c))

    def _in_index_order(self) -> AbstractContextManager[None]:
        return nullcontext()


def _raise_unless_busy(error: sqlite3.OperationalError) -> None:
    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
        raise error
