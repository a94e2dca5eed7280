"""Retries, order, rejections and STATE."""

import json
import signal
import time
from decimal import Decimal

import pytest

from target_airship import lanes, run
from tests.support.waiting import wait_until
from tests.target.harness import (
    STATE,
    Endless,
    channel_id,
    counted,
    lines,
    record,
    schema,
    singer,
    state,
    users,
)

PROFILES = {"type": "named_users", "attributes": "all"}
STREAM = {**PROFILES, "mode": "stream"}
VIP = {"type": "tags", "mode": "mirror", "values": {"group": "loyalty", "tags": ["vip"]}}
EVENTS = {"type": "custom_events", "key": ["id"], "values": {"event_name": "bought"}}
NOTHING_NEW = lines(state())


def orders(count):
    return [{"id": number, "value": number, "named_user_id": f"u{number}"} for number in range(count)]


@pytest.mark.parametrize(
    "fault",
    [{"status": 429}, {"status": 502, "body": "<html>Bad</html>"}, {"drop": "reset"}, {"drop": "hang"}],
)
def test_passing_faults_are_retried(target, sandbox, fault):
    sandbox.faults.add(times=3, **fault)
    assert target.run(PROFILES, users(5, city="Oslo"), request_timeout_seconds=1).counts == {"sent": 5}
    assert len(sandbox.named_users) == 5


@pytest.mark.parametrize("status", [401, 403, 429, 503])
def test_outages_and_bad_credentials_fail_the_run_and_reject_nothing(on_both, status):
    on_both.sandbox.faults.add(status=status, times=None)
    result = on_both.fail(PROFILES, users(300, city="Oslo"), max_retries=1, concurrency=4)
    assert (result.counts, str(status) in result.error) == ({"unsent": 300}, True)
    assert len(result.requests) < 40
    on_both.sandbox.faults.clear()
    assert on_both.run(PROFILES, NOTHING_NEW).counts == {"sent": 300}


@pytest.mark.parametrize("concurrency", [1, 8])
def test_concurrency_is_reached_and_not_passed(target, sandbox, concurrency):
    sandbox.faults.add(delay=1 if concurrency > 1 else 0.05, times=concurrency)
    target.run(PROFILES, users(4 * concurrency, city="Oslo"), concurrency=concurrency)
    assert sandbox.traffic.peak_concurrency == concurrency


def test_one_users_changes_arrive_in_order_through_retries(target, sandbox):
    sandbox.faults.random(0.25, seed=1, kinds=("5xx", "reset"))
    rows = [{"id": number, "named_user_id": f"u{number % 5}", "points": number} for number in range(100)]
    target.run({"type": "named_users", "key": ["id"], "attributes": ["points"]}, rows, max_retries=20)
    for user in range(5):
        sent = sandbox.traffic.find("POST", f"/api/named_users/u{user}")
        points = [request.json["attributes"][0]["value"] for request in sent]
        assert points == sorted(points)
        assert sandbox.named_users[f"u{user}"].attributes["points"] == 95 + user


def test_one_users_events_arrive_in_order_across_requests(target, sandbox):
    sandbox.faults.add(delay=0.1)
    target.run(EVENTS, [{**row, "named_user_id": f"u{row['id'] % 3}"} for row in orders(900)])
    for user in ("u0", "u1", "u2"):
        values = [
            each["body"]["value"] for each in sandbox.custom_events if each["user"]["named_user_id"] == user
        ]
        assert (len(values), values) == (300, sorted(values))


