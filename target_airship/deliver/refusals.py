"""Noticing that Airship would refuse every row alike, as it does for an attribute that was never created."""

from collections import Counter

from target_airship.deliver.attempt import Attempt
from target_airship.model import Change, Outcome

SAMPLE_SIZE = 20
_REFUSALS_THAT_LOOK_SHARED = 10


class Refusals:
    def __init__(self) -> None:
        self._reasons: Counter[str] | None = Counter()
        """None once it is clear that no fault is shared."""
        self._is_sampling = False
        self.sampled: set[int] = set()

    @property
    def suspect(self) -> bool:
        return not self._is_sampling and bool(
            self._reasons and self._reasons.total() >= _REFUSALS_THAT_LOOK_SHARED
        )

    def note(self, attempt: Attempt) -> None:
        receipt = attempt.receipt
        if self._reasons is None:
            return
        if receipt.outcome is Outcome.ACCEPTED:
            self._reasons = None
        elif not receipt.changes[
            0
        ].rejected_since:  # A row that was rejected before says nothing of the others.
            self._reasons[receipt.reason or ""] += 1
            if len(self._reasons) > 1 or not attempt.may_be_shared:
                self._reasons = None

    def begin_sample(self, sample: list[Change]) -> None:
        self._is_sampling, self.sampled = True, {change.id for change in sample}

    def end_sample(self) -> str | None:
        """The reason for which all of it was refused too, if it was."""
        reasons, self._reasons = self._reasons, None
        return next(iter(reasons)) if reasons and len(self.sampled) == SAMPLE_SIZE else None
