"""One connection to the ledger, whichever database holds it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any, ClassVar, TypeVar

import msgspec
import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from airship_plugin.errors import Failure

_ROWS_AT_A_TIME = 10_000

_Line = TypeVar("_Line")


class LedgerError(Failure):
    pass


class Database(ABC):
    """Transactions are explicit, and the connection is never reopened: its locks would be gone."""

    _SETUP: ClassVar[tuple[str, ...]]
    _BEGIN_WRITING: ClassVar[str]
    _EMPTY: ClassVar[str]
    _DRIVER_ERROR: ClassVar[type[Exception]]
    _driver: Any = None
    _fault = ""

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
            self._driver = self._connection.connection.driver_connection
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
            with self._in_index_order():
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
    def _in_index_order(self) -> AbstractContextManager[None]:
        """Within it, ORDER BY follows an index. Sorting all the rows for each page would take quadratic time."""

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
        was_lost = getattr(self._driver, "closed", False)  # Then a new error would only hide why.
        try:
            yield
        except (SQLAlchemyError, OSError, self._DRIVER_ERROR) as error:
            if not was_lost:
                self._fault = str(getattr(error, "orig", None) or error)
            cause = self._fault.strip().partition("\n")[0].rstrip(".")
            raise LedgerError(
                f"Cannot use the ledger ({self.name}): {cause}. Check `ledger_url`, and that the ledger "
                "can be reached, can be written to and has room."
            ) from None
