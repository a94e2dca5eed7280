"""What a user would hold one sync to, worked out from its rows and settings alone.

It knows nothing of how the target works. Where the manual leaves room, it accepts either course.
"""

from collections.abc import Callable, Iterable

from survival import forbid
from survival.histories.run import Run
from survival.histories.setup import Setup
from survival.histories.warehouse import ROLES, Row


class Judge:
    """What all syncs have in common: rows are read, and are then delivered, superseded or reported."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._left_over: set[Row] = set()
        """Rows that were read since the last green run, and so may yet be acted on."""
        self._stopped: set[Row] = set()
        """Those of them that a guard has stopped."""
        self._released: set[Row] = set()
        self._rejected: set[Row] = set()
        self._owed: dict[int, Row] = {}
        """Rows that must be acted on before a run is green."""

    def change(self, setup: Setup) -> None:
        old, self.setup = self.setup, setup
        if old.kind_of_mode != setup.kind_of_mode:
            self.start_afresh()
        if (old.mode == "remove") != (setup.mode == "remove"):
            self._rejected.clear()  # A row that asked for something must not turn into its removal.

    def start_afresh(self) -> None:
        """After a change that lets the target give up what it knew."""
        self._owed.clear()

    def move_to_another_airship(self) -> None:
        self.start_afresh()

    def release(self, *, in_doubt: bool = False) -> None:
        self._released |= self._left_over

    def approve(self) -> None:
        self._released |= self._stopped & self._left_over

    def allow_first_run(self) -> None:
        """Only events and messages fire on its word."""

    def discard(self) -> None:
        self._left_over.clear()
        self._released.clear()
        self._owed.clear()

    def wait_over_a_week(self) -> None:
        """Only events and messages expire."""

    def usable_rows(self, run: Run, *, irreversible: bool = False) -> set[Row]:
        """The rows that the run may act on. Messages and uninstalls that an earlier run left need a release."""
        if irreversible or self.setup.mode == "mirror":
            earlier = self._released | self._rejected
        else:
            earlier = self._left_over | self._rejected
        if self.setup.mode == "mirror" and run.extract.is_whole:
            earlier = set()
        elif self.setup.mode != "stream":  # A stream may act on what was left before it reads on.
            earlier = {row for row in earlier if row.id not in run.rows}
        return set() if run.is_dry else earlier | set(run.rows.values())

    def judge(self, run: Run, excused: set[str], status: Callable[[], str]) -> None:
        """Nothing need reach the `excused` people, who may have been erased. `status` runs `--status`."""
        self._check_effects(run)
        if run.is_dry and not run.extract.is_log_based:
            return
        rejected = run.reported("rejected")
        sound = {key for key, row in run.rows.items() if not row.is_bad and self._names_none_of(excused, row)}
        sound -= {row.id for row in self.usable_rows(run) if row.is_bad}
        forbid("A sound row was rejected", not self.setup.has_consent and rejected & sound)
        self._note_debts(run)
        self._owed = {
            key: row
            for key, row in self._owed.items()
            if key not in rejected
            and row not in self._rejected
            and self._names_none_of(excused, row)
            and not self._is_settled(row, run, status)
        }
        if run.dealt_with_its_input:
            forbid("A row was read and is not in Airship", self._describe(self._owed.keys() & run.rows))
        if run.is_green:
            forbid("A row that an earlier run left was lost", self._describe(self._owed))
        if not run.is_dry:
            self._remember(run)
        if run.tripped_a_guard:
            self._stopped |= self.usable_rows(
                run, irreversible=self.setup.is_message or self.setup.uninstalls
            )
        self._left_over |= set(run.rows.values())
        self._rejected |= {row for row in self._left_over if row.id in rejected}
        if run.dealt_with_its_input:
            for rows in (self._left_over, self._released, self._rejected):
                rows -= {row for row in rows if row.id not in rejected and self._is_superseded(row, run)}
        if run.is_green:
            self._left_over.clear()
            self._released.clear()

    def _note_debts(self, run: Run) -> None:
        if self.setup.mode == "mirror":
            self._owed.clear()
        for key, row in run.rows.items():
            was_owed = self._owed.pop(key, None) == row and self.setup.mode != "mirror"
            if (run.dealt_with_its_input or run.owes_its_input or was_owed) and self._is_due(row, was_owed):
                self._owed[key] = row

    def _is_superseded(self, row: Row, run: Run) -> bool:
        """In a stream of profiles or tags, a record that fails `where` is some other event of that person's."""
        later = run.rows.get(row.id)
        is_unrelated = self.setup.mode == "stream" and not self.setup.fires and later != row
        return later is not None and (self.setup.matches(later) or not is_unrelated)

    def _names_none_of(self, people: set[str], row: Row) -> bool:
        return not self.setup.names_users or people.isdisjoint(map(row.person, ROLES))

    def _describe(self, keys: Iterable[int]) -> list[str]:
        return [str(self._owed[key]) for key in keys]

    def _check_effects(self, run: Run) -> None:
        raise NotImplementedError

    def _is_due(self, row: Row, was_owed: bool) -> bool:
        return True

    def _is_settled(self, row: Row, run: Run, status: Callable[[], str]) -> bool:
        raise NotImplementedError

    def _remember(self, run: Run) -> None:
        raise NotImplementedError
