"""A ledger that any release wrote opens whole, and is acted on. `python -m survival.keepsake` writes one."""

import sqlite3
from contextlib import closing

import pytest

from survival.keepsake import (
    CRASHED,
    DELIVERED,
    FOLDER,
    IN_DOUBT,
    REJECTED,
    SYNCS,
    UNSENT,
    WRITTEN_AT,
    Keeper,
)
from target_airship.ledger.tables import FORMAT_VERSION

DUMPS = sorted(FOLDER.glob("ledger-*.sql"))
NEW = 20


@pytest.fixture(params=DUMPS, ids=lambda path: path.stem)
def keeper(request, sandbox, tmp_path):
    if request.param.stem.endswith("postgresql"):
        database = request.getfixturevalue("postgres")
        database.execute(request.param.read_text())
        url = database.url
    else:
        with closing(sqlite3.connect(tmp_path / "ledger.db")) as ledger:
            ledger.executescript(request.param.read_text())
        url = f"sqlite:///{tmp_path}/ledger.db"
    return Keeper(sandbox, tmp_path, url, date=WRITTEN_AT + 3600)


def reached(sandbox, name):
    """Whom Airship now holds something for, as often as it does."""
    return sorted(who for who, _ in SYNCS[name].shape.observe(sandbox))


def subjects(name, *rows):
    return sorted(SYNCS[name].shape.subject(row) for row in rows)


def test_the_present_format_is_kept_for_both_databases():
    assert {f"ledger-{FORMAT_VERSION}.{name}" for name in ("sqlite", "postgresql")} <= {
        each.stem for each in DUMPS
    }


def test_status_shows_all_that_it_held(keeper):
    """A rejected row whose retry met the 429s counts as unsent."""
    status = keeper.run("pushes", [], "--status").stderr
    assert [line for line in status.splitlines() if ": holds " in line] == [
        "broadcasts (push): holds 5 rows; rejected 1, in doubt 1, unsent 0",
        "events (custom_events): holds 5 rows; rejected 1, in doubt 0, unsent 1",
        "members (static_list): holds 4 rows; rejected 1, in doubt 0, unsent 0",
        "profiles (named_users): holds 4 rows; rejected 1, in doubt 0, unsent 2",
        "pushes (templated_push): holds 6 rows; rejected 0, in doubt 1, unsent 2",
        "sequences (sequence): holds 5 rows; rejected 0, in doubt 0, unsent 1",
        "subscriptions (subscription_lists): holds 4 rows; rejected 1, in doubt 0, unsent 0",
        "tags (tags): holds 4 rows; rejected 0, in doubt 0, unsent 3",
    ]
    assert f"key {IN_DOUBT}, to u{IN_DOUBT}" in status


@pytest.mark.parametrize(("name", "doubted"), [("events", []), ("pushes", [IN_DOUBT]), ("sequences", [])])
def test_only_the_unsent_and_the_new_fire(keeper, sandbox, name, doubted):
    assert keeper.run(name, [*DELIVERED, *doubted, NEW]).code == 0
    assert reached(sandbox, name) == subjects(name, UNSENT, NEW)


def test_a_push_that_was_in_flight_in_a_crash_is_reported_and_not_repeated(keeper, sandbox):
    ending = keeper.run("broadcasts", [*DELIVERED, CRASHED, NEW])
    assert f"the row with key {CRASHED} is in doubt" in ending.stderr
    assert reached(sandbox, "broadcasts") == subjects("broadcasts", NEW)


def test_a_rejected_row_goes_out_from_the_ledger_once_airship_takes_it(keeper, sandbox):
    sandbox.project.subscription_lists["unknown"] = sandbox.project.subscription_lists["newsletter"]
    assert keeper.run("subscriptions", DELIVERED).code == 0
    assert reached(sandbox, "subscriptions") == subjects("subscriptions", REJECTED)


@pytest.mark.parametrize("name", ["profiles", "tags"])
def test_a_mirror_removes_what_left_then_and_what_leaves_now(keeper, sandbox, name):
    for row in DELIVERED:
        SYNCS[name].shape.give(sandbox, *SYNCS[name].fact(row, 0))
    assert keeper.run(name, [DELIVERED[0], UNSENT]).code == 0
    assert reached(sandbox, name) == subjects(name, DELIVERED[0], UNSENT)
