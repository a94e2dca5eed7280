"""A network and a server that misbehave."""

import socket
import threading
import time
import zlib
from contextlib import closing
from math import inf
from random import Random

import pytest

from airship_client import pace
from airship_client.transport import Transport
from tap_airship_rtds import connection, lines, peek, reader, reconnect
from tests.support.waiting import wait_until
from tests.tap.harness import ids


@pytest.fixture
def backlog(sandbox):
    sandbox.stream.page_size = 40
    sandbox.events.generate(300)
    return ids(sandbox.events.all())


@pytest.fixture
def short_silence(monkeypatch):
    """On a slow machine an ordinary request may time out too, which must not use up the attempts."""
    assert connection.SILENCE_SECONDS == 90
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.2)
    monkeypatch.setattr(reconnect, "MOST_FRUITLESS_ATTEMPTS", inf)


@pytest.mark.parametrize("gzip", ["never", "always"])
@pytest.mark.parametrize("seed", range(3))
def test_no_event_is_lost_or_repeated_whatever_happens(tap, sandbox, backlog, short_silence, gzip, seed):
    sandbox.stream.gzip, sandbox.stream.require_cookie = gzip, True
    dice = Random(seed)
    faults = [{"status": status} for status in (402, 429, 500, 503)] + [{"drop": "reset"}]
    for drop in ["hang", *["eof", "close", "reset"] * 3]:
        faults.append({"drop": drop, "at_byte": dice.randrange(4_000 if gzip == "always" else 25_000)})
    played = [sandbox.faults.add(**fault) for fault in dice.sample(faults, len(faults))]
    result = tap.run()
    assert all(fault.spent for fault in played)
    assert (ids(result.records), result.offset) == (backlog, sandbox.events.last_offset)
    assert "bad lines" not in result.log and "repeats" not in result.log


def test_the_end_of_a_response_does_not_mean_caught_up(tap, sandbox, backlog):
    sandbox.faults.add(after_lines=10, times=29)
    assert ids(tap.run().records) == backlog
    assert sandbox.requests[1].json["resume_offset"] == sandbox.events.all()[9]["offset"]


def test_silence_leads_to_a_new_connection(tap, sandbox, backlog, short_silence):
    sandbox.faults.add(drop="hang")
    sandbox.faults.add(drop="hang", after_lines=5)
    assert ids(tap.run().records) == backlog


def test_a_307_is_repeated_with_its_cookie_and_never_followed_elsewhere(tap, sandbox, backlog):
    headers = {"Set-Cookie": "SRV=7; Path=/", "Location": f"{sandbox.url}/elsewhere"}
    sandbox.faults.add(status=307, headers=headers)
    assert ids(tap.run().records) == backlog
    first, second = sandbox.requests
    assert (second.method, second.path, second.json) == ("POST", "/api/events", first.json)
    assert second.headers["Cookie"] == "SRV=7"


def test_gzip_is_inflated_as_it_arrives(tap, sandbox):
    sandbox.stream.gzip, sandbox.stream.keepalive_seconds = "always", 60
    event = sandbox.events.add()
    assert ids(tap.run(max_events_per_run=1, max_poll_seconds=30).records) == [event["id"]]


def test_retry_after_is_honoured(tap, sandbox):
    times = []
    note_time = {"hook": lambda request: times.append(time.monotonic())}
    sandbox.faults.add(status=429, headers={"Retry-After": "0.3"}, **note_time)
    sandbox.faults.add(**note_time)
    tap.run()
    assert times[1] - times[0] >= 0.3


def test_delays_grow_until_something_is_heard():
    attempts = reconnect.Attempts(follow=False)
    delays = [attempts.ended(None) for _ in range(5)]
    attempts.heard()
    assert delays == sorted(delays) and attempts.ended(None) <= delays[1]


