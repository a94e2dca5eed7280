"""Events that left Airship's window before they were read."""

import re
from datetime import datetime

import pytest

from tap_airship_rtds import run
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
