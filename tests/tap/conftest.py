import signal
import threading
from contextlib import ExitStack

import pytest

from airship_client import pace
from tests.support.waiting import wait_until
from tests.tap.harness import Runner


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
    sandbox.stream.keepalive_seconds = 0.02
    with ExitStack() as cleanup:
        yield Runner(sandbox, tmp_path, caplog, cleanup)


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
