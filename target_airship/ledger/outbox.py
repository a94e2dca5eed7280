"""A run's changes, written down before any request, and the receipts that say what became of them."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

import msgspec
import sqlalchemy as sa

from airship_client.secrets import redact
from target_airship.ledger.database import Condition
from target_airship.ledger.scratch import changed, refused
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import operations, outbox, plans, receipts, records
from target_airship.model import Action, Change, KeptRecord, Outcome, Receipt, Standing

_request = sa.func.coalesce(outbox.c.request, outbox.c.body, "")
_CHANGE = (
    *outbox.c["id", "subject", "item"],
    _request.label("request"),
    *outbox.c["action", "novelty", "owner", "occurred"],
    sa.func.coalesce(outbox.c.since, 0).label("rejected_since"),
    sa.func.coalesce(outbox.c.kept_at, 0).label("kept_since"),
)


class Terms(msgspec.Struct, frozen=True, kw_only=True):
    """All that closing an outbox needs to know of the run that filled it, which may be dead by then."""

    run: str
    settings: str
    unsent_as: Standing
    # What to keep of a record.
    keeps_unsent: bool
    columns: list[str]
    used: list[str]
    origin: KeptRecord
    one_change_a_row: bool
    overtaken_by: str | None
    """The column in which a later change must match a rejected one, for that not to be retried."""
    # What goes into history.
    keeps_history: bool
    logs_every_send: bool
    # What removals mean for others.
    mirrors: list[int] = []
    """The syncs that must add again whatever this one removes."""
    uninstalls: bool = False
    on_request: bool = False
    subjects_are_users: bool
    erasures: int | None
    """The ledger's count when the changes were checked against the suppressions; None if some matched."""


