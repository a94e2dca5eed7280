import signal
import threading
import time
from contextlib import ExitStack
from math import inf
from types import SimpleNamespace

import pytest

from airship_client import pace
from tap_airship_rtds import dating, peek, reconnect, run
from tests.support.waiting import wait_until
from tests.tap.harness import DAY, Runner


@pytest.fixture(autouse=True)
def _own_signal_handlers():
    """Making a tap replaces them."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def tap(sandbox, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(pace, "FIRST_DELAY_SECONDS", 0.001)
    monkeypatch.setattr(pace, "LONGEST_DELAY_SECONDS", 0.005)
    # So that a slow machine adds no STATE and no second connection, and gives up on none.
    monkeypatch.setattr(dating, "LOCATE_EVERY_SECONDS", inf)
    monkeypatch.setattr(run, "STATE_EVERY_SECONDS", inf)
    monkeypatch.setattr(peek, "PATIENCE_SECONDS", 60)
    monkeypatch.setattr(peek, "QUIET_SECONDS", 60)
    monkeypatch.setattr(reconnect, "ANSWER_SECONDS", 0)
    sandbox.stream.keepalive_seconds = 0.02
    with ExitStack() as cleanup:
        yield Runner(sandbox, tmp_path, caplog, cleanup)


@pytest.fixture
def time_runs_out(tap, monkeypatch):
    """Brings the next run to its time cap once a condition holds, however long that takes."""
    monkeypatch.setattr(run, "STATE_EVERY_SECONDS", 0)  # Shows the condition how far the run has read.

    def when(condition):
        held = False

        def monotonic():
            nonlocal held
            held = held or condition()
            return time.monotonic() + (DAY if held else 0)

        monkeypatch.setattr(run, "time", SimpleNamespace(monotonic=monotonic))

    return when


@pytest.fixture
def meanwhile(tap):
    """Runs a script beside a tap in this process, and then stops the tap as a signal would."""
    threads = []

    def start(script):
        def play():
            try:
                wait_until(lambda: tap.instance)
                script()
            finally:
                tap.instance.signalled = True

        tap.instance = None
        threads.append(threading.Thread(target=play))
        threads[-1].start()

    yield start
    for thread in threads:
        thread.join()
