"""The audit's use of the ledger: reading it person by person, and correcting it."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import sqlalchemy as sa

from target_airship.ledger import scratch
from target_airship.ledger.database import Database, Query, columns
from target_airship.ledger.lines import EXTRA, Lines, is_drifted, is_extra
from target_airship.ledger.suppressions import Suppressions
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import Status, history, lines, outbox, problems, syncs
from target_airship.model import Action

_LINE = ("sync_id", "key", "subject", "item")
_users = scratch.table("audited_users", *scratch.texts("id", "profile"))
_drifted = scratch.table("drifted", *scratch.numbers("sync_id"), *scratch.texts(*_LINE[1:]))
_overtaken = scratch.table("overtaken", *scratch.numbers("sync_id"), *scratch.texts(*_LINE[1:]))
_extras = scratch.table("extras", *scratch.numbers("sync_id"), *scratch.texts("subject", "item"))


class StoredLine(NamedTuple):
    subject: str
    sync_id: int
    key: str
    item: str
    body: str | None
    status: int
    at: int


class SortedUsers:
    """Airship's named users, put in order on disk, since it lists them in no order that it promises."""

    def __init__(self, db: Database) -> None:
        self._db = db
        db.empty(_users)

    def add(self, users: Sequence[tuple[str, str]]) -> None:
        self._db.load(_users, _users.c.keys(), users)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return chain.from_iterable(self._db.scan(sa.select(_users).order_by(_users.c.id), at_a_time=200))


def lines_by_subject(db: Database, sync_ids: Collection[int]) -> Iterator[StoredLine]:
    """In the order in which Python sorts text. Call it in a transaction."""
    were_sent = (lines.c.subject != "") & (lines.c.status != Status.RECORDED) & ~is_extra
    query = sa.select(*lines.c[StoredLine._fields]).where(lines.c.sync_id.in_(sync_ids), were_sent)
    return map(StoredLine._make, chain.from_iterable(db.scan(query.order_by(lines.c.subject), at_a_time=200)))


def subjects_in_motion(db: Database, sync_ids: Collection[int], *, since: int) -> Iterator[str]:
    """In order: those with a change that no line shows, as it is on its way or has lately taken a line away."""
    on_their_way = sa.select(outbox.c.subject).where(outbox.c.sync_id.in_(sync_ids))
    removed = sa.select(history.c.subject).where(
        history.c.sync_id.in_(sync_ids), history.c.at >= since, history.c.action == Action.REMOVE.value
    )
    return _in_order(db, sa.union(on_their_way, removed).subquery())


def subjects_with_problems(db: Database, sync_ids: Collection[int]) -> Iterator[tuple[str, int]]:
    """In order, each with the ID of a sync that could not send a row about them."""
    query = sa.select(problems.c.subject, problems.c.sync_id).where(problems.c.sync_id.in_(sync_ids))
    return chain.from_iterable(db.scan(query.distinct().order_by(problems.c.subject)))


def _in_order(db: Database, subjects: sa.Subquery) -> Iterator[str]:
    return (subject for lot in db.scan(sa.select(subjects).order_by(subjects.c[0])) for (subject,) in lot)


def items_held(ledger: SyncLedger) -> Iterator[str]:
    return _in_order(ledger.db, sa.select(lines.c.item).where(ledger.owns(lines)).distinct().subquery())


def has_history(ledger: SyncLedger) -> bool:
    return ledger.db.any(ledger.owns(history))


def mirrors(db: Database, sync_type: str) -> list[int]:
    """The one that ran last comes last."""
    query = (
        sa.select(syncs.c.id).where(syncs.c.shared_type == sync_type).order_by(syncs.c.ran_at, syncs.c.name)
    )
    return [sync_id for (sync_id,) in db.all(query)]


def cancel_repairs(
    ledger: SyncLedger, requests: Query, would_undo: Callable[[str, str, str, str], bool]
) -> None:
    """Of any sync in the project. `would_undo` is given a drifted line's item and body, and then a request's."""
    db, asked = ledger.db, requests.subquery()
    if not db.any(is_drifted, lines.c.subject.is_not(None)):
        return
    ours = lines.c.sync_id.in_(sa.select(syncs.c.id).where(syncs.c.app_key == ledger.app_key))
    pairs = sa.select(*lines.c[_LINE], lines.c.item, lines.c.body, asked.c.item, asked.c.request)
    db.empty(_overtaken)
    for lot in db.scan(pairs.where(is_drifted, ours, lines.c.subject == asked.c.subject)):
        db.load(_overtaken, _LINE, [tuple(row[:4]) for row in lot if would_undo(*row[4:])])
    is_overtaken = sa.tuple_(*lines.c[_LINE]).in_(sa.select(_overtaken))
    db.run(lines.update().where(is_overtaken).values(status=Status.ACCEPTED))


class Corrections:
    """Noted in temporary tables while the ledger is read, and then made in one transaction."""

    def __init__(self, db: Database) -> None:
        self._db = db
        for table in (_drifted, _extras):
            db.empty(table)

    def note(self, drifted: Iterable[StoredLine], extras: Sequence[tuple[int, str, str]]) -> None:
        """Each extra tag is (the mirror's ID, subject, item)."""
        self._db.load(
            _drifted, _LINE, [(line.sync_id, line.key, line.subject, line.item) for line in drifted]
        )
        self._db.load(_extras, _extras.c.keys(), extras)

    def mark_drifted(self, compared: Collection[int]) -> None:
        """Such a line is sent again when its row next comes. For the syncs that were `compared`, these marks take
        the place of an earlier repair's."""
        earlier = is_drifted & lines.c.sync_id.in_(compared)
        self._db.run(lines.update().where(earlier).values(status=Status.ACCEPTED))
        has_drifted = sa.tuple_(*lines.c[_LINE]).in_(sa.select(_drifted))
        self._db.run(lines.update().where(has_drifted).values(status=Status.DRIFTED))

    def add_extras(self, mirror: SyncLedger, *, body: str, next_seq: int) -> None:
        """Each user's become a row of the mirror's, numbered as its records are."""
        next_seq = Lines(mirror).next_seq(next_seq)
        seq = sa.func.dense_rank().over(order_by=_extras.c.subject) + sa.literal(next_seq - 1, sa.BigInteger)
        line: dict[str, Any] = columns(_extras.c, "sync_id", "subject", "item")
        line |= {"key": sa.literal(EXTRA) + _extras.c.subject, "body": body, "owner": "", "occurred": 0}
        line |= {"seq": seq, "first_seq": seq, "status": Status.UNCERTAIN, "at": int(time.time())}
        is_erased = Suppressions(self._db, mirror.app_key).has(_extras.c.subject, is_user=True)
        self._db.insert(lines, line, _extras, mirror.owns(_extras), ~is_erased, on_conflict=lambda _: {})
