"""Closing an outbox: each change's outcome goes into the lines, the problems and the history."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from target_airship.ledger.database import Condition, Query, columns
from target_airship.ledger.outbox import Terms
from target_airship.ledger.scratch import kept, outcomes, subjects, troubled
from target_airship.ledger.suppressions import Suppressions
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import (
    Effect,
    Status,
    history,
    lines,
    operations,
    outbox,
    plans,
    problems,
    receipts,
    records,
    suppressions,
)
from target_airship.model import KEYLESS, Action, Novelty, Outcome, Standing

_LINE = ("key", "subject", "item")
_REJECTED = (Outcome.REJECTED, Outcome.REJECTED_IN_PART)
_MAY_HAVE_ARRIVED = (Outcome.REJECTED_IN_PART, Outcome.UNCONFIRMED, Outcome.IN_DOUBT)

Keeper = Callable[[int, Standing, str | None], str | None]
"""From a problem's seq, its standing and the record that it has so far, to the record to keep."""


class Result(NamedTuple):
    """What became of a row."""

    action: Action
    novelty: Novelty
    is_extra: bool
    outcome: Outcome


class Closing:
    """Make it inside a transaction, and call `count`, `apply` and `clear` in that order."""

    def __init__(self, ledger: SyncLedger, terms: Terms) -> None:
        self._ledger = ledger
        self._db = db = ledger.db
        self._terms = terms
        self._mine = ledger.owns(outbox)
        self._actions: set[Action] = set()
        self._worst = Outcome.SKIPPED
        self._has_skipped = False

        filed = ledger.owns(receipts)
        each, change_id, place = db.elements(receipts.c.changes)
        listed = sa.select(change_id, *receipts.c["number", "outcome", "at"], place)
        db.fill(outcomes, listed.select_from(receipts.join(each, sa.true())).where(filed))
        rest = db.all(
            sa.select(*receipts.c["number", "outcome", "at"]).where(filed, receipts.c.changes.is_(None))
        )
        number, outcome, at = rest[0] if rest else (0, int(Outcome.UNSENT), int(time.time()))

        self.changes = outbox.outerjoin(outcomes, outcomes.c.id == outbox.c.id)
        self._receipt = sa.func.coalesce(outcomes.c.receipt, number)
        self._at = sa.func.coalesce(outcomes.c.at, at)
        self.outcome: sa.ColumnElement[int] = sa.func.coalesce(outcomes.c.outcome, outcome)
        # A change that failed a local check counts as rejected, unless a guard has tripped. Later runs retry rejected
        # rows by themselves, whereas all that a guard has stopped must wait for a person.
        if terms.unsent_as is not Standing.GUARDED:
            self.outcome = sa.case((outbox.c.reason.is_not(None), Outcome.REJECTED), else_=self.outcome)

    def count(self) -> Counter[Result]:
        parts: Sequence[Any] = (outbox.c.novelty, sa.cast(outbox.c.is_extra, sa.Integer), self.outcome)
        rows = sa.select(outbox.c.action).select_from(self.changes).where(self._mine)
        if not self._terms.one_change_a_row:
            parts = [sa.func.max(part) for part in parts]
            rows = rows.group_by(outbox.c.seq, outbox.c.action)
        each = rows.add_columns(*(column.label(f"c{at}") for at, column in enumerate(parts))).subquery()
        found = self._db.all(sa.select(each, sa.func.count()).group_by(*each.c))
        counts = Counter(
            {Result(Action(a), Novelty(n), bool(e), Outcome(o)): rows for a, n, e, o, rows in found}
        )
        self._actions = {result.action for result in counts}
        self._worst = max((result.outcome for result in counts), default=Outcome.SKIPPED)
        self._has_skipped = any(result.outcome is Outcome.SKIPPED for result in counts)
        return counts

    def reasons_skipped(self) -> Counter[str]:
        if not self._has_skipped:
            return Counter()
        reason = sa.func.min(receipts.c.reason).label("reason")
        rows = (
            sa.select(reason)
            .select_from(self._with_receipts)
            .where(self._mine)
            .group_by(outbox.c.seq, outbox.c.action)
        )
        each = rows.having(sa.func.max(self.outcome) == Outcome.SKIPPED).subquery()
        return Counter(dict(self._db.all(sa.select(each.c.reason, sa.func.count()).group_by(each.c.reason))))

    def apply(self, keep: Keeper) -> None:
        if not self._actions:
            return
        self._store_lines()
        if self._actions != {Action.SEND}:
            self._drop_lines()
        if self._terms.keeps_history:
            self._write_history()
        self._resolve_problems()
        if self._worst > Outcome.ACCEPTED:
            self._doubt_lines()
            self._store_problems(keep)
            if self._terms.overtaken_by:
                self._end_overtaken_retries(self._terms.overtaken_by)

    def clear(self) -> None:
        for table in (outbox, receipts, records, plans):
            self._db.delete_all_of(table.c.sync_id, self._ledger.id)

    def subjects_removed(self, outcomes: list[Outcome]) -> Query:
        return self.select(outbox.c.subject).where(
            outbox.c.action == Action.REMOVE, self.outcome.in_(outcomes)
        )

    @property
    def has_removals(self) -> bool:
        return Action.REMOVE in self._actions

    def requests_for_removal(self) -> Query:
        """The subject, item and request of each. Unlike a row that leaves, such a request stores a line."""
        is_request = (outbox.c.action == Action.REMOVE) & (outbox.c.effect == Effect.STORE)
        return sa.select(*outbox.c["subject", "item", "request"]).where(self._mine, is_request)

    def subjects_erased(self) -> Query:
        """Those who are suppressed for certain, apart from those whose own wish has yet to get through."""
        known = Suppressions(self._db, self._ledger.app_key)
        is_erased = known.cover(outbox.c, suppressions.c.is_certain, is_user=self._terms.subjects_are_users)
        return self.select(outbox.c.subject).where(
            self._is_done | (outbox.c.action == Action.SEND), is_erased
        )

    def sent_since_erased(self, most: int) -> list[str]:
        """Those who were erased while a request about them was on its way."""
        known = Suppressions(self._db, self._ledger.app_key)
        was_erased = known.cover(
            outbox.c,
            suppressions.c.is_certain,
            suppressions.c.at <= self._at,
            is_user=self._terms.subjects_are_users,
        )
        arrived = (outbox.c.action == Action.SEND) & self.outcome.in_([Outcome.ACCEPTED, *_MAY_HAVE_ARRIVED])
        who = sa.case((outbox.c.owner == "", outbox.c.subject), else_=outbox.c.owner)
        return [
            each
            for (each,) in self._db.all(self.select(who).where(arrived, was_erased).distinct().limit(most))
        ]

    def select(self, *parts: Any) -> Query:
        return sa.select(*parts).select_from(self.changes).where(self._mine)

    @property
    def _with_receipts(self) -> sa.Join:
        return self.changes.outerjoin(
            receipts, self._ledger.owns(receipts) & (receipts.c.number == self._receipt)
        )

    @property
    def _is_done(self) -> Condition:
        return self.outcome <= Outcome.ACCEPTED

    @property
    def _is_logged(self) -> Condition:
        return sa.true() if self._terms.logs_every_send else outbox.c.action != Action.SEND

    def _store_lines(self) -> None:
        def updates(line: Any) -> dict[str, Any]:
            fields = columns(line, "body", "owner", "occurred", "source", "status", "at", "receipt")
            # A line that is sent again as it was, as a refresh is, keeps its place among its subject's rows.
            return fields | {"seq": sa.case((lines.c.body == line.body, lines.c.seq), else_=line.seq)}

        is_traced = (self.outcome == Outcome.ACCEPTED) & ~self._is_logged
        self._insert_lines(
            self._is_done, Status.ACCEPTED, updates, receipt=sa.case((is_traced, self._receipt))
        )

    def _doubt_lines(self) -> None:
        """What may have arrived is sent again when its row next comes, and taken away when that leaves."""
        is_held = outbox.c.body.is_not(None)
        in_question = (self.outcome == Outcome.IN_DOUBT) | (is_held & self.outcome.in_(_MAY_HAVE_ARRIVED))

        def updates(line: Any) -> dict[str, Any]:
            has_lapsed = (lines.c.status == Status.LAPSED) & lines.c.body.is_not(None)
            is_repair = (lines.c.status == Status.DRIFTED) & (lines.c.body == line.body)
            status = sa.case((has_lapsed | is_repair, lines.c.status), else_=Status.UNCERTAIN)
            return {"status": status, "owner": line.owner}

        self._insert_lines(in_question, Status.UNCERTAIN, updates)
        removed = self._lines_of(outbox.c.effect == Effect.DROP, self.outcome.in_(_MAY_HAVE_ARRIVED))
        self._db.run(lines.update().where(removed).values(status=Status.UNCERTAIN))

    def _insert_lines(
        self, condition: Condition, status: Status, updates: Callable[[Any], dict[str, Any]], **others: Any
    ) -> None:
        line = columns(outbox.c, "sync_id", *_LINE, "body", "owner", "occurred", "source", "seq")
        line |= {"first_seq": outbox.c.seq, "status": status, "at": self._at, **others}
        stores = self._mine & (outbox.c.effect == Effect.STORE) & condition
        # In key order, so that the table's pages are filled one after another.
        self._db.insert(lines, line, self.changes, stores, order=[outbox.c.key], on_conflict=updates)

    def _drop_lines(self) -> None:
        removed = (outbox.c.effect == Effect.DROP) & self._is_done
        self._db.run(lines.delete().where(self._lines_of(removed)))
        if mirrors := self._terms.mirrors:
            # Another mirror can hold what was just removed, if it added it meanwhile or had not run lately.
            # Marking its line as uncertain has its next run add it again.
            taken = (outbox.c.effect == Effect.DROP) & (self.outcome != Outcome.UNSENT)
            self._db.fill(subjects, self.select(outbox.c.subject, sa.literal(0)).where(taken).distinct())
            same = sa.tuple_(lines.c.subject, lines.c.item).in_(
                self.select(outbox.c.subject, outbox.c.item).where(taken)
            )
            theirs = lines.c.sync_id.in_(mirrors) & lines.c.subject.in_(sa.select(subjects.c.subject))
            self._db.run(lines.update().where(theirs, same).values(status=Status.UNCERTAIN))

    def _lines_of(self, *conditions: Condition) -> Condition:
        return self._ledger.owns(lines) & sa.tuple_(*lines.c[_LINE]).in_(
            self.select(*outbox.c[_LINE]).where(*conditions)
        )

    def _write_history(self) -> None:
        terms = self._terms
        request = {"sync_id": self._ledger.id, "run": terms.run} | columns(
            receipts.c, "number", "at", "operation_id"
        )
        if not terms.logs_every_send:
            self._db.insert(
                operations,
                request,
                receipts,
                self._ledger.owns(receipts),
                receipts.c.outcome == Outcome.ACCEPTED,
            )
        if not (terms.logs_every_send or self._actions != {Action.SEND} or self._worst > Outcome.ACCEPTED):
            return
        is_news = (
            (self._is_done & self._is_logged)
            | (self.outcome.in_(_REJECTED) & outbox.c.since.is_(None))
            | (self.outcome == Outcome.IN_DOUBT)
        )
        entry = columns(outbox.c, "sync_id", "seq", "key", "subject", "item", "owner", "action") | {
            "run": terms.run,
            "at": self._at,
            "outcome": self.outcome,
            "reason": sa.func.coalesce(outbox.c.reason, receipts.c.reason),
            "operation_id": sa.case((outbox.c.reason.is_(None), receipts.c.operation_id)),
            "push_id": self._db.element(receipts.c.push_ids, sa.func.coalesce(outcomes.c.place, 0)),
        }
        self._db.insert(history, entry, self._with_receipts, self._mine, is_news)

    def _resolve_problems(self) -> None:
        theirs = self._ledger.owns(problems) & (problems.c.standing != Standing.IN_DOUBT)
        if self._db.any(theirs):
            done = (
                self.select(outbox.c.seq)
                .group_by(outbox.c.seq)
                .having(sa.func.max(self.outcome) <= Outcome.ACCEPTED)
            )
            self._db.run(problems.delete().where(theirs, problems.c.seq.in_(done)))

    def _store_problems(self, keep: Keeper) -> None:
        self._find_troubled()
        had = sa.select(problems.c.record).where(
            self._ledger.owns(problems), problems.c.seq == troubled.c.seq
        )
        query = sa.select(troubled.c.seq, troubled.c.standing, had.scalar_subquery())
        self._db.empty(kept)
        for page in self._db.pages(query, tuple[int, Standing, str | None], bulky=had.scalar_subquery()):
            for start in range(0, len(page), 100):  # A few at a time, since records can be large.
                self._db.load(
                    kept, ("seq", "record"), [(row[0], keep(*row)) for row in page[start : start + 100]]
                )
        problem = dict(troubled.c.items()) | {
            "sync_id": self._ledger.id,
            "reported": troubled.c.standing == self._terms.unsent_as,
            "run": self._terms.run,
            "at": int(time.time()),
            "settings": self._terms.settings,
            "record": kept.c.record,
        }
        changing = [name for name in problem if name not in ("sync_id", "seq", "at")]
        self._db.insert(
            problems,
            problem,
            troubled.join(kept, kept.c.seq == troubled.c.seq),
            on_conflict=lambda row: {name: row[name] for name in changing},
        )

    def _find_troubled(self) -> None:
        """One row for each record that was not accepted whole, with its worst change."""
        standing = sa.case(
            (self.outcome.in_(_REJECTED), Standing.REJECTED),
            (self.outcome == Outcome.IN_DOUBT, Standing.IN_DOUBT),
            else_=self._terms.unsent_as,
        )
        is_unsent = self.outcome.in_([Outcome.UNSENT, Outcome.UNCONFIRMED])
        reason = sa.case((~is_unsent, sa.func.coalesce(outbox.c.reason, receipts.c.reason)))
        by_row = {"partition_by": outbox.c.seq}
        removes = sa.func.max(sa.case((outbox.c.action == Action.REMOVE, 1), else_=0)).over(**by_row)  # type: ignore[arg-type]
        # SEND sorts after CONSENT, which thus stands only for a record that has nothing else left to do.
        action = sa.case((removes == 1, Action.REMOVE), else_=sa.func.max(outbox.c.action).over(**by_row))  # type: ignore[arg-type]
        place = sa.func.row_number().over(**by_row, order_by=self.outcome.desc())  # type: ignore[arg-type]
        parts = (
            *outbox.c["seq", "key", "subject", "owner"],
            action,
            standing,
            reason,
            *outbox.c["since", "occurred"],
        )
        named = (column.label(name) for name, column in zip(troubled.c.keys(), parts, strict=True))
        ranked = sa.select(*named, place.label("place")).select_from(self._with_receipts)
        worst = ranked.where(self._mine, ~self._is_done).subquery()
        # If the run ended before a rejected row was retried, the row stays rejected and does not become unsent.
        stays = sa.exists().where(
            self._ledger.owns(problems),
            problems.c.seq == worst.c.seq,
            problems.c.standing == Standing.REJECTED,
        ) & (worst.c.standing == self._terms.unsent_as)
        self._db.fill(
            troubled, sa.select(*worst.c[tuple(troubled.c.keys())]).where(worst.c.place == 1, ~stays)
        )

    def _end_overtaken_retries(self, name: str) -> None:
        """Where every record is sent, retrying a rejected one would overwrite a later one with the same `name`.

        Such a problem therefore loses its key. A problem with no key is reported, but never retried.
        """
        is_rejected = self._ledger.owns(problems) & (problems.c.standing == Standing.REJECTED)
        theirs = outbox.c[name].in_(sa.select(problems.c[name]).where(is_rejected))
        latest = sa.select(outbox.c[name], sa.func.max(outbox.c.seq)).where(self._mine, theirs)
        if self._db.fill(subjects, latest.group_by(outbox.c[name])):
            later = sa.exists().where(subjects.c.subject == problems.c[name], subjects.c.seq > problems.c.seq)
            self._db.run(
                problems.update().where(is_rejected, later, problems.c.subject != "").values(key=KEYLESS)
            )
