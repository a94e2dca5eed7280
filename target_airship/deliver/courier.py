"""Delivering by requests: many at once, each subject's in order, and each noted in the ledger before it starts."""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter
from queue import Empty, SimpleQueue
from typing import ClassVar

from airship_plugin.errors import Failure
from target_airship.deliver.attempt import Attempt, attempts
from target_airship.deliver.batches import Batch, batches
from target_airship.deliver.delivery import Delivery, Route
from target_airship.deliver.refusals import SAMPLE_SIZE, Refusals
from target_airship.ledger.suppressed_rows import SUPPRESSED
from target_airship.ledger.suppressions import Suppressions
from target_airship.model import Action, Change, Order, Outcome, Receipt
from target_airship.syncs.base import RowSync

_subject = attrgetter("subject")
_CRASHED = "The run ended while its request was in flight."


@dataclass(eq=False)
class _Flight:
    """A batch that has been started. Until its own receipts are filed, the ledger says that it may have arrived."""

    claim: int
    subjects: set[str]
    receipts: list[Receipt] = field(default_factory=list)


class Courier(Delivery):
    _file_every_seconds: ClassVar[float] = 1.0

    def __init__(self, sync: RowSync, route: Route) -> None:
        super().__init__(route)
        self._sync = sync
        self._db = route.ledger.db
        self._suppressions = Suppressions(self._db, route.ledger.app_key)
        self._workers: int = min(
            route.config["concurrency"], sync.most_in_flight or route.config["concurrency"]
        )
        # More are started than there are threads, to keep those busy while we write to the ledger.
        self._most_flights, self._fewest_to_start = 3 * self._workers, self._workers

        self._todo: deque[Batch] = deque()
        self._flights: set[_Flight] = set()
        self._landed: list[_Flight] = []
        self._busy: set[str] = set()
        self._news: SimpleQueue[tuple[_Flight, Attempt | Future[None]]] = SimpleQueue()
        self._halt = threading.Event()
        self._filed_at = time.monotonic()
        self._failure: BaseException | None = None
        self._is_over = False
        self._last_read = 0
        self._refusals = Refusals()
        self._erasures: int | None = None

    def start(self, actions: Sequence[Action]) -> None:
        if (outage := self._outage) or not (terms := self._outbox.terms()):
            self._outage = None
            if outage:
                raise outage
            return
        self._erasures, self._actions = terms.erasures, actions
        try:
            for page in self._outbox.pages(actions) if not self._is_over else ():
                self._send_page(page)
                if self._is_over:
                    break
            self._pump(until_idle=True)
        finally:  # Also when the ledger fails: no request may outlive its sync.
            self._halt.set()
            self._drain()
            self._todo.clear()
            self._refusals.sampled.clear()  # The next window's changes may have the same IDs.
            self._halt.clear()
        self._file()
        if self._failure:
            raise self._failure

    def _send_page(self, page: list[Change]) -> None:
        self._last_read = page[-1].id
        page = [change for change in page if change.id not in self._refusals.sampled]
        self._prepare(page)
        self._todo.extend(batches(page, self._sync))
        self._pump(until_idle=False)

    def _prepare(self, changes: list[Change]) -> None:
        """Give them whatever else the sync needs to send them."""

    def _pump(self, *, until_idle: bool) -> None:
        while not self._is_over and (self._todo or (until_idle and self._flights)):
            if self._route.stop.is_set():
                self._end()
                self._route.on_stop()
            elif self._refusals.suspect:
                self._rule_out_shared_fault()
            else:
                self._advance()

    def _advance(self) -> None:
        if not (self._news.empty() and self._start_some()):
            self._listen()

    def _rule_out_shared_fault(self) -> None:
        """The first rows were all refused alike. Rows from all over show whether the rest would be."""
        self._drain()
        if self._is_over:
            return
        self._halt.clear()
        unstarted = [change.id for batch in self._todo for change in batch]
        sample = self._outbox.sample(self._actions, SAMPLE_SIZE, among=unstarted, or_after=self._last_read)
        self._prepare(sample)
        self._refusals.begin_sample(sample)
        rest = [
            [change for change in batch if change.id not in self._refusals.sampled] for batch in self._todo
        ]
        self._todo = deque([change] for change in sample)
        self._pump(until_idle=True)
        self._todo.extend(filter(None, rest))
        if (reason := self._refusals.end_sample()) and not self._is_over:
            self._end(
                Failure(
                    f"Airship refuses every row for the same reason, so the sync stopped early: {reason.rstrip('.')}. "
                    "Attributes, tag groups, lists and templates must first be created in Airship's dashboard."
                )
            )

    def _start_some(self) -> bool:
        """In groups, since each group costs a commit."""
        room = self._most_flights - len(self._flights)
        if room < self._fewest_to_start:
            return False
        ready: list[Batch] = []
        subjects: set[str] = set()
        while self._todo and len(ready) < room:
            theirs = self._subjects(self._todo[0])
            if not (self._busy.isdisjoint(theirs) and subjects.isdisjoint(theirs)):
                break
            subjects |= theirs
            ready.append(self._todo.popleft())
        if ready:
            self._launch(ready)
        return bool(ready)

    def _launch(self, ready: list[Batch]) -> None:
        outcome, reason = (
            (Outcome.IN_DOUBT, _CRASHED) if self._sync.holds_in_doubt else (Outcome.UNCONFIRMED, None)
        )
        with self._db.transaction():
            self._file()
            if self._suppressions.erasures() != self._erasures:
                ready = self._without_the_erased(ready)
            claims = self._outbox.file([Receipt(batch, outcome, reason) for batch in ready])
        for claim, batch in zip(claims, ready, strict=True):
            flight = _Flight(claim, self._subjects(batch))
            self._flights.add(flight)
            self._busy |= flight.subjects
            future = self._route.pool.submit(self._work, flight, batch)
            future.add_done_callback(lambda done, flight=flight: self._news.put((flight, done)))  # type: ignore[misc]

    def _without_the_erased(self, ready: list[Batch]) -> list[Batch]:
        """Another run has erased someone since this one planned, and a request would bring them back."""
        objects = self._sync.removals_are_objections
        changes = [
            each
            for batch in ready
            for each in batch
            if each.action is Action.SEND or (each.removes and not objects)
        ]
        people = {(change.subject, change.owner) for change in changes}
        erased = self._suppressions.among(people, is_user=self._route.window.is_about_users)
        skipped = {change.id: change for change in changes if (change.subject, change.owner) in erased}
        if skipped:
            self._outbox.file([Receipt(list(skipped.values()), Outcome.SKIPPED, SUPPRESSED)])
        return list(
            filter(None, ([change for change in batch if change.id not in skipped] for batch in ready))
        )

    def _subjects(self, batch: Batch) -> set[str]:
        return set(map(_subject, batch)) if self._sync.order is Order.AS_READ else set()

    def _attempts(self, batch: Batch) -> Iterator[Attempt]:
        return attempts(self._sync, self._client, batch, self._halt)

    def _work(self, flight: _Flight, batch: Batch) -> None:
        for attempt in self._attempts(batch):
            if attempt.error:  # At once, so that the other threads add no more to what is in question.
                self._halt.set()
            self._news.put((flight, attempt))

    def _listen(self) -> None:
        with suppress(Empty):
            self._take(*self._news.get(timeout=0.1))
        if time.monotonic() - self._filed_at >= self._file_every_seconds:
            self._file()

    def _drain(self) -> None:
        while self._flights:
            self._take(*self._news.get())

    def _take(self, flight: _Flight, news: Attempt | Future[None]) -> None:
        if isinstance(news, Attempt):
            flight.receipts.append(news.receipt)
            self._weigh(news)
            return
        self._flights.remove(flight)
        self._busy -= flight.subjects
        if bug := news.exception():  # Its claim stands, since what it had sent is not known.
            self._end(bug)
            return
        self._landed.append(flight)
        if unsent := [
            change for each in flight.receipts if each.outcome is Outcome.UNSENT for change in each.changes
        ]:
            self._todo.appendleft(unsent)
        if not (self._flights or self._is_over or self._refusals.suspect):
            self._halt.clear()

    def _weigh(self, attempt: Attempt) -> None:
        receipt = attempt.receipt
        self.done += len(receipt.changes) * (receipt.outcome < Outcome.UNSENT)
        if attempt.error:
            self._note_error(attempt)
        elif Outcome.SKIPPED < receipt.outcome < Outcome.UNSENT:
            self._note_answer(attempt)

    def _note_error(self, attempt: Attempt) -> None:
        self._end(attempt.error)

    def _note_answer(self, attempt: Attempt) -> None:
        self._refusals.note(attempt)
        if self._refusals.suspect:
            self._halt.set()

    def _end(self, failure: BaseException | None = None) -> None:
        self._failure, self._is_over = self._failure or failure, True
        self._halt.set()

    def _file(self) -> None:
        landed, self._landed, self._filed_at = self._landed, [], time.monotonic()
        if not landed:
            return
        receipts = [each for flight in landed for each in flight.receipts]
        with self._db.transaction():
            made = [each for each in receipts if each.outcome is not Outcome.UNSENT]
            self._outbox.file(made, in_place_of=[flight.claim for flight in landed])
            self._remember(receipts)

    def _remember(self, receipts: list[Receipt]) -> None:
        """Store whatever else the requests have shown, in the transaction that files them."""
