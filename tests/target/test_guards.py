"""Each guard trips when it should, stays quiet otherwise, and gives a way out that works."""

import pytest

from tests.target.harness import STATE, TEMPLATE, counted, lines, record, schema, singer, state, users

VIP = {"name": "vip", "type": "tags", "mode": "mirror", "values": {"group": "loyalty", "tags": ["vip"]}}
EVENTS = {"type": "custom_events", "key": ["named_user_id"], "values": {"event_name": "joined"}}
PUSH = {"type": "templated_push", "values": {"template_id": TEMPLATE}}
ERASE = {"type": "named_users", "attributes": "all", "on_remove": "uninstall"}
ACTIVATE = {"type": "ACTIVATE_VERSION", "stream": "rows", "version": 1}


@pytest.fixture
def holding_100(on_both):
    on_both.run(VIP, counted(users(100)))
    return on_both


@pytest.mark.parametrize("sync", [VIP, EVENTS, {**PUSH, "initial": "send"}])
def test_a_ledger_that_does_not_know_the_sync_stops_it_until_allowed_once(on_both, sync):
    refused = on_both.fail(sync, counted(users(2)), allow_first_run=False)
    assert refused.requests == []
    assert "TARGET_AIRSHIP_ALLOW_FIRST_RUN=true" in refused.error
    assert on_both.ledger_url.rpartition("/")[2] in refused.error
    assert on_both.run(sync, counted(users(2))).counts == {"sent": 2}
    assert on_both.run(sync, counted(users(3)), allow_first_run=False).counts == {"sent": 1, "unchanged": 2}


@pytest.mark.parametrize(
    "sync",
    [{**VIP, "mode": "upsert"}, {**EVENTS, "mode": "stream"}, {"type": "static_list", "wait_minutes": 0}],
)
def test_syncs_that_need_no_history_start_unasked(target, sync):
    assert target.run(sync, counted(users(2)), allow_first_run=False).counts == {"sent": 2}


@pytest.mark.parametrize(
    ("given", "why"),
    [
        (singer(users(90)), "nothing proves that the model is whole"),
        (singer(users(90, _row_count=100)), "`_row_count` says 100 rows but 90 arrived"),
        (singer([*users(89, _row_count=90), *users(1, 89)]), "not the same on every row"),
        (lines(schema(["named_user_id"]), ACTIVATE, *map(record, users(90))), "nothing proves"),
        (
            lines(schema(["named_user_id"]), *map(record, users(89)), ACTIVATE, record(users(1, 89)[0])),
            "nothing proves",
        ),
        (singer(users(90)) + lines(schema(["named_user_id"]), ACTIVATE), "nothing proves"),
        (
            lines(schema(["named_user_id"]), *({**record(row), "version": 2} for row in users(90)), ACTIVATE),
            "nothing proves",
        ),
        (singer(counted(users(90))) + '{"type": "REC', "ends in the middle of a line"),
        (singer(counted(users(90)), bookmark_properties=["at"]), "the stream is incremental"),
        (lines(schema(["named_user_id"]), ACTIVATE, state()), "no rows arrived"),
        ("", "no rows arrived"),
    ],
)
def test_nothing_is_removed_without_proof_that_the_model_is_whole(target, given, why):
    target.run(VIP, counted(users(100)))
    result = target.fail({**VIP, "max_removed_percent": 100}, given)
    assert "Nothing was removed" in result.error
    assert why in result.error
    assert len(target.tagged("vip")) == 100


@pytest.mark.parametrize(
    ("settings", "given"),
    [
        ({}, singer(counted(users(90)))),
        ({}, singer(users(90, _ROW_COUNT="90"))),
        ({}, singer(users(90)) + lines(ACTIVATE)),
        (
            {},
            lines(schema(["named_user_id"]), *({**record(row), "version": 1} for row in users(90)), ACTIVATE),
        ),
        ({"trust_end_of_input": True}, singer(users(90))),
        ({"where": {"vip": True}}, singer(counted([*users(90, vip=True), *users(10, 90, vip=False)]))),
    ],
)
def test_each_kind_of_proof_allows_removal(holding_100, settings, given):
    holding_100.run({**VIP, **settings}, given)
    assert len(holding_100.tagged("vip")) == 90


def test_a_wrong_count_overrides_trust_and_activation(holding_100):
    holding_100.fail({**VIP, "trust_end_of_input": True}, singer(users(90, _row_count=91)) + lines(ACTIVATE))
    assert len(holding_100.tagged("vip")) == 100


def test_trust_does_not_cover_a_tap_that_never_spoke(holding_100):
    holding_100.fail({**VIP, "trust_end_of_input": True, "max_removed_percent": 100}, "")
    assert len(holding_100.tagged("vip")) == 100


def test_a_mirror_without_proof_sends_its_additions_and_the_next_whole_run_is_right(holding_100):
    result = holding_100.fail(VIP, users(100, 5))
    assert (result.counts, result.sync["withheld_removals"]) == ({"sent": 5, "unchanged": 95}, 5)
    holding_100.run(VIP, counted(users(100, 2)))
    assert holding_100.tagged("vip") == {row["named_user_id"] for row in users(100, 2)}


def test_a_quiet_run_trips_nothing(on_both):
    assert on_both.run([VIP, {**EVENTS, "name": "e"}], lines(state()), allow_first_run=False).states == [
        STATE
    ]
    assert "nothing can be removed" in on_both.run(VIP, users(3)).log
    assert on_both.run(VIP, users(3)).requests == []


