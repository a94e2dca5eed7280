import time
from collections.abc import Callable


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.005)
