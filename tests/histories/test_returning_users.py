"""A user whom a mirror or upsert has uninstalled, and who is then in its model again."""

import signal

import pytest

from tests.histories.scenes import DELETED, FIRST, PROFILES, SEND, VIP, answering, messaged, tagged
from tests.target.harness import counted, lines, record, schema, singer

ANN, BOB = ({"named_user_id": name, "city": "Oslo", "plan": "gold"} for name in ("ann", "bob"))
UPSERT = {**PROFILES, "name": "profiles", "mode": "upsert", "on_remove": "uninstall"}
MIRROR = {**UPSERT, "mode": "mirror"}
GREETING, TAGGING = {**SEND, "name": "welcome"}, {**VIP, "name": "vip", "mode": "upsert"}
MISTYPED = {**UPSERT, "attributes": ["citty"]}


def without_ann(sync):
    return counted([BOB] if sync["mode"] == "mirror" else [BOB, ANN | DELETED])


def uninstall_ann(target, sync=UPSERT):
    target.first_run(sync, counted([ANN, BOB]))
    target.run(sync, without_ann(sync))
    assert "ann" not in target.sandbox.named_users


def test_she_misses_nothing_of_that_run_whatever_the_order_of_the_syncs(on_both, sandbox):
    uninstall_ann(on_both)
    writes = on_both.first_run([GREETING, TAGGING, UPSERT], [ANN]).writes
    assert (messaged(sandbox), tagged(sandbox)) == (["ann"], {"ann"})
    assert [each.path.split("/")[-1] for each in writes] == ["push", "tags", "ann"]


def test_nor_if_the_sync_that_would_bring_her_back_fails_at_first(on_both, sandbox):
    uninstall_ann(on_both)
    on_both.fail([GREETING, MISTYPED], [ANN], FIRST)
    assert messaged(sandbox) == []
    on_both.run([GREETING, UPSERT], [ANN])
    assert messaged(sandbox) == ["ann"]


def test_her_request_to_clear_an_attribute_outlasts_such_a_failure_too(target, sandbox):
    clear = {**UPSERT, "name": "clear", "mode": "remove", "on_remove": "clear"}
    uninstall_ann(target)
    target.fail([MISTYPED, clear], [ANN])
    target.run([UPSERT, clear], [ANN])
    assert sandbox.named_users["ann"].attributes == {}


@pytest.mark.parametrize(("sync", "ending"), [(MIRROR, ""), (UPSERT, '{"type": "REC')], ids=["cut", "torn"])
def test_nor_if_the_tap_dies_before_her_profile(target, sandbox, sync, ending):
    syncs, orders = [{**GREETING, "stream": "orders"}, sync], singer([ANN], stream="orders")
    whole = counted([BOB, ANN])
    uninstall_ann(target, sync)
    target.fail(syncs, orders + lines(schema(list(whole[0])), record(whole[0])) + ending, FIRST)
    target.run(syncs, orders + singer(whole))
    assert messaged(sandbox) == ["ann"]


def test_an_earlier_sync_that_could_have_uninstalled_her_gets_her_row(target, sandbox):
    plans = {**UPSERT, "name": "plans", "attributes": ["plan"]}
    uninstall_ann(target)
    target.run([plans, UPSERT], [ANN])
    assert sandbox.named_users["ann"].attributes == {"city": "Oslo", "plan": "gold"}


@pytest.mark.parametrize("sync", [MIRROR, UPSERT], ids=["mirror", "upsert"])
def test_a_corrected_model_uninstalls_her_again_though_only_another_sync_had_sent_her(on_both, sandbox, sync):
    uninstall_ann(on_both, sync)
    cities = {**PROFILES, "name": "cities"}
    with answering(sandbox, 429, path="/api/named_users/ann", skip=1):
        on_both.fail([cities, sync], counted([ANN, BOB]), max_retries=0)
    assert "ann" in sandbox.named_users
    on_both.run(sync, without_ann(sync))
    on_both.first_run([cities, GREETING], [ANN])
    assert ("ann" in sandbox.named_users, messaged(sandbox)) == (False, [])


def test_so_it_does_after_ctrl_c(target, sandbox):
    uninstall_ann(target, MIRROR)
    target.interrupt(signal.SIGINT, [TAGGING, MIRROR], counted([ANN, BOB]))
    target.run(MIRROR, without_ann(MIRROR))
    target.first_run(GREETING, [ANN])
    assert ("ann" in sandbox.named_users, messaged(sandbox)) == (False, [])
