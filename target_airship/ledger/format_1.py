"""The tables of ledger format 1, and reading them for an upgrade."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from target_airship.ledger import scratch
from target_airship.ledger.database import Database, LedgerError, Query
from target_airship.ledger.lines import is_erased
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import header, lines, problems

_old = sa.MetaData()
_LINE = ("key", "subject", "item")

syncs = sa.Table(
    "airship_syncs", _old, *scratch.numbers("id"), *scratch.texts("app_key", "name", "memory", "last_run")
)
# The model as last seen, whether or not Airship had accepted it.
rows = sa.Table(
    "airship_rows",
    _old,
    *scratch.numbers("sync_id", "seq", "first_seq", "due_at"),
    *scratch.texts(*_LINE, "body", "owner"),
    sa.Column("settled", sa.Boolean),
    sa.PrimaryKeyConstraint("sync_id", *_LINE),
)
# The requests that Airship had yet to accept.
outbox = sa.Table(
    "airship_outbox",
    _old,
    *scratch.numbers("id", "sync_id", "seq", "due_at", "since"),
    *scratch.texts(*_LINE, "body", "owner", "action", "change", "state", "reason", "source"),
    sa.Column("reported", sa.Boolean),
)
TABLES = (syncs, rows, outbox)


@contextmanager
def retired(db: Database) -> Iterator[None]:
    """Drops the old header before, and the old tables after. Call it in a transaction."""
    ids = [each for (each,) in db.all(sa.select(syncs.c.id))]
    if not all(map(db.try_lock, ids)):
        raise LedgerError(
            f"The ledger ({db.name}) cannot be upgraded while a run of an older release is using it. Stop that run."
        )
    db.sql(f"DROP TABLE {header.name}")
    yield
    for table in TABLES:
        db.sql(f"DROP TABLE {table.name}")
    db.run(header.update().values(needs_scrub=True))
    for sync_id in ids:
        db.unlock(sync_id)


def old_syncs(db: Database) -> Sequence[Any]:
    return db.all(sa.select(syncs))


def old_rows(ledger: SyncLedger) -> Iterator[Sequence[Any]]:
    """Lots of (key, subject, item, body, owner, seq, first_seq, due_at, settled, whether a request for it waits)."""
    waiting = sa.select(*outbox.c[_LINE]).where(ledger.owns(outbox), outbox.c.state.in_(["due", "rejected"]))
    entries = scratch.table("waiting", *scratch.texts(*_LINE), sa.PrimaryKeyConstraint(*_LINE))
    ledger.db.fill(entries, waiting.distinct())
    is_of_firing = rows.c.subject == rows.c.key  # The line of an event had its key in place of its subject.
    same = (entries.c.subject == rows.c.subject) & (entries.c.item == rows.c.item)
    waits = sa.exists().where(entries.c.key == rows.c.key, same | (is_of_firing & (rows.c.item == "")))
    parts = rows.c[(*_LINE, "body", "owner", "seq", "first_seq", "due_at", "settled")]
    return ledger.db.scan(sa.select(*parts, waits).where(ledger.owns(rows)))


def old_entries(ledger: SyncLedger) -> Iterator[Sequence[Any]]:
    """Lots of the outbox's rows, by record."""
    return ledger.db.scan(sa.select(outbox).where(ledger.owns(outbox)).order_by(outbox.c.seq, outbox.c.id))


def old_rows_of(ledger: SyncLedger, key: str) -> Sequence[Any]:
    return ledger.db.all(sa.select(rows).where(ledger.owns(rows), rows.c.key == key))


def never_delivered(ledger: SyncLedger) -> sa.SelectBase:
    """The keys of the rows whose first request was still to be made."""
    is_first = (outbox.c.state == "due") & (outbox.c.change == "added") & outbox.c.since.is_(None)
    return sa.select(outbox.c.key).where(ledger.owns(outbox), is_first)


def uninstalled(ledger: SyncLedger) -> Query:
    """The users whom a `remove` sync has uninstalled."""
    waits = sa.exists().where(ledger.owns(outbox), outbox.c.key == rows.c.key)
    return sa.select(rows.c.subject).where(
        ledger.owns(rows), rows.c.body == "uninstall", rows.c.settled, ~waits
    )


def respell_lines(ledger: SyncLedger, respelt: Callable[[str, str, bool], tuple[str, str] | None]) -> None:
    """`respelt` takes a key, a subject and whether the line is held in Airship. None drops the line."""
    db, moves = ledger.db, scratch.table("moves", *scratch.texts(*_LINE, "new_key", "new_subject"))
    mine = ledger.owns(lines)
    with db.transaction():
        db.empty(moves)
        for lot in db.scan(sa.select(*lines.c[_LINE], lines.c.body.is_not(None)).where(mine, ~is_erased)):
            found = (
                (key, subject, item, respelt(key, subject, is_held)) for key, subject, item, is_held in lot
            )
            db.load(
                moves,
                moves.c.keys(),
                [(*line, *(new or (None, None))) for *line, new in found if new != tuple(line[:2])],
            )
        same = sa.and_(*(lines.c[name] == moves.c[name] for name in _LINE))
        moved = dict(lines.c.items()) | {"key": moves.c.new_key, "subject": moves.c.new_subject}
        db.insert(
            lines,
            moved,
            moves.join(lines, same),
            mine,
            moves.c.new_key.is_not(None),
            on_conflict=lambda _: {},
        )
        is_target = sa.tuple_(*lines.c[_LINE]).in_(
            sa.select(moves.c.new_key, moves.c.new_subject, moves.c.item).where(moves.c.new_key.is_not(None))
        )
        db.run(
            lines.delete().where(mine, sa.tuple_(*lines.c[_LINE]).in_(sa.select(*moves.c[_LINE])), ~is_target)
        )
        db.sql(f"CREATE INDEX IF NOT EXISTS {moves.name}_key ON {moves.name} (key)")
        new_key = (
            sa.select(sa.func.min(moves.c.new_key)).where(moves.c.key == problems.c.key).scalar_subquery()
        )
        db.run(problems.update().where(ledger.owns(problems), new_key.is_not(None)).values(key=new_key))
