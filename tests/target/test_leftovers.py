"""What a failed run leaves behind goes out only if it is still wanted."""

import pytest

from tests.target.harness import PUSHES, SEGMENT, TEMPLATE, counted, lines, singer, state, users

WELCOME = {"type": "templated_push", "values": {"template_id": TEMPLATE}}
SEND = {**WELCOME, "initial": "send"}
PUSH = {"type": "push", "key": ["id"], "initial": "send", "values": {"segment_id": SEGMENT}}
EVENTS = {"type": "custom_events", "key": ["named_user_id"], "values": {"event_name": "joined"}}
NEWS = {"type": "subscription_lists", "mode": "upsert", "values": {"lists": "newsletter", "scopes": "email"}}
SCORES = {"type": "attribute_list", "attributes": ["points"]}
NOTHING_NEW = lines(state())
ANY_REJECTS = {"max_rejected_percent": 100}


def recipients(sandbox):
    return sorted(push.payload["audience"]["named_user"] for push in sandbox.pushes)


def alerts(sandbox):
    return [push.payload["notification"]["alert"] for push in sandbox.pushes]


def subscribers(sandbox):
    return {name for name, user in sandbox.named_users.items() if user.subscriptions}


def outage(target, sync, given, **settings):
    target.sandbox.faults.add(status=429, times=None)
    assert target.fail(sync, given, max_retries=0, **settings).counts["unsent"]
    target.sandbox.faults.clear()


def test_an_unsent_message_does_not_go_out_under_settings_since_corrected(on_both, sandbox):
    outage(on_both, {**PUSH, "body": "wrong {{ row.id }}"}, [{"id": 1}, {"id": 2}])
    corrected = {**PUSH, "body": "right {{ row.id }}"}
    for dry_run in (True, False):
        assert on_both.leave_waiting(1, corrected, [{"id": 2}], dry_run=dry_run).counts == {"sent": 1}
    assert on_both.run(corrected, [{"id": 1}, {"id": 2}]).counts == {"sent": 1, "unchanged": 1}
    assert alerts(sandbox) == ["right 2", "right 1"]


def test_an_unsent_message_does_not_reach_whom_where_now_leaves_out(on_both, sandbox):
    on_both.run(WELCOME, counted(users(1, country="NO")))
    outage(on_both, WELCOME, users(1, 1, country="SE"))
    on_both.run({**WELCOME, "where": {"country": "NO"}}, counted(users(1, country="NO")))
    assert sandbox.pushes == []


def test_an_unsent_message_outlives_a_change_of_limits(target, sandbox):
    outage(target, SEND, users(1))
    changed = {**SEND, "max_pushes_per_run": 5}
    assert target.leave_waiting(1, changed, NOTHING_NEW).writes == []
    target.release(changed)
    assert target.run(changed, NOTHING_NEW).counts == {"sent": 1}


def test_what_was_held_in_doubt_stays_held_when_the_setting_changes(on_both, sandbox):
    sandbox.faults.add(path=PUSHES, drop="reset", when="after")
    on_both.fail(SEND, users(2))
    on_both.run({**SEND, "in_doubt": "resend"}, users(3))
    assert recipients(sandbox) == ["u0", "u1", "u2"]


def test_a_tripped_cap_does_not_bring_the_old_text_back(on_both, sandbox):
    outage(on_both, {**PUSH, "body": "wrong"}, [{"id": 1}])
    tripped = on_both.fail({**PUSH, "body": "right"}, [{"id": number} for number in range(2, 14)])
    assert tripped.counts == {"unsent": 12}
    on_both.leave_waiting(12, {**PUSH, "body": "right"}, [{"id": 2}])
    assert alerts(sandbox) == ["right"]


def test_an_unsent_event_does_not_go_to_the_user_of_a_column_since_corrected(target, sandbox):
    sync, row = {**EVENTS, "key": ["id"]}, {"id": 1, "seller": "sue", "buyer": "bob"}
    outage(target, {**sync, "columns": {"named_user_id": "seller"}}, [row])
    corrected = {**sync, "columns": {"named_user_id": "buyer"}}
    target.leave_waiting(1, corrected, NOTHING_NEW)
    target.run(corrected, [row])
    assert [event["user"] for event in sandbox.custom_events] == [{"named_user_id": "bob"}]


