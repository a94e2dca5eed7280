"""What comes out for what Airship sends."""

import json
import uuid
from pathlib import Path

import pytest

from airship_plugin import progress
from benchmarks.tap import check_same_records
from tap_airship_rtds import repeats
from tap_airship_rtds.parse import parse
from tests.support.waiting import wait_until
from tests.tap.harness import VALIDATOR, ids, loads

EXAMPLES = Path(__file__).parents[3] / "shared/airship/rtds-events.jsonl"


@pytest.mark.skipif(not EXAMPLES.exists(), reason="Airship's example events are not beside this checkout")
def test_airships_examples_pass_through_valid_and_whole(tap, sandbox):
    examples = [loads(line) | {"id": str(uuid.uuid4())} for line in EXAMPLES.read_text().splitlines()]
    sent = sandbox.events.extend(examples)
    records = tap.run(event_types=["all"]).records
    assert len(records) == 82
    assert [record["raw"] for record in records] == sent
    for record in records:
        VALIDATOR.validate(record)
        assert record["occurred"] and record["processed"]


def test_awkward_events_pass_through_valid(tap, sandbox):
    sandbox.events.add(body={"name": "a\0b"})
    sandbox.events.add(body={"name": "half \ud83d"})
    wrong = sandbox.events.add(body={"name": ["a list"]})
    unknown = sandbox.events.add(type="TELEPATHY", body={"name": "new", "thought": {"of": "you"}})
    records = tap.run(event_types=["all"]).records
    assert [record["body_name"] for record in records] == ["a\ufffdb", "half \ufffd", None, "new"]
    assert [record["raw"]["body"]["name"] for record in records[:2]] == ["a\ufffdb", "half \ufffd"]
    assert [record["raw"] for record in records[2:]] == [wrong, unknown]
    assert all(map(VALIDATOR.is_valid, records))


def test_the_schema_comes_first_and_state_last(tap, sandbox):
    sandbox.events.generate(2)
    schema, *rest = tap.run().messages
    assert (schema["key_properties"], schema["bookmark_properties"]) == (["id"], ["offset"])
    assert [message["type"] for message in rest] == ["RECORD", "RECORD", "STATE"]


def test_email_and_sms_deliveries_are_among_the_default_types(tap, sandbox):
    body = {"name": "delivery", "properties": {"email": "ann@example.com"}}
    sandbox.events.add(type="CUSTOM", body=body, device={"device_type": "EMAIL"})
    [record] = tap.run().records
    assert (record["body_name"], record["device_type"]) == ("delivery", "EMAIL")


def test_what_rates_and_consent_depend_on_is_among_the_default_types(tap, sandbox):
    kinds = [
        *("SEND_REJECTED", "SEND_ABORTED", "SHORT_LINK_CLICK", "RICH_CONTROL", "IN_APP_MESSAGE_CONTROL"),
        *("FIRST_OPEN", "FIRST_OPT_IN", "UNINSTALL", "SUBSCRIPTION", "SUBSCRIPTION_LIST"),
    ]
    sandbox.events.extend({"type": kind} for kind in [*kinds, "LOCATION"])
    assert [record["type"] for record in tap.run().records] == kinds


def test_a_line_that_is_not_an_event_is_logged_counted_and_passed(tap, sandbox):
    first = sandbox.events.add()
    for line in ("ann@example.com", "[1]", '{"offset":"$OFFSET"}'):
        sandbox.events.add_raw(line)
    last = sandbox.events.add()
    result = tap.run()
    assert ids(result.records) == ids([first, last])
    assert result.log.count("Passed a line") == 3
    assert "2 events, 3 bad lines passed" in result.log
    assert "ann@example.com" not in result.log


def test_a_bad_line_at_the_end_is_not_met_again(tap, sandbox):
    sandbox.events.add_raw("nonsense")
    assert "Passed a line" not in tap.run(tap.run().state).log


def test_a_repeated_id_is_dropped_and_its_offset_kept(tap, sandbox):
    first, second = sandbox.events.add(), sandbox.events.add()
    sandbox.events.extend([first, second])
    result = tap.run()
    assert ids(result.records) == ids([first, second])
    assert result.offset == sandbox.events.last_offset
    assert "2 repeats dropped" in result.log


def test_only_recent_ids_are_remembered(monkeypatch):
    monkeypatch.setattr(repeats, "REMEMBERED", 5)
    recent = repeats.RecentIds()
    is_new = [bool(recent.unseen(parse(b'{"id":%d}\n' % number))) for number in (*range(20), 15, 0)]
    assert is_new == [True] * 20 + [False, True]


def test_metrics_and_progress_carry_true_counts(tap, sandbox, monkeypatch, meanwhile, caplog):
    monkeypatch.setattr(progress, "LINE_EVERY_SECONDS", 0.02)
    sandbox.events.generate(1200)
    sandbox.events.add(sandbox.events.all()[0])
    counts = "events: 1,200 events, 1 repeats dropped"
    meanwhile(lambda: wait_until(lambda: counts in caplog.text))
    result = tap.run(follow=True)
    assert result.metric("record_count") == len(result.records) == 1200
    assert counts in result.log
    assert '"status":"succeeded"' in result.log


def test_the_benchmarks_baseline_emits_the_same_records(tap, sandbox, tmp_path):
    sandbox.events.generate(300)
    assert check_same_records(tap.config(max_events_per_run=300), tmp_path) == 300


def test_a_record_is_written_as_this(tap, sandbox):
    moment = "2026-01-02T03:04:05.678Z"
    sandbox.events.add(id="1", type="OPEN", occurred=moment)
    catalog = tap.catalog(without=set(VALIDATOR.schema["properties"]) - {"id", "offset", "type", "occurred"})
    [message] = tap.run(catalog=catalog).of_type("RECORD")
    assert json.dumps(message | {"time_extracted": "now"}) == (
        '{"type": "RECORD", "stream": "events", "record": {"id": "1", "type": "OPEN", '
        f'"offset": "{sandbox.events.last_offset}", "occurred": "2026-01-02T03:04:05.678000Z"}}, '
        '"time_extracted": "now"}'
    )