def test_one_bad_row_in_a_full_batch_is_the_only_one_rejected_and_goes_out_once_fixed(on_both):
    sandbox = on_both.sandbox
    template = sandbox.project.add_template("t", alert="Hi")
    rows = [{"named_user_id": f"u{number}", "template_id": template} for number in range(100)]
    rows[63]["template_id"] = missing = channel_id(1)
    sync = {"type": "templated_push", "initial": "send"}

    result = on_both.run(sync, rows)
    assert (result.counts, result.states) == ({"sent": 99, "rejected": 1}, [STATE])
    assert len(result.requests) <= 15
    (reject,) = on_both.rejects
    assert (reject["key"], reject["row"], missing in reject["reason"]) == ("u63", rows[63], True)

    again = on_both.run(sync, NOTHING_NEW)
    assert (again.counts, again.sync["newly_rejected"]) == ({"rejected": 1}, 0)
    sandbox.project.templates[missing] = sandbox.project.templates[template]
    assert on_both.run(sync, NOTHING_NEW).counts == {"sent": 1}
    assert (len(sandbox.pushes), on_both.run(sync, NOTHING_NEW).requests) == (100, [])


def test_a_warning_inside_a_200_rejects_the_row(on_both):
    rows = [*users(20, city="Oslo"), *users(1, 20, city="Oslo", shoe=42)]
    result = on_both.run(PROFILES, rows)
    assert (result.counts, {request.status for request in result.requests}) == (
        {"sent": 20, "rejected": 1},
        {200},
    )
    assert "'shoe'" in on_both.rejects[0]["reason"]


@pytest.mark.parametrize(
    ("wrong", "right", "value"),
    [
        ({"attributes": {"citty": "place"}}, {"attributes": {"city": "place"}}, "Oslo"),
        (
            {"attributes": {"city": "place"}, "attribute_types": {"city": "date"}},
            {"attributes": {"city": "place"}},
            "Oslo",
        ),
    ],
)
def test_a_rejected_row_is_retried_under_corrected_settings(on_both, wrong, right, value):
    rows = [*users(1, place=value, password="hunter2"), *users(20, 1, place=None)]
    assert on_both.run({"type": "named_users", **wrong}, rows).sync["rejected"] == 1
    assert on_both.rejects[0]["row"] == {"named_user_id": "u0", "place": value}
    on_both.run({"type": "named_users", **right}, NOTHING_NEW)
    assert on_both.sandbox.named_users["u0"].attributes == {"city": value}


@pytest.mark.parametrize("newer", [{"city": "Rome"}, {"_sdc_deleted_at": "2024-01-01"}])
def test_a_newer_row_ends_the_retries(on_both, newer):
    on_both.run(PROFILES, users(1, shoe=42), max_rejected_percent=100)
    on_both.run(PROFILES, users(1, **newer))
    assert on_both.run(PROFILES, NOTHING_NEW).requests == []


def test_a_retry_does_not_overwrite_a_later_row_about_the_same_user(on_both):
    sync = {"type": "named_users", "key": ["id"], "attributes": ["city", "shoe"]}
    rows = [{"id": 1, "city": "Old", "shoe": 42}, {"id": 2, "city": "New", "shoe": None}]
    on_both.run(sync, [{"named_user_id": "ann", **row} for row in rows], max_rejected_percent=100)
    on_both.sandbox.project.attributes["shoe"] = "number"
    on_both.run(sync, NOTHING_NEW)
    assert on_both.sandbox.named_users["ann"].attributes == {"city": "New", "shoe": 42}


def test_a_row_with_no_identifier_does_not_haunt_later_runs(on_both):
    nobody = [{"named_user_id": None, "city": "Oslo"}] * 11
    assert on_both.fail(PROFILES, [*users(1, city="Oslo"), *nobody]).counts == {"sent": 1, "rejected": 11}
    assert on_both.run(PROFILES, users(1, city="Oslo")).counts == {"unchanged": 1}


def test_rejected_events_are_retried_for_seven_days(on_both, monkeypatch):
    now = time.time()
    on_both.run(EVENTS, [{"id": 1, "named_user_id": "ann", "value": "many"}], max_rejected_percent=100)
    for days, counts in ((6, {"rejected": 1}), (8, {})):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86400)
        assert on_both.run(EVENTS, NOTHING_NEW, max_rejected_percent=100).counts == counts


