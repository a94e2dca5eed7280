"""What runs did, kept for some days."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from target_airship.ledger.database import Query
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import Status, history, lines, operations, problems, runs
from target_airship.model import UNSENT, Action, Outcome

ENTRY = (
    "run",
    "at",
    "seq",
    "key",
    "subject",
    "item",
    "action",
    "outcome",
    "reason",
    "operation_id",
    "push_id",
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

    def entries(self, *, since: int) -> Iterator[Sequence[Any]]:
        """Lots of rows with the columns `ENTRY`. Call it in a transaction."""
        for query in (self._logged(since), self._latest_sends(since), self._unsent(since)):
            yield from self._db.scan(query)

    def _logged(self, since: int) -> Query:
        return sa.select(*history.c[ENTRY]).where(self._ledger.owns(history), history.c.at >= since)

    def _latest_sends(self, since: int) -> Query:
        """A line points to its request, so that a million sends do not cost a million rows of history."""
        # The time must match too, since the numbers start again once all have been pruned.
        its_request = (operations.c.number == lines.c.receipt) & (operations.c.at == lines.c.at)
        what = (sa.literal(Action.SEND.value), sa.literal(int(Outcome.ACCEPTED)), sa.null())
        parts = (
            operations.c.run,
            *lines.c["at", "seq", "key", "subject", "item"],
            *what,
            operations.c.operation_id,
            sa.null(),
        )
        mine = self._ledger.owns(lines) & self._ledger.owns(operations)
        return sa.select(*parts).where(
            mine, its_request, lines.c.at >= since, lines.c.status != Status.RECORDED
        )

    def _unsent(self, since: int) -> Query:
        row = (
            *problems.c["run", "at", "seq"],
            sa.func.coalesce(problems.c.key, ""),
            problems.c.subject,
            sa.literal(""),
        )
        what = (problems.c.action, sa.literal(int(Outcome.UNSENT)), problems.c.standing, sa.null(), sa.null())
        is_unsent = problems.c.standing.in_([standing.value for standing in UNSENT])
        return sa.select(*row, *what).where(self._ledger.owns(problems), is_unsent, problems.c.at >= since)
