import pytest

from airship_sandbox.rest import lists
from target_airship.deliver import list_api
from target_airship.syncs.lists import ListSync
from tests.target.harness import channel_id, counted, lines, singer, state, users

STATIC = {"type": "static_list"}
ATTRIBUTES = {"type": "attribute_list", "attributes": "all"}
AWKWARD = 'a, "b"\r\nc 😀'


@pytest.fixture(autouse=True)
def _each_look_takes_a_second(sandbox, monkeypatch):
    monkeypatch.setattr(list_api, "TIMESTAMP_RESOLUTION_SECONDS", 0)
    sandbox.traffic.listeners.append(lambda request: sandbox.clock.advance(1))


def uploads(result):
    return [request for request in result.requests if request.method == "PUT"]


def rows_of(sandbox, name="rows"):
    return [list(row) for row in sandbox.lists[name].rows]


def test_a_static_list_is_created_uploaded_once_with_gzip_and_waited_for(on_both):
    on_both.sandbox.lists.processing_seconds = 3
    result = on_both.run(STATIC, counted([{"named_user_id": 'a, "b" 😀'}, {"named_user_id": 7}]))
    assert rows_of(on_both.sandbox) == [["named_user", 'a, "b" 😀'], ["named_user", "7"]]
    assert [request.headers["Content-Encoding"] for request in uploads(result)] == ["gzip"]
    assert (result.counts, result.sync["upload"]) == (
        {"sent": 2},
        {"list": "rows", "rows": 2, "status": "ready"},
    )


def test_a_static_list_takes_every_kind_of_channel(target, sandbox):
    kinds = ("ios", "android", "amazon", "web", "email", "sms", "open")
    target.run(
        STATIC,
        counted([{"channel_id": channel_id(at), "device_type": kind} for at, kind in enumerate(kinds)]),
    )
    assert rows_of(sandbox) == [[f"{kind}_channel", channel_id(at)] for at, kind in enumerate(kinds)]


@pytest.mark.parametrize(
    ("identifier", "header", "cells"),
    [
        ({"named_user_id": "ann"}, ["named_user"], ["ann"]),
        ({"channel_id": channel_id(1)}, ["channel_id"], [channel_id(1)]),
        ({"email_address": "ann@example.com"}, ["email_address"], ["ann@example.com"]),
        (
            {"msisdn": "+1 503-555-0100", "sms_sender": 1234},
            ["msisdn", "sms_sender"],
            ["15035550100", "1234"],
        ),
    ],
)
def test_an_attribute_list_takes_every_identifier_and_any_text(target, sandbox, identifier, header, cells):
    target.run(ATTRIBUTES, lines({**identifier, "city": AWKWARD, "birthdate": "1990-05-06", "points": 1e-7}))
    assert list(sandbox.lists["ua_attributes_rows"].current.header) == [
        *header,
        "birthdate",
        "city",
        "points",
    ]
    assert rows_of(sandbox, "ua_attributes_rows") == [[*cells, "1990-05-06T00:00:00", AWKWARD, "0.0000001"]]


def test_an_attribute_list_carries_every_row_each_run_and_nothing_if_empty(target):
    for _ in range(2):
        assert target.run(ATTRIBUTES, users(3, city="Oslo")).sync["upload"]["rows"] == 3
    assert target.run(ATTRIBUTES, lines(state())).requests == []


def test_columns_that_turn_up_late_are_empty_in_earlier_rows(target, sandbox):
    target.run(ATTRIBUTES, singer(users(1, plan=AWKWARD)) + singer(users(1, 1, city="Oslo")))
    assert rows_of(sandbox, "ua_attributes_rows") == [["u0", AWKWARD, ""], ["u1", "", "Oslo"]]


@pytest.mark.parametrize(
    ("settings", "city"),
    [({}, "Oslo"), ({"snapshot": True}, None), ({"list": "ua_attributes_snapshot_x"}, None)],
)
def test_only_a_snapshot_clears_attributes(target, sandbox, settings, city):
    sandbox.audience.add_named_user("u0").attributes["city"] = "Oslo"
    target.run({**ATTRIBUTES, **settings}, users(1, city=None, plan="gold"))
    assert sandbox.named_users["u0"].attributes.get("city") == city


