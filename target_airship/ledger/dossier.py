"""All that a sync knows of one person. It scans, since an index by person would slow every run."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from target_airship.ledger.database import Condition, Query
from target_airship.ledger.history import IS_LINES_REQUEST, Entry
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import history, lines, operations, outbox, problems, receipts
from target_airship.model import Outcome


class Person(NamedTuple):
    spellings: list[str]
    """Of one ID, as different syncs may have stored it."""
    channel: str | None
    """In lower case, if it can be an address or a channel ID. These are the same in any letter case."""


class Dossier:
    """Each method gives the latest rows first, and at most `most` of them."""

    def __init__(self, ledger: SyncLedger, person: Person, most: int) -> None:
        self._ledger = ledger
        self._db = ledger.db
        self._person = person
        self._most = most

    def lines(self, *, may_link_channels: bool) -> Sequence[Any]:
        theirs = self._about_them(lines) | self._keyed_by_them()
        if may_link_channels and self._person.channel:
            links = self._quotes(lines.c.body, ["associate"])  # First, since changing a body's case is slow.
            theirs |= links & self._quotes(sa.func.lower(lines.c.body), [self._person.channel])
        query = sa.select(lines, *operations.c["run", "operation_id"])
        return self._latest(query.select_from(lines.outerjoin(operations, IS_LINES_REQUEST)), lines, theirs)

    def problems(self) -> Sequence[Any]:
        is_unread = (problems.c.subject == "") & self._quotes(problems.c.record, self._person.spellings)
        query = sa.select(*problems.c["key", "subject", "action", "standing", "reason", "since", "at", "run"])
        return self._latest(query, problems, self._about_them(problems) | is_unread)

    def history(self) -> list[Entry]:
        query = sa.select(*history.c[Entry._fields])
        return [*map(Entry._make, self._latest(query, history, self._about_them(history)))]

    def open_changes(self) -> list[tuple[Any, Outcome]]:
        """Those of a run that is sending or has died, each with its outcome so far."""
        query = sa.select(*outbox.c["id", "key", "subject", "item", "action", "reason"])
        if not (changes := self._latest(query, outbox, self._about_them(outbox))):
            return []
        filed = self._ledger.owns(receipts)
        each, change_id, _ = self._db.elements(receipts.c.changes)
        listed = sa.select(change_id, receipts.c.outcome).select_from(receipts.join(each, sa.true()))
        outcomes = dict(self._db.all(listed.where(filed, change_id.in_([change.id for change in changes]))))
        rest = self._db.scalar(sa.select(receipts.c.outcome).where(filed, receipts.c.changes.is_(None)))
        return [
            (
                change,
                Outcome.REJECTED
                if change.reason
                else Outcome(outcomes.get(change.id, rest or Outcome.UNSENT)),
            )
            for change in changes
        ]

    def _latest(self, query: Query, table: sa.Table, theirs: Condition) -> Sequence[Any]:
        order = (table.c[name].desc() for name in ("at", "seq") if name in table.c)
        return self._db.all(query.where(self._ledger.owns(table), theirs).order_by(*order).limit(self._most))

    def _about_them(self, table: sa.Table) -> Condition:
        spellings, channel = self._person
        theirs = table.c.subject.in_(spellings) | (table.c.owner == spellings[0])
        return theirs | (sa.func.lower(table.c.subject) == channel) if channel else theirs

    def _keyed_by_them(self) -> Condition:
        """Ledger format 1 did not note whom an event or message was for, but its key may say."""
        spellings = self._person.spellings
        return (lines.c.subject == "") & (lines.c.key.in_(spellings) | self._quotes(lines.c.key, spellings))

    def _quotes(self, json: sa.ColumnElement[Any], texts: list[str]) -> Condition:
        return sa.or_(*(self._db.contains(json, sa.literal(f'"{text}"')) for text in texts))
