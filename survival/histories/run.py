"""What one run read, did and reported."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from survival.histories.mishaps import Mishap
from survival.histories.observation import Snapshot, in_slot, owner
from survival.histories.setup import Fact, Setup
from survival.histories.warehouse import Extract, Row, row_id


@dataclass(frozen=True)
class Run:
    """One run, as it concerns one sync."""

    setup: Setup
    extract: Extract
    before: Snapshot
    after: Snapshot
    report: dict[str, Any]
    """The sync's part of the report. Empty after a kill."""
    rejects: list[dict[str, Any]]
    passed_state: bool
    mishap: Mishap

    @property
    def is_dry(self) -> bool:
        return self.mishap.is_dry

    @property
    def tripped_a_guard(self) -> bool:
        return any("--approve" in error for error in self.report.get("errors", []))

    @cached_property
    def rows(self) -> dict[int, Row]:
        """A stream map's filter hides a row altogether, which `where` does not."""
        return {row.id: row for row in self.extract.rows if row.is_gold or not self.setup.filter}

    @cached_property
    def added(self) -> set[Fact]:
        return set(in_slot(self.setup.slot, self.after.facts - self.before.facts))

    @cached_property
    def removed(self) -> set[Fact]:
        """Apart from what went with an uninstalled user."""
        gone = in_slot(self.setup.slot, self.before.facts - self.after.facts)
        return {fact for fact in gone if fact.person not in self.after.uninstalled}

    @cached_property
    def fired(self) -> list[Fact]:
        return in_slot(self.setup.slot, (Counter(self.after.fired) - Counter(self.before.fired)).elements())

    @property
    def is_green(self) -> bool:
        return not self.is_dry and self.report.get("ok", False)

    @property
    def dealt_with_its_input(self) -> bool:
        return self.is_green or self.passed_state

    @property
    def owes_its_input(self) -> bool:
        """Whether the target has to keep the rows that it did not deliver, in case they do not come again."""
        if not self.report or (self.mishap.signal and not self.extract.is_log_based):
            return self.setup.mode != "stream" and bool(self.added or self.fired)
        if self.is_dry and not self.report["ok"]:
            return False  # It may have refused the stream before the tap could confirm anything.
        # A stream that fails on the rows of an earlier run may never come to plan those of its input.
        was_held_up = self.setup.mode == "stream" and self.report["from_ledger"]
        has_planned = self.report["unsent"] and not self.is_dry and not was_held_up
        return self.report["read"] >= len(self.rows) and bool(self.extract.is_log_based or has_planned)

    def reported(self, status: str) -> set[int]:
        names = (line["key"] or line["identifier"] for line in self.rejects if line["status"] == status)
        return {row_id(owner(str(name))) for name in names if name}
