"""A live display on a terminal, and a log line every so often anywhere else."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

LINE_EVERY_SECONDS = 15.0


def progress(logger: logging.Logger, describe: Callable[[], str]) -> AbstractContextManager[None]:
    """`describe` is called from another thread, and should only read counters."""
    return _live(describe) if sys.stderr.isatty() else _logged(logger, describe)


@contextmanager
def _logged(logger: logging.Logger, describe: Callable[[], str]) -> Iterator[None]:
    done = threading.Event()

    def tick() -> None:
        while not done.wait(LINE_EVERY_SECONDS):
            logger.info("%s", describe())

    threading.Thread(target=tick, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextmanager
def _live(describe: Callable[[], str]) -> Iterator[None]:
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    terminal, spinner = sys.stderr, Spinner("dots")
    handlers = [each for each in logging.getLogger().handlers if getattr(each, "stream", None) is terminal]

    def frame() -> Spinner:
        spinner.update(text=Text(describe()))
        return spinner

    def log_to_current_stderr() -> None:
        for handler in handlers:
            if isinstance(handler, logging.StreamHandler):
                handler.setStream(sys.stderr)

    try:
        # Standard output is Singer's. Standard error is swapped, so that log lines print above the display.
        with Live(
            get_renderable=frame, console=Console(file=terminal), transient=True, redirect_stdout=False
        ):
            log_to_current_stderr()
            yield
    finally:
        log_to_current_stderr()
