"""Airship's events, through the real target-postgres."""

import json
import subprocess
import uuid
from decimal import Decimal

import pytest
import yaml

from tests.docs.manual import blocks, section
from tests.integration import pipe
from tests.support import recipes
from tests.support.meltano import ROOT
from tests.tap.test_large_events import MIB, push_body

EXAMPLES = ROOT.parent / "shared/airship/rtds-events.jsonl"
RUN = ("run", "tap-airship-rtds", "target-postgres")
VALUES = [Decimal("12345678901234567890.123456789"), 2**53 + 1, Decimal("1e400"), Decimal("-0.1"), 0]
SEPARATORS = 'tab\t line\n slash\\ \\N "quote" {a,b}'


def ids(events):
    return sorted(event["id"] for event in events)


def loaded(postgres, table="events"):
    return sorted(id_ for (id_,) in postgres.execute(f"select id from airship.{table}"))


def exact(text):
    return json.loads(text, parse_float=Decimal)


@pytest.fixture(params=["meltano", "shell"])
def load(request, sandbox, postgres, tmp_path):
    """Loads every type of event with the documented settings, into a database whose time zone is not UTC."""
    postgres.execute(f"alter database {postgres.database} set timezone = 'America/New_York'")
    project = request.getfixturevalue("meltano")
    if request.param == "meltano":
        return lambda: project.succeed(*RUN, TAP_AIRSHIP_RTDS_EVENT_TYPES='["all"]')
    keys = sandbox.credentials
    tap = {"api_url": sandbox.url, "app_key": keys.app_key, "access_token": keys.rtds_token}
    recipes.save(tmp_path, tap | {"event_types": ["all"]}, postgres.url)
    return lambda: subprocess.run(recipes.command(tmp_path, "to_postgres.sh"), check=True)


def test_under_meltano_a_second_run_loads_only_the_new_events(meltano, sandbox, postgres):
    meltano.env["TAP_AIRSHIP_RTDS_MASTER_SECRET"] = sandbox.credentials.master_secret
    sandbox.events.generate(200)
    sandbox.compliance.generate(5)
    meltano.succeed(*RUN)
    assert len(loaded(postgres)) == 200
    [(between,)] = postgres.execute("select max(_sdc_extracted_at) from airship.events")

    new = sandbox.events.extend([{"type": "OPEN"}] * 30)
    meltano.succeed(*RUN)
    assert loaded(postgres) == ids(sandbox.events.all())
    assert loaded(postgres, "compliance_events") == ids(sandbox.compliance.all())
    read_again = postgres.execute("select id from airship.events where _sdc_extracted_at > %s", [between])
    assert sorted(id_ for (id_,) in read_again) == ids(new)


def test_the_manual_gives_the_settings_that_the_project_ships():
    shipped = yaml.safe_load((ROOT / "meltano.yml").read_text())["plugins"]
    [block] = blocks(section("docs/meltano.md", "Settings for target-postgres"), "yml")
    for kind, [documented] in yaml.safe_load(block)["plugins"].items():
        assert any(documented.items() <= plugin.items() for plugin in shipped[kind])
    assert documented["config"].items() <= json.loads(recipes.FILES["postgres.json"]).items()


def test_a_table_that_the_loaders_defaults_made_takes_the_shipped_settings(
    meltano, sandbox, postgres, tmp_path
):
    sandbox.events.add(body={"value": VALUES[0]})
    pipe.load(sandbox, postgres, tmp_path)
    sandbox.events.add(body={"value": VALUES[1]})
    meltano.succeed(*RUN)
    assert sorted(postgres.execute("select body_value from airship.events")) == sorted(zip(VALUES[:2]))


def test_under_meltano_a_failed_load_is_repeated_and_a_lost_line_fails_one_run(meltano, sandbox, postgres):
    sandbox.events.add_raw(push_body(9 * MIB)[0])
    event = sandbox.events.add()
    postgres.execute("create schema airship; create table airship.events (id text primary key check (false))")
    meltano.fail(*RUN)
    postgres.execute("drop table airship.events")
    assert "Events may be lost" in meltano.fail(*RUN).log
    meltano.succeed(*RUN)
    assert loaded(postgres) == [event["id"]]


