"""What Airship should hold, worked out from the models alone. It shares no code with the target.

A round lasts from one run that ends well to the next. The target may have seen any of the models that were
offered in it, so those bound what a struck run may do, and the last of them says how the round must end.
"""

from abc import ABC, abstractmethod
from collections import Counter
from itertools import pairwise

from survival import forbid
from survival.cases import Case, Fact
from survival.source import Model, Source


class Reference(ABC):
    def __init__(self, case: Case, source: Source) -> None:
        self._case = case
        self._source = source

    @abstractmethod
    def offer(self) -> None:
        """A run is about to read the source."""

    @abstractmethod
    def check_harmless(self, held: list[Fact], *, may_doubt: bool) -> None:
        """True after every run. `may_doubt` if its fault can leave a request's outcome unknown."""

    @abstractmethod
    def check_complete(self, held: list[Fact], in_doubt: set[int], rejected: set[str]) -> None:
        """True once a run has ended well. The next round starts here."""

    def _facts(self, rows: Model) -> set[Fact]:
        return {self._case.fact(*row) for row in rows.items() if not self._case.is_refused(row[0])}

    def _require_listed(self, rows: set[int], rejected: set[str]) -> None:
        bad = {row for row in rows if self._case.is_refused(row)}
        unlisted = {row for row in bad if not {str(row), self._case.shape.subject(row)} & rejected}
        forbid("Bad rows are not in the rejects file", unlisted)


class Holdings(Reference):
    """For the syncs that make Airship hold something: attributes, tags, subscriptions and lists."""

    def __init__(self, case: Case, source: Source, given: set[Fact]) -> None:
        """`given` is what Airship held before the first run."""
        super().__init__(case, source)
        self._given = given
        self._possible = [given]

    def offer(self) -> None:
        self._possible.append(self._expected())

    def check_harmless(self, held: list[Fact], *, may_doubt: bool) -> None:
        forbid("Wrongly removed", self._owed(set.intersection(*self._possible)) - set(held))
        forbid("Never in the model", set(held) - set.union(*self._possible, self._ever_logged()))
        if self._case.type == "static_list":
            forbid("The list is no whole model", sorted(held) not in map(sorted, self._possible) and held)

    def check_complete(self, held: list[Fact], in_doubt: set[int], rejected: set[str]) -> None:
        expected = self._expected()
        forbid("Lost", self._owed(expected) - set(held))
        forbid("Not removed", set(held) - expected)
        forbid("In doubt, though safe to repeat", in_doubt)
        self._require_listed(set(self._source.model), rejected)
        self._possible = [expected]

    def _owed(self, facts: set[Fact]) -> set[Fact]:
        """Those that Airship must hold, and not only may."""
        return facts

    def _expected(self) -> set[Fact]:
        if self._case.mode == "remove" and self._case.is_membership:
            return self._given - self._facts(self._source.model)
        if self._case.mode == "remove":
            leavers = {who for who, _ in self._facts(self._source.model)}
            return {(who, what) for who, what in self._given if who not in leavers}
        if self._case.mode == "stream" and self._case.is_membership:
            return self._given | self._ever_logged()
        return self._given | self._facts(self._source.model)

    def _ever_logged(self) -> set[Fact]:
        """A stream acts on every change, and not only on each row's last."""
        if self._case.mode != "stream":
            return set()
        return {fact for row, value in self._source.log for fact in self._facts({row: value})}


class Subscriptions(Holdings):
    """A subscription that a struck run ended may stay ended when its row returns.

    The target may never have learned that it was the one to end it, and must then assume that the person did.
    """

    def __init__(self, case: Case, source: Source, given: set[Fact]) -> None:
        super().__init__(case, source, given)
        self._last_held = given
        self._ended_in_doubt: set[Fact] = set()

    def check_harmless(self, held: list[Fact], *, may_doubt: bool) -> None:
        self._ended_in_doubt -= set(held)
        super().check_harmless(held, may_doubt=may_doubt)
        if may_doubt:
            self._ended_in_doubt |= self._last_held - set(held)
        self._last_held = set(held)

    def _owed(self, facts: set[Fact]) -> set[Fact]:
        return facts - self._ended_in_doubt


class Firings(Reference):
    """For events and messages: once for each time that a row arrives in the model."""

    def __init__(self, case: Case, source: Source) -> None:
        super().__init__(case, source)
        self._fired_before: Counter[Fact] = Counter()
        self._doubted_before: set[int] = set()
        self._is_recording = case.skips_first_model
        self._offered: list[Model] = [source.model if self._is_recording else {}]
        self._may_doubt = False

    def offer(self) -> None:
        self._offered.append(self._source.model)

    def check_harmless(self, held: list[Fact], *, may_doubt: bool) -> None:
        self._may_doubt |= may_doubt
        fired, arrivals = Counter(held) - self._fired_before, self._arrivals()
        forbid("Fired for a row that is not new", fired.keys() - arrivals.keys())
        if not (self._case.resends and self._may_doubt):
            forbid("Repeated", set(fired - arrivals))

    def check_complete(self, held: list[Fact], in_doubt: set[int], rejected: set[str]) -> None:
        model, fired = self._source.model, Counter(held) - self._fired_before
        # Until a first model has been recorded whole, any row may become part of it.
        new = set() if self._is_recording else model.keys() - self._offered[0].keys()
        forbid("Lost", self._facts({row: model[row] for row in new - in_doubt}) - fired.keys())
        if self._case.resends or not self._may_doubt:
            forbid("In doubt for no reason", in_doubt - self._doubted_before)
        self._require_listed(new - in_doubt, rejected)
        self._fired_before, self._doubted_before, self._is_recording = Counter(held), in_doubt, False
        self._offered, self._may_doubt = [model], False

    def _arrivals(self) -> Counter[Fact]:
        steps = pairwise(map(self._facts, self._offered))
        return Counter(fact for before, after in steps for fact in after - before)


def reference_for(case: Case, source: Source, given: set[Fact]) -> Reference:
    if case.shape.fires:
        return Firings(case, source)
    return (Subscriptions if case.type == "subscription_lists" else Holdings)(case, source, given)
