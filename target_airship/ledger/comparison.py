"""The terms in which a staged window is compared with the stored rows. Each step is one statement."""

from typing import Any

import sqlalchemy as sa

from target_airship.ledger.account import Account
from target_airship.ledger.staged import Staged
from target_airship.ledger.tables import State, outbox, replaced, rows
from target_airship.syncs.base import Action, Kind, Sync

_COPIED = ("key", "subject", "item", "body", "owner", "seq", "due_at")


class Comparison:
    def __init__(self, account: Account, staged: Staged, sync: Sync) -> None:
        self._account = account
        self._ledger = account.ledger
        self._table = staged.table
        self._new = new = staged.table.c
        self._sync = sync
        self._once = sync.kind is Kind.ONCE
        # An event is known by its key alone: it must not fire again because its user changed.
        subject = new.key if self._once else new.subject
        self._same_line = (rows.c.key == new.key) & (rows.c.subject == subject) & (rows.c.item == new.item)
        self._from_a_row = sa.true() if sync.mode == "remove" else outbox.c.action != Action.REMOVE
        self._unsent = account.my_unsent
        self._due = account.my_due
        self._rejected = account.my_rejected

    def _set_aside(self, waiting: sa.ColumnElement[bool]) -> int:
        """Take entries out of the outbox, and keep in `replaced` what their successors inherit."""
        latest = (sa.func.max(outbox.c.seq), sa.func.min(outbox.c.since), sa.func.max(outbox.c.source))
        query = sa.select(outbox.c.key, *latest).where(waiting).group_by(outbox.c.key)
        if keys := self._ledger.fill(replaced, query):
            self._ledger.run(outbox.delete().where(waiting))
        return keys

    def _queue(
        self,
        table: sa.FromClause,
        condition: sa.ColumnElement[bool],
        order: list[Any],
        line: Any,
        **given: Any,
    ) -> int:
        """Add to the outbox. What is not `given` is copied from the columns `line`."""
        copied = {name: line[name] for name in _COPIED if name not in given}
        values = {"sync_id": self._account.id, "state": State.DUE} | copied | given
        columns = (
            value if isinstance(value, sa.ColumnElement) else sa.literal(value, outbox.c[name].type)
            for name, value in values.items()
        )
        query = sa.select(*columns).select_from(table).where(condition).order_by(*order)
        queued = self._ledger.run(outbox.insert().from_select(list(values), query))
        self._ledger.analyze(outbox, queued)
        return queued