def test_a_project_with_no_data_yet_is_no_failure(tap, sandbox):
    sandbox.stream.has_data = False
    assert "no data for this project yet" in tap.run().log
    assert "could not save its place" in tap.fail(start_position="latest").failure


def test_a_404_for_a_project_that_had_data_fails(tap, sandbox):
    first = tap.run()
    sandbox.stream.has_data = False
    result = tap.fail(first.state)
    assert "404" in result.failure and result.state == first.state


def test_follow_waits_for_a_projects_first_data_and_sits_out_an_outage(tap, sandbox):
    sandbox.faults.add(status=404, times=12)
    sandbox.faults.add(after_lines=1)
    sandbox.faults.add(status=503, times=12)
    sandbox.events.generate(2)
    assert len(tap.run(follow=True, max_events_per_run=2).records) == 2


@pytest.mark.parametrize("follow", [False, True])
def test_a_run_that_cannot_connect_gives_up(tap, follow):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unlistening.getsockname()[1]}"
        assert f"Could not connect to {url}" in tap.fail(api_url=url, follow=follow).failure


@pytest.mark.parametrize(
    "fault", [{"status": 503}, {"status": 429, "headers": {"Retry-After": "600"}}, {"at_byte": 9}]
)
def test_a_run_that_could_not_reach_airship_is_not_green_at_the_time_cap(
    tap, sandbox, monkeypatch, time_runs_out, caplog, fault
):
    for name in ("FIRST_DELAY_SECONDS", "LONGEST_DELAY_SECONDS"):  # So that it cannot give up first.
        monkeypatch.setattr(pace, name, 600)
    sandbox.faults.add(**fault, times=None)
    time_runs_out(lambda: "Reconnecting" in caplog.text)
    assert "Could not read from Airship" in tap.fail().failure


def test_a_run_that_gets_no_answer_is_not_green_at_the_time_cap(tap):
    with socket.create_server(("127.0.0.1", 0)) as unanswering:
        url = f"http://127.0.0.1:{unanswering.getsockname()[1]}"
        assert "no event or keep-alive in time" in tap.fail(api_url=url, max_poll_seconds=0.2).failure


@pytest.fixture
def reader_took(monkeypatch):
    """Tells how often a reader has handled a connection's opening, or its bytes."""
    calls = []

    def note(name):
        handle = getattr(reader.Reader, name)
        monkeypatch.setattr(reader.Reader, name, lambda *given: (handle(*given), calls.append(name)))

    note("_on_open")
    note("_on_chunk")
    return calls.count


@pytest.mark.parametrize("times", [1, None], ids=["one connection", "every connection"])
def test_a_stream_that_hangs_once_open_is_not_green_at_the_time_cap(
    tap, sandbox, backlog, monkeypatch, time_runs_out, reader_took, times
):
    if times is None:  # No look can bring anything, however long it lasts.
        monkeypatch.setattr(peek, "PATIENCE_SECONDS", 0.05)
        monkeypatch.setattr(peek, "QUIET_SECONDS", 0.05)
    sandbox.faults.add(at_byte=0, drop="hang", times=times)
    time_runs_out(lambda: reader_took("_on_open"))
    assert "no event or keep-alive in time" in tap.fail().failure


def test_half_a_line_is_not_green_at_the_time_cap(tap, sandbox, backlog, time_runs_out, reader_took):
    sandbox.faults.add(at_byte=50, drop="hang")
    time_runs_out(lambda: reader_took("_on_chunk"))
    assert "no event or keep-alive in time" in tap.fail().failure


@pytest.mark.parametrize("opens", [False, True])
def test_a_reconnect_that_brings_nothing_is_not_green_at_the_time_cap(
    tap, sandbox, backlog, time_runs_out, reader_took, caplog, opens
):
    sandbox.faults.add(after_lines=10)
    sandbox.faults.add(drop="hang", at_byte=0 if opens else None)
    time_runs_out(lambda: "Reconnecting" in caplog.text and reader_took("_on_open") == 1 + opens)
    result = tap.fail()
    assert "no event or keep-alive in time" in result.failure
    assert (ids(result.records), result.offset) == (backlog[:10], result.records[-1]["offset"])


