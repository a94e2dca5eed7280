"""Events that left Airship's window before they were read."""

import re
from datetime import datetime
from math import inf

import pytest

from tap_airship_rtds import dating, run
from tests.support.waiting import wait_until
from tests.tap.harness import DAY, ids

both_ways = pytest.mark.parametrize("airship_will", ["refuse", "jump"])


def span_in_days(failure: str) -> int:
    start, end = map(datetime.fromisoformat, re.search("between (.*) UTC and (.*?) UTC", failure).groups())
    return round((end - start).total_seconds() / DAY)


def add_after(sandbox, days: float, **fields) -> dict:
    sandbox.clock.advance(days * DAY)
    return sandbox.events.add(**fields)


@both_ways
def test_a_run_after_the_window_reads_on_saves_its_place_and_fails_once(tap, sandbox, airship_will):
    sandbox.stream.on_expired_offset = airship_will
    state = tap.run(start_position="latest").state
    add_after(sandbox, 1)
    held = [add_after(sandbox, 2), add_after(sandbox, 6)]
    late = tap.fail(state, start_position="latest")
    assert (ids(late.records), late.offset) == (ids(held), sandbox.events.last_offset)
    assert span_in_days(late.failure) == 3
    assert tap.run(late.state).records == []


@both_ways
def test_a_window_shortened_by_volume_is_noticed(tap, sandbox, airship_will):
    sandbox.stream.on_expired_offset, sandbox.events.max_events = airship_will, 1
    sandbox.events.add()
    state = tap.run().state
    add_after(sandbox, 1)
    held = add_after(sandbox, 1)
    late = tap.fail(state)
    assert (ids(late.records), span_in_days(late.failure)) == ([held["id"]], 2)


@both_ways
def test_a_loss_is_reported_when_the_window_is_empty(tap, sandbox, airship_will):
    sandbox.stream.on_expired_offset = airship_will
    state = tap.run().state
    add_after(sandbox, 1)
    sandbox.clock.advance(8 * DAY)
    late = tap.fail(state)
    assert "may be lost" in late.failure
    assert tap.run(late.state).offset == sandbox.events.last_offset


def test_a_capped_run_that_was_behind_counts_from_its_first_unread_event(tap, sandbox, time_runs_out):
    sandbox.stream.on_expired_offset = "jump"
    sandbox.stream.keepalive_in_backlog, sandbox.stream.page_size = True, 1
    sandbox.events.add(type="OPEN")
    passed = sandbox.events.add(type="SEND")
    add_after(sandbox, 1, type="OPEN")
    add_after(sandbox, 5, type="OPEN")
    sandbox.faults.add(after_lines=2, drop="hang")
    time_runs_out(lambda: tap.has_written(passed["offset"]))
    state = tap.run(event_types=["OPEN"]).state
    sandbox.clock.advance(3 * DAY)
    assert span_in_days(tap.fail(state, event_types=["OPEN"]).failure) == 5


def test_a_run_killed_before_it_could_report_leaves_that_to_the_next(tap, sandbox, monkeypatch):
    monkeypatch.setattr(run, "STATE_EVERY_SECONDS", 0)
    state = tap.run().state
    sandbox.events.add()
    add_after(sandbox, 8)
    *_, before_the_end, _ = tap.fail(state).of_type("STATE")
    assert "may be lost" in tap.fail(before_the_end["value"]).failure


def test_a_refusal_that_only_mentions_the_offset_does_not_discard_it(tap, sandbox):
    first = tap.run()
    sandbox.faults.add(status=400, body={"error": "Unknown key `offset` in a predicate"}, times=None)
    result = tap.fail(first.state)
    assert result.state == first.state
    assert "may be lost" not in result.failure


@pytest.mark.parametrize("days_between_events", [1, 5, 20])
def test_a_quiet_project_raises_no_alarm(tap, sandbox, days_between_events):
    sandbox.events.add()
    state = tap.run().state
    for _ in range(2):
        sandbox.clock.advance((days_between_events - 1) * DAY)
        state = tap.run(state).state
        event = add_after(sandbox, 1)
        result = tap.run(state)
        assert ids(result.records) == [event["id"]]
        state = result.state


def test_a_filter_that_matches_nothing_for_weeks_raises_no_alarm(tap, sandbox):
    state = None
    for _ in range(4):
        add_after(sandbox, 5, type="SEND")
        state = (result := tap.run(state, event_types=["OPEN"])).state
    assert result.offset == sandbox.events.last_offset


