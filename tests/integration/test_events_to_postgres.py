"""Airship's events, through the real target-postgres."""

import json
import uuid
from decimal import Decimal

import pytest

from tests.integration import pipe
from tests.support.meltano import ROOT

EXAMPLES = ROOT.parent / "shared/airship/rtds-events.jsonl"
RUN = ("run", "tap-airship-rtds", "target-postgres")


def ids(events):
    return sorted(event["id"] for event in events)


def loaded(postgres, table="events"):
    return sorted(id_ for (id_,) in postgres.execute(f"select id from airship.{table}"))


def exact(text):
    return json.loads(text, parse_float=Decimal)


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


def test_through_a_pipe_a_second_run_loads_only_the_new_events(sandbox, postgres, tmp_path):
    sandbox.events.generate(200)
    assert len(pipe.load(sandbox, postgres, tmp_path)) == 200
    new = sandbox.events.extend([{"type": "OPEN"}] * 30)
    assert sorted(pipe.load(sandbox, postgres, tmp_path)) == ids(new)
    assert loaded(postgres) == ids(sandbox.events.all())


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
def test_airships_examples_load_whole(sandbox, postgres, tmp_path):
    examples = [exact(line) | {"id": str(uuid.uuid4())} for line in EXAMPLES.read_text().splitlines()]
    sent = sandbox.events.extend(examples)
    pipe.load(sandbox, postgres, tmp_path, event_types=["all"])
    rows = postgres.execute("select id, raw::text from airship.events where occurred is not null")
    assert len(rows) == 82
    assert {id_: exact(raw) for id_, raw in rows} == {event["id"]: event for event in sent}


def test_awkward_events_load(sandbox, postgres, tmp_path):
    value = Decimal("12345678901234567890.123456789")
    sandbox.events.add(id="nul", body={"name": "a\0b", "properties": {"k\0": "\0"}})
    sandbox.events.add(id="half an emoji", body={"name": "half \ud83d"})
    sandbox.events.add(id="wrong type", body={"name": ["a list"], "value": "much", "duration": 1.5})
    sandbox.events.add(id="unknown type", type="TELEPATHY", body={"name": "new"})
    sandbox.events.add(id="exact", body={"value": value})
    sandbox.events.add(id="impossible time", occurred="2026-02-30T25:00:00Z")
    sandbox.events.add(id="far zone", occurred="2026-02-02T20:00:00+20:00")
    sandbox.events.add(id="before time", body={"time_sent": "0001-01-01T00:00:00+20:00"})
    sandbox.events.add(id="past bigint", body={"duration": 2**70})
    sandbox.events.add(id="odd categories", body={"push_id": "p", "campaigns": {"categories": ["a\0", 1]}})
    sandbox.events.add_raw('{"id":"nan","type":"CUSTOM","offset":"$OFFSET","body":{"value":NaN}}')
    sandbox.events.add_raw('{"id":"vast","type":"CUSTOM","offset":"$OFFSET","body":{"value":1e999999}}')
    pipe.load(sandbox, postgres, tmp_path, event_types=["all"])

    def column(expression, id_):
        return postgres.execute(f"select {expression} from airship.events where id = %s", [id_])[0]

    assert len(loaded(postgres)) == 12
    assert column("left(occurred::text, 19)", "far zone") == ("2026-02-02 00:00:00",)
    assert column("body_time_sent", "before time") == (None,)
    assert column("body_name, body_properties", "nul") == ("a\ufffdb", {"k\ufffd": "\ufffd"})
    assert column("body_name, raw #>> '{body,name}'", "half an emoji") == ("half \ufffd", "half \ufffd")
    assert column("body_name, body_value, raw #> '{body,name}'", "wrong type") == (None, None, ["a list"])
    assert column("type, body_name", "unknown type") == ("TELEPATHY", "new")
    assert column("body_value", "exact") == (value,)
    assert column("occurred, raw ->> 'occurred'", "impossible time") == (None, "2026-02-30T25:00:00Z")


def test_a_number_too_large_for_postgres_loads_from_any_field(sandbox, postgres, tmp_path):
    sandbox.events.add_raw('{"id":"vast","type":"OPEN","offset":"$OFFSET","body":{"x":1e999999}}')
    pipe.load(sandbox, postgres, tmp_path)
    assert loaded(postgres) == ["vast"]
