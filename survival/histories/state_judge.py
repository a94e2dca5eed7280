"""The judge of profiles, tags, subscriptions and lists."""

from collections.abc import Callable

from survival import forbid
from survival.histories.judge import Judge
from survival.histories.run import Run
from survival.histories.setup import Fact, Setup
from survival.histories.warehouse import Row, row_id


class StateJudge(Judge):
    """For profiles, tags, subscriptions and lists: Airship comes to hold what the model says."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._placed: set[Fact] = set()
        """What the sync put in Airship, and so has to take away when its row leaves."""
        self.peoples_own: set[Fact] = set()
        """Subscriptions that people began or ended by themselves."""
        self.opted_out: set[str] = set()

    def change(self, setup: Setup) -> None:
        old = self.setup
        super().change(setup)
        loses_its_rows = old.key != setup.key and "mirror" not in (old.mode, setup.mode)
        is_profile = setup.type not in ("tags", "subscription_lists")
        if loses_its_rows or (
            is_profile and (old.variant, old.on_remove) != (setup.variant, setup.on_remove)
        ):
            self._placed.clear()

    def start_afresh(self) -> None:
        super().start_afresh()
        self._placed.clear()

    def may_uninstall(self, run: Run, person: str) -> bool:
        setup = self.setup
        rows = [row for row in self.usable_rows(run, irreversible=True) if row.id == row_id(person)]
        if not setup.uninstalls or run.is_dry:
            return False
        if setup.mode == "remove":
            return any(setup.matches(row) and row.person(setup.role) == person for row in rows)
        if setup.mode == "mirror" and run.extract.is_whole and not rows:
            return True
        has_left = (not setup.is_live(row) or row.person(setup.role) != person for row in rows)
        return any(has_left)

    def _check_effects(self, run: Run) -> None:
        setup, usable = self.setup, self.usable_rows(run)
        asked = {setup.fact(row) for row in usable if setup.is_live(row) and setup.mode != "remove"}
        forbid("Airship was given what no row asks for under these settings", list(run.added - asked))
        unjustified = (fact for fact in run.removed if not self._may_remove(fact, run, usable))
        forbid("Something was taken away that should have stayed", list(unjustified))

    def _may_remove(self, fact: Fact, run: Run, usable: set[Row]) -> bool:
        setup, rows = self.setup, [row for row in usable if row.id == row_id(fact.person)]
        if setup.mode == "remove":
            return any(setup.matches(row) and self._covers(setup.fact(row), fact) for row in rows)
        if not rows:
            return setup.mode == "mirror" and run.extract.is_whole and not run.is_dry
        return any(not setup.is_live(row) or setup.fact(row) != fact for row in rows)

    def _covers(self, removal: Fact, fact: Fact) -> bool:
        """Clearing an attribute takes whatever value it has."""
        return removal[:2] == fact[:2] if self.setup.type == "named_users" else removal == fact

    def _is_settled(self, row: Row, run: Run, status: Callable[[], str]) -> bool:
        setup, fact, held = self.setup, self.setup.fact(row), run.after.facts
        if not setup.matches(row):
            return True
        if setup.mode == "remove":
            if setup.uninstalls:
                return fact.person in run.after.uninstalled
            return not any(self._covers(fact, each) for each in held - self.peoples_own)
        if setup.has_consent and (row.opted_out or fact.person in self.opted_out):
            return True  # Such a row need not create a channel. Its consent is judged with people's choices.
        is_there = fact in held or fact in self.peoples_own or not setup.is_live(row)
        return is_there and not self._stale(row.id, fact if setup.is_live(row) else None, run)

    def _stale(self, key: int, wanted: Fact | None, run: Run) -> set[Fact]:
        """What the sync placed for a row, and should have taken away by now."""
        setup = self.setup
        takes_away = setup.type in ("tags", "subscription_lists", "static_list") or setup.on_remove in (
            "clear",
            "uninstall",
        )
        if setup.mode == "stream" or not takes_away:
            return set()
        return {fact for fact in self._placed & run.after.facts if row_id(fact.person) == key} - {
            wanted,
            *self.peoples_own,
        }

    def _remember(self, run: Run) -> None:
        setup = self.setup
        if setup.mode == "mirror" and run.extract.is_whole and run.is_green:
            matching = {key for key, row in run.rows.items() if setup.matches(row)}
            left = {row_id(fact.person) for fact in self._placed} - matching
            stale = (fact for key in left for fact in self._stale(key, None, run))
            forbid("A row left the mirror, and what it gave is still there", list(stale))
        self._placed = (self._placed | run.added) & run.after.facts