def test_a_name_cannot_make_a_snapshot_by_accident(target):
    assert (
        "Set `snapshot: true`"
        in target.fail({**ATTRIBUTES, "list": "snapshot_daily"}, users(1, city="")).error
    )


def test_airships_row_errors_are_reported_and_retried(on_both):
    rows = [*users(20, points=1), *users(1, 20, points="many"), *users(1, 21, points=[1])]
    result = on_both.run(ATTRIBUTES, rows)
    assert result.counts == {"sent": 20, "rejected": 2}
    reasons = {reject["identifier"]: reject["reason"] for reject in on_both.rejects}
    assert ("many" in reasons["u20"], "object or array" in reasons["u21"]) == (True, True)
    on_both.sandbox.project.attributes["points"] = "text"
    assert on_both.run(ATTRIBUTES, lines(state())).counts == {"sent": 1, "rejected": 1}
    assert rows_of(on_both.sandbox, "ua_attributes_rows") == [["u20", "many"]]


def test_an_unknown_attribute_fails_the_run_and_names_the_column(target):
    result = target.fail(
        {**ATTRIBUTES, "attributes": {"city": "town", "shoe": "size"}}, users(1, town="X", size=1)
    )
    assert ("shoe (column size)" in result.error, "town" in result.error) == (True, False)
    assert result.counts == {"unsent": 1}


@pytest.mark.parametrize("fault", [{"status": 503}, {"drop": "reset"}, {"drop": "reset", "when": "after"}])
def test_a_retried_upload_is_sent_whole(target, sandbox, fault):
    sandbox.lists.processing_seconds = 3
    sandbox.faults.add(method="PUT", **fault)
    result = target.run(STATIC, counted(users(5000)))
    assert (len(uploads(result)) > 1, len(rows_of(sandbox))) == (True, 5000)


def test_a_list_that_is_still_processing_is_waited_for(target, sandbox):
    sandbox.lists.processing_seconds = 6
    assert (
        target.run({**STATIC, "wait_minutes": 0}, counted(users(2))).sync["upload"]["status"]
        == "not waited for"
    )
    result = target.run(STATIC, counted(users(3)))
    assert ([request.status for request in uploads(result)], len(rows_of(sandbox))) == ([202], 3)


@pytest.mark.parametrize("sync", [STATIC, ATTRIBUTES])
@pytest.mark.parametrize("word", ["failure", "failed"])
def test_the_previous_uploads_ready_is_not_taken_for_this_ones(target, sandbox, sync, word):
    target.run(sync, counted(users(2, city="Oslo")))
    sandbox.lists.stale_seconds, sandbox.lists.fail_with = 4, word
    assert "could not process the list" in target.fail(sync, counted(users(3, city="Oslo"))).error


def test_the_previous_uploads_failure_is_not_taken_for_this_ones(target, sandbox):
    sandbox.lists.fail_with = "failure"
    target.fail(STATIC, counted(users(2)))
    sandbox.lists.stale_seconds, sandbox.lists.fail_with = 4, None
    assert target.run(STATIC, counted(users(2))).sync["upload"]["status"] == "ready"


def test_a_list_that_takes_too_long_fails_the_run(target, sandbox):
    sandbox.lists.processing_seconds = 10_000
    assert "Raise `wait_minutes`" in target.fail({**STATIC, "wait_minutes": 0.002}, counted(users(1))).error


