"""The tap, feeding real loaders that we did not write."""

import json
import sys
from pathlib import Path

import duckdb
import pytest

from tests.support import tools

TAP = Path(sys.executable).with_name("tap-airship-rtds")
BATCHES = {"encoding": {"format": "jsonl", "compression": "gzip"}, "storage": {"root": "batches"}}
CONFIGS = {
    "target-duckdb": {"filepath": "warehouse.duckdb", "default_target_schema": "airship"},
    "target-jsonl": {"destination_path": ".", "do_timestamp_file": False},
}


def messages(sandbox, folder, state, **settings):
    keys = sandbox.credentials
    config = {"api_url": sandbox.url, "app_key": keys.app_key, "access_token": keys.rtds_token} | settings
    return tools.output(TAP, folder, config=config, state=state)


def loaded(loader, folder):
    """Each event's ID, user and value."""
    if loader == "target-jsonl":
        rows = map(json.loads, (folder / "events.jsonl").read_bytes().splitlines())
        return [(row["id"], row["named_user_id"], row["body_value"]) for row in rows]
    with duckdb.connect(folder / "warehouse.duckdb") as warehouse:
        return warehouse.execute("select id, named_user_id, body_value from airship.events").fetchall()


@pytest.mark.parametrize("loader", CONFIGS)
def test_every_event_is_loaded_once_over_two_runs(sandbox, tmp_path, loader):
    state = {}
    for user in ("Zoë 😀", 'O"Neil,\\'):
        sandbox.events.generate(100)
        sandbox.events.add(type="CUSTOM", user={"named_user_id": user}, body={"name": "paid", "value": 19.5})
        given = messages(sandbox, tmp_path, state)
        passed_on = tools.output(tools.program(loader), tmp_path, given=given, config=CONFIGS[loader])
        state = json.loads(passed_on.splitlines()[-1])

    rows = loaded(loader, tmp_path)
    everything = map(json.loads, messages(sandbox, tmp_path, {}).splitlines())
    ids = [each["record"]["id"] for each in everything if each["type"] == "RECORD"]
    assert (len(ids) > 100, sorted(row[0] for row in rows)) == (True, sorted(ids))
    assert {row[1:] for row in rows} >= {("Zoë 😀", 19.5), ('O"Neil,\\', 19.5)}


@pytest.mark.parametrize("loader", CONFIGS)
def test_a_loader_that_takes_no_batch_fails_before_the_taps_place_moves(sandbox, tmp_path, loader):
    sandbox.events.generate(10)
    given = messages(sandbox, tmp_path, {}, batch_config=BATCHES)
    done = tools.run(tools.program(loader), tmp_path, given=given, config=CONFIGS[loader])
    assert ('"BATCH"' in given, done.returncode, done.stdout) == (True, 1, "")