def test_an_unsent_profile_outlives_a_new_attribute(target):
    sync = {"type": "named_users", "attributes": ["city"]}
    outage(target, sync, users(1, city="Oslo"))
    changed = {**sync, "attributes": "all"}
    assert target.leave_waiting(1, changed, NOTHING_NEW).writes == []
    target.release(changed)
    assert target.run(changed, NOTHING_NEW).counts == {"sent": 1}


@pytest.mark.parametrize("mode", ["upsert", "stream"])
def test_a_rejected_row_is_not_lost_to_an_outage_and_a_correction(on_both, sandbox, mode):
    wrong = {**NEWS, "mode": mode, "values": {"lists": "newsleter", "scopes": "email"}}
    on_both.run(wrong, users(1), max_rejected_percent=100)
    outage(on_both, wrong, "")  # A stream would rightly pass on a STATE that follows no record.
    assert on_both.run({**NEWS, "mode": mode}, NOTHING_NEW).counts == {"sent": 1}
    assert subscribers(sandbox) == {"u0"}


@pytest.mark.parametrize("sync", [WELCOME, NEWS])
def test_a_mirror_neither_sends_nor_removes_the_unsent_rows_of_a_model_since_corrected(on_both, sync):
    sync = {**sync, "mode": "mirror"}
    on_both.run(sync, counted(users(10)))
    outage(on_both, sync, counted(users(40)))
    result = on_both.run(sync, counted(users(10)))
    assert (result.counts, result.requests) == ({"unchanged": 10, "skipped": 30}, [])
    assert on_both.run(sync, counted(users(40))).counts == {"sent": 30, "unchanged": 10}


def test_a_row_that_now_fails_where_cancels_its_unsent_change(on_both, sandbox):
    sync = {**NEWS, "where": {"consent": True}}
    outage(on_both, sync, users(2, consent=True))
    on_both.run(sync, users(1, consent=False))
    assert subscribers(sandbox) == {"u1"}


def test_a_row_that_now_fails_where_cancels_its_retry(on_both, sandbox):
    sync = {**NEWS, "where": {"consent": True}}
    sandbox.faults.add(status=400)
    on_both.fail(sync, users(1, consent=True))
    assert on_both.run(sync, users(1, consent=False)).requests == []
    assert on_both.run(sync, users(1, consent=True)).counts == {"sent": 1}


def test_a_new_where_cancels_the_unsent_removals_that_it_leaves_out(on_both, sandbox):
    rows = [*users(1, consent=True), *users(1, 1, consent=False)]
    on_both.run({**NEWS, "name": "add"}, rows)
    outage(on_both, {**NEWS, "mode": "remove"}, rows)
    on_both.run({**NEWS, "mode": "remove", "where": {"consent": False}}, rows)
    assert subscribers(sandbox) == {"u0"}


def test_a_rejected_message_is_not_retried_past_a_new_filter(target, sandbox):
    sandbox.faults.add(path=PUSHES, status=400)
    target.fail(SEND, users(1, country="SE"))
    maps = {"rows": {"__filter__": "country == 'NO'"}}
    result = target.run(SEND, users(1, 1, country="NO"), stream_maps=maps, max_rejected_percent=100)
    assert (recipients(sandbox), "under other stream maps" in result.log) == (["u1"], True)


@pytest.mark.parametrize("first", [singer(users(3)), singer([], columns=["named_user_id"])])
def test_initial_can_be_corrected_to_skip_until_a_first_run_has_ended_well(on_both, sandbox, first):
    sandbox.faults.add(status=429, times=None)
    on_both.attempt(EVENTS, first, max_retries=0)
    sandbox.faults.clear()
    skipping = {**EVENTS, "initial": "skip"}
    assert on_both.run(skipping, counted(users(3))).counts == {"skipped": 3}
    assert on_both.run(skipping, counted(users(4))).counts == {"sent": 1, "unchanged": 3}


def test_after_that_initial_means_nothing(target):
    target.run(EVENTS, users(3))
    assert target.run({**EVENTS, "initial": "skip"}, users(4)).counts == {"sent": 1, "unchanged": 3}


def test_a_row_that_airship_refuses_in_a_list_is_retried_until_it_goes(on_both, sandbox):
    on_both.run(SCORES, [*users(20, points=1), *users(1, 20, points="many")])
    assert on_both.run(SCORES, NOTHING_NEW).counts == {"rejected": 1}
    sandbox.project.attributes["points"] = "text"
    assert on_both.run(SCORES, NOTHING_NEW).counts == {"sent": 1}


