"""A run whose input goes on arriving, over several windows."""

import threading

from tests.histories.live_input import live_input, wait_for_log, wait_for_states
from tests.histories.scenes import PROFILES, SEND, VIP, cities, names, outage
from tests.target.harness import lines, record, singer, state, users

LIVE = {**PROFILES, "mode": "stream"}


def in_two_windows(target, count):
    def tap(write):
        write(singer(users(count, city="Oslo")))
        wait_for_states(1)
        write(lines(*map(record, users(count, count, city="Oslo")), state({"window": 2})))

    return live_input(target, tap)


def test_refusals_in_one_window_cost_the_next_no_row(target, sandbox):
    sandbox.faults.add(status=400, times=10, method="POST")
    with in_two_windows(target, 20) as rows:
        target.run(LIVE, rows, concurrency=1, max_rejected_percent=100)
    assert set(cities(sandbox)) >= names(20, 20)


def test_a_stream_goes_on_although_it_is_set_to_uninstall(target, sandbox):
    with in_two_windows(target, 2) as rows:
        target.run({**LIVE, "on_remove": "uninstall"}, rows)
    assert set(cities(sandbox)) == names(4)


def test_a_stream_says_that_rows_are_waiting_while_it_runs(target):
    sync = {**SEND, "mode": "stream", "key": ["named_user_id"]}
    outage(target, sync, users(1))

    def tap(write):
        write(singer(users(1, 1)))
        wait_for_log("--retry")

    with live_input(target, tap) as rows:
        target.fail(sync, rows)


def test_a_sync_that_cannot_keep_a_log_based_taps_records_stops_reading_them(target):
    """For as long as its output is read, such a tap goes on to confirm what it has sent."""
    target.run({**VIP, "mode": "upsert"}, users(1))
    has_ended = threading.Event()

    def tap(write):
        write(singer(users(1, city="Oslo", _sdc_lsn=1)))
        assert has_ended.wait(30)

    with live_input(target, tap) as rows:
        assert target.fail(PROFILES, rows).says("type")
        has_ended.set()