def test_new_and_standing_rejections_each_have_a_limit(on_both):
    on_both.run(PROFILES, users(100, city="Oslo"))
    assert (
        "11 of the 12 rows read"
        in on_both.fail(PROFILES, [*users(1, city="Oslo"), *users(11, 100, shoe=1)]).error
    )
    on_both.run(PROFILES, NOTHING_NEW)
    on_both.run(PROFILES, [*users(100, city="Oslo"), *users(1, 111, shoe=1)], max_rejected_percent=11)
    assert "12 of the 112 rows that it holds" in on_both.fail(PROFILES, NOTHING_NEW).error


@pytest.mark.parametrize(
    ("sync", "named"),
    [
        ({"type": "named_users", "attributes": {"shoe": "size"}}, "shoe"),
        (
            {"type": "subscription_lists", "mode": "upsert", "values": {"lists": "nope", "scopes": "app"}},
            "nope",
        ),
    ],
)
def test_a_fault_that_all_rows_share_stops_the_sync_early(target, sync, named):
    result = target.fail(sync, users(5000, size=42), concurrency=4)
    assert ("stopped early" in result.error, named in result.error) == (True, True)
    assert len(result.requests) < 100


def test_a_missing_tag_group_costs_a_request_a_batch(target):
    result = target.fail({**VIP, "values": {"group": "nope", "tags": "a"}}, counted(users(3000)))
    assert (len(result.requests), "nope" in result.error) == (3, True)


def test_bad_rows_at_the_front_do_not_stop_the_good_ones(target):
    result = target.run(PROFILES, [*users(30, shoe=1), *users(400, 30, city="Oslo")], concurrency=2)
    assert result.counts == {"rejected": 30, "sent": 400}


def test_one_syncs_failure_does_not_stop_the_others(target):
    result = target.fail([{**PROFILES, "name": "bad", "attributes": ["nope"]}, VIP], counted(users(2)))
    assert ([sync["ok"] for sync in result.report["syncs"]], len(target.tagged("vip"))) == ([False, True], 2)


def test_state_is_passed_on_unchanged(target):
    value = '{"offset":12345678901234567890.1234567890,"text":"é😀","none":null}'
    result = target.run(PROFILES, singer(users(1, city="Oslo")) + f'{{"type":"STATE","value":{value}}}\n')
    assert json.loads(result.stdout, parse_float=Decimal) == json.loads(value, parse_float=Decimal)


@pytest.mark.parametrize("when", ["before", "after"])
def test_after_kill_9_the_next_run_reaches_the_model_even_if_it_changed_back(on_both, when):
    syncs = [{**VIP, "name": "tags"}, {**PROFILES, "mode": "mirror", "on_remove": "clear"}]
    model = counted(users(20, city="Oslo"))
    on_both.run(syncs, model)
    process = on_both.start(syncs, concurrency=1)
    on_both.sandbox.faults.add(path="/api/named_users/u*", skip=5, when=when, hook=lambda _: process.kill())
    assert process.communicate(singer(counted(users(20, 2, city="Rome"))))[0] == ""
    assert process.returncode == -signal.SIGKILL

    on_both.run(syncs, model)
    assert on_both.tagged("vip") == {row["named_user_id"] for row in model}
    assert {user.attributes.get("city") for user in on_both.sandbox.named_users.values()} - {None} == {"Oslo"}


def test_a_stream_passes_state_on_while_its_input_is_idle(target, sandbox):
    process = target.start(STREAM)
    process.stdin.write(lines(schema(["named_user_id", "points"])))
    for points in (1, 2):
        process.stdin.write(lines(record({"named_user_id": "ann", "points": points}), state({"at": points})))
        process.stdin.flush()
        assert json.loads(process.stdout.readline()) == {"at": points}
        assert sandbox.named_users["ann"].attributes == {"points": points}
    process.terminate()
    assert process.wait(20) == 0


