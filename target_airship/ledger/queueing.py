"""Filling the outbox from what a window's comparison found."""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from target_airship.ledger.database import Condition, columns
from target_airship.ledger.scratch import changed, gone, items, rewritten, seqs
from target_airship.ledger.staged import Staged
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import Effect, outbox, problems
from target_airship.model import Action, Novelty, Order, Standing, Verdict

_POPULAR = 100
"""The subjects that an item needs for its own requests to be worth it, whatever else they have."""


class Queue:
    def __init__(self, ledger: SyncLedger, staged: Staged) -> None:
        self._ledger = ledger
        self._db = ledger.db
        self._staged = staged
        self._new = staged.c
        self._has_rewritten = self.has_removals = False
        self.lines_queued = 0
        self.is_idle = ~sa.exists().where(changed.c.seq == staged.c.seq)
        """Of a staged line, after `note_rows`: its record has no change."""

    def rewrite(self, pages: Iterable[list[tuple[int, str]]]) -> None:
        """Give staged lines, by ID, a request that is not their body."""
        self._db.empty(rewritten)
        for page in pages:
            self._db.load(rewritten, ("id", "request"), page)
            self._has_rewritten = True

    def add_lines(self, condition: Condition, *, order: Order = Order.AS_READ, **given: Any) -> None:
        """Queue staged lines. Those of a rejected record come with their reason, and are never sent."""
        new = self._new
        request: Any = sa.func.nullif(new.request, "")
        if self._has_rewritten:
            instead = sa.select(rewritten.c.request).where(rewritten.c.id == new.id).scalar_subquery()
            request = sa.func.coalesce(instead, request)
        if "body" in given:
            request = sa.func.coalesce(request, new.body)
        change = columns(new, "seq", "key", "subject", "owner", "occurred", "body", "reason")
        change |= {
            "item": sa.func.coalesce(new.item, ""),
            "source": sa.func.nullif(new.source, ""),
            "request": request,
        }
        change |= {"action": Action.SEND, "novelty": Novelty.ADDED, "effect": Effect.STORE, "is_extra": False}
        in_order = [new.seq, new.id] if self._staged.has_recalled or self._staged.has_merged else [new.id]
        together = self._grouping(order, self._staged.table, condition)
        self.lines_queued += self._add(self._staged.table, change | given, condition, [*together, *in_order])

    def add_removals(self, removals: sa.Subquery, request: str | None, *, order: Order) -> None:
        """Queue gone lines. One counts as its record's outcome, unless that has something to send as well."""
        new, line = self._new, removals.c
        record_seq = sa.select(sa.func.max(new.seq)).where(new.key == line.key).scalar_subquery()
        self.note_rows()
        has_no_other = ~sa.exists().where(changed.c.seq == new.seq).correlate(self._staged.table)
        change = columns(line, "key", "subject", "item", "owner", "body") | {
            "seq": sa.func.coalesce(record_seq, line.seq),
            "action": Action.REMOVE,
            "novelty": Novelty.CHANGED,
            "effect": Effect.DROP,
            "is_extra": ~sa.exists().where(new.key == line.key, has_no_other),
            "occurred": 0,
            "request": request,
        }
        together = self._grouping(order, removals, sa.true())
        self.has_removals = bool(self._add(removals, change, sa.true(), [*together, line.subject, line.seq]))

    def add_guarded_departures(self) -> None:
        """A tripped guard leaves every gone line in the ledger, even one whose removal needs no request.

        Queue the records that made those lines gone, so that they are kept for the run that is let through.
        """
        new = self._new
        self.note_rows()
        has_gone = new.key.in_(sa.select(gone.c.key)) & (new.verdict > Verdict.REJECT)
        self.add_lines(has_gone & ~sa.exists().where(changed.c.seq == new.seq), action=Action.REMOVE)

    def add_consents(self, pages: Iterable[list[int]]) -> None:
        """Queue the choices of these records."""
        self._db.empty(seqs)
        for page in pages:
            self._db.load(seqs, ("seq",), [(seq,) for seq in page])
        choices = self._staged.choices.c
        found = sa.select(*choices["seq", "key", "subject", "item", "request"]).where(
            choices.seq.in_(sa.select(seqs))
        )
        each = found.distinct().subquery()
        change = dict(each.c.items()) | {"action": Action.CONSENT, "effect": Effect.NONE, "is_extra": True}
        self._add(
            each, change | {"novelty": Novelty.CHANGED, "owner": "", "occurred": 0}, sa.true(), [each.c.seq]
        )

    def clear(self) -> None:
        self._db.run(outbox.delete().where(self._ledger.owns(outbox)))
        self.lines_queued = 0

    def note_rows(self, *, with_extras: bool = True) -> int:
        """Fill `changed` with the records that have a change, and return their number."""
        counts = sa.true() if with_extras else ~outbox.c.is_extra
        return self._db.fill(
            changed, sa.select(outbox.c.seq).where(self._ledger.owns(outbox), counts).distinct()
        )

    def _grouping(self, order: Order, table: sa.FromClause, condition: Condition) -> list[Any]:
        """What to sort by, so that the changes that can share a request come together."""
        if order is Order.BY_ITEM:
            return self._by_item(table, condition)
        return [table.c.subject] if order is Order.BY_SUBJECT else []

    def _by_item(self, table: sa.FromClause, condition: Condition) -> list[Any]:
        """Each item's subjects, or else each subject's rare items, if that takes fewer requests."""
        line, db = table.c, self._db
        each = (
            sa.select(line.item, sa.func.count()).where(condition, line.item.is_not(None)).group_by(line.item)
        )
        if db.count(sa.select(line.item).where(condition).distinct().subquery()) > _POPULAR // 10:
            db.fill(items, each)
            is_rare = line.item.in_(sa.select(items.c.item).where(items.c.subjects < _POPULAR))
            theirs = sa.select(line.subject).where(condition, is_rare).distinct()
            if db.count(theirs.subquery()) < db.count(items, items.c.subjects < _POPULAR):
                return [sa.case((is_rare, ""), else_=line.item), line.subject]
        return [line.item]

    def _add(
        self, source: sa.FromClause, change: dict[str, Any], condition: Condition, order: Sequence[Any]
    ) -> int:
        is_open = self._ledger.owns(problems) & (problems.c.standing != Standing.IN_DOUBT)
        if self._db.any(is_open):
            for name, column in (("since", problems.c.since), ("kept_at", problems.c.at)):
                change[name] = (
                    sa.select(sa.func.min(column))
                    .where(is_open, problems.c.key == change["key"])
                    .scalar_subquery()
                )
        return self._db.insert(outbox, {"sync_id": self._ledger.id, **change}, source, condition, order=order)
