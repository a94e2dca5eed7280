"""Whoever followed the manual of release 0.1 can upgrade and keep their configs and commands."""

import os
import shutil
from hashlib import sha256

import pytest

from target_airship.syncs import TYPES
from tests.docs.manual import ROOT, blocks, commands, files, section, text
from tests.support import tools

OLD = "tests/docs/manual-0.1.md"


def test_its_examples_are_unchanged_and_so_are_run_with_todays():
    examples = section(OLD, "Examples")
    (listing,) = blocks(examples, "text")
    for digest, name in map(str.split, listing.splitlines()):
        assert sha256((ROOT / "examples/syncs" / name).read_bytes()).hexdigest().startswith(digest), name
    todays = {command for kind in TYPES for command in commands(text(f"docs/syncs/{kind}.md"))}
    assert set() < set(commands(examples)) <= todays


def test_its_first_sync(terminal, sandbox):
    sandbox.events.generate(20, types=["OPEN"])
    check, _, _ = terminal.follow(section(OLD, "First sync"))
    assert "(named_users, upsert): ok" in check.stderr
    assert sandbox.named_users["ann"].attributes == {"first_name": "Ann"}
    assert sum(message["type"] == "RECORD" for message in terminal.read("events.jsonl")) == 20


def test_its_two_syncs_and_its_options(terminal, sandbox):
    page = section(OLD, "The target")
    check, dry_run, _, second, status, forget = (run.stderr for run in terminal.follow(page))
    assert ("vip (tags, mirror): ok" in check, "would send 2" in dry_run) == (True, True)
    assert [line for line in blocks(page, "text")[0].splitlines() if line not in second] == []
    assert ("customers (named_users): holds 2 rows" in status, "Forgot `vip`" in forget) == (True, True)
    assert {name: user.tags for name, user in sandbox.named_users.items()} == {
        "ann": {"loyalty": {"vip"}},
        "bob": {},
    }


@pytest.mark.parametrize("program", ["psql", "duckdb", "jq"])
def test_its_rows_from_other_programs(terminal, sandbox, request, program):
    terminal.save_files(section(OLD, "The target"))
    terminal.save("customers.csv", "id,name,tier\nann,Ann,gold\n")
    terminal.save("export.json", '{"customers": [{"id": "ann", "name": "Ann", "tier": "gold"}]}')
    if program == "duckdb":
        terminal.env["PATH"] += f"{os.pathsep}{tools.program('duckdb').parent}"
    elif not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    if program == "psql":
        database = request.getfixturevalue("postgres")
        database.execute("create table customers as select 'ann' as id, 'Ann' as name, 'gold' as tier")
        terminal.env["DATABASE_URL"] = database.url
    (command,) = (line for line in commands(section(OLD, "Other programs")) if line.startswith(program))
    assert "WARNING" not in terminal.run(f"{command} --allow-first-run").stderr  # Its count proves it whole.
    ann = sandbox.named_users["ann"]
    assert (ann.attributes, ann.tags) == ({"first_name": "Ann", "loyalty_tier": "gold"}, {"loyalty": {"vip"}})


def test_its_push_on_an_event(terminal, sandbox):
    terminal.save("tap.json", files(section(OLD, "First sync"))["tap.json"])
    sandbox.events.add(type="CUSTOM", user={"named_user_id": "ann"}, body={"name": "cart_abandoned"})
    terminal.follow(section(OLD, "Events and messages"))
    assert [push.payload["audience"] for push in sandbox.pushes] == [{"named_user": "ann"}]


def test_the_changelog_converts_the_times_that_it_stored(postgres):
    postgres.execute(
        "set time zone 'America/New_York'; create schema airship; create table airship.events as select "
        "unnest('{2025-01-15T10:00Z, 2025-07-15T10:00Z}'::timestamptz[])::timestamp as occurred"
    )
    hours = "select extract(hour from occurred)::int from airship.events order by occurred"
    assert postgres.execute(hours) == [(5,), (6,)]
    postgres.execute(*blocks(section("CHANGELOG.md", "Converting old times"), "sql"))
    assert postgres.execute(hours) == [(10,), (10,)]