def test_an_old_offset_that_airship_still_holds_raises_no_alarm(tap, sandbox):
    sandbox.events.retention_seconds = 30 * DAY
    sandbox.events.add()
    state = tap.run().state
    event = add_after(sandbox, 9)
    assert ids(tap.run(state).records) == [event["id"]]


def test_a_capped_run_that_saw_only_keep_alives_counts_from_its_true_place(tap, sandbox, time_runs_out):
    sandbox.stream.on_expired_offset = "jump"
    sandbox.stream.keepalive_in_backlog, sandbox.stream.page_size = True, 1
    passed, _ = sandbox.events.extend([{"type": "SEND"}, {"type": "OPEN"}])
    add_after(sandbox, 6, type="OPEN")
    sandbox.faults.add(after_lines=1, drop="hang")
    time_runs_out(lambda: tap.has_written(passed["offset"]))
    state = tap.run(event_types=["OPEN"]).state
    sandbox.clock.advance(3 * DAY)
    assert span_in_days(tap.fail(state, event_types=["OPEN"]).failure) == 6


def test_a_bad_line_at_the_start_of_the_window_does_not_hide_a_loss(tap, sandbox):
    sandbox.stream.on_expired_offset, sandbox.events.max_events = "jump", 2
    sandbox.events.add()
    state = tap.run().state
    add_after(sandbox, 1)
    sandbox.clock.advance(DAY)
    sandbox.events.add_raw("not an event")
    sandbox.events.add()
    assert span_in_days(tap.fail(state).failure) == 2


def test_a_bad_line_that_moves_the_offset_does_not_hide_a_loss(tap, sandbox):
    sandbox.stream.on_expired_offset = "jump"
    state = tap.run().state
    add_after(sandbox, 1)
    sandbox.clock.advance(8 * DAY)
    sandbox.events.add_raw('{"offset": "$OFFSET"}')
    assert "may be lost" in tap.fail(state).failure


def test_a_refused_offset_is_no_loss_if_the_restart_reaches_back_past_it(tap, sandbox):
    events = [sandbox.events.add(), add_after(sandbox, 1)]
    state = tap.run().state
    sandbox.faults.add(status=400, body={"error": "Unknown offset"})
    assert ids(tap.run(state).records) == ids(events)


OPENS = {"event_types": ["OPEN"]}


def filtered_backlog(sandbox) -> dict:
    """Six days of events. The stream hangs on the one returned, a day in, with an OPEN a day further on."""
    sandbox.stream.keepalive_in_backlog, sandbox.stream.page_size = True, 1
    sandbox.events.add(type="SEND")
    passed = add_after(sandbox, 1, type="SEND")
    add_after(sandbox, 1, type="OPEN")
    add_after(sandbox, 4, type="OPEN")
    sandbox.faults.add(after_lines=2, drop="hang")
    return passed


@both_ways
@pytest.mark.parametrize("ending", ["signal", "kill"])
@pytest.mark.parametrize("has_state", [False, True])
@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("can_peek", [True, False])
def test_a_run_stopped_in_a_filtered_backlog_does_not_hide_a_later_loss(
    tap, sandbox, monkeypatch, meanwhile, airship_will, ending, has_state, follow, can_peek
):
    monkeypatch.setattr(run, "STATE_EVERY_SECONDS", 0)
    sandbox.stream.on_expired_offset = airship_will
    state = tap.run().state if has_state else None
    passed = filtered_backlog(sandbox)
    if not can_peek:
        sandbox.faults.add(status=402, times=None)
    meanwhile(lambda: wait_until(lambda: tap.has_written(passed["offset"])))
    stopped = tap.run(state, follow=follow, **OPENS)
    periodic = next(each["value"] for each in stopped.of_type("STATE") if passed["offset"] in str(each))
    sandbox.faults.clear()
    sandbox.clock.advance(4 * DAY)
    late = tap.fail(stopped.state if ending == "signal" else periodic, **OPENS)
    assert len(late.records) == 1
    assert span_in_days(late.failure) in ([4] if ending == "signal" and can_peek else range(4, 8))
    tap.run(late.state, **OPENS)


@both_ways
def test_an_outage_in_a_filtered_backlog_does_not_hide_a_later_loss(tap, sandbox, airship_will):
    sandbox.stream.on_expired_offset = airship_will
    filtered_backlog(sandbox)
    sandbox.faults.clear()
    sandbox.faults.add(after_lines=2)
    sandbox.faults.add(status=503, times=None)
    state = tap.fail(**OPENS).state
    sandbox.faults.clear()
    sandbox.clock.advance(4 * DAY)
    assert "may be lost" in tap.fail(state, **OPENS).failure