def test_a_failed_sync_holds_state_back_and_soon_ends_an_endless_run(target, monkeypatch):
    monkeypatch.setattr(run, "OUTLIVE_FAILED_SYNC_SECONDS", 0)
    endless = Endless(singer(users(1, city="Oslo")))
    result = target.fail([STREAM, {**STREAM, "name": "bad", "attributes": ["nope"]}], endless)
    assert "no column `nope`" in result.error


def test_an_endless_stream_that_no_sync_reads_soon_fails(target, monkeypatch):
    monkeypatch.setattr(run, "OUTLIVE_FAILED_SYNC_SECONDS", 0)
    endless = Endless(singer(users(1, city="Oslo"), stream="other"))
    assert "No sync reads any stream" in target.fail(STREAM, endless).error


@pytest.mark.parametrize("signals", [[signal.SIGTERM], [signal.SIGINT, signal.SIGINT]])
def test_a_signal_while_blocked_on_input_ends_the_run_and_sends_nothing(target, sandbox, signals):
    process = target.start(VIP)
    process.stdin.write(singer(counted(users(3))))
    process.stdin.flush()
    wait_until((target.folder / "ledger.db.locks").exists)
    for number in signals:
        process.send_signal(number)
    assert process.wait(20) == 1
    assert (process.stdout.read(), list(sandbox.requests)) == ("", [])
    assert "Stopped by a signal" in process.stderr.read()


def test_a_signal_finishes_requests_in_flight_and_starts_no_more(target, sandbox):
    process = target.start(PROFILES, concurrency=2)
    sandbox.faults.add(skip=3, delay=0.3, hook=lambda _: process.terminate())
    sandbox.faults.add(delay=0.05, times=None)
    stdout, _ = process.communicate(singer(users(100, city="Oslo")))
    report = json.loads((target.folder / "report.json").read_text())["syncs"][0]
    assert (process.returncode, stdout) == (1, "")
    assert {request.status for request in sandbox.requests} == {200}
    assert 4 <= report["sent"] == len(sandbox.requests) < 100
    sandbox.faults.clear()
    assert target.run(PROFILES, NOTHING_NEW).counts == {"sent": 100 - report["sent"]}


@pytest.mark.parametrize("sync", [STREAM, {"type": "attribute_list", "attributes": "all"}])
def test_the_same_bad_rows_fail_a_sync_with_no_model_every_time(on_both, sync):
    for _ in range(2):
        assert "5 of the 5 rows read were rejected" in on_both.fail(sync, users(5, city="x" * 300)).error


def test_an_endless_stream_whose_rows_all_fail_alike_stops(target, monkeypatch):
    monkeypatch.setattr(lanes, "WINDOW_SECONDS", 0)
    result = target.fail(STREAM, Endless(singer(users(2000, city="x" * 300))))
    assert ("were rejected" in result.error, result.log.count("rejected a row")) == (True, 1)


def test_a_stream_keeps_only_the_last_rejection_of_a_user(on_both):
    on_both.fail(STREAM, users(1, city="x" * 300) * 3)
    assert on_both.run(STREAM, NOTHING_NEW).counts == {"rejected": 1}


def test_a_retry_never_removes_for_want_of_a_column_that_was_not_kept(on_both):
    sync = {
        "name": "tags",
        "type": "tags",
        "mode": "upsert",
        "key": ["named_user_id"],
        "values": {"group": "loyalty"},
    }
    on_both.run(sync, users(20, tags="vip", other="vip"))
    on_both.run(sync, users(1, tags="x" * 200, other="vip"), max_rejected_percent=100)
    assert on_both.run({**sync, "columns": {"tags": "other"}}, NOTHING_NEW).requests == []


def test_a_limit_of_100_percent_allows_more_refusals_than_rows(target, sandbox):
    sync = {**VIP, "max_removed_percent": 100}
    target.run(sync, counted(users(8)))
    sandbox.faults.add(status=400, times=None)
    result = target.run(sync, counted(users(2)), max_rejected_percent=100)
    assert result.counts == {"unchanged": 2, "rejected": 6}
