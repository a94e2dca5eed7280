"""The ledger on a server."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSON, aggregate_order_by, insert

from target_airship.ledger import tables
from target_airship.ledger.database import Condition, Database, LedgerError, Query
from target_airship.ledger.hashes import HASH_LENGTH

LOCK_WAIT_SECONDS = 10.0

_ROWS_WORTH_ANALYZING = 500
_ROWS_THAT_ARE_BULK = 2000
_BULKY = ("body", "source", "request", "reason", "record")  # Slow to analyze, and no plan depends on them.
_ATTEMPT_SECONDS = 0.05
_WRITERS = "hashtext('airship_ledger'), 0"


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
    _BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ"
    _EMPTY = "TRUNCATE"  # Nothing vacuums temporary tables.
    _DRIVER_ERROR = psycopg.Error

    def __init__(self, url: sa.URL, stop: threading.Event | None = None) -> None:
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
        url = url.set(drivername="postgresql+psycopg")
        super().__init__(url, name, stop, client_encoding="utf8", prepare_threshold=None, **arguments)
        if (encoding := self.scalar(sa.text("SHOW server_encoding"))) != "UTF8":
            self.close()
            raise LedgerError(
                f"Cannot use the ledger ({name}): its encoding is {encoding}. Create one with ENCODING 'UTF8'."
            )
        # Without this setting, a killed run's last statement would run to its end. Not every server has it.
        with suppress(LedgerError):
            self.sql("SET client_connection_check_interval = '1s'")
        self._wait_for_locks_until = time.monotonic() + LOCK_WAIT_SECONDS

    def upsert(self, table: sa.Table) -> Any:
        return insert(table)

    def load(self, table: sa.Table, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        with (
            self._translated(),
            self._driver.cursor().copy(f"COPY {table.name} ({','.join(columns)}) FROM STDIN") as copy,
        ):
            for row in rows:
                copy.write_row(row)

    def among(self, column: sa.ColumnElement[Any], values: Sequence[int | str]) -> Condition:
        return column == sa.any_(sa.literal(list(values), sa.ARRAY(column.type)))

    def elements(self, array: sa.ColumnElement[Any]) -> tuple[sa.FromClause, Any, Any]:
        numbers = sa.cast(sa.func.translate(array, "[]", "{}"), sa.ARRAY(sa.BigInteger))
        each = sa.func.unnest(numbers).table_valued("number", with_ordinality="place").render_derived()
        return each, each.c.number, each.c.place - 1

    def element(self, array: sa.ColumnElement[Any], place: sa.ColumnElement[Any]) -> sa.ColumnElement[str]:
        return sa.cast(array, JSON).op("->>", return_type=sa.Text)(sa.cast(place, sa.Integer))

    def contains(self, text: sa.ColumnElement[Any], part: sa.ColumnElement[Any]) -> Condition:
        return sa.func.strpos(text, part) > 0

    def hashed(self, text: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
        digest = sa.func.encode(sa.func.sha256(sa.func.convert_to(text, "UTF8")), "hex")
        return sa.func.left(digest, HASH_LENGTH, type_=sa.Text)

    def analyze(self, table: sa.Table, rows_changed: int) -> None:
        if rows_changed >= _ROWS_WORTH_ANALYZING:
            keys = [f'"{column.name}"' for column in table.c if column.name not in _BULKY]
            self.sql(f"ANALYZE (SKIP_LOCKED) {table.name} ({','.join(keys)})")

        if rows_changed >= _ROWS_THAT_ARE_BULK:
            # The planner underestimates joins on several columns, and would scan one table for each row of another.
            self.sql("SET enable_nestloop = off")

    def expect_few_rows(self) -> None:
        self.sql("RESET enable_nestloop")

    def shrink(self) -> None:
        pass  # The server's autovacuum does.

    def scrub(self) -> bool:
        self.sql(f"VACUUM (SKIP_LOCKED) {','.join(tables.stored.tables)}")
        return True

    def _try_to_begin(self, *, alone: bool) -> bool:
        lock = f"pg_advisory_xact_lock{'' if alone else '_shared'}({_WRITERS})"
        with self._translated():
            try:
                self._driver.execute(
                    f"BEGIN; SET LOCAL lock_timeout = '500ms'; SELECT {lock}; SET LOCAL lock_timeout = DEFAULT"
                )
            except psycopg.errors.LockNotAvailable:
                self._driver.execute("ROLLBACK")
                return False
        return True

    def _try_lock(self, sync_id: int, *, patient: bool) -> Callable[[], object] | None:
        number = sa.cast(sync_id, sa.BigInteger)

        def attempt() -> bool:
            if not (taken := bool(self.scalar(sa.select(sa.func.pg_try_advisory_lock(number))))):
                time.sleep(_ATTEMPT_SECONDS)
            return taken

        # A run that has just ended still holds its locks, until the server has noticed and cleaned up.
        if not self._wait_until(attempt, self._wait_for_locks_until - time.monotonic() if patient else 0):
            return None
        return lambda: self.scalar(sa.select(sa.func.pg_advisory_unlock(number)))

    def _scan(self, query: Query, at_a_time: int) -> Iterator[Sequence[Any]]:
        compiled = query.compile(self._connection, compile_kwargs={"render_postcompile": True})
        with self._driver.cursor(f"scan_{id(compiled)}") as cursor:
            cursor.execute(str(compiled), compiled.params)
            yield from iter(lambda: cursor.fetchmany(at_a_time), [])

    def _size(self, text: sa.ColumnElement[Any]) -> sa.ColumnElement[int]:
        return sa.func.octet_length(text)

    def _as_json(self, rows: sa.Subquery) -> sa.ColumnElement[str]:
        return sa.cast(
            sa.func.json_agg(aggregate_order_by(sa.func.json_build_array(*rows.c), rows.c[0])), sa.Text
        )

    @contextmanager
    def _in_index_order(self) -> Iterator[None]:
        with self.transaction(writes=False, keep=False):
            self.sql("SET LOCAL enable_sort = off")
            yield