def test_a_reconnect_just_before_the_time_cap_has_time_to_answer(
    tap, sandbox, backlog, monkeypatch, time_runs_out, caplog
):
    monkeypatch.setattr(reconnect, "ANSWER_SECONDS", inf)
    sandbox.faults.add(after_lines=10)
    sandbox.faults.add(delay=0.1, after_lines=5, drop="hang")
    time_runs_out(lambda: "Reconnecting" in caplog.text)
    result = tap.run()
    assert len(result.records) > 10 and "Stopped at `max_poll_seconds`" in result.log


def test_a_quiet_stream_is_green_at_a_time_cap_that_comes_before_its_keep_alive(
    tap, sandbox, monkeypatch, time_runs_out, reader_took
):
    sandbox.events.add()
    state = tap.run().state
    sandbox.stream.keepalive_seconds = 600
    monkeypatch.setattr(peek, "QUIET_SECONDS", 0.05)
    time_runs_out(lambda: reader_took("_on_open") == 2)
    assert "before a keep-alive" in tap.run(state).log


def test_an_outage_half_way_fails_the_run_and_keeps_what_was_read(tap, sandbox, backlog):
    sandbox.faults.add(after_lines=100)
    sandbox.faults.add(status=502, body="<html>Bad gateway</html>", times=None)
    first = tap.fail()
    sandbox.faults.clear()
    assert "502" in first.failure
    assert ids(first.records + tap.run(first.state).records) == backlog


FOREIGN = {
    "sign-in page": {"status": 200, "body": "<html>\nPlease log in\n</html>\n"},
    "gateway's JSON": {
        "status": 200,
        "body": '{"id": "request-1", "offset": "0"}\n',
        "headers": {"Content-Type": "application/json"},
    },
    "proxy's 404": {"status": 404, "body": "<html>Not found</html>"},
    "gateway's 404": {"status": 404, "body": {"message": "The requested resource does not exist"}},
}


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("answer", FOREIGN.values(), ids=FOREIGN)
def test_an_answer_that_is_not_airships_is_an_outage(tap, sandbox, backlog, answer, follow):
    sandbox.faults.add(**answer, times=None)
    first = tap.fail(follow=follow)
    assert "not in Airship's form" in first.failure
    assert (first.records, first.offset) == ([], None)
    sandbox.faults.clear()
    sandbox.faults.add(**answer, times=2)
    assert ids(tap.run(first.state).records) == backlog


def test_a_connection_test_soon_fails_on_an_answer_that_is_not_airships(tap, sandbox):
    sandbox.faults.add(**FOREIGN["proxy's 404"], times=None)
    assert "not in Airship's form" in tap.spawn("--test").finish().failure
    assert len(sandbox.requests) == 3


@pytest.mark.off_spec
@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("path", ["/api", "/api/events", "/airship"])
def test_a_wrong_path_in_api_url_is_not_taken_for_a_project_without_data(tap, sandbox, path, follow):
    assert "Check the path in `api_url`" in tap.fail(api_url=sandbox.url + path, follow=follow).failure


def test_a_project_without_data_is_no_failure_behind_a_proxy_with_a_path(tap, sandbox, requests_mock):
    refusal = {"ok": False, "error": "No data for this app key"}
    requests_mock.post(f"{sandbox.url}/airship/api/events", status_code=404, json=refusal)
    assert "no data for this project yet" in tap.run(api_url=f"{sandbox.url}/airship").log


def test_a_line_without_end_fails_the_run_and_keeps_what_was_read(tap, sandbox, monkeypatch):
    monkeypatch.setattr(lines, "ENDLESS_LINE", lines.LONGEST_LINE)
    event = sandbox.events.add()
    sandbox.events.add_raw("x" * 2 * lines.LONGEST_LINE)
    result = tap.fail()
    assert "without a line break" in result.failure and result.offset == event["offset"]


