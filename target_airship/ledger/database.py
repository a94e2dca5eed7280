"""One connection to the ledger, and the few things that SQLite and PostgreSQL do differently."""

import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import msgspec
import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from airship_plugin.errors import Failure

LOCK_WAIT_SECONDS = 10.0

_BUSY_SECONDS = 900  # Another sync's plan for millions of rows can hold SQLite's one write lock for a while.
_ROWS_AT_A_TIME = 10_000
_ROWS_WORTH_ANALYZING = 500

_Line = TypeVar("_Line")


class LedgerError(Failure):
    pass


class Database(ABC):
    """Transactions are explicit, and the connection is never reopened: its locks would be gone."""

    _SETUP: ClassVar[tuple[str, ...]]
    _BEGIN_WRITING: ClassVar[str]
    _EMPTY: ClassVar[str]

    def __init__(self, url: sa.URL, name: str, **connect_args: Any) -> None:
        self.name = name
        self._depth = 0
        self._resources = ExitStack()
        with self._translated():
            engine = sa.create_engine(
                url,
                poolclass=sa.NullPool,
                isolation_level="AUTOCOMMIT",
                hide_parameters=True,
                connect_args=connect_args,
            )
            self._connection = self._resources.enter_context(engine.connect())
        try:
            for statement in self._SETUP:
                self.sql(statement)
        except LedgerError:
            self.close()
            raise

    def run(self, statement: sa.Executable, parameters: Sequence[dict[str, Any]] | None = None) -> int:
        """Returns the number of rows changed."""
        with self._translated():
            options = {"preserve_rowcount": True}
            return self._connection.execute(statement, parameters, execution_options=options).rowcount

    def all(self, query: sa.Executable) -> Sequence[Any]:
        with self._translated():
            return self._connection.execute(query).all()

    def scalar(self, query: sa.Executable) -> Any:
        with self._translated():
            return self._connection.scalar(query)

    def count(self, source: sa.FromClause, *conditions: sa.ColumnElement[bool]) -> int:
        return int(self.scalar(sa.select(sa.func.count()).select_from(source).where(*conditions)))

    def pages(self, query: sa.Select[Any], line: type[_Line]) -> Iterator[list[_Line]]:
        """The query's rows in order of its first column, a unique number. They may be changed between pages.

        Each page comes as one JSON value: fetching row by row would fight the senders for the GIL.
        """
        by, last = query.selected_columns[0], -1
        decode = msgspec.json.Decoder(list[line]).decode  # type: ignore[valid-type]
        while True:
            some = query.where(by > last).order_by(by).limit(_ROWS_AT_A_TIME).subquery()
            ((last, text),) = self.all(sa.select(sa.func.max(some.c[0]), self._as_json(some)))
            if last is None:
                return
            yield decode(text)

    def sql(self, statement: str) -> None:
        with self._translated():
            self._connection.exec_driver_sql(statement).close()

    def has(self, table: sa.Table) -> bool:
        with self._translated():
            return sa.inspect(self._connection).has_table(table.name)

    def create(self, table: sa.Table) -> None:
        with self._translated():
            table.create(self._connection)

    def empty(self, table: sa.Table) -> None:
        self.sql(f"{self._EMPTY} {table.name}")

    def fill(self, table: sa.Table, query: sa.SelectBase) -> int:
        """Replace a scratch table's rows."""
        self.empty(table)
        filled = self.run(table.insert().from_select(table.c.keys(), query))
        self.analyze(table, filled)
        return filled

    @contextmanager
    def transaction(self, *, keep: bool = True, scratch_only: bool = False) -> Iterator[None]:
        """Nests. Undone by an exception, or if `keep` is false."""
        point = f"SAVEPOINT depth_{self._depth}"
        outermost = "BEGIN" if scratch_only else self._BEGIN_WRITING
        begin, commit, undo = (
            (point, f"RELEASE {point}", f"ROLLBACK TO {point}")
            if self._depth
            else (outermost, "COMMIT", "ROLLBACK")
        )
        self.sql(begin)
        self._depth += 1
        try:
            yield
            self.sql(commit if keep else undo)
        except BaseException:
            with suppress(LedgerError):  # A full disk or a lost connection has undone it already.
                self.sql(undo)
            raise
        finally:
            self._depth -= 1

    def close(self) -> None:
        with suppress(SQLAlchemyError):
            self._resources.close()

    @abstractmethod
    def upsert(self, table: sa.Table) -> Any:
        """An INSERT that has `on_conflict_do_update`."""

    @abstractmethod
    def load(self, table: sa.Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
        """Insert in bulk, the quickest way that the database has."""

    @abstractmethod
    def among(self, column: sa.ColumnElement[Any], values: Sequence[int | str]) -> sa.ColumnElement[bool]:
        """IN, for any number of values."""

    @abstractmethod
    def _as_json(self, rows: sa.Subquery) -> sa.ColumnElement[str]:
        """An array of arrays, in the subquery's order."""

    @abstractmethod
    def try_lock(self, sync_id: int) -> bool:
        """Held until the connection or the process ends."""

    @abstractmethod
    def founding(self) -> AbstractContextManager[None]:
        """A transaction in which nobody else can create the tables."""

    @abstractmethod
    def analyze(self, table: sa.Table, rows_changed: int) -> None:
        """Tell the query planner about new rows."""

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, OSError, self._driver_error()) as error:
            cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0].rstrip(".")
            raise LedgerError(
                f"Cannot use the ledger ({self.name}): {cause}. Check `ledger_url`, and that the ledger "
                "can be reached, can be written to and has room."
            ) from None

    def _driver_connection(self) -> Any:
        return self._connection.connection.driver_connection

    @abstractmethod
    def _driver_error(self) -> type[Exception]: ...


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
    _ROWS_PER_INSERT = 100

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
        from sqlalchemy.dialects.sqlite import insert

        return insert(table)

    def load(self, table: sa.Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
        marks = f"({','.join('?' * len(columns))})"
        with self.transaction(scratch_only=True), self._translated():
            execute = self._driver_connection().execute
            for start in range(0, len(rows), self._ROWS_PER_INSERT):
                some = rows[start : start + self._ROWS_PER_INSERT]
                statement = (
                    f"INSERT INTO {table.name} ({','.join(columns)}) VALUES {','.join([marks] * len(some))}"
                )
                execute(statement, [*chain.from_iterable(some)])

    def among(self, column: sa.ColumnElement[Any], values: Sequence[int | str]) -> sa.ColumnElement[bool]:
        each = sa.func.json_each(msgspec.json.encode(values).decode()).table_valued("value")
        return column.in_(sa.select(each.c.value))

    def _as_json(self, rows: sa.Subquery) -> sa.ColumnElement[str]:
        return sa.func.json_group_array(sa.func.json_array(*rows.c))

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

    def _driver_error(self) -> type[Exception]:
        return sqlite3.Error


class PostgreSQL(Database):
    _SETUP = (
        "SET temp_buffers = '128MB'",
        "SET work_mem = '64MB'",
        "SET jit = off",
        # The server keeps the locks of a machine that has vanished until it gives up on it: by default, hours.
        "SET tcp_keepalives_idle = 60",
        "SET tcp_keepalives_interval = 10",
        "SET tcp_keepalives_count = 12",
        "SET tcp_user_timeout = '180s'",
    )
    _BEGIN_WRITING = "BEGIN"
    _EMPTY = "TRUNCATE"  # Nothing vacuums temporary tables.

    def __init__(self, url: sa.URL) -> None:
        name = f"PostgreSQL database {url.database} on {url.host or url.query.get('host', 'this machine')}"
        # Without these, a network that goes silent would hang the run. The URL can override them.
        patience = {
            "connect_timeout": 20,
            "keepalives_idle": 30,
            "keepalives_interval": 10,
            "keepalives_count": 6,
            "tcp_user_timeout": 90_000,
        }
        arguments = {option: value for option, value in patience.items() if option not in url.query}
        super().__init__(url.set(drivername="postgresql+psycopg"), name, prepare_threshold=None, **arguments)
        # Or a killed run's last statement would run to its end. Not every server has the setting.
        with suppress(LedgerError):
            self.sql("SET client_connection_check_interval = '1s'")
        self._wait_for_locks_until = time.monotonic() + LOCK_WAIT_SECONDS

    def upsert(self, table: sa.Table) -> Any:
        from sqlalchemy.dialects.postgresql import insert

        return insert(table)

    def load(self, table: sa.Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
        with (
            self._translated(),
            self._driver_connection()
            .cursor()
            .copy(f"COPY {table.name} ({','.join(columns)}) FROM STDIN") as copy,
        ):
            for row in rows:
                copy.write_row(row)

    def among(self, column: sa.ColumnElement[Any], values: Sequence[int | str]) -> sa.ColumnElement[bool]:
        return column == sa.any_(sa.literal(list(values), sa.ARRAY(column.type)))

    def _as_json(self, rows: sa.Subquery) -> sa.ColumnElement[str]:
        from sqlalchemy.dialects.postgresql import aggregate_order_by

        return sa.cast(
            sa.func.json_agg(aggregate_order_by(sa.func.json_build_array(*rows.c), rows.c[0])), sa.Text
        )

    def try_lock(self, sync_id: int) -> bool:
        # A run that has just ended still holds its locks, until the server has noticed and cleaned up.
        attempt = sa.select(sa.func.pg_try_advisory_lock(sa.cast(sync_id, sa.BigInteger)))
        while not (taken := bool(self.scalar(attempt))) and time.monotonic() < self._wait_for_locks_until:
            time.sleep(0.05)
        return taken

    @contextmanager
    def founding(self) -> Iterator[None]:
        with self.transaction():
            self.sql("SELECT pg_advisory_xact_lock(hashtext('airship_ledger'), 0)")
            yield

    def analyze(self, table: sa.Table, rows_changed: int) -> None:
        if rows_changed >= _ROWS_WORTH_ANALYZING:
            keys = [
                name for name in ("id", "sync_id", "key", "subject", "state", "verdict") if name in table.c
            ]
            self.sql(f"ANALYZE (SKIP_LOCKED) {table.name} ({','.join(keys)})")

    def _driver_error(self) -> type[Exception]:
        import psycopg

        return psycopg.Error
