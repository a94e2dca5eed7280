"""Runs that end at a cap: gaining ground is fine, and losing it more than a day behind is a failure."""

import pytest

from tests.tap.harness import DAY, ids
from tests.tap.test_position import stamp

HOUR = 3600


@pytest.fixture
def add(sandbox):
    return lambda *hours_ago: sandbox.events.extend(
        {"processed": stamp(sandbox, -hours * HOUR)} for hours in hours_ago
    )


def test_a_run_that_loses_ground_saves_its_place_and_fails(tap, sandbox, add):
    events = add(48, 47, 46.5, 30, 29)
    first = tap.run(max_events_per_run=1)
    sandbox.clock.advance(6 * HOUR)
    second = tap.fail(first.state, max_events_per_run=1)
    assert "falling behind: this run ended 2 days, 4:" in second.failure
    assert (ids(second.records), second.offset) == ([events[1]["id"]], events[1]["offset"])
    assert ids(tap.run(second.state, max_events_per_run=2).records) == ids(events[2:4])


def test_a_backlog_that_shrinks_is_green_however_old(tap, add):
    add(140, 120, 100, 80)
    state = None
    for _ in range(3):
        state = tap.run(state, max_events_per_run=1).state


def test_losing_ground_within_a_day_is_green(tap, sandbox, add):
    add(3, 2.5, 1)
    first = tap.run(max_events_per_run=1)
    sandbox.clock.advance(20 * HOUR)
    assert "`max_events_per_run`, 22:" in tap.run(first.state, max_events_per_run=1).log


def test_the_run_after_one_that_caught_up_fails_if_it_ends_far_behind(tap, sandbox, add):
    add(50, 49)
    caught_up = tap.run(tap.run(max_events_per_run=1).state)
    add(0, 0)
    sandbox.clock.advance(25 * HOUR)
    assert "falling behind" in tap.fail(caught_up.state, max_events_per_run=1).failure


@pytest.mark.parametrize("second_connection", [{"delay": 0.001}, {"status": 402}])
def test_the_time_cap_counts_too(tap, sandbox, add, time_runs_out, second_connection):
    state = tap.run().state
    events = add(0, 0)
    sandbox.clock.advance(2 * DAY)
    sandbox.faults.add(after_lines=1, drop="hang")
    sandbox.faults.add(**second_connection, times=None)
    time_runs_out(lambda: tap.has_written(events[0]["id"]))
    assert "falling behind" in tap.fail(state).failure


@pytest.mark.parametrize("then", ["nothing", "a recent event", "unwanted events"])
def test_a_quiet_project_is_not_behind_because_its_last_event_is_old(tap, sandbox, add, then):
    state = tap.run().state
    add(0)
    sandbox.events.generate(5 if then == "unwanted events" else 0, types=["LOCATION"])
    sandbox.clock.advance(3 * DAY)
    add(*[1] * (then == "a recent event"))
    assert len(tap.run(state, max_events_per_run=1).records) == 1
