"""Events up to the limit pass whole. A line past it fails exactly one run."""

import base64
import json
import subprocess
import sys

import pytest

from benchmarks.measure import ROOT
from tap_airship_rtds import lines, run
from tests.support.waiting import wait_until
from tests.tap.harness import COMMAND, ids

MIB = 2**20


def push_body(size: int) -> tuple[str, str]:
    """A PUSH_BODY of almost exactly this size, and the text of its push."""
    text = "x" * (size * 3 // 4 - 300)
    payload = base64.b64encode(json.dumps({"notification": {"alert": text}}).encode()).decode()
    event = {"id": "large", "type": "PUSH_BODY", "offset": "$OFFSET", "body": {"payload": payload}}
    return json.dumps(event), text


@pytest.fixture
def add_long_line(sandbox, monkeypatch):
    monkeypatch.setattr(lines, "LONGEST_LINE", MIB)
    return lambda: sandbox.events.add_raw(push_body(MIB + 1000)[0])


def test_an_event_of_8_mib_passes_whole(tap, sandbox):
    line, text = push_body(8 * MIB)
    sandbox.events.add_raw(line)
    [record] = tap.run().records
    assert (record["body_text"], record["raw"]["body"]) == (text, json.loads(line)["body"])


@pytest.mark.parametrize("is_last", [False, True])
def test_a_longer_line_fails_one_run_which_reads_on(tap, sandbox, is_last):
    events = [sandbox.events.add()]
    sandbox.events.add_raw(push_body(8 * MIB + 1000)[0])
    events += [] if is_last else [sandbox.events.add()]
    first = tap.fail()
    assert f"dropped 1 line of more than 8 MiB, the first after offset {events[0]['offset']}" in first.failure
    assert (ids(first.records), first.offset) == (ids(events), sandbox.events.last_offset)
    assert tap.run(first.state).records == []


def test_a_line_that_is_met_again_after_a_reconnect_counts_once(tap, sandbox, add_long_line):
    add_long_line()
    add_long_line()
    sandbox.events.add()
    sandbox.faults.add(after_lines=1)
    assert "dropped 2 lines" in tap.fail().failure


def test_a_run_that_stops_before_the_line_leaves_it_to_the_next(tap, sandbox, add_long_line):
    sandbox.events.add()
    add_long_line()
    first = tap.run(max_events_per_run=1)
    tap.run(tap.fail(first.state).state)


def test_a_run_that_is_killed_leaves_the_report_to_the_next(
    tap, sandbox, add_long_line, meanwhile, monkeypatch
):
    monkeypatch.setattr(run, "STATE_EVERY_SECONDS", 0)
    add_long_line()
    sandbox.events.add()
    meanwhile(lambda: wait_until(lambda: tap.has_written("unreported_long_lines")))
    *_, before_the_end, _ = tap.fail(follow=True).of_type("STATE")
    second = tap.fail(before_the_end["value"])
    assert "dropped 1 line" in second.failure
    tap.run(second.state)


def test_the_largest_events_pass_through_our_own_target_in_bounded_memory(tap, sandbox, tmp_path):
    link = {"properties": {"original_url": "x" * (8 * MIB - 500)}}  # It is in three columns.
    many = {"properties": {"items": [{}] * (2 * MIB)}}
    sandbox.events.add_raw(push_body(8 * MIB)[0])
    sandbox.events.extend([{"type": "SHORT_LINK_CLICK", "body": link}, {"type": "CUSTOM", "body": many}])
    sandbox.events.add(type="OPEN", user={"named_user_id": "ann"})
    measured = (sys.executable, ROOT / "benchmarks/stopwatch.py", tmp_path / "took", COMMAND)
    with (messages := tmp_path / "messages").open("w+b") as file:
        assert tap.spawn(command=measured, stdout=file).finish().failure is None
    assert float((tmp_path / "took").read_text().split()[-1]) < 200

    tags = {"stream": "events", "type": "tags", "mode": "stream", "where": {"type": "OPEN"}}
    config = {key: value for key, value in tap.config().items() if key != "access_token"} | {
        "master_secret": sandbox.credentials.master_secret,
        "ledger_url": f"sqlite:///{tmp_path}/ledger.db",
        "syncs": [tags | {"values": {"group": "loyalty", "tags": ["active"]}}],
    }
    (tmp_path / "target.json").write_text(json.dumps(config))
    with messages.open("rb") as file:
        command = [COMMAND.with_name("target-airship"), "--config", tmp_path / "target.json"]
        state = json.loads(subprocess.check_output(command, stdin=file).splitlines()[-1])
    assert state["bookmarks"]["events"]["replication_key_value"] == sandbox.events.last_offset
    assert sandbox.named_users["ann"].tags == {"loyalty": {"active"}}
