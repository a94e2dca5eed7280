"""A request never outlives its run: what a run left is kept as records, and goes only if it is still wanted."""

import signal

import pytest

from survival.histories.terminal import DAY
from tests.histories.scenes import (
    BROADCAST,
    DELETED,
    ERASE,
    EVENTS,
    FIRST,
    LEAVE_NEWS,
    NEWS,
    NOTHING_NEW,
    PROFILES,
    SEND,
    VIP,
    WELCOME,
    alerts,
    answering,
    buyers,
    cities,
    left_waiting,
    messaged,
    names,
    no_rows,
    outage,
    stopped_by_a_guard,
    subscribers,
    tagged,
    uninstalled,
)
from tests.target.harness import counted, singer, users

ONE_AT_A_TIME = {"concurrency": 1}


def test_uninstalls_from_a_wrong_stream_wait_once_it_is_corrected(on_both, sandbox):
    wrong, right = ({**ERASE, "name": "erase", "stream": stream} for stream in ("customers", "erasures"))
    with answering(sandbox, 401):
        on_both.fail(wrong, singer(users(90), stream="customers"), FIRST)
    request = singer(users(1, 100), stream="erasures")
    left_waiting(on_both, right, request, 90)
    assert uninstalled(sandbox) == {"u100"}
    on_both.operate(right, "--discard", "erase")
    on_both.run(right, request)
    assert uninstalled(sandbox) == {"u100"}


def test_unsent_clearings_do_not_become_uninstalls(on_both, sandbox):
    clearing = {**PROFILES, "on_remove": "clear"}
    on_both.first_run(clearing, users(13, city="Oslo"))
    outage(on_both, clearing, users(12, city=None, **DELETED))
    left_waiting(on_both, {**clearing, "on_remove": "uninstall"}, users(1, 12, city=None, **DELETED), 12)
    assert uninstalled(sandbox) == {"u12"}


@pytest.mark.parametrize("way_on", ["--retry", "--discard"])
def test_a_column_that_was_mapped_by_mistake_is_never_sent(on_both, sandbox, way_on):
    wrong, right = (
        {"type": "named_users", "attributes": {"first_name": column}} for column in ("ssn", "name")
    )
    outage(on_both, wrong, users(3, name="Ann", ssn="078-05-1120"))
    sandbox.traffic.clear()
    left_waiting(on_both, right, users(1, 3, name="Bob", ssn="078-05-1120"), 3)
    on_both.operate(right, way_on, "rows")
    on_both.run(right, no_rows("name"))
    assert not any(b"078-05" in request.body for request in sandbox.requests)
    assert set(sandbox.named_users) == (names(4) if way_on == "--retry" else {"u3"})


def test_a_json_attribute_is_not_refreshed_once_it_is_unmapped(on_both, sandbox):
    on_both.run({**PROFILES, "attributes": {"preferences": "card"}}, users(1, card={"number": "4111"}))
    on_both.wait(61 * DAY)
    assert on_both.attempt(PROFILES, no_rows("city")).writes == []


def test_a_json_attribute_that_is_still_mapped_is_refreshed(target):
    sync = {**PROFILES, "attributes": ["preferences"]}
    target.run(sync, users(1, preferences={"size": "M"}))
    target.wait(61 * DAY)
    outage(target, sync, no_rows("preferences"))
    (refresh,) = target.run(sync, no_rows("preferences")).writes
    assert b'"size"' in refresh.body
    assert target.run(sync, no_rows("preferences")).writes == []


def test_a_wrong_model_that_was_stopped_by_ctrl_c_messages_nobody_later(on_both, sandbox):
    on_both.first_run(WELCOME, counted(users(4)))
    wrong = counted(users(1000, 1000))
    on_both.interrupt(signal.SIGINT, WELCOME, wrong, at={"path": "/api/push"}, **ONE_AT_A_TIME)
    reached = len(sandbox.pushes)
    assert 0 < reached < 1000
    on_both.run(WELCOME, counted(users(6)))
    assert sorted(push.payload["audience"]["named_user"] for push in sandbox.pushes[reached:]) == ["u4", "u5"]


