"""STATE, and when a run ends."""

import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import pytest

from tap_airship_rtds import dating, run
from tap_airship_rtds.head import Head
from tap_airship_rtds.run import STATE_EVERY_SECONDS
from tests.support.waiting import wait_until
from tests.tap.harness import DAY, ids

FIRST_FORMAT = Path(__file__).with_name("state-0.1.json")


def stamp(sandbox, seconds_ahead: float) -> str:
    return (datetime.fromtimestamp(sandbox.clock.now(), UTC) + timedelta(seconds=seconds_ahead)).isoformat()


def test_the_next_run_reads_only_what_is_new(tap, sandbox):
    sandbox.events.generate(20)
    first = tap.run()
    new = [sandbox.events.add() for _ in range(2)]
    second = tap.run(first.state)
    assert (len(first.records), ids(second.records)) == (20, ids(new))
    third = tap.run(second.state)
    assert (third.records, third.offset) == ([], sandbox.events.last_offset)


def test_offsets_are_opaque_and_the_last_one_read_is_kept(tap, sandbox):
    for offset in ("zebra", "900", "10", "apple"):
        sandbox.events.add_raw(json.dumps({"id": offset, "offset": offset}))
    assert tap.run(max_events_per_run=4).offset == "apple"


def test_state_goes_out_as_the_offset_moves_and_never_ahead_of_the_records(tap, sandbox, monkeypatch):
    assert STATE_EVERY_SECONDS <= 10
    monkeypatch.setattr(run, "STATE_EVERY_SECONDS", 0)
    sandbox.events.generate(1500)
    result, last_written = tap.run(), None
    for message in result.messages:
        if message["type"] == "RECORD":
            last_written = message["record"]["offset"]
        elif message["type"] == "STATE":
            assert message["value"]["bookmarks"]["events"].get("replication_key_value") == last_written
    assert len(result.of_type("STATE")) > 3


def test_a_first_latest_run_that_sees_no_event_saves_its_place(tap, sandbox):
    sandbox.events.generate(5)
    first = tap.run(start_position="LATEST")
    event = sandbox.events.add()
    assert (first.records, ids(tap.run(first.state, start_position="latest").records)) == ([], [event["id"]])


def test_a_first_latest_run_that_got_no_offset_fails(tap, sandbox, time_runs_out):
    sandbox.stream.keepalive_seconds = 60
    with patch.object(Head, "set_clock") as on_connecting:
        time_runs_out(lambda: on_connecting.called)
        result = tap.fail(start_position="latest")
    assert "could not save its place" in result.failure
    assert result.offset is None


def test_a_keep_alive_in_the_middle_of_a_backlog_does_not_end_the_run(tap, sandbox):
    sandbox.stream.keepalive_in_backlog, sandbox.stream.page_size = True, 10
    sandbox.events.generate(50, types=["SEND"])
    event = sandbox.events.add(type="OPEN")
    sandbox.events.generate(50, types=["SEND"])
    result = tap.run(event_types=["OPEN"])
    assert (ids(result.records), result.offset) == ([event["id"]], sandbox.events.last_offset)


@pytest.mark.parametrize("skew", [0, -2 * DAY, 2 * DAY])
def test_a_busy_stream_ends_at_events_processed_after_the_run_began_by_the_servers_clock(tap, sandbox, skew):
    sandbox.clock.advance(skew)
    sandbox.stream.keepalive_seconds = 60
    sandbox.events.generate(1000)
    sandbox.events.extend([{"processed": stamp(sandbox, 60)}] * 3)
    result = tap.run(max_poll_seconds=30)
    assert len(result.records) == 1003
    assert "Caught up" in result.log


def test_one_event_out_of_order_does_not_end_the_run(tap, sandbox):
    sandbox.stream.page_size, sandbox.stream.page_delay = 1, 0.005
    sandbox.events.extend({"processed": stamp(sandbox, ahead)} for ahead in (-9, 60, -8, -20, 60, -7))
    assert len(tap.run().records) == 6


def test_the_event_cap_is_exact_and_says_how_far_behind_the_run_is(tap, sandbox):
    events = sandbox.events.extend([{"processed": stamp(sandbox, -7230)}] * 5)
    sandbox.events.extend([events[0], {}])
    first = tap.run(max_events_per_run=3)
    assert (ids(first.records), first.offset) == (ids(events[:3]), events[2]["offset"])
    assert re.search(r"Stopped at `max_events_per_run`, 2:00:\d\d behind", first.log)
    assert ids(tap.run(first.state).records)[:2] == ids(events[3:])


@pytest.mark.parametrize(
    ("second_connection", "verdict"),
    [({"delay": 0.001}, r"2:00:\d\d behind"), ({"status": 402}, "no event to show how far behind")],
)
def test_a_run_that_saw_only_moving_keep_alives_asks_how_far_behind_it_is(
    tap, sandbox, time_runs_out, second_connection, verdict
):
    sandbox.stream.keepalive_in_backlog, sandbox.stream.page_size = True, 1
    events = sandbox.events.extend([{"type": "SEND", "processed": stamp(sandbox, -7230)}] * 9)
    sandbox.faults.add(after_lines=3, drop="hang")
    sandbox.faults.add(**second_connection, times=None)
    time_runs_out(lambda: tap.has_written(events[2]["offset"]))
    assert re.search(verdict, tap.run(event_types=["OPEN"]).log)


def test_repeats_do_not_count_towards_the_cap(tap, sandbox):
    first = sandbox.events.add()
    *_, second, _ = sandbox.events.extend([first, first, {}, {}])
    assert ids(tap.run(max_events_per_run=2).records) == ids([first, second])


