"""A sync's tables, the changes that befall their rows, and the tap that reads them."""

import time
from dataclasses import dataclass, replace
from enum import Enum
from random import Random
from typing import Any

from airship_sandbox.clock import rest_time
from tests.target.harness import lines, record, schema

PLANS = "a", "b", "c"
PEOPLE = range(1, 7)
"""All syncs have rows about these people, so that one may erase whom another holds."""
ROLES = "user", "friend"
"""Each row names two people. A sync that is set to the wrong one reaches somebody else."""

_LONG_AGO = 1_700_000_000


@dataclass(frozen=True)
class Row:
    id: int
    plan: str = PLANS[0]
    is_gold: bool = True
    is_closed: bool = False
    is_deleted: bool = False
    is_bad: bool = False
    opted_in: int = _LONG_AGO
    opted_out: int = 0
    revision: int = 0

    def __str__(self) -> str:
        marks = {
            "basic": not self.is_gold,
            "closed": self.is_closed,
            "deleted": self.is_deleted,
            "bad": self.is_bad,
            "opted out": self.opted_out > self.opted_in,
            "opted in again": self.opted_in > max(self.opted_out, _LONG_AGO),
        }
        return f"{self.id}:" + ",".join([self.plan, *(mark for mark, is_set in marks.items() if is_set)])

    def person(self, role: str) -> str:
        return f"{role}{self.id}"

    def value(self, slot: int, column: str) -> str:
        """No two syncs or columns share a value, so a value in Airship tells where it came from."""
        return f"s{slot}_{column}_{self.plan}"

    def record(self, slot: int) -> dict[str, Any]:
        people = {role: self.person(role) for role in ROLES}
        values = {column: self.value(slot, column) for column in ("plan", "note")}
        return {
            "id": self.id,
            **people,
            **{f"{role}_email": address(person) for role, person in people.items()},
            **{f"{role}_phone": number(person) for role, person in people.items()},
            **{f"{role}_device": device(person) for role, person in people.items()},
            **(dict.fromkeys(values, "x" * 300) if self.is_bad else values),
            "tier": "gold" if self.is_gold else "basic",
            "closed": self.is_closed,
            "consented": rest_time(self.opted_in),
            "objected": rest_time(self.opted_out) if self.opted_out else None,
            "revision": self.revision,
            "_sdc_deleted_at": rest_time(_LONG_AGO) if self.is_deleted else None,
        }


def row_id(person: str) -> int:
    return int(person.removeprefix("user").removeprefix("friend"))


def address(person: str) -> str:
    return f"{person}@example.com"


def number(person: str) -> str:
    return f"1503555{_digits(person)}"


def device(person: str) -> str:
    return f"11111111-0000-4000-8000-00000000{_digits(person)}"


def _digits(person: str) -> str:
    return f"{int(person.startswith('friend'))}{row_id(person):03}"


class Tap(Enum):
    FULL_TABLE = "sends the whole model"
    INCREMENTAL = "sends what changed since the last STATE"
    FORGETFUL = "sends each change once"
    LOG_BASED = "sends each change once, with _sdc_lsn"


@dataclass(frozen=True)
class Extract:
    """What the tap sent of one table in one run."""

    rows: list[Row]
    is_whole: bool
    """Whether it proves that it is the whole model."""
    is_log_based: bool
    text: str

    def __str__(self) -> str:
        return f"{'whole ' * self.is_whole}[{' '.join(map(str, self.rows))}]"


class Table:
    def __init__(self, dice: Random, slot: int, version: int, tap: Tap) -> None:
        """A sync has two tables, about different people. Two rows of each never change, so it is never empty."""
        self.stream = f"table{slot}{'ab'[version]}"
        self._dice, self._slot, self._tap = dice, slot, tap
        self._changeable = [100 * version + each for each in PEOPLE]
        steady = [100 * version + 10 * (slot + 1) + each for each in (0, 1)]
        self.ids = [*self._changeable, *steady]
        self._revision = 0
        self.rows = {each: Row(each) for each in steady}
        self._unread = set(steady)
        for _ in range(3):
            self.edit()

    def edit(self) -> Row | None:
        """Adds, changes or drops one row. Gives the row as it now is."""
        key = self._dice.choice(self._changeable)
        old, now = self.rows.get(key), int(time.time())
        if old and self._dice.random() < 0.12:
            del self.rows[key]
            return None
        row = old or Row(key)
        change = self._dice.choice(
            [
                *[{"plan": self._dice.choice(PLANS), "is_bad": False}] * (2 if old else 12),
                *[{"is_deleted": not row.is_deleted}] * 3,
                *[{"is_gold": not row.is_gold}] * 2,
                {"is_closed": not row.is_closed},
                {"is_bad": True},
                {"opted_in": now},
                {"opted_out": now},
            ]
        )
        self._revision += 1
        self.rows[key] = replace(row, **change, revision=self._revision)
        self._unread.add(key)
        return self.rows[key]

    def mend(self) -> None:
        """Corrects every bad row."""
        for key in [key for key, row in self.rows.items() if row.is_bad]:
            self._revision += 1
            self.rows[key] = replace(self.rows[key], is_bad=False, revision=self._revision)
            self._unread.add(key)

    def extract(self, *, whole: bool, cut_off: bool) -> Extract:
        whole = whole or self._tap is Tap.FULL_TABLE
        rows = [row for key, row in sorted(self.rows.items()) if whole or key in self._unread]
        extra: dict[str, Any] = {"_read_at": rest_time(time.time())} | (
            {"_row_count": len(rows)} if whole else {}
        )
        if is_log_based := self._tap is Tap.LOG_BASED:
            extra["_sdc_lsn"] = self._revision
        if cut_off:
            rows = rows[: len(rows) // 2]
        if self._tap is not Tap.INCREMENTAL:
            self._unread.clear()
        records = (record(row.record(self._slot) | extra, self.stream) for row in rows)
        text = lines(schema([*Row(0).record(0), *extra], ["id"], self.stream), *records)
        return Extract(rows, whole and not cut_off, is_log_based, text)

    def save_state(self) -> None:
        self._unread.clear()
