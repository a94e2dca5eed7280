"""The judge of events and messages."""

from collections.abc import Callable

from survival import forbid
from survival.histories.judge import Judge
from survival.histories.observation import in_slot
from survival.histories.run import Run
from survival.histories.setup import Setup
from survival.histories.warehouse import Row, row_id


class OnceJudge(Judge):
    """For events and messages: a new row fires, once, and an old row never."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._is_armed = setup.mode == "stream" or setup.initial == "send"
        """Whether a new row certainly has to fire, as the sync cannot be recording a model."""
        self._has_run = False
        self._known: set[int] = set()
        self._fired: set[str] = set()
        self._fired_in_stream_mode: set[str] = set()
        self._old: set[Row] = set()
        """Rows that a finished run has read. Whatever the settings become, it is too late for them to fire."""
        self._left_out: set[Row] = set()
        """Those of them that the settings of the time did not pick."""
        self._doubtful: set[Row] = set()
        self._may_repeat: set[int] = set()

    def change(self, setup: Setup) -> None:
        old = self.setup
        super().change(setup)
        harmless = {"harmless", "in_doubt", "renamed_from", "name", "mode"}
        if old.name:
            harmless |= {"column", "variant"}
        if any(value != vars(setup)[name] for name, value in vars(old).items() if name not in harmless):
            self._disarm()
        if old.key != setup.key:
            self._fired.clear()

    def start_afresh(self) -> None:
        self._disarm()

    def move_to_another_airship(self) -> None:
        super().move_to_another_airship()
        self._fired.clear()
        self._old.clear()

    def approve(self) -> None:
        super().approve()
        self.allow_first_run()

    def allow_first_run(self) -> None:
        """With `initial: send`, passing the guard on a wider `where` is asking for the rows that it lets in."""
        if self.setup.initial == "send":
            self._old -= self._left_out

    def release(self, *, in_doubt: bool = False) -> None:
        super().release()
        if in_doubt:
            self._rejected |= self._doubtful  # Like rejected rows, they need no further release.
            self._may_repeat |= {row.id for row in self._doubtful}

    def wait_over_a_week(self) -> None:
        self._owed.clear()
        self._fired -= self._fired_in_stream_mode

    def _disarm(self) -> None:
        self._is_armed = False
        self._owed.clear()

    def _check_effects(self, run: Run) -> None:
        setup, usable = self.setup, self.usable_rows(run, irreversible=self.setup.is_message)
        if run.mishap.leaves_doubt:
            self._doubtful |= usable
        if setup.in_doubt == "resend":
            self._may_repeat |= {row.id for row in self._doubtful}
            usable |= self._doubtful
        due = {setup.fact(row) for row in usable if setup.is_live(row)}
        forbid("Somebody was sent what was not due under these settings", list(set(run.fired) - due))
        for fact in (fact for fact in run.fired if row_id(fact.person) not in self._may_repeat):
            forbid("Something was sent twice", fact.person in self._fired and str(fact))
            self._fired.add(fact.person)
            sources = {row for row in usable if setup.fact(row) == fact}
            forbid("An old row fired", setup.mode != "stream" and sources <= self._old and str(fact))
            is_first_model = not self._has_run and setup.initial == "skip" and setup.mode != "stream"
            forbid("A first model fired under `initial: skip`", is_first_model and str(fact))
        if setup.mode == "stream":
            self._fired_in_stream_mode.update(self._fired)
        doubted = run.reported("in doubt") - {row.id for row in self._doubtful}
        forbid("A row is in doubt, though no request could have gone astray", doubted)

    def _is_due(self, row: Row, was_owed: bool) -> bool:
        return was_owed or (self._is_armed and row.id not in self._known)

    def _note_debts(self, run: Run) -> None:
        if self.setup.is_message and run.extract.is_whole:
            self._owed = {key: row for key, row in self._owed.items() if key in run.rows}
        super()._note_debts(run)

    def _is_settled(self, row: Row, run: Run, status: Callable[[], str]) -> bool:
        has_fired = any(row_id(fact.person) == row.id for fact in in_slot(self.setup.slot, run.after.fired))
        if has_fired or not self.setup.is_live(row) or row.id in run.reported("in doubt"):
            return True
        might_be_listed = run.dealt_with_its_input and row.id in {each.id for each in self._doubtful}
        return might_be_listed and any(
            "in doubt" in line and str(row.record(0)[self.setup.key]) in line.replace(",", " ").split()
            for line in status().splitlines()
        )

    def _remember(self, run: Run) -> None:
        setup = self.setup
        live = {key for key, row in run.rows.items() if setup.is_live(row)}
        self._known |= live if self._is_armed else run.rows.keys()
        if run.dealt_with_its_input:
            self._old |= {row for row in run.extract.rows if row.id not in run.reported("rejected")}
            self._left_out |= {row for row in run.extract.rows if not setup.is_live(row)}
        if setup.mode == "mirror":  # A row that leaves and comes back fires again.
            left = set(range(200) if run.extract.is_whole else run.rows) - live
            self._fired = {person for person in self._fired if row_id(person) not in left}
            self._old = {row for row in self._old if row.id not in left or row in run.extract.rows}
        self._has_run |= not run.report or run.report["read"] > 0 or run.is_green
        has_recorded = run.extract.is_whole or setup.mode == "stream"
        self._is_armed |= run.is_green and has_recorded and bool(live)
