"""When the next request may start. Shared by all threads, so that one 429 slows them all."""

import threading
import time
from collections.abc import Iterator

import backoff

from airship_client.errors import Stopped

LONGEST_RETRY_AFTER_SECONDS = 900
FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 60.0

_THROTTLED_GAP_SECONDS = (0.005, 1.0)
_RECOVERY_PER_SUCCESS = 0.98


def delays() -> Iterator[float]:
    """Exponential backoff. Each delay is jittered over its upper half, so none is close to zero."""
    for ceiling in backoff.expo(factor=FIRST_DELAY_SECONDS, max_value=LONGEST_DELAY_SECONDS):
        if ceiling:  # The library's first value only primes the generator.
            yield ceiling / 2 + backoff.full_jitter(ceiling / 2)


class Pace:
    def __init__(self, requests_per_second: float | None = None, stop: threading.Event | None = None) -> None:
        self._stop = stop or threading.Event()
        self._lock = threading.Lock()
        self._least_gap = self._gap = 1 / requests_per_second if requests_per_second else 0.0
        self._next_start = self._paused_until = 0.0

    def wait_turn(self) -> None:
        while True:
            with self._lock:
                now = time.monotonic()
                start = max(now, self._next_start, self._paused_until)
                self._next_start = start + self._gap
            self.sleep(start - now)
            if time.monotonic() >= self._paused_until:  # Else a 429 came in while we slept.
                return

    def sleep(self, seconds: float) -> None:
        if self._stop.wait(seconds) if seconds > 0 else self._stop.is_set():
            raise Stopped("The run was stopped before this request was sent.")

    def slow_down(self, pause: float) -> None:
        least, most = _THROTTLED_GAP_SECONDS
        with self._lock:
            now = time.monotonic()
            if now >= self._paused_until:  # A burst of 429s is one signal.
                self._gap = max(self._least_gap, min(max(self._gap * 2, least), most))
            self._paused_until = max(self._paused_until, now + pause)

    def speed_up(self) -> None:
        with self._lock:
            self._gap = max(self._least_gap, self._gap * _RECOVERY_PER_SUCCESS)
