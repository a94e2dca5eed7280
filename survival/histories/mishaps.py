"""What can befall a run."""

import signal
from dataclasses import dataclass, field
from random import Random
from typing import Any

_OUTAGES: list[dict[str, Any]] = [
    {"status": 429},
    {"status": 429},
    {"status": 401},
    {"status": 503},
    {"drop": "reset"},
    {"status": 200, "body": "<html>Sign in</html>"},
    {"status": 404, "body": "<html>Not found</html>"},
    {"status": 404, "body": {"message": "The requested resource does not exist"}},
]
_TURNED_AWAY = 401, 404, 429
"""These answers come in place of Airship's acting on a request, never after it."""


@dataclass(frozen=True)
class Mishap:
    fault: dict[str, Any] = field(default_factory=dict)
    """What Airship does wrong, or which request a signal comes at."""
    signal: "signal.Signals | None" = None
    at_statement: int | None = None
    """The SQL statement before which the signal comes, in place of a request."""
    tap_dies: bool = False
    is_dry: bool = False
    overlaps: bool = False

    @classmethod
    def draw(cls, dice: Random) -> "Mishap":
        outage, later = dice.choice(_OUTAGES), {"skip": dice.randrange(1, 4)}
        moment = {
            "when": "before" if outage.get("status") in _TURNED_AWAY else dice.choice(["before", "after"])
        }
        number = dice.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
        weights = {
            lambda: cls(): 30,
            lambda: cls({**outage, "times": None}): 22,
            lambda: cls({**outage, **moment, **later, "times": None}): 12,
            lambda: cls({**outage, **moment, "skip": dice.randrange(3), "method": "POST"}): 10,
            lambda: cls({**moment, "skip": dice.randrange(3)}, number): 8,
            lambda: cls(signal=number, at_statement=dice.randrange(10, 80)): 3,
            lambda: cls(tap_dies=True): 6,
            lambda: cls(is_dry=True): 6,
            lambda: cls(overlaps=True): 2,
        }
        return dice.choices(list(weights), list(weights.values()))[0]()

    @property
    def leaves_doubt(self) -> bool:
        if self.signal:
            return self.signal == signal.SIGKILL
        is_under_way = "skip" not in self.fault
        return not is_under_way and self.fault.get("status") not in _TURNED_AWAY

    def __str__(self) -> str:
        parts = {
            self.signal.name if self.signal else "": self.signal,
            str(self.fault): self.fault,
            f"before statement {self.at_statement}": self.at_statement,
            "the tap dies": self.tap_dies,
            "two at once": self.overlaps,
        }
        return " ".join(text for text, applies in parts.items() if applies)
