"""A ledger that any release wrote opens whole, and is acted on. `python -m survival.keepsake` writes one."""

import re
import sqlite3
from contextlib import closing

import pytest

from survival.keepsake import (
    CRASHED,
    DELIVERED,
    ERASED,
    FOLDER,
    IN_DOUBT,
    REJECTED,
    RELEASED_FORMATS,
    SYNCS,
    UNSENT,
    WRITTEN_AT,
    Keeper,
    postgresql_dump,
    sqlite_dump,
)
from target_airship.ledger.tables import FORMAT_VERSION
from tests.support.postgres import find_programs

NEW = 20
FORMATS = sorted({*RELEASED_FORMATS, FORMAT_VERSION})
since_format_2 = pytest.mark.parametrize("version", FORMATS[1:], indirect=True)


@pytest.fixture(scope="module", params=FORMATS)
def version(request):
    return request.param


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def dialect(request):
    return request.param


@pytest.fixture(scope="module")
def dump(request, version, dialect):
    """A format that is not yet released may still change, so its ledger is written afresh."""
    if version in RELEASED_FORMATS:
        return (FOLDER / f"ledger-{version}.{dialect}.sql").read_text()
    if dialect == "sqlite":
        return sqlite_dump()
    with request.getfixturevalue("postgres_server").fresh_database() as database:
        return postgresql_dump(find_programs(), database)


@pytest.fixture
def keeper(request, dump, dialect, sandbox, tmp_path):
    if dialect == "postgresql":
        database = request.getfixturevalue("postgres")
        database.execute(dump)
        url = database.url
    else:
        with closing(sqlite3.connect(tmp_path / "ledger.db")) as ledger:
            ledger.executescript(dump)
        url = f"sqlite:///{tmp_path}/ledger.db"
    return Keeper(sandbox, tmp_path, url, date=WRITTEN_AT + 3600)


def reached(sandbox, name):
    """Whom Airship now holds something for, as often as it does."""
    return sorted(who for who, _ in SYNCS[name].shape.observe(sandbox))


def subjects(name, *rows):
    return sorted(SYNCS[name].shape.subject(row) for row in rows)


def test_the_stored_ledgers_are_those_of_the_released_formats():
    assert {path.name for path in FOLDER.glob("ledger-*.sql")} == {
        f"ledger-{version}.{dialect}.sql"
        for version in RELEASED_FORMATS
        for dialect in ("sqlite", "postgresql")
    }


def test_status_shows_all_that_it_held(keeper, version):
    """A row whose removal is unsent is still held."""
    # Since format 2, a row that was in flight in a crash is held only once the next run has done the accounts.
    broadcasts = 5 if version == 1 else 4
    status = keeper.run("pushes", [], "--status").stderr
    newer_syncs = [
        "erasures (named_users): holds 1 row; rejected 0, in doubt 0, unsent 0",
        "numbers (sms_channels): holds 4 rows; rejected 1, in doubt 0, unsent 0",
    ]
    assert {line for line in status.splitlines() if ": holds " in line} == {
        *newer_syncs * (version > 1),
        f"broadcasts (push): holds {broadcasts} rows; rejected 1, in doubt 1, unsent 0",
        "events (custom_events): holds 5 rows; rejected 1, in doubt 0, unsent 1",
        "members (static_list): holds 4 rows; rejected 1, in doubt 0, unsent 0",
        "profiles (named_users): holds 5 rows; rejected 1, in doubt 0, unsent 2",
        "pushes (templated_push): holds 6 rows; rejected 1, in doubt 1, unsent 1",
        "sequences (sequence): holds 5 rows; rejected 0, in doubt 0, unsent 1",
        "subscriptions (subscription_lists): holds 4 rows; rejected 1, in doubt 0, unsent 0",
        "tags (tags): holds 5 rows; rejected 0, in doubt 0, unsent 3",
    }
    assert f"key {IN_DOUBT}, to u{IN_DOUBT}" in status


@pytest.mark.parametrize(("name", "doubted"), [("events", []), ("pushes", [IN_DOUBT]), ("sequences", [])])
def test_only_the_unsent_and_the_new_fire(keeper, sandbox, name, doubted):
    assert keeper.run(name, [*DELIVERED, *doubted, UNSENT, NEW]).code == 0
    assert reached(sandbox, name) == subjects(name, UNSENT, NEW)


@pytest.mark.parametrize("name", ["pushes", "sequences"])
def test_an_unsent_message_that_does_not_come_again_waits_until_it_is_released(keeper, sandbox, name):
    waiting = keeper.run(name, [NEW], whole=False)
    assert (waiting.code, "--retry" in waiting.stderr) == (1, True)
    assert reached(sandbox, name) == subjects(name, NEW)
    assert keeper.run(name, [], "--retry", name).code == 0
    assert keeper.run(name, [NEW], whole=False).code == 0
    assert reached(sandbox, name) == subjects(name, UNSENT, NEW)


def test_an_unsent_event_is_not_lost(keeper, sandbox):
    assert keeper.run("events", [], "--retry", "events").code == 0
    assert keeper.run("events", [NEW]).code == 0
    assert reached(sandbox, "events") == subjects("events", UNSENT, NEW)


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


@since_format_2
def test_an_erased_person_stays_erased(keeper, sandbox):
    assert keeper.run("erasures", [ERASED]).code == 0
    assert list(sandbox.requests) == []
    assert keeper.run("profiles", [*DELIVERED[:-1], ERASED, NEW]).code == 0
    assert reached(sandbox, "profiles") == subjects("profiles", NEW)


@since_format_2
def test_a_number_is_not_registered_again_on_the_same_consent(keeper, sandbox):
    """This sandbox has none of the old numbers, as if Airship had dropped them."""
    assert keeper.run("numbers", [], "--forget", "numbers").code == 0
    assert keeper.run("numbers", [*DELIVERED, NEW]).code == 0
    assert reached(sandbox, "numbers") == subjects("numbers", NEW)


@since_format_2
def test_its_history_can_be_read(keeper):
    told = keeper.run("pushes", [], "--explain", f"u{DELIVERED[0]}").stderr
    assert re.search(r"history: accepted at .*push [0-9a-f-]{36}", told)