def test_a_model_can_prove_that_it_is_empty(on_both):
    on_both.run(VIP, counted(users(3)))
    assert "3 of the 3 entries" in on_both.fail(VIP, counted([])).error
    assert on_both.run({**VIP, "max_removed_percent": 100}, counted([])).counts == {"removed": 3}


@pytest.mark.parametrize(
    ("held", "kept", "trips"), [(100, 75, False), (100, 74, True), (12, 2, False), (12, 1, True)]
)
def test_the_share_that_a_mirror_may_remove(on_both, held, kept, trips):
    on_both.run(VIP, counted(users(held)))
    assert bool(on_both.attempt(VIP, counted(users(kept))).error) is trips
    assert len(on_both.tagged("vip")) == (held if trips else kept)


def test_running_again_does_not_wear_the_guard_down(holding_100):
    for _ in range(3):
        assert "30 of the 100 entries" in holding_100.fail(VIP, counted(users(100, 30))).error
    holding_100.run({**VIP, "max_removed_percent": 100}, counted(users(100, 30)))
    assert len(holding_100.tagged("vip")) == 100


def test_additions_do_not_dilute_the_share(holding_100):
    assert "50 of the 100 entries" in holding_100.fail(VIP, counted(users(1000, 50))).error


def test_a_mirror_with_many_bad_rows_removes_nothing(holding_100):
    rows = [*users(80), *[{"named_user_id": None}] * 20]
    assert "20 of 100 rows fail local checks" in holding_100.fail(VIP, counted(rows)).error
    assert len(holding_100.tagged("vip")) == 100
    holding_100.run(VIP, counted(rows), max_rejected_percent=20)
    assert len(holding_100.tagged("vip")) == 80


def test_too_many_messages_send_none(on_both):
    on_both.run(PUSH, counted(users(1)))
    result = on_both.fail({**PUSH, "max_pushes_per_run": 3}, counted(users(5)))
    assert (result.requests, result.counts) == ([], {"unchanged": 1, "unsent": 4})
    assert on_both.run({**PUSH, "max_pushes_per_run": 4}, counted(users(5))).counts == {
        "unchanged": 1,
        "sent": 4,
    }


def test_the_default_cap_on_templated_pushes_is_1000(target):
    assert "1,001 messages are due" in target.fail({**PUSH, "initial": "send"}, users(1001)).error


@pytest.mark.parametrize(
    ("mode", "leaving"),
    [
        ("mirror", counted(users(17, first_name="A"))),
        ("upsert", users(3, 17, first_name="A", _sdc_deleted_at="2024-01-01")),
        ("remove", users(3, 17)),
    ],
)
def test_too_many_uninstalls_uninstall_nobody(on_both, mode, leaving):
    on_both.run({**ERASE, "mode": "mirror"}, counted(users(20, first_name="A")))
    sync = {**ERASE, "mode": mode}
    assert "3 uninstalls are due" in on_both.fail({**sync, "max_uninstalls_per_run": 2}, leaving).error
    assert len(on_both.sandbox.named_users) == 20
    assert on_both.run({**sync, "max_uninstalls_per_run": 3}, leaving).sync["removed"] == 3
    assert len(on_both.sandbox.named_users) == 17


def test_a_cut_off_run_does_not_wear_the_guard_down(holding_100):
    others = counted(users(1000, 100))
    holding_100.fail(VIP, others[:500])
    assert "100 of the 100 entries" in holding_100.fail(VIP, others).error
    assert "500 of the 600 entries" in holding_100.fail(VIP, counted(users(100))).error
    assert len(holding_100.tagged("vip")) == 600


def test_an_unproven_mirror_holds_state_back_so_that_its_tap_cannot_resume(target):
    assert target.run(VIP, users(3)).states == []
    assert target.run(VIP, counted(users(3))).states == [STATE]


def test_merged_streams_prove_nothing(holding_100):
    given = singer(users(5, 90, _row_count=10), stream="other") + singer(counted(users(90)))
    holding_100.fail(VIP, given, stream_maps={"other": {"__alias__": "rows"}})
    assert len(holding_100.tagged("vip")) == 100


def test_a_row_rejected_under_a_new_key_has_not_left(on_both):
    sync = {"type": "tags", "mode": "mirror", "values": {"group": "loyalty"}}
    rows = [{**row, "id": at} for at, row in enumerate(users(20, tags="vip"))]
    on_both.run(sync, counted(rows))
    rows[0]["tags"] = "x" * 200
    for _ in range(2):
        on_both.run(sync, singer(counted(rows), key=["id"]))
    assert len(on_both.tagged("vip")) == 20


def test_an_upsert_with_something_to_lose_does_not_change_its_key_unasked(on_both):
    sync, row = {**VIP, "mode": "upsert"}, {"id": 1, "named_user_id": "ann"}
    on_both.run(sync, singer([row], key=["id"]))
    assert "key has changed" in on_both.fail(sync, lines(row), allow_first_run=False).error
    on_both.run(sync, singer([{**row, "_sdc_deleted_at": "2024-01-01"}], key=["id"]))
    assert on_both.tagged("vip") == set()


def test_more_rows_than_were_counted_are_not_blamed_on_a_dead_tap(target):
    error = target.fail(VIP, users(3, _row_count=2)).error
    assert "says 2 rows but 3 arrived. The count is wrong" in error
