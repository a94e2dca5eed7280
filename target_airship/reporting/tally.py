"""What became of one sync's rows. Each row that was read, or came from the ledger, has one outcome."""

import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from airship_client.secrets import redact
from target_airship.reporting.files import timestamp
from target_airship.rows.errors import without_example

OUTCOMES = ("sent", "unchanged", "skipped", "removed", "rejected", "in_doubt", "unsent")
STOPPED = "Stopped by a signal, with rows left to send. The next run sends them."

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
    """Rows that were not in the input: retries, leftovers, refreshes, and rows that have left."""
    counts: Counter[str] = field(default_factory=Counter)
    added: int = 0
    changed: int = 0
    newly_rejected: int = 0
    withheld_removals: int = 0
    holds_state: bool = False
    skip_reasons: Reasons = field(default_factory=Reasons)
    rejection_reasons: Reasons = field(default_factory=Reasons)
    upload: dict[str, Any] | None = None
    samples: list[dict[str, Any]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def skip(self, reason: str, rows: int) -> None:
        self.counts["skipped"] += rows
        self.skip_reasons.add(reason, rows)

    def fail(self, message: str) -> None:
        if redact(message) not in self.errors:
            self.errors.append(redact(message))

    def close(self) -> None:
        """The rows that a failure kept from any outcome are unsent."""
        if self.errors:
            self.counts["unsent"] += self.read + self.from_ledger - self.counts.total()

    def as_last_run(self) -> dict[str, Any]:
        counts = {name: self.counts[name] for name in OUTCOMES}
        return {
            "ended": timestamp(time.time()),
            "ok": not self.errors,
            "read": self.read,
            **counts,
            "errors": self.errors,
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
                for name in ("added", "changed", "newly_rejected", "withheld_removals")
            },
            "skip_reasons": dict(self.skip_reasons.commonest()),
            "rejection_reasons": dict(self.rejection_reasons.commonest()),
            **({"upload": self.upload} if self.upload else {}),
            **({"sample_requests": self.samples} if self.samples else {}),
            "errors": self.errors,
        }