@pytest.mark.parametrize("days", [0, 60])
def test_an_unsent_message_that_a_whole_model_lacks_is_discarded_and_counted(on_both, sandbox, days):
    on_both.first_run(WELCOME, counted(users(2)))
    outage(on_both, WELCOME, counted(users(3)))
    on_both.wait(days * DAY)
    assert on_both.run(WELCOME, counted(users(2))).sync["skipped"] == 1
    assert sandbox.pushes == []


def test_an_unsent_uninstall_is_reported_after_a_change_and_goes_when_released(on_both, sandbox):
    outage(on_both, {**ERASE, "name": "erase"}, users(1, country="NO"), FIRST)
    narrowed = {**ERASE, "name": "erase", "where": {"country": "NO"}}
    left_waiting(on_both, narrowed, no_rows("country"), 1)
    assert uninstalled(sandbox) == set()
    on_both.operate(narrowed, "--retry", "erase")
    on_both.run(narrowed, no_rows("country"))
    assert uninstalled(sandbox) == {"u0"}


def test_a_later_record_takes_the_place_of_an_unsent_one(target, sandbox):
    outage(target, PROFILES, users(1, city="Oslo"))
    (only,) = target.run(PROFILES, users(1, city="Rome")).writes
    assert b"Rome" in only.body


@pytest.mark.parametrize(("sync", "reached"), [(SEND, messaged), (ERASE, uninstalled)])
def test_messages_and_uninstalls_that_come_again_need_no_release(target, sandbox, sync, reached):
    outage(target, sync, users(2), FIRST)
    target.run(sync, users(2))
    assert sorted(reached(sandbox)) == ["u0", "u1"]


@pytest.mark.parametrize(("sync", "reached"), [(SEND, messaged), (ERASE, uninstalled)])
def test_messages_and_uninstalls_that_do_not_come_again_wait_run_after_run(target, sandbox, sync, reached):
    outage(target, sync, users(2), FIRST)
    for newcomer in (2, 3):
        left_waiting(target, sync, users(1, newcomer), 2)
    assert sorted(reached(sandbox)) == ["u2", "u3"]
    target.operate(sync, "--retry", "rows")
    target.run(sync, NOTHING_NEW)
    assert sorted(reached(sandbox)) == ["u0", "u1", "u2", "u3"]


@pytest.mark.parametrize("mode", ["upsert", "stream"])
@pytest.mark.parametrize(("sync", "reached"), [(PROFILES, cities), (EVENTS, buyers), (NEWS, subscribers)])
def test_other_unsent_rows_go_with_the_next_run(target, sandbox, sync, reached, mode):
    outage(target, {**sync, "mode": mode}, users(2, city="Oslo"), FIRST)
    target.run({**sync, "mode": mode}, NOTHING_NEW)
    assert sorted(reached(sandbox)) == ["u0", "u1"]


def test_unsent_rows_go_ahead_of_the_input(target, sandbox):
    sync = {**PROFILES, "key": ["id"]}
    outage(target, sync, users(1, id=1, city="Old"))
    target.run(sync, users(1, id=2, city="New"))
    assert cities(sandbox) == {"u0": "New"}


def test_a_mirror_discards_and_counts_its_unsent_rows(target, sandbox):
    target.first_run(VIP, counted(users(2)))
    outage(target, VIP, counted(users(3)))
    assert target.run(VIP, counted(users(2))).sync["from_ledger"] == 1
    assert tagged(sandbox) == names(2)


def test_unsent_rows_outlive_a_kill(on_both, sandbox):
    killed = on_both.interrupt(signal.SIGKILL, PROFILES, users(5, city="Oslo"), **ONE_AT_A_TIME)
    assert (killed.code, len(cities(sandbox)) < 5) == (-signal.SIGKILL, True)
    on_both.run(PROFILES, NOTHING_NEW)
    assert set(cities(sandbox)) == names(5)


def test_rows_that_ctrl_c_stopped_wait(target, sandbox):
    target.interrupt(signal.SIGINT, PROFILES, users(200, city="Oslo"), **ONE_AT_A_TIME)
    reached = len(cities(sandbox))
    assert left_waiting(target, PROFILES, NOTHING_NEW, 200 - reached).writes == []


