"""The main loop: gives each reader its turn, saves STATE, and ends on time or on a signal."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from tap_airship_rtds import stdout
from tap_airship_rtds.reader import Reader
from tap_airship_rtds.settings import Limits

STATE_EVERY_SECONDS = 5.0
_LONGEST_NAP_SECONDS = 0.1  # How soon a signal, the time cap or a closed pipe is noticed while idle.


class Run:
    def __init__(
        self,
        readers: Sequence[Reader],
        limits: Limits,
        save: Callable[[dict[str, Any]], None],
        signalled: Callable[[], bool],
    ) -> None:
        self._readers = readers
        self._limits = limits
        self._save = save
        self._signalled = signalled
        self._wake = threading.Event()
        self._began = self._saved_at = time.monotonic()

    def run(self) -> list[str]:
        """Returns why each stream that failed did so."""
        stdout.widen_pipe()
        with ExitStack() as connections:
            for reader in self._readers:
                reader.start(self._wake)
                connections.callback(reader.close)
            while active := [reader for reader in self._readers if not reader.done]:
                self._turn(active)
        self._checkpoint()
        return self._failures()

    def describe(self) -> str:
        return "; ".join(f"{reader.name}: {reader.describe()}" for reader in self._readers)

    def _turn(self, active: list[Reader]) -> None:
        now = time.monotonic()
        if self._signalled():
            for reader in active:
                reader.interrupt("Stopped by a signal.")
        elif self._limits.follow and self._failures():  # Otherwise it would go unreported until a signal.
            for reader in active:
                reader.interrupt("Stopped because the other stream failed.")
        elif now - self._began >= self._limits.seconds:
            for reader in active:
                reader.out_of_time()
            self._read([reader for reader in active if not reader.done])  # Those still owed an answer.
        else:
            self._read(active)
        if now - self._saved_at >= STATE_EVERY_SECONDS:
            self._checkpoint()

    def _read(self, active: list[Reader]) -> None:
        self._wake.clear()
        had_work = [reader.step() for reader in active]
        if active and not any(had_work):
            stdout.check_open()
            self._wake.wait(_LONGEST_NAP_SECONDS)

    def _checkpoint(self) -> None:
        for reader in self._readers:
            reader.prepare_for_state()
        self._save({reader.name: reader.position.bookmark() for reader in self._readers})
        self._saved_at = time.monotonic()

    def _failures(self) -> list[str]:
        return [f"Stream `{reader.name}`: {why}" for reader in self._readers for why in reader.failures]
