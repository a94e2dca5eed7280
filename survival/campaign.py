"""Trial after trial, with a count of the faults that really landed."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from airship_sandbox import Sandbox
from survival import Broken
from survival.cases import CASES, SEVERAL, Case, Several
from survival.faults import Fault
from survival.ledgers import PostgreSQLLedger, SQLiteLedger
from survival.tap_trial import VARIANTS, TapTrial
from survival.target_trial import TargetTrial
from survival.trial import Trial
from tests.support.postgres import Database

Subject = Case | Several | str
"""Text names a variant of the tap."""

SUBJECTS: list[Subject] = [*CASES, *VARIANTS, *VARIANTS[:2], *SEVERAL]
"""Consecutive seeds take these in turn, and each lap changes the ledger's database."""

_ROUNDS = 2
_MOST_FAULTS_IN_A_ROUND = 3


@dataclass
class Score:
    trials: int = 0
    struck: int = 0
    by_fault: Counter[str] = field(default_factory=Counter)
    by_moment: Counter[str] = field(default_factory=Counter)
    by_subject: Counter[str] = field(default_factory=Counter)
    by_ledger: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)

    @property
    def landed(self) -> int:
        return self.by_fault.total()

    def __str__(self) -> str:
        lines = [f"{self.trials:,} trials; a fault landed in {self.landed:,} of {self.struck:,} struck runs."]
        for counts in (self.by_fault, self.by_moment, self.by_subject, self.by_ledger):
            lines += ["", *(f"{count:>6,}  {name}" for name, count in counts.most_common())]
        return "\n".join([*lines, "", f"Trials that broke a guarantee: {len(self.failures)}"])


class Campaign:
    def __init__(self, server: Database) -> None:
        self._server = server
        self.score = Score()

    def play(self, seed: int) -> str | None:
        """The story of the trial, if it broke a guarantee."""
        lap, place = divmod(seed, len(SUBJECTS))
        subject, on_postgresql, dice = SUBJECTS[place], (lap + place) % 2 == 1, Random(seed)
        faults = faults_for(subject, on_postgresql=on_postgresql)
        rounds = [dice.choices(faults, k=dice.randint(1, _MOST_FAULTS_IN_A_ROUND)) for _ in range(_ROUNDS)]
        if failure := self.play_rounds(subject, rounds, dice, on_postgresql=on_postgresql):
            return f"{failure}\nTo replay it: python -m survival --seed {seed} --runs 1"
        return None

    def play_rounds(
        self, subject: Subject, rounds: list[list[Fault]], dice: Random, *, on_postgresql: bool
    ) -> str | None:
        is_sync, failure = not isinstance(subject, str), None
        ledger = ("PostgreSQL" if on_postgresql else "SQLite") if is_sync else "no ledger"
        with self._trial(subject, dice, on_postgresql=on_postgresql) as trial:
            try:
                trial.play(rounds)
            except Broken as broken:
                failure = "\n".join([*trial.story, f"BROKEN ({subject}, {ledger}): {broken}"])
                self.score.failures.append(failure)
        self._count(trial, subject.type if is_sync else "the tap", ledger)
        return failure

    @contextmanager
    def _trial(self, subject: Subject, dice: Random, *, on_postgresql: bool) -> Iterator[Trial]:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="survival-")))
            sandbox = stack.enter_context(Sandbox())
            if isinstance(subject, str):
                yield TapTrial(dice, sandbox, folder, subject)
                return
            database = stack.enter_context(self._server.fresh_database()) if on_postgresql else None
            ledger = PostgreSQLLedger(database) if database else SQLiteLedger(folder)
            cases = subject.cases if isinstance(subject, Several) else [subject]
            yield TargetTrial(dice, sandbox, folder, cases, ledger)

    def _count(self, trial: Trial, subject: str, ledger: str) -> None:
        score = self.score
        score.trials += 1
        score.struck += trial.struck
        for landing in trial.landings:
            score.by_fault[landing.fault] += 1
            score.by_moment[landing.moment] += 1
            score.by_subject[subject] += 1
            score.by_ledger[ledger] += 1


def faults_for(subject: Subject, *, on_postgresql: bool) -> list[Fault]:
    """Those that can befall it. The ones with the most moments to strike at are listed twice."""
    faults = [*Fault, Fault.KILL, Fault.FULL_DISK, Fault.LOST_LEDGER]
    if isinstance(subject, str):
        return [fault for fault in faults if fault not in (Fault.LOST_LEDGER, Fault.DEAD_TAP)]
    return [fault for fault in faults if on_postgresql or fault is not Fault.LOST_LEDGER]
