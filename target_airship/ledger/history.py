"""What runs did, kept for some days."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from target_airship.ledger.database import Query
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import Status, history, lines, operations, problems, runs
from target_airship.model import UNSENT, Action, Outcome


class Entry(NamedTuple):
    """What became of one change."""

    run: str
    at: int
    seq: int
    key: str
    subject: str
    item: str
    owner: str
    action: str
    outcome: int
    reason: str | None
    operation_id: str | None
    push_id: str | None


# The time must match too, since the requests' numbers start again once all have been pruned.
IS_LINES_REQUEST = (
    (operations.c.sync_id == lines.c.sync_id)
    & (operations.c.number == lines.c.receipt)
    & (operations.c.at == lines.c.at)
)


class History:
    def __init__(self, ledger: SyncLedger) -> None:
        self._ledger = ledger
        self._db = ledger.db

    def add_run(self, run: str, at: int, report: str) -> None:
        self._db.put(runs, [{"sync_id": self._ledger.id, "run": run, "at": at, "report": report}])

    def prune(self, *, before: int) -> None:
        for table in (runs, operations, history):
            self._db.run(table.delete().where(self._ledger.owns(table), table.c.at < before))

    def runs(self, *, since: int) -> Iterator[Sequence[Any]]:
        """Lots of (run, report). Call it in a transaction."""
        query = sa.select(runs.c.run, runs.c.report).where(self._ledger.owns(runs), runs.c.at >= since)
        return self._db.scan(query.order_by(runs.c.at))

    def entries(self, *, since: int) -> Iterator[list[Entry]]:
        """In lots. Call it in a transaction."""
        for query in (self._logged(since), self._latest_sends(since), self._unsent(since)):
            yield from ([*map(Entry._make, lot)] for lot in self._db.scan(query))

    def _logged(self, since: int) -> Query:
        return sa.select(*history.c[Entry._fields]).where(self._ledger.owns(history), history.c.at >= since)

    def _latest_sends(self, since: int) -> Query:
        """A line points to its request, so that a million sends do not cost a million rows of history."""
        what = (sa.literal(Action.SEND.value), sa.literal(int(Outcome.ACCEPTED)), sa.null())
        parts = (
            operations.c.run,
            *lines.c["at", "seq", "key", "subject", "item", "owner"],
            *what,
            operations.c.operation_id,
            sa.null(),
        )
        return sa.select(*parts).where(
            self._ledger.owns(lines), IS_LINES_REQUEST, lines.c.at >= since, lines.c.status != Status.RECORDED
        )

    def _unsent(self, since: int) -> Query:
        row = (
            *problems.c["run", "at", "seq"],
            sa.func.coalesce(problems.c.key, ""),
            problems.c.subject,
            sa.literal(""),
            problems.c.owner,
        )
        what = (problems.c.action, sa.literal(int(Outcome.UNSENT)), problems.c.standing, sa.null(), sa.null())
        is_unsent = problems.c.standing.in_([standing.value for standing in UNSENT])
        return sa.select(*row, *what).where(self._ledger.owns(problems), is_unsent, problems.c.at >= since)