def test_a_body_that_is_not_the_gzip_it_claims_is_retried(tap, sandbox, backlog):
    sandbox.faults.add(status=200, body="plain text\n", headers={"Content-Encoding": "gzip"})
    assert ids(tap.run().records) == backlog


def test_a_signal_cuts_a_long_wait_short_and_an_unserved_run_still_fails(tap, sandbox, meanwhile, caplog):
    sandbox.faults.add(status=402, headers={"Retry-After": "600"})
    meanwhile(lambda: wait_until(lambda: "Reconnecting in 600" in caplog.text))
    assert "402" in tap.fail(follow=True).failure


def test_a_finished_run_leaves_no_connection_open(tap, sandbox, backlog):
    sandbox.stream.keepalive_seconds = 60
    tap.run(max_events_per_run=len(backlog))
    wait_until(lambda: all(thread.name != "/api/events" for thread in threading.enumerate()))
    assert len(sandbox.requests) == 1


def test_a_stream_of_nothing_but_junk_is_not_green_at_the_time_cap(tap, sandbox, time_runs_out, caplog):
    sandbox.stream.keepalive_seconds = 60
    sandbox.events.add_raw("<html>")
    time_runs_out(lambda: "Passed a line" in caplog.text)
    assert "Could not read from Airship" in tap.fail().failure


def test_a_retry_after_of_years_does_not_hold_the_run(tap, sandbox, monkeypatch):
    monkeypatch.setattr(reconnect, "LONGEST_RETRY_AFTER_SECONDS", 0.01)
    sandbox.faults.add(status=429, headers={"Retry-After": "99999999"})
    assert "Caught up" in tap.run(max_poll_seconds=30).log


def test_a_latest_follower_reads_a_new_projects_first_events(tap, sandbox):
    event = sandbox.events.add()
    sandbox.faults.add(status=404)
    result = tap.run(follow=True, start_position="latest", max_events_per_run=1, max_poll_seconds=30)
    assert ids(result.records) == [event["id"]]


def test_a_latest_follower_that_is_stopped_before_a_projects_first_data_fails(
    tap, sandbox, meanwhile, caplog
):
    sandbox.faults.add(status=404, headers={"Retry-After": "600"})
    meanwhile(lambda: wait_until(lambda: "Reconnecting in 600" in caplog.text))
    assert "could not save its place" in tap.fail(follow=True, start_position="latest").failure


def test_a_latest_run_that_is_cut_before_any_offset_names_the_span_it_passed(tap, sandbox):
    sandbox.faults.add(at_byte=9)
    assert "Events processed between" in tap.run(start_position="latest").log
    assert "Events processed between" not in tap.run(start_position="latest").log


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 503, "body": '{"error":' + "[" * 100_000},
        {"status": 503, "headers": {"Retry-After": f"1 Jan {10**20} 00:00:00 GMT"}},
        {"status": 307, "headers": {"Set-Cookie": "SRV=7", "Location": "http://["}},
    ],
    ids=["deep", "date", "location"],
)
def test_a_malformed_refusal_is_retried_like_any_other(tap, sandbox, fault):
    sandbox.faults.add(**fault)
    assert "Caught up" in tap.run().log


@pytest.mark.off_spec
def test_only_the_start_of_a_vast_refusal_is_read(sandbox):
    bomb = zlib.compress(b"x" * 2**26, 1, wbits=31)
    sandbox.faults.add(status=503, body=bomb, headers={"Content-Encoding": "gzip"}, times=None)
    with closing(Transport()) as transport:
        for stream in (False, True):
            response = transport.send("GET", sandbox.url, "/api/lists", {}, stream=stream)
            assert (response.status_code, response.content) == (503, b"x" * 2**20)
