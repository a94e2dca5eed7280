"""The configs and commands in the README and the manual, run as they are written."""

import json
import re
import shutil
import sys

import pytest

from tests.docs.manual import ROOT, blocks, commands, files, first_cells, names, section, text

TARGET = "docs/target.md"

# The library stands in for DuckDB's own command, which the tests do not install.
DUCKDB = f"""#!{sys.executable}
import json, sys, duckdb
found = duckdb.execute(sys.argv[-1])
columns = [column[0] for column in found.description]
print(json.dumps([dict(zip(columns, row)) for row in found.fetchall()]))
"""


def test_the_readme(terminal, sandbox):
    sandbox.events.generate(20, types=["OPEN"])
    check, _, _ = terminal.follow(text("README.md"))
    assert "(named_users, upsert): ok" in check.stderr
    assert sandbox.named_users["ann"].attributes == {"first_name": "Ann"}
    assert sum(message["type"] == "RECORD" for message in terminal.read("events.jsonl")) == 20


def test_the_targets_first_run_and_its_files(terminal, sandbox):
    opening = section(TARGET, "target-airship")
    terminal.save_files(opening)
    check, dry_run, first, second, status = commands(opening)
    assert "vip (tags, mirror): ok" in terminal.run(check).stderr
    assert "would send 2" in terminal.run(dry_run).stderr
    (planned,) = terminal.read("report.json")
    assert sandbox.named_users == {}

    terminal.run(first)
    assert {name: user.tags for name, user in sandbox.named_users.items()} == {
        "ann": {"loyalty": {"vip"}},
        "bob": {},
    }
    log = terminal.run(second).stderr
    (summary,) = blocks(opening, "text")
    assert [line for line in summary.splitlines() if line not in log] == []
    assert "customers (named_users): holds 2 rows" in terminal.run(status).stderr
    assert "Forgot `vip`" in terminal.follow(section(TARGET, "Operating"))[0].stderr

    documented = names(first_cells(section(TARGET, "Summary and report")))
    assert documented == {*planned, *planned["syncs"][0], "upload"}


def test_the_lines_of_the_rejects_and_the_request_log(terminal):
    terminal.save_files(section(TARGET, "target-airship"))
    rows = [{"id": number, "name": "x" * (1 if number else 300), "tier": "gold"} for number in range(10)]
    terminal.save("rows.jsonl", json.dumps(rows))
    terminal.run("target-airship --config target.json --allow-first-run < rows.jsonl")
    described = dict(re.findall(r"^\| `(\w+)_path` \| (.*)", section(TARGET, "Rejected rows"), re.MULTILINE))
    assert names([described["rejects"]]) == set(terminal.read("rejects.jsonl")[0])
    assert names([described["request_log"]]) == {*terminal.read("requests.jsonl")[0], "error"}


@pytest.mark.parametrize("program", ["psql", "duckdb", "jq"])
def test_rows_from_other_programs(terminal, sandbox, request, program):
    terminal.save_files(section(TARGET, "target-airship"))
    terminal.save("customers.csv", "id,name,tier\nann,Ann,gold\n")
    terminal.save("export.json", '{"customers": [{"id": "ann", "name": "Ann", "tier": "gold"}]}')
    if program == "duckdb":
        terminal.save("duckdb", DUCKDB)
        (terminal.folder / "duckdb").chmod(0o700)
        terminal.env["PATH"] = f"{terminal.folder}:{terminal.env['PATH']}"
    elif not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    if program == "psql":
        database = request.getfixturevalue("postgres")
        database.execute("create table customers as select 'ann' as id, 'Ann' as name, 'gold' as tier")
        terminal.env["DATABASE_URL"] = database.url
    (command,) = (line for line in commands(section(TARGET, "Input")) if line.startswith(program))
    assert "WARNING" not in terminal.run(f"{command} --allow-first-run").stderr  # Its count proves it whole.
    ann = sandbox.named_users["ann"]
    assert (ann.attributes, ann.tags) == ({"first_name": "Ann", "loyalty_tier": "gold"}, {"loyalty": {"vip"}})


def test_an_event_sets_off_a_push(terminal, sandbox):
    terminal.save("tap.json", files(text("README.md"))["tap.json"])
    for user, name, more in (
        ("old", "cart_abandoned", {"occurred": "2020-01-01T00:00:00.000Z"}),
        ("other", "purchased", {}),
        ("ann", "cart_abandoned", {}),
    ):
        sandbox.events.add(type="CUSTOM", user={"named_user_id": user}, body={"name": name}, **more)
    terminal.follow(section(TARGET, "Events and messages"))
    assert [push.payload["audience"] for push in sandbox.pushes] == [{"named_user": "ann"}]


def test_the_architecture_pages_sync_type_needs_only_its_file_and_its_registration(terminal, sandbox):
    page = section("docs/architecture.md", "Adding a sync type")
    shutil.copytree(ROOT / "target_airship", terminal.folder / "target_airship")
    terminal.save_files(page)
    registry = terminal.folder / "target_airship/syncs/__init__.py"
    for context, added in re.findall(r"^ (.*\n)\+(.*\n)", blocks(page, "diff")[0], re.MULTILINE):
        registry.write_text(registry.read_text().replace(context, context + added))

    channel = sandbox.audience.add_channel("ios")
    config = {"app_key": "...", "master_secret": "...", "syncs": [{"stream": "channel_owners"}]}
    terminal.save("target.json", json.dumps(config))
    terminal.save("rows.jsonl", json.dumps({"channel_id": channel.id, "named_user_id": "ann"}))
    target = "python -m target_airship --config target.json"
    log = terminal.run(f"{target} --check; {target} < rows.jsonl; {target} < rows.jsonl").stderr
    assert channel.named_user_id == "ann"
    assert re.findall(r"sent \d, unchanged \d", log) == ["sent 1, unchanged 0", "sent 0, unchanged 1"]
