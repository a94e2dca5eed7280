"""Copying a ledger's tables into another database."""

from collections.abc import Mapping
from hashlib import blake2b

import sqlalchemy as sa

from target_airship.ledger.database import Condition, Database


def copy(source: Database, destination: Database, tables: Mapping[sa.Table, Condition]) -> None:
    """The rows that meet each table's condition, as they stand at one moment. Call it in a transaction of each."""
    for table, condition in tables.items():
        columns = list(table.c)
        flags = [isinstance(column.type, sa.Boolean) for column in columns]
        query = sa.select(*columns).where(condition)
        for lot in source.scan(query, at_a_time=200):
            rows = (
                [[bool(cell) if flag else cell for cell, flag in zip(row, flags, strict=True)] for row in lot]
                if any(flags)
                else lot
            )
            destination.load(table, [f'"{column.name}"' for column in columns], rows)
        destination.analyze(table, 10**6)


def checksum(db: Database, table: sa.Table) -> tuple[int, int]:
    """The number of rows, and a sum that does not depend on their order. Call it in a transaction."""
    rows = total = 0
    for lot in db.scan(sa.select(table)):
        rows += len(lot)
        total += sum(
            int.from_bytes(blake2b(repr(tuple(row)).encode(), digest_size=16).digest()) for row in lot
        )
    return rows, total
