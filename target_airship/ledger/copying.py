"""Copying a ledger's tables into another database."""

from collections.abc import Callable, Mapping
from hashlib import blake2b

import sqlalchemy as sa

from target_airship.ledger.database import Condition, Database, LedgerError
from target_airship.ledger.tables import header, stored

_ROWS_AT_A_TIME = 200  # Few, since a kept record can be large.


def copy(
    source: Database,
    destination: Database,
    tables: Mapping[sa.Table, Condition],
    meanwhile: Callable[[], None] = lambda: None,
) -> None:
    """The rows that meet each table's condition, as they stand at one moment. Call it in a transaction of each."""
    for table, condition in tables.items():
        columns = list(table.c)
        flags = [isinstance(column.type, sa.Boolean) for column in columns]
        query = sa.select(*columns).where(condition)
        for lot in source.scan(query, at_a_time=_ROWS_AT_A_TIME):
            meanwhile()
            rows = (
                [[bool(cell) if flag else cell for cell, flag in zip(row, flags, strict=True)] for row in lot]
                if any(flags)
                else lot
            )
            destination.load(table, [f'"{column.name}"' for column in columns], rows)
        destination.analyze(table, 10**6)


def is_empty(db: Database) -> bool:
    return not any(
        db.scalar(sa.select(sa.exists().select_from(table)))
        for table in stored.sorted_tables
        if table is not header
    )


def copy_whole(source: Database, destination: Database, meanwhile: Callable[[], None]) -> int:
    """Into an empty ledger, which is then read back. Returns the number of rows. Call it in a transaction of each."""
    destination.run(header.delete())
    copy(source, destination, dict.fromkeys(stored.sorted_tables, sa.true()), meanwhile)
    rows = 0
    for table in stored.sorted_tables:
        original = _checksum(source, table, meanwhile)
        if _checksum(destination, table, meanwhile) != original:
            raise LedgerError(
                f"Nothing was copied: the table {table.name} came back from {destination.name} with other contents "
                "than it was given."
            )
        rows += original[0]
    return rows


def _checksum(db: Database, table: sa.Table, meanwhile: Callable[[], None]) -> tuple[int, int]:
    """The number of rows, and a sum that does not depend on their order."""
    rows = total = 0
    for lot in db.scan(sa.select(table), at_a_time=_ROWS_AT_A_TIME):
        meanwhile()
        rows += len(lot)
        total += sum(
            int.from_bytes(blake2b(repr(tuple(row)).encode(), digest_size=16).digest()) for row in lot
        )
    return rows, total
