"""Values that are read differently since ledger format 1 make no old row fire."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.target.harness import TEMPLATE, counted, singer

LEDGER = Path(__file__).with_name("ledger-1-read-differently.sql")
"""As release 0.1 left it after one run of each case with `model(case, 3)`. It cannot be written again."""

DECIMAL = {"type": "string", "format": "singer.decimal"}
# For each: the sync's settings, the stream's key, the schema of column `x`, and its value in row n.
CASES = {
    "uuid": ({}, ["x"], {}, "ABCDEF00-0000-4000-8000-00000000000{}".format),
    "uuid-in-compound-key": ({}, ["x", "named_user_id"], {}, "ABCDEF00-0000-4000-8000-00000000000{}".format),
    "two-zones": ({}, ["x"], {}, "2026-02-03T04:05:0{}-08:00+00:00".format),
    "decimal-key": ({}, ["x"], DECIMAL, "{}.00".format),
    "decimal-identifier": ({"columns": {"named_user_id": "x"}}, [], DECIMAL, "{}.00".format),
    "decimal-in-where": ({"where": {"x": 5}}, [], DECIMAL, lambda n: "5.00" if n else "5"),
    "flag-in-where": ({"where": {"x": 1}}, [], {"type": "boolean"}, lambda n: True),
    "placeholder": ({"deleted_column": "x"}, [], {}, lambda n: "9999-12-31" if n else None),
    "position": ({}, ["__sdc_row"], {}, lambda n: None),
}


def sync(case):
    push = {"name": case, "type": "templated_push", "initial": "skip", "values": {"template_id": TEMPLATE}}
    return push | CASES[case][0]


def model(case, size):
    _, key, rule, value = CASES[case]
    rows = counted([{"named_user_id": f"u{n}", "x": value(n), "__sdc_row": n + 2} for n in range(size)])
    return singer(rows, key, columns={name: {} for name in rows[0]} | {"x": rule})


@pytest.mark.parametrize("case", CASES)
def test_only_a_row_that_comes_after_the_upgrade_fires(target, sandbox, case):
    with closing(sqlite3.connect(target.folder / "ledger.db")) as ledger:
        ledger.executescript(LEDGER.read_text())
    for size in (3, 3, 4):
        target.run(sync(case), model(case, size), allow_first_run=False)
    newcomer = "3" if case == "decimal-identifier" else "u3"
    assert [push.payload["audience"] for push in sandbox.pushes] == [{"named_user": newcomer}]