def test_a_retry_in_a_list_never_overwrites_a_later_row_about_its_user(on_both):
    sync = {**SCORES, "key": ["id"], "attributes": ["points", "birthdate"]}
    rows = [*users(1, id=1, points=1, birthdate="1/2/90"), *users(1, id=2, points=2, birthdate=None)]
    assert on_both.run(sync, rows, max_rejected_percent=100).counts == {"sent": 1, "rejected": 1}
    assert on_both.run({**sync, "attributes": ["points"]}, NOTHING_NEW).requests == []


def test_initial_can_be_corrected_together_with_where(target):
    rows = counted(users(3, country="NO"))
    outage(target, SEND, rows)
    assert target.run({**WELCOME, "where": {"country": "NO"}}, rows).counts == {"skipped": 3}


def test_a_retry_that_new_settings_cannot_use_is_kept(on_both, sandbox):
    sandbox.faults.add(status=400)
    on_both.run(EVENTS, users(1, country="NO"), **ANY_REJECTS)
    outage(on_both, EVENTS, NOTHING_NEW)
    assert on_both.run({**EVENTS, "where": {"country": "NO"}}, NOTHING_NEW, **ANY_REJECTS).requests == []
    assert on_both.run(EVENTS, NOTHING_NEW).counts == {"sent": 1}


def test_a_removal_that_only_a_wrong_setting_caused_is_taken_back(on_both, sandbox):
    sync = {"type": "named_users", "attributes": ["city"], "on_remove": "uninstall"}
    rows = users(2, city="Oslo", active=True)
    on_both.run(sync, rows)
    outage(on_both, {**sync, "deleted_column": "active"}, rows)
    assert on_both.leave_waiting(2, sync, NOTHING_NEW).requests == []
    on_both.release(sync)
    assert on_both.run(sync, NOTHING_NEW).requests == []
    assert on_both.run(sync, users(1, city=None, _sdc_deleted_at="2024-01-01")).counts == {"removed": 1}
    assert list(sandbox.named_users) == ["u1"]


def test_a_real_removal_outlives_a_change_of_settings(on_both, sandbox):
    sync = {**NEWS, "name": "news", "mode": "mirror"}
    on_both.run(sync, counted(users(3, country="NO")))
    outage(on_both, sync, counted(users(2, country="NO")))
    on_both.run({**sync, "where": {"country": "NO"}}, counted(users(2, country="NO")))
    assert subscribers(sandbox) == {"u0", "u1"}


def test_another_row_of_a_user_does_not_cancel_their_unsubscribing(target, sandbox):
    target.run({**NEWS, "name": "add"}, users(1))
    sync = {**NEWS, "mode": "remove", "where": {"kind": "unsubscribe"}}
    sandbox.faults.add(method="POST", status=400)
    assert target.run(sync, users(1, kind="unsubscribe"), **ANY_REJECTS).counts == {"rejected": 1}
    target.run(sync, users(1, kind="click"))
    assert subscribers(sandbox) == set()


def test_a_retry_never_sends_what_a_later_row_has_replaced(on_both, sandbox):
    """Otherwise an outage between the two would leave the old value in Airship."""
    sync = {"type": "named_users", "key": ["id"], "attributes": ["city"]}
    sandbox.faults.add(status=400)
    rows = [*users(1, id=1, city="Old"), *users(1, id=2, city="New")]
    assert on_both.run(sync, rows, **ANY_REJECTS).counts == {"rejected": 1, "sent": 1}
    assert on_both.run(sync, NOTHING_NEW).requests == []
    assert sandbox.named_users["u0"].attributes == {"city": "New"}


def test_a_streams_retry_does_not_overtake_a_newer_unsent_record(on_both, sandbox):
    sync = {"type": "named_users", "mode": "stream", "attributes": ["city"]}
    sandbox.faults.add(status=400)
    on_both.run(sync, users(1, city="Old"), **ANY_REJECTS)
    outage(on_both, sync, users(1, city="New"))
    on_both.run(sync, NOTHING_NEW)
    assert sandbox.named_users["u0"].attributes == {"city": "New"}


def test_a_dry_run_does_not_count_an_unsent_removal_that_a_guard_withholds(target):
    sync = {**NEWS, "mode": "mirror"}
    target.run(sync, counted(users(4)))
    outage(target, sync, counted(users(3)))
    for dry_run in (True, False):
        result = target.fail(sync, users(2), dry_run=dry_run)
        assert (result.counts, result.sync["withheld_removals"], result.requests) == ({"unchanged": 2}, 2, [])
