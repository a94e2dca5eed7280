"""Input that arrives bit by bit, for a target that runs in this process."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.support.waiting import wait_until


@contextmanager
def live_input(target, tap):
    """Gives a named pipe. `tap` is called on another thread, with the function that writes to it."""
    os.mkfifo(path := target.folder / "live")

    def feed():
        with path.open("w", buffering=1) as pipe:
            tap(pipe.write)

    with ThreadPoolExecutor() as background:
        feeding = background.submit(feed)
        yield path
        feeding.result()


def wait_for_states(count):
    """While the target runs in this process, its standard streams are buffers."""
    wait_until(lambda: sys.stdout.getvalue().count("\n") >= count)


def wait_for_log(phrase):
    wait_until(lambda: phrase in sys.stderr.getvalue())
