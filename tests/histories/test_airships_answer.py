"""Only Airship's answer counts, and an outage that is under way costs no message."""

import pytest

from tests.histories.scenes import (
    ERASE,
    EVENTS,
    FIRST,
    LEAVE_NEWS,
    SEND,
    VIP,
    answering,
    buyers,
    messaged,
    names,
    now,
    subscribers,
    tagged,
    uninstalled,
)
from tests.target.harness import counted, singer, users

SIGN_IN_PAGE = {"status": 200, "body": "<html><body>Sign in to the guest network</body></html>"}
GATEWAYS = pytest.mark.parametrize(
    "gateway",
    [
        SIGN_IN_PAGE,
        {"status": 404, "body": "<html><body>Not Found</body></html>"},
        {"status": 404, "body": {"message": "The requested resource does not exist"}},
    ],
    ids=["200 html", "404 html", "404 json"],
)
NO_RETRIES = {"max_retries": 0}


def behind(gateway, target, sync, given, *flags):
    with answering(target.sandbox, **gateway):
        result = target.fail(sync, given, *flags, **NO_RETRIES)
    assert not result.passed_state
    assert [result.sync[count] for count in ("sent", "removed", "rejected", "in_doubt")] == [0] * 4


@GATEWAYS
@pytest.mark.parametrize(("sync", "reached"), [(SEND, messaged), (EVENTS, buyers), (ERASE, uninstalled)])
def test_a_gateways_answer_accepts_nothing(target, sandbox, gateway, sync, reached):
    behind(gateway, target, sync, users(2), FIRST)
    target.run(sync, users(2))
    assert sorted(reached(sandbox)) == ["u0", "u1"]


@GATEWAYS
def test_a_gateways_answer_neither_adds_nor_removes_a_tag(on_both, sandbox, gateway):
    on_both.first_run(VIP, counted(users(3)))
    behind(gateway, on_both, VIP, counted(users(3, 1)))
    on_both.run(VIP, counted(users(3, 1)))
    assert tagged(sandbox) == names(3, 1)


@GATEWAYS
def test_a_gateways_answer_unsubscribes_nobody(target, sandbox, gateway):
    sandbox.audience.add_named_user("u0").subscriptions["newsletter"] = {"email"}
    behind(gateway, target, LEAVE_NEWS, users(1))
    target.run(LEAVE_NEWS, users(1))
    assert subscribers(sandbox) == set()


@GATEWAYS
def test_a_gateways_answer_does_not_say_that_a_user_is_unknown(target, sandbox, gateway):
    sandbox.audience.add_named_user("u0")
    behind(gateway, target, {"type": "named_users", "mode": "update", "attributes": ["a"]}, users(1, a=1))


@GATEWAYS
def test_a_gateways_answer_replaces_no_list(target, gateway):
    behind(gateway, target, {"type": "static_list", "wait_minutes": 1}, counted(users(2)))


@GATEWAYS
@pytest.mark.parametrize("sync", [SEND, VIP, EVENTS, ERASE, LEAVE_NEWS], ids=lambda sync: sync["type"])
def test_a_gateways_answer_fails_the_check(target, sandbox, gateway, sync):
    with answering(sandbox, **gateway):
        target.fail(sync, "", "--check", **NO_RETRIES)


def test_a_message_that_gets_a_strangers_200_is_in_doubt(target, sandbox):
    sandbox.faults.add(**SIGN_IN_PAGE, path="/api/push", when="after")
    result = target.fail(SEND, users(1), FIRST)
    assert [line["status"] for line in result.rejects] == ["in doubt"]
    target.run(SEND, users(1))
    assert messaged(sandbox) == ["u0"]


@pytest.mark.parametrize("fault", [{"status": 503}, {"status": None, "drop": "reset"}], ids=["503", "reset"])
def test_an_outage_that_is_under_way_costs_no_message(on_both, sandbox, fault):
    with answering(sandbox, **fault):
        for _ in range(3):
            assert on_both.fail(SEND, users(150), FIRST, max_retries=1).sync["in_doubt"] == 0
    on_both.run(SEND, users(150))
    assert messaged(sandbox) == sorted(names(150))


def test_an_outage_costs_no_entrance_to_a_sequence(target, sandbox):
    sync = {"type": "sequence", "initial": "send", "values": {"triggering_id": "welcome"}}
    with answering(sandbox, 503):
        assert target.fail(sync, users(3), FIRST, **NO_RETRIES).sync["in_doubt"] == 0
    target.run(sync, users(3))
    assert len(sandbox.entrances) == 3


def test_an_outage_of_pushes_alone_costs_at_most_ten_messages_a_run(target, sandbox):
    with answering(sandbox, 503, path="/api/push"):
        assert 0 < target.fail(SEND, users(500), FIRST, **NO_RETRIES).sync["in_doubt"] <= 10


def test_after_a_doubt_a_stream_asks_again_before_it_sends(target, sandbox):
    sync = {**SEND, "mode": "stream", "key": ["named_user_id"]}
    sandbox.faults.add(status=503, path="/api/push")
    result = target.attempt(sync, users(120), concurrency=1)
    is_push = [request.path == "/api/push" for request in result.requests]
    assert is_push[:2] == [False, True]
    assert is_push[2:3] != [True]
    pushes = [request.json for request in result.requests if request.path == "/api/push"]
    assert all(len(batch) <= 10 or isinstance(batch, dict) for batch in pushes[:2])


def test_a_secure_tag_group_rejects_its_row_and_the_others_go(on_both, sandbox):
    sync = {"type": "tags", "mode": "upsert", "values": {"tags": "vip"}}
    rows = [*users(5, group="loyalty"), *users(1, 5, group="billing"), *users(34, 6, group="loyalty")]
    result = on_both.run(sync, rows)
    assert [line["identifier"] for line in result.rejects] == ["u5"]
    assert tagged(sandbox) == names(40) - {"u5"}


def test_a_403_for_every_row_rejects_none(target, sandbox):
    with answering(sandbox, 403):
        result = target.fail({**VIP, "mode": "upsert"}, users(20))
    assert (result.sync["rejected"], result.passed_state) == (0, False)


def test_a_fast_clock_gives_up_no_message(target, sandbox):
    sync = {**SEND, "mode": "stream", "key": ["named_user_id"]}
    sandbox.clock.advance(-7200)
    result = target.attempt(sync, users(2, occurred=now(-7200)))
    assert messaged(sandbox) == ["u0", "u1"] or (result.says("clock") and not result.passed_state)


def test_a_message_that_is_too_old_by_airships_clock_too_is_skipped(target, sandbox):
    sync = {**SEND, "mode": "stream", "key": ["named_user_id"]}
    result = target.run(sync, singer(users(1, occurred=now(-7200))))
    assert (result.sync["skipped"], result.passed_state, sandbox.pushes) == (1, True, [])
