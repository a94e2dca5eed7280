"""Delivers what is due: many requests at once, each subject's in order, with outcomes written in groups."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

from airship_plugin.errors import Failure
from target_airship.engine.attempt import Outcome, attempt
from target_airship.engine.batches import Batch, batches, is_ordered
from target_airship.ledger.account import Account
from target_airship.ledger.erasure import Erasure
from target_airship.ledger.outbox import Outbox
from target_airship.ledger.tables import State
from target_airship.syncs.base import Action, Api, RowSync, logger

_RECORD_EVERY_SECONDS = 1.0
_RECORD_EVERY_ENTRIES = 50_000
_REFUSALS_THAT_LOOK_SHARED = 10
_SAMPLE_SIZE = 20
_DOUBTS_THAT_ARE_AN_OUTAGE = 8


class Courier:
    """The ledger is used by the calling thread alone; the pool's threads only make requests."""

    def __init__(
        self, sync: RowSync, api: Api, account: Account, concurrency: int, stop: threading.Event
    ) -> None:
        self._sync = sync
        self._api = api
        self._account = account
        self._outbox = Outbox(account)
        self._stop = stop
        workers = min(concurrency, sync.most_in_flight or concurrency)
        self._pool = ThreadPoolExecutor(workers)
        # A queue keeps the threads busy while we write, but a queued message would be in doubt after a crash.
        self._most_started = workers if sync.holds_in_doubt else workers * 4
        self._news: SimpleQueue[Outcome | Future[None]] = SimpleQueue()
        self._started: dict[Future[None], set[str]] = {}
        self._busy: set[str] = set()
        self._halt = threading.Event()
        self._unrecorded: list[Outcome] = []
        self._unrecorded_entries = 0
        self._recorded_at = time.monotonic()
        self._failure: BaseException | None = None
        self._refusals: Counter[str] | None = Counter()
        """By reason, until a request succeeds."""
        self._suspect: str | None = None
        self._doubts_in_a_row = 0
        self._erasure: Erasure | None = None
        self.done = 0

    def deliver(self, actions: Sequence[Action]) -> None:
        """Raises what stopped it. The outcome of every request that was made is in the ledger by then."""
        self._failure = None
        if self._sync.uninstalls and Action.REMOVE in actions and self._outbox.count_due(Action.REMOVE):
            self._erasure = Erasure(self._account)
            if self._erasure.prepare():
                logger.warning(
                    "%s: other syncs have rows about the users being uninstalled. Take them out of those models "
                    "too: a row that arrives again would create its user again.",
                    self._account.name,
                )
        self._send_due(actions)
        if self._suspect and not self._failure:
            self._rule_out_shared_fault(actions, self._suspect)
            self._send_due(actions)
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._pool.shutdown()

    def _send_due(self, actions: Sequence[Action]) -> None:
        self._send(batch for page in self._outbox.due(actions) for batch in batches(page, self._sync))

    def _rule_out_shared_fault(self, actions: Sequence[Action], reason: str) -> None:
        """The first rows were all refused alike. Rows from all over show whether the rest would be."""
        sample = self._outbox.sample(actions, _SAMPLE_SIZE)
        self._send([entry] for entry in sample)
        shared = self._refusals is not None and list(self._refusals) == [reason]
        self._refusals = self._suspect = None
        if shared and not self._failure and len(sample) == _SAMPLE_SIZE:
            self._failure = Failure(
                f"Airship refuses every row for the same reason, so the sync stopped early: {reason.rstrip('.')}. "
                "Attributes, tag groups, lists and templates must first be created in Airship's dashboard."
            )

    def _send(self, batches: Iterable[Batch]) -> None:
        if self._failure:
            return
        self._halt.clear()
        try:
            for batch in batches:
                if not self._start(batch):
                    break
            while self._started:
                self._listen()
        finally:  # Also when the ledger fails: no request may outlive its sync.
            self._halt.set()
            while self._started:
                self._take(self._news.get())
        self._record()

    def _start(self, batch: Batch) -> bool:
        subjects = {entry.subject for entry in batch} if is_ordered(self._sync) else set()
        while (
            len(self._started) >= self._most_started
            or not self._busy.isdisjoint(subjects)
            or not self._news.empty()
        ):
            self._listen()
        if self._halt.is_set() or self._stop.is_set():
            return False
        if self._sync.holds_in_doubt:
            self._outbox.set_state([entry.id for entry in batch], State.SENDING)
        future = self._pool.submit(self._work, batch)
        self._started[future] = subjects
        self._busy |= subjects
        future.add_done_callback(self._news.put)
        return True

    def _work(self, batch: Batch) -> None:
        for outcome in attempt(self._sync, self._api, batch, self._halt):
            self._news.put(outcome)

    def _listen(self) -> None:
        self._take(self._news.get())
        is_time = time.monotonic() - self._recorded_at > _RECORD_EVERY_SECONDS
        if is_time or self._sync.holds_in_doubt or self._unrecorded_entries > _RECORD_EVERY_ENTRIES:
            self._record()

    def _take(self, news: Outcome | Future[None]) -> None:
        if isinstance(news, Future):
            self._busy -= self._started.pop(news)
            if bug := news.exception():
                self._fail(bug)
            return
        self._unrecorded.append(news)
        self._unrecorded_entries += len(news.entries)
        self.done += len(news.entries) * (news.state is not State.DUE)
        if news.state is None:
            self._refusals, self._doubts_in_a_row = None, 0
        elif news.state is State.IN_DOUBT:
            self._take_doubt(news)
        elif news.error:
            self._fail(news.error)
        elif news.state is State.REJECTED and news.entries[0].since is None:
            self._take_refusal(news)

    def _take_doubt(self, outcome: Outcome) -> None:
        self._doubts_in_a_row += 1
        if self._sync.mode != "stream":
            self._refusals = self._suspect = None
            self._halt.set()
        elif outcome.error and self._doubts_in_a_row >= _DOUBTS_THAT_ARE_AN_OUTAGE:
            self._fail(outcome.error)

    def _take_refusal(self, outcome: Outcome) -> None:
        if self._refusals is None or not outcome.reason:
            return
        self._refusals[outcome.reason] += 1
        if len(self._refusals) > 1 or not outcome.may_be_shared:
            self._refusals = None
        elif not self._suspect and self._refusals.total() >= _REFUSALS_THAT_LOOK_SHARED:
            self._suspect = outcome.reason
            self._halt.set()

    def _fail(self, error: BaseException) -> None:
        self._failure = self._failure or error
        self._halt.set()

    def _record(self) -> None:
        outcomes, self._unrecorded, self._unrecorded_entries = self._unrecorded, [], 0
        self._recorded_at = time.monotonic()
        if not outcomes:
            return
        alike: dict[tuple[State | None, str | None], Batch] = defaultdict(list)
        for outcome in outcomes:
            alike[outcome.state, outcome.reason] += outcome.entries
        with self._account.ledger.transaction():
            for (state, reason), entries in alike.items():
                self._write(entries, state, reason)

    def _write(self, entries: Batch, state: State | None, reason: str | None) -> None:
        ids = [entry.id for entry in entries]
        if state is None:
            self._outbox.delivered(ids)
            if self._erasure:
                self._erasure.complete([entry.subject for entry in entries if entry.removes])
        elif state is not State.DUE or self._sync.holds_in_doubt:
            self._outbox.set_state(ids, state, reason)