def test_a_run_stopped_in_a_filtered_backlog_raises_no_alarm_while_its_offset_is_held(
    tap, sandbox, monkeypatch, meanwhile
):
    monkeypatch.setattr(run, "STATE_EVERY_SECONDS", 0)
    passed = filtered_backlog(sandbox)
    meanwhile(lambda: wait_until(lambda: tap.has_written(passed["offset"])))
    state = tap.run(**OPENS).state
    sandbox.clock.advance(1.5 * DAY)
    assert len(tap.run(state, **OPENS).records) == 2


def test_a_restart_that_is_stopped_in_a_filtered_backlog_does_not_hide_a_second_loss(
    tap, sandbox, time_runs_out
):
    state = tap.run().state
    sandbox.events.add()
    sandbox.clock.advance(2 * DAY)
    passed = filtered_backlog(sandbox)
    sandbox.faults.clear()
    sandbox.faults.add(skip=1, after_lines=2, drop="hang")
    sandbox.faults.add(skip=1, status=402, times=None)
    sandbox.stream.on_expired_offset = "refuse"
    time_runs_out(lambda: tap.has_written(passed["offset"]))
    state = tap.fail(state, **OPENS).state
    sandbox.faults.clear()
    sandbox.stream.on_expired_offset = "jump"
    sandbox.clock.advance(4 * DAY)
    time_runs_out(lambda: False)
    assert "may be lost" in tap.fail(state, **OPENS).failure


def test_an_offset_with_no_event_after_it_is_dated_by_its_own_event(tap, sandbox, time_runs_out):
    sandbox.stream.keepalive_in_backlog = True
    event = sandbox.events.add(type="SEND")
    sandbox.faults.add(after_lines=1, drop="hang")
    sandbox.faults.add(at_byte=0)
    time_runs_out(lambda: tap.has_written(event["offset"]))
    read_to = tap.run(**OPENS).state["bookmarks"]["events"]["read_to"]
    assert datetime.fromisoformat(read_to) == datetime.fromisoformat(event["processed"])


def test_a_follower_whose_filter_never_matches_keeps_its_time_up(tap, sandbox, monkeypatch, time_runs_out):
    monkeypatch.setattr(dating, "FOLLOWER_LOCATES_EVERY_SECONDS", 0)
    state = tap.run().state
    passed = filtered_backlog(sandbox)
    time_runs_out(lambda: tap.has_written(passed["offset"]))
    behind = tap.fail(state, follow=True, max_poll_seconds=3600, **OPENS)
    assert "falling behind" in behind.failure
    states = behind.of_type("STATE")
    periodic = next(each["value"] for each in states if passed["offset"] in str(each))
    sandbox.clock.advance(1.5 * DAY)
    time_runs_out(lambda: False)
    assert len(tap.run(periodic, **OPENS).records) == 2


@both_ways
@pytest.mark.parametrize("first_run", [{"start_position": "latest"}, OPENS], ids=["latest", "filtered"])
@pytest.mark.parametrize("busy", [inf, 1], ids=["quiet", "busy"])
def test_a_shortened_window_is_noticed_after_a_run_that_saw_no_event(
    tap, sandbox, monkeypatch, airship_will, first_run, busy
):
    monkeypatch.setattr(dating, "EVENTS_OF_A_BUSY_PROJECT", busy)
    sandbox.stream.on_expired_offset = airship_will
    sandbox.events.add(type="SEND")
    add_after(sandbox, 6, type="SEND")
    first = tap.run(**first_run)
    add_after(sandbox, 1, type="OPEN")
    held = add_after(sandbox, 1, type="OPEN")
    sandbox.events.expire(len(sandbox.events.all()) - 1)
    late = tap.fail(first.state, **first_run)
    assert (first.records, ids(late.records), span_in_days(late.failure)) == ([], [held["id"]], 2)
    tap.run(late.state, **first_run)


@pytest.mark.parametrize("old_events", [0, 1])
def test_a_quiet_project_raises_no_alarm_after_a_latest_run(tap, sandbox, old_events):
    sandbox.events.extend([{}] * old_events)
    sandbox.clock.advance(5 * DAY)
    state = tap.run(start_position="latest").state
    event = add_after(sandbox, 3)
    assert ids(tap.run(state).records) == [event["id"]]