def test_under_meltano_selection_and_batch_files_load(meltano, sandbox, postgres, tmp_path):
    storage = {"root": str(tmp_path / "batches")}
    meltano.set("tap-airship-rtds", select=["events.*", "!events.raw"])
    meltano.configure(
        "tap-airship-rtds",
        batch_config={"encoding": {"format": "jsonl", "compression": "gzip"}, "storage": storage},
    )
    sandbox.events.generate(50)
    meltano.succeed(*RUN)
    assert loaded(postgres) == ids(sandbox.events.all())
    assert list((tmp_path / "batches").iterdir())
    columns = postgres.execute(
        "select column_name from information_schema.columns where table_name = 'events'"
    )
    assert ("body_name",) in columns
    assert ("raw",) not in columns


@pytest.mark.skipif(not EXAMPLES.exists(), reason="Airship's example events are not beside this checkout")
def test_airships_examples_load_whole(load, sandbox, postgres):
    examples = [exact(line) | {"id": str(uuid.uuid4())} for line in EXAMPLES.read_text().splitlines()]
    sent = sandbox.events.extend(examples)
    load()
    rows = postgres.execute("select id, raw::text from airship.events where occurred is not null")
    assert len(rows) == 82
    assert {id_: exact(raw) for id_, raw in rows} == {event["id"]: event for event in sent}


def test_awkward_events_load_with_every_digit_and_their_times_in_utc(load, sandbox, postgres):
    sandbox.events.extend({"id": f"value {value}", "body": {"value": value}} for value in VALUES)
    sandbox.events.add(id="time", occurred="2026-02-03T10:00:00.000Z")
    sandbox.events.add(id="separators", body={"name": SEPARATORS, "enrolled": [SEPARATORS, "NULL", ""]})
    sandbox.events.add_raw('{"id":"vast elsewhere","type":"OPEN","offset":"$OFFSET","body":{"x":1e999999}}')
    sandbox.events.add(id="nul", body={"name": "a\0b", "properties": {"k\0": "\0"}})
    sandbox.events.add(id="half an emoji", body={"name": "half \ud83d"})
    sandbox.events.add(id="wrong type", body={"name": ["a list"], "value": "much", "duration": 1.5})
    sandbox.events.add(id="unknown type", type="TELEPATHY", body={"name": "new"})
    sandbox.events.add(id="impossible time", occurred="2026-02-30T25:00:00Z")
    sandbox.events.add(id="far zone", occurred="2026-02-02T20:00:00+20:00")
    sandbox.events.add(id="before time", body={"time_sent": "0001-01-01T00:00:00+20:00"})
    sandbox.events.add(id="past bigint", body={"duration": 2**70})
    sandbox.events.add(id="odd categories", body={"push_id": "p", "campaigns": {"categories": ["a\0", 1]}})
    sandbox.events.add_raw('{"id":"nan","type":"CUSTOM","offset":"$OFFSET","body":{"value":NaN}}')
    sandbox.events.add_raw('{"id":"vast","type":"CUSTOM","offset":"$OFFSET","body":{"value":1e999999}}')
    load()

    def column(expression, id_):
        return postgres.execute(f"select {expression} from airship.events where id = %s", [id_])[0]

    assert len(loaded(postgres)) == 14 + len(VALUES)
    assert column("occurred::text", "time") == ("2026-02-03 10:00:00",)
    assert column("body_name, body_enrolled", "separators") == (SEPARATORS, [SEPARATORS, "NULL", ""])
    assert column("left(occurred::text, 19)", "far zone") == ("2026-02-02 00:00:00",)
    assert column("body_time_sent", "before time") == (None,)
    assert column("body_name, body_properties", "nul") == ("a\ufffdb", {"k\ufffd": "\ufffd"})
    assert column("body_name, raw #>> '{body,name}'", "half an emoji") == ("half \ufffd", "half \ufffd")
    assert column("body_name, body_value, raw #> '{body,name}'", "wrong type") == (None, None, ["a list"])
    assert column("type, body_name", "unknown type") == ("TELEPATHY", "new")
    for value in VALUES:
        assert column("body_value, (raw #> '{body,value}')::numeric", f"value {value}") == (value, value)
    assert column("occurred, raw ->> 'occurred'", "impossible time") == (None, "2026-02-30T25:00:00Z")
