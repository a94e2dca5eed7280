"""Where histories are played: one sandbox for all of them, and a fresh ledger for each."""

import traceback
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from airship_sandbox import Sandbox
from survival import Broken
from survival.histories.history import History
from survival.histories.terminal import Terminal
from tests.support.postgres import Database

_ONE_ON_POSTGRESQL_IN = 8
_IN_MEMORY = "/dev/shm"


@dataclass(frozen=True)
class Failure:
    seed: int
    message: str
    story: list[str]

    @property
    def rule(self) -> str:
        return self.message.partition(":")[0]

    def __str__(self) -> str:
        again = f"python -m survival.histories --seed {self.seed} --count 1"
        return "\n".join([f"History {self.seed} ({again})", *self.story, f"BROKEN: {self.message}"])


class Stage:
    def __init__(self, server: Database, terminal: type[Terminal] = Terminal) -> None:
        self.counts: Counter[str] = Counter()
        """How often each kind of sync, step and effect came up."""
        self._server = server
        self._terminal = terminal
        self._sandbox = Sandbox()

    def __enter__(self) -> Self:
        self._sandbox.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._sandbox.__exit__()

    def play(self, seed: int) -> Failure | None:
        with ExitStack() as resources:
            folder = Path(resources.enter_context(TemporaryDirectory(dir=_IN_MEMORY)))
            url = f"sqlite:///{folder}/ledger.db"
            if seed % _ONE_ON_POSTGRESQL_IN == _ONE_ON_POSTGRESQL_IN - 1:
                url = resources.enter_context(self._server.fresh_database()).url
            self._sandbox.events.expire()
            history = History(seed, resources.enter_context(self._terminal(self._sandbox, folder, url)))
            history.story.insert(0, f"The ledger is in {url.partition(':')[0]}.")
            try:
                history.play()
            except Broken as broken:
                return Failure(seed, str(broken), history.story)
            except Exception:
                return Failure(seed, f"An exception was raised:\n{traceback.format_exc()}", history.story)
            finally:
                self.counts += history.counts
        return None
