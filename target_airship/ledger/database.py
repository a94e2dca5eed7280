"""One connection to the ledger, whichever database holds it."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Any, ClassVar, TypeAlias, TypeVar

import msgspec
import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from airship_plugin.errors import Failure

Condition = sa.ColumnElement[bool]
Query: TypeAlias = "sa.Select[*tuple[Any, ...]]"

_ROWS_AT_A_TIME = 10_000
_CHARACTERS_AT_A_TIME = 8 * 2**20
_SILENT_WAIT_SECONDS = 1.0
_WAIT_AFTER_SIGNAL_SECONDS = 2.0

_Row = TypeVar("_Row")
logger = logging.getLogger("target-airship")


def columns(of: Any, *names: str) -> dict[str, Any]:
    """The start of the `values` for an insert: these columns, to be copied as they are."""
    return {name: of[name] for name in names}


class LedgerError(Failure):
    pass


@lru_cache(maxsize=8)
def _engine(url: sa.URL, **connect_args: Any) -> sa.Engine:
    """Shared by the connections to one ledger, so that each statement is compiled once."""
    return sa.create_engine(
        url,
        poolclass=sa.NullPool,
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        connect_args=connect_args,
    )


class Database(ABC):
    """Transactions are explicit, and the connection is never reopened: its locks would be gone."""

    _SETUP: ClassVar[tuple[str, ...]]
    _BEGIN_READING: ClassVar[str]
    _EMPTY: ClassVar[str]
    _DRIVER_ERROR: ClassVar[type[Exception]]
    _driver: Any = None
    _fault = ""

    def __init__(self, url: sa.URL, name: str, stop: threading.Event | None, **connect_args: Any) -> None:
        self.name = name
        self._stop = stop or threading.Event()
        self._depth = 0
        self._scratch: set[str] = set()
        self._locks: dict[int, Callable[[], object]] = {}
        self._resources = ExitStack()
        with self._translated():
            engine = _engine(url, **connect_args)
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

    def sql(self, statement: str) -> None:
        with self._translated():
            self._connection.exec_driver_sql(statement).close()

    def all(self, query: sa.Executable) -> Sequence[Any]:
        with self._translated():
            return self._connection.execute(query).all()

    def scalar(self, query: sa.Executable) -> Any:
        with self._translated():
            return self._connection.scalar(query)

    def count(self, source: sa.FromClause, *conditions: Condition) -> int:
        return int(self.scalar(sa.select(sa.func.count()).select_from(source).where(*conditions)))

    def any(self, *conditions: Condition) -> bool:
        return bool(self.scalar(sa.select(sa.exists().where(*conditions))))

    def pages(
        self, query: Query, row: type[_Row], *, bulky: sa.ColumnElement[Any] | None = None
    ) -> Iterator[list[_Row]]:
        """The query's rows in order of its first column, a unique number. They may be changed between pages.

        A page is cut short where the text in `bulky` would take too much memory. Each comes as one JSON value,
        since fetching row by row would fight the threads that send requests for the GIL.
        """
        by, last = query.selected_columns[0], -1
        decode = msgspec.json.Decoder(list[row]).decode  # type: ignore[valid-type]
        while True:
            rest = query.where(by > last).order_by(by)
            with self._in_index_order():
                most = _ROWS_AT_A_TIME if bulky is None else self._fitting(rest, bulky)
                some = rest.limit(most).subquery()
                ((last, text),) = self.all(sa.select(sa.func.max(some.c[0]), self._as_json(some)))
            if last is None:
                return
            yield (page := decode(text))
            if len(page) < most:
                return

    def _fitting(self, rows: Query, bulky: sa.ColumnElement[Any]) -> int:
        most = _ROWS_AT_A_TIME
        while most > 1:
            sizes = rows.with_only_columns(self._size(bulky).label("size")).limit(most).subquery()
            ((found, size),) = self.all(sa.select(sa.func.count(), sa.func.sum(sizes.c.size)))
            if (size or 0) <= _CHARACTERS_AT_A_TIME:
                break
            most = max(1, found * _CHARACTERS_AT_A_TIME // size * 9 // 10)
        return most

    def scan(self, query: Query, *, at_a_time: int = 1000) -> Iterator[Sequence[Any]]:
        """The rows of any query, in lots. Call it inside a transaction, and leave its tables as they are."""
        with self._translated():
            yield from self._scan(query, at_a_time)

    def insert(
        self,
        table: sa.Table,
        values: Mapping[str, Any],
        source: sa.FromClause,
        *conditions: Condition,
        order: Sequence[Any] = (),
        on_conflict: Callable[[Any], Mapping[str, Any]] | None = None,
    ) -> int:
        """INSERT from a SELECT of `values`, which are expressions or constants.

        `on_conflict` takes the columns of the row that was to be inserted, and gives the updates.
        """
        selected = (
            value if isinstance(value, sa.ColumnElement) else sa.literal(value, table.c[name].type)
            for name, value in values.items()
        )
        # SQLite needs a WHERE to tell ON CONFLICT from the ON of a join.
        query = sa.select(*selected).select_from(source).where(sa.true(), *conditions).order_by(*order)
        insert = self.upsert(table).from_select(list(values), query)
        if on_conflict and (updates := on_conflict(insert.excluded)):
            insert = insert.on_conflict_do_update(index_elements=table.primary_key, set_=updates)
        elif on_conflict:
            insert = insert.on_conflict_do_nothing()
        inserted = self.run(insert)
        self.analyze(table, inserted)
        return inserted

    def put(self, table: sa.Table, rows: Sequence[dict[str, Any]]) -> None:
        """Insert rows, or update those that are there."""
        if rows:
            insert = self.upsert(table)
            updates = {name: insert.excluded[name] for name in rows[0] if not table.c[name].primary_key}
            self.run(insert.on_conflict_do_update(index_elements=table.primary_key, set_=updates), rows)

    def delete_all_of(self, column: sa.Column[int], value: int) -> None:
        """The column must lead an index."""
        self.run(column.table.delete().where(column == value))

    def has(self, table: sa.Table) -> bool:
        with self._translated():
            return sa.inspect(self._connection).has_table(table.name)

    def create(self, table: sa.Table) -> None:
        with self._translated():
            table.create(self._connection)

    def empty(self, table: sa.Table) -> None:
        """Have a temporary table ready for use."""
        if table.name in self._scratch:
            self.sql(f"{self._EMPTY} {table.name}")
        else:
            with self._translated():
                self._connection.execute(sa.schema.CreateTable(table, if_not_exists=True))
            self._scratch.add(table.name)

    def fill(self, table: sa.Table, query: sa.SelectBase) -> int:
        """Replace a temporary table's rows."""
        self.empty(table)
        filled = self.run(table.insert().from_select(table.c.keys(), query))
        self.analyze(table, filled)
        return filled

    @contextmanager
    def transaction(self, *, writes: bool = True, alone: bool = False, keep: bool = True) -> Iterator[None]:
        """Nests. It is undone by an exception, or if `keep` is false.

        Every change to a stored table needs one that `writes`. With `alone`, no other run writes meanwhile.
        """
        point = f"SAVEPOINT depth_{self._depth}"
        commit, undo = (f"RELEASE {point}", f"ROLLBACK TO {point}") if self._depth else ("COMMIT", "ROLLBACK")
        if self._depth or not writes:
            self.sql(point if self._depth else self._BEGIN_READING)
        else:
            self._wait_until(lambda: self._try_to_begin(alone=alone))
        self._depth += 1
        scratch_before = set(self._scratch)
        try:
            yield
            self.sql(commit if keep else undo)
        except BaseException:
            keep = False
            with suppress(LedgerError):  # A full disk or a lost connection has undone it already.
                self.sql(undo)
            raise
        finally:
            self._depth -= 1
            if not keep:  # The temporary tables that it created are gone too.
                self._scratch = scratch_before

    def try_lock(self, sync_id: int, *, patient: bool = True) -> bool:
        """Held until `unlock`, or until the connection or the process ends. False if anyone has it, even we."""
        if sync_id in self._locks or not (unlock := self._try_lock(sync_id, patient=patient)):
            return False
        self._locks[sync_id] = unlock
        return True

    def unlock(self, sync_id: int) -> None:
        with self._translated():
            self._locks.pop(sync_id)()

    def close(self) -> None:
        with suppress(SQLAlchemyError):
            self._resources.close()

    def _wait_until(self, attempt: Callable[[], bool], seconds: float = float("inf")) -> bool:
        """Each attempt waits a moment itself."""
        began, has_spoken = time.monotonic(), False
        while not (done := attempt()) and (waited := time.monotonic() - began) < seconds:
            if waited > _SILENT_WAIT_SECONDS and not has_spoken:
                has_spoken = True
                logger.info("Waiting for another run to let go of the ledger (%s).", self.name)
            # Not at once: the outcomes of requests that were in flight are worth a short wait.
            if waited > _WAIT_AFTER_SIGNAL_SECONDS and self._stop.is_set():
                raise LedgerError(f"Stopped by a signal while waiting for the ledger ({self.name}).")
        return done

    @abstractmethod
    def upsert(self, table: sa.Table) -> Any:
        """An INSERT that has `on_conflict_do_update`."""

    @abstractmethod
    def load(self, table: sa.Table, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        """Insert in bulk, the quickest way that the database has."""

    @abstractmethod
    def among(self, column: sa.ColumnElement[Any], values: Sequence[int | str]) -> Condition:
        """IN, for any number of values."""

    @abstractmethod
    def elements(self, array: sa.ColumnElement[Any]) -> tuple[sa.FromClause, Any, Any]:
        """For a JSON array of numbers: a table to join, and its columns for each number and its place from 0."""

    @abstractmethod
    def element(self, array: sa.ColumnElement[Any], place: sa.ColumnElement[Any]) -> sa.ColumnElement[str]:
        """One text of a JSON array."""

    @abstractmethod
    def contains(self, text: sa.ColumnElement[Any], part: sa.ColumnElement[Any]) -> Condition: ...

    @abstractmethod
    def hashed(self, text: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
        """`hashes.hashed`, in SQL."""

    @abstractmethod
    def analyze(self, table: sa.Table, rows_changed: int) -> None:
        """Tell the query planner about new rows."""

    def expect_few_rows(self) -> None:  # noqa: B027 (only PostgreSQL needs telling)
        """Undo what `analyze` concluded from a large window."""

    @abstractmethod
    def shrink(self) -> None:
        """Give back the room of what was deleted, where that is cheap. Call it outside a transaction."""

    @abstractmethod
    def scrub(self) -> bool:
        """Leave no trace of what was deleted. False if another run is in the way."""

    @abstractmethod
    def _try_to_begin(self, *, alone: bool) -> bool: ...

    @abstractmethod
    def _try_lock(self, sync_id: int, *, patient: bool) -> Callable[[], object] | None:
        """Returns what unlocks it."""

    @abstractmethod
    def _scan(self, query: Query, at_a_time: int) -> Iterator[Sequence[Any]]: ...

    @abstractmethod
    def _size(self, text: sa.ColumnElement[Any]) -> sa.ColumnElement[int]: ...

    @abstractmethod
    def _as_json(self, rows: sa.Subquery) -> sa.ColumnElement[str]:
        """An array of arrays, in the subquery's order."""

    @abstractmethod
    def _in_index_order(self) -> AbstractContextManager[None]:
        """Within it, ORDER BY follows an index. Sorting all the rows for each page would take quadratic time."""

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
