"""What became of one sync's rows. Each row that was read, or came from the ledger, has one outcome."""

import re
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from airship_client.secrets import redact
from target_airship.model import Outcome
from target_airship.reporting.files import timestamp
from target_airship.rows.errors import without_example

OUTCOMES = ("sent", "unchanged", "skipped", "removed", "rejected", "in_doubt", "unsent")
COUNTED_AS = {
    Outcome.SKIPPED: "skipped",
    Outcome.ACCEPTED: "sent",
    Outcome.REJECTED: "rejected",
    Outcome.REJECTED_IN_PART: "rejected",
    Outcome.UNSENT: "unsent",
    Outcome.UNCONFIRMED: "unsent",
    Outcome.IN_DOUBT: "in_doubt",
}
STOPPED = "Stopped by a signal, with rows left to send. They go when the tap brings them again."
STOPPED_WHILE_READING = "Stopped by a signal before the input was acted on. Nothing is lost: run it again."

# A reason can quote a row's values. Only the row's own problem keeps it, where an erasure can find it.
_QUOTED = re.compile(r"( Most often|(?<=stopped early)): .*", re.DOTALL)
_MOST_REASONS = 1000
_REASONS_REPORTED = 5


class Reasons:
    """Counted by kind, each with its first example."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def __len__(self) -> int:
        return len(self._counts)

    def add(self, reason: str, rows: int = 1) -> None:
        kind = without_example(reason)
        if rows and (kind in self._examples or len(self) < _MOST_REASONS):
            self._examples.setdefault(kind, reason)
            self._counts[kind] += rows

    def commonest(self, most: int = _REASONS_REPORTED) -> list[tuple[str, int]]:
        return [(self._examples[kind], rows) for kind, rows in self._counts.most_common(most)]


@dataclass
class Tally:
    name: str
    type: str
    mode: str
    read: int = 0
    from_ledger: int = 0
    """Rows that were not in the input: retries, unsent rows, refreshes, and rows that have left."""
    counts: Counter[str] = field(default_factory=Counter)
    added: int = 0
    changed: int = 0
    newly_rejected: int = 0
    withheld_removals: int = 0
    holds_state: bool = False
    skip_reasons: Reasons = field(default_factory=Reasons)
    rejection_reasons: Reasons = field(default_factory=Reasons)
    waiting: int = 0
    """Earlier runs' unsent rows that need a person to decide."""
    left_to: Counter[str] = field(default_factory=Counter)
    details: dict[str, Any] = field(default_factory=dict)
    advice: str | None = None
    errors: list[str] = field(default_factory=list)
    after_state: str | None = None
    """A failure that is no reason to hold STATE back."""
    started: float = field(default_factory=lambda: time.time())

    def skip(self, reason: str, rows: int) -> None:
        self.counts["skipped"] += rows
        self.skip_reasons.add(reason, rows)

    def fail(self, message: str) -> None:
        if redact(message) not in self.errors:
            self.errors.append(redact(message))

    def as_last_run(self, run: str) -> dict[str, Any]:
        errors = [_QUOTED.sub("", error) for error in (*self.errors, self.after_state) if error]
        counts = {"read": self.read, "from_ledger": self.from_ledger} | {
            name: self.counts[name] for name in OUTCOMES
        }
        return {
            "run": run,
            "type": self.type,
            "mode": self.mode,
            "started": timestamp(self.started),
            "ended": timestamp(time.time()),
            "ok": not errors,
            **counts,
            "waiting": self.waiting,
            "errors": list(dict.fromkeys(errors)),
        }

    def as_report(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in ("name", "type", "mode")},
            "ok": not self.errors,
            "read": self.read,
            "from_ledger": self.from_ledger,
            **{name: self.counts[name] for name in OUTCOMES},
            **{
                name: getattr(self, name)
                for name in ("added", "changed", "newly_rejected", "withheld_removals", "waiting")
            },
            "skip_reasons": dict(self.skip_reasons.commonest()),
            "rejection_reasons": dict(self.rejection_reasons.commonest()),
            **({"left_to": dict(self.left_to)} if self.left_to else {}),
            **{name: detail for name, detail in self.details.items() if detail},
            "errors": self.errors,
        }
