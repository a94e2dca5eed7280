"""The ledger on a server."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import aggregate_order_by, insert

from target_airship.ledger.database import Database, LedgerError

LOCK_WAIT_SECONDS = 10.0

_ROWS_WORTH_ANALYZING = 500
_BULKY = ("body", "source", "reason")  # Slow to analyze, and no plan depends on them.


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
    _DRIVER_ERROR = psycopg.Error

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
        url = url.set(drivername="postgresql+psycopg")
        super().__init__(url, name, client_encoding="utf8", prepare_threshold=None, **arguments)
        if (encoding := self.scalar(sa.text("SHOW server_encoding"))) != "UTF8":
            self.close()
            raise LedgerError(
                f"Cannot use the ledger ({name}): its encoding is {encoding}. Create one with ENCODING 'UTF8'."
            )
        # Or a killed run's last statement would run to its end. Not every server has the setting.
        with suppress(LedgerError):
            self.sql("SET client_connection_check_interval = '1s'")
        self._wait_for_locks_until = time.monotonic() + LOCK_WAIT_SECONDS

    def upsert(self, table: sa.Table) -> Any:
        return insert(table)

    def load(self, table: sa.Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
        with (
            self._translated(),
            self._driver.cursor().copy(f"COPY {table.name} ({','.join(columns)}) FROM STDIN") as copy,
        ):
            for row in rows:
                copy.write_row(row)

    def among(self, column: sa.ColumnElement[Any], values: Sequence[int | str]) -> sa.ColumnElement[bool]:
        return column == sa.any_(sa.literal(list(values), sa.ARRAY(column.type)))

    def _as_json(self, rows: sa.Subquery) -> sa.ColumnElement[str]:
        return sa.cast(
            sa.func.json_agg(aggregate_order_by(sa.func.json_build_array(*rows.c), rows.c[0])), sa.Text
        )

    @contextmanager
    def _in_index_order(self) -> Iterator[None]:
        with self.transaction(keep=False):
            self.sql("SET LOCAL enable_sort = off")
            yield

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
            keys = [column.name for column in table.c if column.name not in _BULKY]
            self.sql(f"ANALYZE (SKIP_LOCKED) {table.name} ({','.join(keys)})")
