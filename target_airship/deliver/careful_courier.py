"""Delivering what must not be sent twice, so that an outage or a crash leaves as little as possible in doubt."""

import time

from target_airship.deliver.attempt import Attempt
from target_airship.deliver.courier import Courier
from target_airship.deliver.delivery import Route
from target_airship.model import Outcome
from target_airship.syncs.base import RowSync

ANSWER_STAYS_FRESH_SECONDS = 30.0
MESSAGES_AT_RISK = 10
"""The most that go in one request while it is not known that such requests are getting through."""

_DOUBTS_THAT_ARE_AN_OUTAGE = 8


class CarefulCourier(Courier):
    """It stops at the first doubt."""

    _file_every_seconds = 0

    def __init__(self, sync: RowSync, route: Route) -> None:
        super().__init__(sync, route)
        # A batch that was only waiting for a thread would be in doubt after a crash too.
        self._most_flights, self._fewest_to_start = self._workers, 1
        self._is_proven = False
        self._doubts_in_a_row = 0

    @property
    def _has_answered_lately(self) -> bool:
        return time.monotonic() - self._answered_at < ANSWER_STAYS_FRESH_SECONDS

    def _advance(self) -> None:
        if self._todo and not (self._is_proven and self._has_answered_lately):
            self._test_the_way()
        else:
            super()._advance()

    def _test_the_way(self) -> None:
        """An outage that is already under way must cost no message, and one that begins just then only a few."""
        self._drain()
        self._file()
        if self._is_over:
            return
        if not self._has_answered_lately:
            self._require_service()
        batch = self._todo.popleft()
        if batch[MESSAGES_AT_RISK:]:
            self._todo.appendleft(batch[MESSAGES_AT_RISK:])
        self._launch([batch[:MESSAGES_AT_RISK]])
        self._drain()

    def _note_answer(self, attempt: Attempt) -> None:
        if not self._halt.is_set():
            self._is_proven, self._answered_at, self._doubts_in_a_row = True, time.monotonic(), 0
        super()._note_answer(attempt)

    def _note_error(self, attempt: Attempt) -> None:
        if attempt.receipt.outcome is Outcome.IN_DOUBT:
            self._is_proven, self._answered_at = False, float("-inf")
            self._doubts_in_a_row += 1
            self._after_doubt(attempt)
        else:
            super()._note_error(attempt)

    def _after_doubt(self, attempt: Attempt) -> None:
        self._end()


class PersistentCourier(CarefulCourier):
    """For endless input, which one doubt must not bring to a halt."""

    def _after_doubt(self, attempt: Attempt) -> None:
        if self._doubts_in_a_row >= _DOUBTS_THAT_ARE_AN_OUTAGE:
            self._end(attempt.error)