@pytest.mark.parametrize(
    "given",
    [
        "",
        singer(counted([])),
        singer(users(100)),
        singer(users(99, _row_count=100)),
        singer(counted(users(100)))[:-30],
        singer(counted(users(70))),
        singer(counted(users(100, 30))),
        singer(counted([{"named_user_id": None}] * 100)),
    ],
    ids=["no input", "empty", "unproven", "cut off", "torn", "shrunken", "churned", "no usable row"],
)
def test_a_doubtful_model_leaves_a_static_list_as_it_was(on_both, given):
    on_both.run(STATIC, counted(users(100)))
    for _ in range(2):
        result = on_both.fail(STATIC, given)
        assert (result.requests, "The list was left as it was" in result.error) == ([], True)


def test_a_static_list_is_never_emptied(target):
    target.run(STATIC, counted(users(3)))
    assert "never emptied" in target.fail({**STATIC, "max_removed_percent": 100}, counted([])).error


def test_rows_left_out_of_a_static_list_are_rejected(target, sandbox):
    assert target.run(STATIC, counted([*users(20), {"named_user_id": ""}])).counts == {
        "sent": 20,
        "rejected": 1,
    }
    assert len(rows_of(sandbox)) == 20


def test_a_default_name_never_takes_over_someone_elses_list(target, sandbox):
    sandbox.lists.add("public_vip_users")
    sync, given = (
        {**STATIC, "stream": "public.vip users"},
        singer(counted(users(1)), stream="public.vip users"),
    )
    assert "did not create" in target.fail(sync, given).error
    target.run({**sync, "list": "public_vip_users"}, given)
    assert len(rows_of(sandbox, "public_vip_users")) == 1


def test_its_own_list_is_recognised_without_the_ledger(target, sandbox):
    target.run(STATIC, counted(users(1)))
    target.run(STATIC, counted(users(2)), ledger_url=f"sqlite:///{target.folder}/other.db")
    assert len(rows_of(sandbox)) == 2


@pytest.mark.parametrize("limit", ["most_rows", "most_bytes"])
def test_a_list_past_airships_limits_is_neither_created_nor_uploaded(target, monkeypatch, limit):
    monkeypatch.setattr(ListSync, limit, 20)
    result = target.fail(STATIC, counted(users(21)))
    assert (result.writes, "Airship takes at most" in result.error) == ([], True)


def test_more_than_101_columns_are_refused(target):
    assert "101 columns" in target.fail(ATTRIBUTES, users(1, **{f"c{at}": 1 for at in range(101)})).error


def test_failed_uploads_do_not_wear_the_guard_down(on_both):
    on_both.run(STATIC, counted(users(100)))
    on_both.sandbox.faults.add(status=503, method="PUT", times=None)
    assert "503" in on_both.fail(STATIC, counted(users(76)), max_retries=0).error
    on_both.sandbox.faults.clear()
    assert "42 of the 100 entries" in on_both.fail(STATIC, counted(users(58))).error
    for count in (76, 58):
        on_both.run(STATIC, counted(users(count)))
    assert len(rows_of(on_both.sandbox)) == 58


def test_a_retry_outlasts_a_failed_upload_without_its_bad_column(on_both):
    target = on_both
    target.run(ATTRIBUTES, [*users(20, points=1), *users(1, 20, points="many")])
    target.fail(ATTRIBUTES, users(20, points=1, junk=1))
    result = target.leave_waiting(18, ATTRIBUTES, users(2, points=1))
    assert (result.counts, result.sync["newly_rejected"]) == ({"sent": 2, "rejected": 1}, 0)


def test_an_upload_is_told_from_the_last_by_a_time_under_last_modified(target, sandbox, monkeypatch):
    """Airship gives a list's time under either name. Both uploads are `ready`, so nothing else tells them apart."""

    def view(airship, each, usual=lists.view):
        described = usual(airship, each)
        described["last_modified"] = described.pop("last_updated")
        return described

    monkeypatch.setattr(lists, "view", view)
    sync = {**STATIC, "wait_minutes": 0.5}
    target.run(sync, counted(users(2)))
    sandbox.lists.stale_seconds, sandbox.lists.processing_seconds = 4, 0
    result = target.run(sync, counted(users(3)))
    assert (result.sync["upload"]["status"], len(rows_of(sandbox))) == ("ready", 3)