class Outbox:
    def __init__(self, ledger: SyncLedger) -> None:
        self._ledger = ledger
        self._db = ledger.db
        self._mine = ledger.owns(outbox)
        self._numbers: Iterator[int] | None = None

    def terms(self) -> Terms | None:
        """None if the outbox is closed."""
        stored = self._db.scalar(sa.select(plans.c.terms).where(self._ledger.owns(plans)))
        return msgspec.json.decode(stored, type=Terms) if stored else None

    def set_terms(self, terms: Terms) -> None:
        with self._db.transaction():
            self._db.put(plans, [{"sync_id": self._ledger.id, "terms": msgspec.json.encode(terms).decode()}])

    def leave_unsent_as(self, standing: Standing) -> None:
        if (terms := self.terms()) and terms.unsent_as is Standing.FAILED:
            self.set_terms(msgspec.structs.replace(terms, unsent_as=standing))

    def keep_records(self, chunks: Iterable[tuple[int, bytes]]) -> None:
        for first_seq, chunk in chunks:
            self._db.load(records, records.c.keys(), [(self._ledger.id, first_seq, chunk)])

    def kept_records(self) -> Iterator[tuple[int, bytes]]:
        query = sa.select(records.c.first_seq, records.c.chunk).where(self._ledger.owns(records))
        for lot in self._db.scan(query.order_by(records.c.first_seq), at_a_time=10):
            yield from ((first_seq, bytes(chunk)) for first_seq, chunk in lot)

    def noted_rows(self) -> Iterator[int]:
        """What `Queue.note_rows` found, in order."""
        return (seq for page in self._db.pages(sa.select(changed), tuple[int]) for (seq,) in page)

    def any(self) -> bool:
        return self._db.any(self._mine)

    def count(self, action: Action) -> int:
        return self._db.count(outbox, self._sendable([action]))

    def count_rows(self) -> int:
        return int(
            self._db.scalar(
                sa.select(sa.func.count(outbox.c.seq.distinct())).where(self._sendable(list(Action)))
            )
        )

    def count_by_outcome(self) -> Counter[Outcome]:
        """Of changes, as the receipts stand. It writes nothing, not even a temporary table."""
        each, change_id, _ = self._db.elements(receipts.c.changes)
        listed = sa.select(change_id.label("id"), receipts.c.outcome).select_from(
            receipts.join(each, sa.true())
        )
        filed = listed.where(self._ledger.owns(receipts)).cte().prefix_with("MATERIALIZED")
        query = sa.select(filed.c.outcome, sa.func.count()).where(self._mine).group_by(filed.c.outcome)
        found = self._db.all(query.select_from(outbox.outerjoin(filed, filed.c.id == outbox.c.id)))
        counts: Counter[Outcome] = Counter()
        for outcome, changes in found:
            counts[Outcome.UNSENT if outcome is None else Outcome(outcome)] += changes
        return counts

    def pages(self, actions: Sequence[Action]) -> Iterator[list[Change]]:
        return self._db.pages(sa.select(*_CHANGE).where(self._sendable(actions)), Change, bulky=_request)

    def listing(self) -> Iterator[list[tuple[int, Action, str, str, str]]]:
        """Pages of (ID, action, subject, key, item)."""
        query = sa.select(*outbox.c["id", "action", "subject", "key", "item"]).where(
            self._sendable(list(Action))
        )
        return self._db.pages(query, tuple[int, Action, str, str, str])

    def sample(
        self, actions: Sequence[Action], size: int, *, among: Sequence[int], or_after: int
    ) -> list[Change]:
        """Of these changes, some that are not retries, and that no other of them must precede."""
        sendable = self._sendable(actions) & (self._db.among(outbox.c.id, among) | (outbox.c.id > or_after))
        untried = sendable & outbox.c.since.is_(None)
        some = self._db.all(sa.select(outbox.c.subject).where(untried).order_by(sa.func.random()).limit(size))
        theirs = outbox.c.subject.in_([subject for (subject,) in some])
        firsts = sa.select(sa.func.min(outbox.c.id)).where(sendable, theirs).group_by(outbox.c.subject)
        found = self._db.all(sa.select(*_CHANGE).where(untried, outbox.c.id.in_(firsts.correlate(None))))
        return msgspec.convert([tuple(row) for row in found], list[Change])

    def file(self, filed: Sequence[Receipt], *, in_place_of: Sequence[int] = ()) -> list[int]:
        """Returns the receipts' numbers. Call it in a transaction."""
        if in_place_of:
            self._db.run(
                receipts.delete().where(
                    self._ledger.owns(receipts), self._db.among(receipts.c.number, in_place_of)
                )
            )
        rows = [self._row(receipt, _json([change.id for change in receipt.changes])) for receipt in filed]
        if rows:
            self._db.load(receipts, receipts.c.keys(), rows)
        return [row[1] for row in rows]

    def file_for_the_rest(self, outcome: Outcome, operation_id: str | None = None) -> None:
        """One receipt for every change that has none of its own."""
        # Only closing an outbox deletes receipts, so one filed after that would pass for the next outbox's.
        if not self.terms():
            return
        with self._db.transaction():
            self._db.run(receipts.delete().where(self._ledger.owns(receipts), receipts.c.changes.is_(None)))
            self._db.load(
                receipts, receipts.c.keys(), [self._row(Receipt([], outcome, None, operation_id), None)]
            )

    def reject_subjects(self, pages: Iterable[list[tuple[str, str]]]) -> None:
        """`pages` has (subject, reason)."""
        self._db.empty(refused)
        for page in pages:
            self._db.load(
                refused, ("subject", "reason"), [(fit_to_store(who), fit_to_store(why)) for who, why in page]
            )
        reasons = (
            sa.select(refused.c.subject, sa.func.min(refused.c.reason).label("reason"))
            .group_by(refused.c.subject)
            .subquery()
        )
        receipt = {
            "sync_id": self._ledger.id,
            "number": -outbox.c.id,  # Apart from the numbers that requests take.
            "outcome": Outcome.REJECTED,
            "at": int(time.time()),
            "reason": reasons.c.reason,
            "changes": sa.literal("[") + sa.cast(outbox.c.id, sa.Text) + "]",
        }
        with self._db.transaction():
            found = outbox.join(reasons, reasons.c.subject == outbox.c.subject)
            self._db.insert(receipts, receipt, found, self._sendable([Action.SEND]))

    def _sendable(self, actions: Sequence[Action]) -> Condition:
        return self._mine & outbox.c.action.in_(actions) & outbox.c.reason.is_(None)

    def _row(self, receipt: Receipt, changes: str | None) -> tuple[Any, ...]:
        if not self._numbers:  # They count on across runs, since a line keeps the number of its request.
            last = self._db.scalar(
                sa.select(sa.func.max(operations.c.number)).where(self._ledger.owns(operations))
            )
            self._numbers = count((last or 0) + 1)
        texts = (
            fit_to_store(receipt.reason),
            fit_to_store(receipt.operation_id),
            receipt.push_ids and _json(receipt.push_ids),
        )
        return (self._ledger.id, next(self._numbers), int(receipt.outcome), int(time.time()), *texts, changes)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def fit_to_store(text: str | None) -> str | None:
    """Airship's words may repeat our credentials, and PostgreSQL cannot store a NUL."""
    return text and redact(text).replace("\0", "\ufffd")