def test_rows_that_sigterm_stopped_go_with_the_next_run(target, sandbox):
    """SIGTERM is how a scheduler ends a run, and says nothing against the rows."""
    stopped = target.interrupt(signal.SIGTERM, PROFILES, users(60, city="Oslo"), **ONE_AT_A_TIME)
    assert (stopped.code, stopped.passed_state) == (1, False)
    target.run(PROFILES, NOTHING_NEW)
    assert set(cities(sandbox)) == names(60)


def test_rows_that_a_guard_stopped_wait(target, sandbox):
    sync = {**VIP, "mode": "upsert", "key": ["named_user_id"], "values": {"group": "loyalty"}}
    target.run(sync, users(12, tags="vip"))
    stopped_by_a_guard(target, sync, users(12, tags=None))
    left_waiting(target, sync, NOTHING_NEW, 12)
    assert tagged(sandbox) == names(12)


@pytest.mark.parametrize("sync", [SEND, EVENTS])
def test_waiting_messages_and_events_expire_after_a_week(target, sandbox, sync):
    sync = {**sync, "name": "once"}
    outage(target, sync, users(1), FIRST)
    changed = {**sync, "skip_anonymous": True, "values": sync["values"] | _OTHER_CONTENT[sync["type"]]}
    target.wait(6 * DAY)
    left_waiting(target, changed, NOTHING_NEW, 1)
    target.wait(2 * DAY)
    expired = target.run(changed, NOTHING_NEW)
    assert (expired.writes, expired.sync["skipped"]) == ([], 1)


_OTHER_CONTENT = {"templated_push": {"global_attributes": {"a": 1}}, "custom_events": {"value": 1}}


def test_a_waiting_uninstall_never_expires(target, sandbox):
    outage(target, ERASE, users(1), FIRST)
    target.wait(400 * DAY)
    left_waiting(target, ERASE, NOTHING_NEW, 1)


def test_an_unsent_unsubscribe_never_expires(target, sandbox):
    sandbox.audience.add_named_user("u0").subscriptions["newsletter"] = {"email"}
    outage(target, LEAVE_NEWS, users(1))
    target.wait(400 * DAY)
    target.run(LEAVE_NEWS, NOTHING_NEW)
    assert subscribers(sandbox) == set()


def test_released_rows_go_under_the_settings_of_the_run_that_takes_them(target, sandbox):
    outage(target, {**BROADCAST, "body": "wrong {{ row.id }}"}, [{"id": 1}], FIRST)
    target.operate({**BROADCAST, "body": "also wrong"}, "--retry", "rows")
    target.run({**BROADCAST, "body": "right {{ row.id }}"}, NOTHING_NEW)
    assert alerts(sandbox) == ["right 1"]


def test_released_rows_meet_where(target, sandbox):
    sync = {**ERASE, "name": "erase"}
    outage(target, sync, [*users(1, erase=True), *users(1, 1, erase=False)], FIRST)
    narrowed = {**sync, "where": {"erase": True}}
    target.operate(narrowed, "--retry", "erase")
    target.run(narrowed, NOTHING_NEW)
    assert uninstalled(sandbox) == {"u0"}


def test_released_rows_meet_the_guards(target, sandbox):
    outage(target, SEND, users(3), FIRST)
    target.operate(SEND, "--retry", "rows")
    capped = stopped_by_a_guard(target, {**SEND, "max_pushes_per_run": 3}, users(1, 3))
    assert capped.says("max_pushes_per_run")


def test_a_release_covers_only_the_rows_that_were_waiting(target, sandbox):
    outage(target, SEND, users(1), FIRST)
    target.operate(SEND, "--retry", "rows")
    target.run(SEND, NOTHING_NEW)
    outage(target, SEND, users(1, 1))
    left_waiting(target, SEND, NOTHING_NEW, 1)
    assert messaged(sandbox) == ["u0"]