def test_the_time_cap_ends_a_run_even_in_silence(tap, sandbox, time_runs_out):
    sandbox.stream.keepalive_seconds = 60
    event = sandbox.events.add()
    time_runs_out(lambda: tap.has_written(event["id"]))
    result = tap.run()
    assert result.offset == event["offset"]
    assert "Stopped at `max_poll_seconds`" in result.log


def test_follow_keeps_both_streams_flowing_past_the_head(tap, sandbox, meanwhile):
    def add_to_each_in_turn():
        for log in (sandbox.events, sandbox.compliance) * 4:
            event = log.add(processed=stamp(sandbox, 60))
            wait_until(lambda event=event: tap.has_written(event["id"]))

    meanwhile(add_to_each_in_turn)
    result = tap.run(follow=True, master_secret=sandbox.credentials.master_secret)
    assert (len(result.records), len(result.records_of("compliance_events"))) == (4, 4)


def test_follow_ends_when_one_stream_fails(tap, sandbox):
    def let_the_other_connect(request):
        wait_until(lambda: sandbox.traffic.open_streams)

    sandbox.faults.add(path="/api/events/general", hook=let_the_other_connect)
    assert "`compliance_events`" in tap.fail(follow=True, master_secret="not-the-secret").failure


@pytest.mark.parametrize(
    "change",
    [
        {"app_key": "another"},
        {"partition_index": 1},
        {"partition_count": 3},
        dict.fromkeys(("partition_count", "partition_index")),
    ],
)
def test_state_saved_for_another_app_key_or_partition_is_refused(tap, sandbox, change):
    partition = {"partition_count": 2, "partition_index": 0}
    state = tap.run(**partition).state
    sandbox.traffic.clear()
    result = tap.fail(state, **partition | change)
    assert "was saved for partition 0 of 2" in result.failure
    assert not sandbox.requests and not result.of_type("STATE")


@pytest.mark.parametrize(
    "state",
    [
        {"bookmarks": {"events": "12"}},
        {"bookmarks": {"events": {"read_to": "yesterday"}}},
        {"type": "STATE", "value": {"bookmarks": {}}},
    ],
)
def test_damaged_state_is_refused_and_not_taken_for_a_first_run(tap, sandbox, state):
    assert "saved state" in tap.fail(state).failure
    assert not sandbox.requests


@pytest.mark.parametrize(
    "edit",
    [
        {"offset": "12"},
        {"replication_key": "offset", "resume_offset": "12"},
        {"replication_key_value": None},
        {"app_key": "...", "replication_key_value": ""},
        {"app_key": "...", "last_offset": "12"},
        {"app_key": "...", "replication_key_value": "34", "offset": "12"},
    ],
    ids=str,
)
def test_a_bookmark_without_an_offset_under_the_right_key_is_refused(tap, sandbox, edit):
    bookmark = {key: sandbox.credentials.app_key if value == "..." else value for key, value in edit.items()}
    result = tap.fail({"bookmarks": {"events": bookmark}}, start_position="latest")
    assert "must hold its offset as `replication_key_value`" in result.failure
    assert not sandbox.requests and not result.of_type("STATE")


def test_a_bookmark_under_a_misspelt_stream_is_refused(tap):
    state = {"bookmarks": {"event": {"replication_key_value": "12"}}}
    assert "Did you mean `events`?" in tap.fail(state, start_position="latest").failure


def test_the_taps_own_bookmark_from_before_any_data_is_accepted(tap, sandbox):
    sandbox.stream.has_data = False
    state = tap.run().state
    sandbox.stream.has_data = True
    event = sandbox.events.add()
    assert ids(tap.run(state).records) == [event["id"]]


def test_an_offset_can_be_given_by_hand(tap, sandbox):
    first, second = sandbox.events.add(), sandbox.events.add()
    state = {"bookmarks": {"events": {"replication_key_value": first["offset"]}}}
    assert ids(tap.run(state).records) == [second["id"]]


def test_full_table_replication_ignores_the_saved_offset(tap, sandbox):
    sandbox.events.generate(2)
    catalog = tap.catalog()
    catalog["streams"][0]["replication_method"] = "FULL_TABLE"
    assert len(tap.run(tap.run().state, catalog).records) == 2


def test_state_in_the_first_released_format_still_opens(tap, sandbox):
    state = json.loads(FIRST_FORMAT.read_text())
    saved = state["bookmarks"]["events"]
    sandbox.faults.add(status=401)  # Ends the run as soon as it has shown what it made of the state.
    result = tap.fail(state, app_key=saved["app_key"], partition_count=4, partition_index=1)
    assert sandbox.requests[0].json["resume_offset"] == saved["replication_key_value"]
    assert "between 2026-11-01 08:00:00 UTC and 2026-11-02 09:30:00 UTC" in result.failure
    del saved["unreported_gap"]
    assert result.state == state


def test_a_run_ends_on_a_busy_stream_that_its_filter_never_matches(tap, sandbox, monkeypatch):
    monkeypatch.setattr(dating, "LOCATE_EVERY_SECONDS", 0)
    sandbox.stream.keepalive_in_backlog, sandbox.stream.page_size = True, 1
    events = sandbox.events.extend(
        {"type": "SEND", "processed": stamp(sandbox, ahead)} for ahead in (-9, -8, 60, 61)
    )
    sandbox.faults.add(after_lines=3, drop="hang")  # So that no keep-alive stands still.
    result = tap.run(event_types=["OPEN"], max_poll_seconds=30)
    assert "Caught up" in result.log and result.offset == events[1]["offset"]
