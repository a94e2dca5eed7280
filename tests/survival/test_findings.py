"""What the trials have found, each at the very moment that shows it."""

import json
import signal

import pytest

from survival import processes
from survival.inside import Conditions
from survival.processes import Process

GOOD_ROW = b'{"named_user_id": "ann", "plan": "gold"}\n'
BAD_ROW = b'{"named_user_id": "ann", "plan": {}}\n'


@pytest.fixture
def config(sandbox):
    return {
        "api_url": sandbox.url,
        "app_key": sandbox.credentials.app_key,
        "access_token": sandbox.credentials.all_access_token,
        "syncs": [{"type": "named_users", "attributes": ["plan"], "attribute_types": {"plan": "text"}}],
    }


@pytest.mark.parametrize("room", [0, 10])
@pytest.mark.parametrize("name", [{}, {"name": "users"}], ids=["throwaway ledger", "ledger elsewhere"])
def test_a_full_temporary_folder_is_one_message(config, tmp_path, postgres, name, room):
    config["syncs"][0] |= name
    config["ledger_url"] = postgres.url
    full = Conditions(largest_file=room)
    ending = processes.run("target", tmp_path, config, given=[BAD_ROW], conditions=full)
    assert ending.code == 1
    assert "Traceback" not in ending.stderr
    assert any(advice in ending.stderr.splitlines()[-1] for advice in ("Set TMPDIR", "has room"))


def test_a_line_torn_by_a_full_disk_does_not_swallow_the_next_reject(config, tmp_path):
    rejects = tmp_path / "rejects.jsonl"
    rejects.write_text('{"at": "20')
    processes.run("target", tmp_path, config | {"rejects_path": str(rejects)}, given=[BAD_ROW])
    assert json.loads(rejects.read_text().splitlines()[-1])["identifier"] == "ann"


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_list_is_still_ours_after_a_crash_while_creating_it(config, tmp_path, sandbox, when):
    config["syncs"] = [{"name": "plans", "type": "attribute_list", "attributes": ["plan"]}]
    with Process("target", tmp_path, config) as doomed:
        sandbox.faults.add(method="POST", when=when, hook=lambda _: doomed.signal(signal.SIGKILL))
        doomed.feed([GOOD_ROW])
        assert doomed.end().code == -signal.SIGKILL
    assert processes.run("target", tmp_path, config, given=[GOOD_ROW]).code == 0
    assert sandbox.lists["ua_attributes_plans"].rows == [["ann", "gold"]]


def test_trying_to_create_a_list_does_not_make_someone_elses_ours(config, tmp_path, sandbox):
    config["syncs"] = [{"name": "plans", "type": "attribute_list", "attributes": ["plan"]}]
    theirs = sandbox.lists.add("ua_attributes_plans")
    for _ in range(2):
        assert "did not create" in processes.run("target", tmp_path, config, given=[GOOD_ROW]).stderr
    assert theirs.uploads == 0


def test_removals_that_an_outage_left_over_go_out_in_the_next_run(config, tmp_path, sandbox):
    fields = {"values": {"group": "crm"}, "columns": {"tags": "plan"}}
    config["syncs"] = [{"name": "lapsed", "type": "tags", "mode": "remove", **fields}]
    ann = sandbox.audience.add_named_user("ann")
    ann.tags["crm"] = {"gold", "other"}
    sandbox.faults.add(status=503)
    assert processes.run("target", tmp_path, config | {"max_retries": 0}, given=[GOOD_ROW]).code == 1
    assert processes.run("target", tmp_path, config).code == 0
    assert ann.tags == {"crm": {"other"}}