def test_rows_in_doubt_are_released_only_on_request(on_both, sandbox):
    sandbox.faults.add(drop="reset", path="/api/push")
    assert on_both.fail(SEND, users(1), FIRST).sync["in_doubt"] == 1
    on_both.attempt(SEND, "", "--retry", "rows")
    on_both.run(SEND, users(1))
    assert messaged(sandbox) == []
    on_both.operate(SEND, "--retry", "rows", "--in-doubt")
    for _ in range(2):
        on_both.run(SEND, NOTHING_NEW)
    assert messaged(sandbox) == ["u0"]


def test_a_message_in_flight_at_a_kill_can_be_released_too(target, sandbox):
    target.interrupt(signal.SIGKILL, SEND, users(1), FIRST, at={"path": "/api/push", "drop": "reset"})
    target.operate(SEND, "--retry", "rows", "--in-doubt")
    target.run(SEND, NOTHING_NEW)
    assert messaged(sandbox) == ["u0"]


def test_a_discarded_row_is_sent_if_it_comes_again(target, sandbox):
    outage(target, PROFILES, users(1, city="Oslo"))
    target.operate(PROFILES, "--discard", "rows")
    assert target.run(PROFILES, NOTHING_NEW).writes == []
    target.run(PROFILES, users(1, city="Oslo"))
    assert cities(sandbox) == {"u0": "Oslo"}


def test_waiting_rows_of_one_sync_do_not_hold_up_another(target, sandbox):
    syncs = [{**SEND, "name": "welcome"}, {**PROFILES, "name": "profiles"}]
    outage(target, syncs[0], users(1), FIRST)
    left_waiting(target, syncs, users(1, 1, city="Oslo"), 1)
    assert (messaged(sandbox), cities(sandbox)) == (["u1"], {"u1": "Oslo"})


def test_a_dry_run_leaves_released_rows_for_the_real_one(target, sandbox):
    outage(target, SEND, users(1), FIRST)
    target.operate(SEND, "--retry", "rows")
    assert target.run(SEND, NOTHING_NEW, "--dry-run").sync["sent"] == 1
    target.run(SEND, NOTHING_NEW)
    assert messaged(sandbox) == ["u0"]


@pytest.mark.parametrize("option", ["--approve", "--retry", "--discard"])
def test_the_ways_on_read_no_input_and_send_nothing(target, sandbox, option):
    capped = {**SEND, "max_pushes_per_run": 1}
    stopped_by_a_guard(target, capped, users(2), FIRST)
    result = target.run(capped, users(1, 5), option, "rows")
    assert (result.requests, result.stdout) == ([], "")


@pytest.mark.parametrize("option", ["--approve", "--retry", "--discard"])
def test_the_ways_on_refuse_a_name_that_the_ledger_lacks(target, option):
    target.run(PROFILES, users(1, city="Oslo"))
    assert target.fail(PROFILES, "", option, "row").says("`row`", "`rows`")


def test_a_row_that_is_released_from_doubt_and_then_discarded_is_not_sent_again(target, sandbox):
    sandbox.faults.add(path="/api/push", status=500, when="after")
    target.fail(SEND, users(1), FIRST)
    target.operate(SEND, "--retry", "rows", "--in-doubt")
    target.operate(SEND, "--discard", "rows")
    target.run(SEND, users(1))
    assert messaged(sandbox) == ["u0"]


def test_an_event_with_no_key_is_sent_once_when_the_tap_repeats_it(target, sandbox):
    sync = {**EVENTS, "mode": "stream", "key": None}
    outage(target, sync, users(1))
    target.run(sync, users(1))
    assert buyers(sandbox) == ["u0"]


def test_a_json_attribute_is_refreshed_although_a_later_record_lacked_it(target):
    sync, columns = (
        {**PROFILES, "attributes": ["city", "preferences"]},
        ["named_user_id", "city", "preferences"],
    )
    target.run(sync, users(1, city="Oslo", preferences={"size": "M"}))
    target.run(sync, singer(users(1, city="Rome"), columns=columns))
    target.wait(61 * DAY)
    (refresh,) = target.run(sync, no_rows("city", "preferences")).writes
    assert (b'"size"' in refresh.body, b"Oslo" in refresh.body) == (True, False)
