"""There is one kind of guard, and one way past it."""

import pytest

from survival.histories.terminal import DAY
from tests.histories.scenes import (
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
    cities,
    members,
    messaged,
    names,
    planned,
    stopped_by_a_guard,
    subscribers,
    tagged,
    uninstalled,
)
from tests.target.harness import counted, singer, users

CAPPED = {**SEND, "max_pushes_per_run": 5}
TAGS_BY_USER = {"type": "tags", "mode": "upsert", "key": ["named_user_id"], "values": {"group": "loyalty"}}
LISTS_BY_USER = {**NEWS, "key": ["named_user_id"], "values": {"scopes": "email"}}
NEWS_MIRROR = {**NEWS, "mode": "mirror"}
GOLD_LIST = {"type": "static_list", "name": "gold", "list": "gold"}
TOO_LONG = "x" * 300


def approve(target, sync):
    target.operate(sync, "--approve", sync.get("name", "rows"))


def test_an_approval_lets_the_guard_pass_once(on_both, sandbox):
    assert stopped_by_a_guard(on_both, CAPPED, users(20), FIRST).says("--approve rows")
    approve(on_both, CAPPED)
    on_both.run(CAPPED, users(20))
    stopped_by_a_guard(on_both, CAPPED, users(20, 20))
    assert messaged(sandbox) == sorted(names(20))


@pytest.mark.parametrize(("due", "sent"), [(22, 22), (23, 0)])
def test_an_approval_covers_a_tenth_more_than_the_guard_showed(target, sandbox, due, sent):
    stopped_by_a_guard(target, CAPPED, users(20), FIRST)
    approve(target, CAPPED)
    assert (target.attempt(CAPPED, users(due)).code, len(sandbox.pushes)) == (0 if sent else 1, sent)


@pytest.mark.parametrize(
    ("sync", "reached"), [(CAPPED, messaged), ({**ERASE, "max_uninstalls_per_run": 5}, uninstalled)]
)
def test_an_approval_releases_the_rows_that_the_guard_stopped(target, sandbox, sync, reached):
    stopped_by_a_guard(target, sync, users(6), FIRST)
    approve(target, sync)
    target.run(sync, NOTHING_NEW)
    assert sorted(reached(sandbox)) == sorted(names(6))


@pytest.mark.parametrize(("days", "sent"), [(7, 6), (9, 0)])
def test_an_approval_lapses_after_eight_days(target, sandbox, days, sent):
    stopped_by_a_guard(target, CAPPED, users(6), FIRST)
    approve(target, CAPPED)
    target.wait(days * DAY)
    target.attempt(CAPPED, users(6))
    assert len(sandbox.pushes) == sent


def test_an_approval_lapses_with_a_change_of_settings(target):
    stopped_by_a_guard(target, CAPPED, users(6, name="Ann"), FIRST)
    approve(target, CAPPED)
    stopped_by_a_guard(target, {**CAPPED, "personalization": ["name"]}, users(6, name="Ann"))


def test_an_approval_is_not_used_up_by_a_dry_run(target, sandbox):
    stopped_by_a_guard(target, CAPPED, users(6), FIRST)
    approve(target, CAPPED)
    assert target.run(CAPPED, users(6), "--dry-run").sync["sent"] == 6
    target.run(CAPPED, users(6))
    assert len(sandbox.pushes) == 6


def test_an_approval_is_for_one_guard_only(target, sandbox):
    sync = {**PROFILES, "mode": "mirror", "on_remove": "uninstall", "max_uninstalls_per_run": 5}
    target.first_run(sync, counted(users(14, city="Oslo")))
    shrunk = counted(users(2, city="Oslo"))
    first = stopped_by_a_guard(target, sync, shrunk)
    approve(target, sync)
    if not first.says("max_removed_percent", "max_uninstalls_per_run"):
        stopped_by_a_guard(target, sync, shrunk)
        approve(target, sync)
    target.run(sync, shrunk)
    assert uninstalled(sandbox) == names(12, 2)


def test_nothing_can_be_approved_before_a_guard_trips(target):
    target.first_run(CAPPED, users(1))
    target.attempt(CAPPED, "", "--approve", "rows")
    stopped_by_a_guard(target, CAPPED, users(7))


def test_a_guard_whose_cause_was_mended_cannot_be_approved_later(target, sandbox):
    target.first_run(VIP, counted(users(20)))
    stopped_by_a_guard(target, VIP, counted(users(2)))
    target.run(VIP, counted(users(20)))
    target.attempt(VIP, "", "--approve", "rows")
    stopped_by_a_guard(target, VIP, counted(users(2)))


def test_an_approval_is_no_proof_that_a_model_is_whole(target, sandbox):
    target.first_run(VIP, counted(users(20)))
    stopped_by_a_guard(target, VIP, counted(users(2)))
    approve(target, VIP)
    stopped_by_a_guard(target, VIP, users(2))
    target.attempt(VIP, "", "--approve", "rows")
    stopped_by_a_guard(target, VIP, users(2))
    assert tagged(sandbox) == names(20)


@pytest.mark.parametrize("flags", [["--dry-run"], []], ids=["dry run", "guard"])
def test_the_plan_file_has_every_planned_change(target, tmp_path, flags):
    sync, path = {**VIP, "name": "vip"}, tmp_path / "plan.jsonl"
    target.first_run(sync, counted(users(12)))
    stopped_by_a_guard(target, sync, counted(users(3, 11)), *flags, plan_path=str(path))
    plan = planned(path)
    assert all(line["sync"] == "vip" and "vip" in str(line["item"]) and line["key"] for line in plan)
    by_action = {line["action"]: set() for line in plan}
    for line in plan:
        by_action[line["action"]].add(line["identifier"])
    assert sorted(by_action.values(), key=len) == [names(2, 12), names(11)]


def test_the_plan_file_of_a_dry_run_that_passes_names_who_would_be_messaged(target, tmp_path):
    path = tmp_path / "plan.jsonl"
    target.first_run(SEND, users(1))
    for _ in range(2):
        target.run(SEND, users(3), "--dry-run", plan_path=str(path))
    assert sorted(line["identifier"] for line in planned(path)) == ["u1", "u2"]


@pytest.mark.parametrize(
    ("sync", "column", "value", "holders"),
    [(TAGS_BY_USER, "tags", "vip", tagged), (LISTS_BY_USER, "lists", "newsletter", subscribers)],
)
def test_a_column_that_comes_all_null_trips_the_guard(on_both, sandbox, sync, column, value, holders):
    on_both.first_run(sync, users(12, **{column: value}))
    emptied = users(12, **{column: None})
    for flags in (["--dry-run"], []):
        tripped = stopped_by_a_guard(on_both, sync, emptied, *flags)
        assert (tripped.says("max_removed_percent"), tripped.sync["withheld_removals"]) == (True, 12)
    approve(on_both, sync)
    for flags in (["--dry-run"], []):
        assert on_both.run(sync, emptied, *flags).sync["removed"] == 12
    assert holders(sandbox) == set()


def test_a_changed_constant_trips_the_guard_in_upsert_mode(target):
    sync = {**VIP, "name": "vip", "mode": "upsert"}
    target.run(sync, users(12))
    changed = {**sync, "values": {"group": "loyalty", "tags": "vpi"}}
    assert stopped_by_a_guard(target, changed, users(12)).says("max_removed_percent")


def test_a_few_emptied_cells_are_removed_and_counted(target, sandbox):
    target.run(TAGS_BY_USER, users(12, tags="vip"))
    assert target.run(TAGS_BY_USER, users(2, tags=None)).sync["removed"] == 2
    assert tagged(sandbox) == names(10, 2)


def test_rows_that_are_marked_deleted_are_not_guarded_in_upsert_mode(target, sandbox):
    target.run(TAGS_BY_USER, users(12, tags="vip"))
    target.run(TAGS_BY_USER, users(12, tags=None, **DELETED))
    assert tagged(sandbox) == set()


def test_an_inverted_model_subscribes_nobody_and_can_be_repaired(on_both, sandbox):
    on_both.first_run(NEWS_MIRROR, counted(users(4)))
    inverted = stopped_by_a_guard(on_both, NEWS_MIRROR, counted(users(36, 4)))
    assert inverted.says("--approve", "max_removed_percent: 100")
    assert on_both.run(NEWS_MIRROR, counted(users(4))).writes == []
    assert subscribers(sandbox) == names(4)


def test_a_model_that_is_meant_to_turn_over_can_say_so(target, sandbox):
    sync = {**VIP, "max_removed_percent": 100}
    target.first_run(sync, counted(users(12)))
    target.run(sync, counted(users(12, 12)))
    assert tagged(sandbox) == names(12, 12)


@pytest.mark.parametrize(
    ("sync", "has_initial"), [(NEWS, True), (ERASE, False), (SEND, True), (EVENTS, True)]
)
def test_a_lost_ledger_stops_what_cannot_be_taken_back(target, sync, has_initial):
    lost = stopped_by_a_guard(target, sync, users(17))
    assert lost.says("17 ", "renamed_from", FIRST)
    assert lost.says("initial: skip") == has_initial
    assert target.first_run(sync, users(17)).writes


def test_a_lost_ledger_stops_an_upserts_uninstalls(target, sandbox):
    target.attempt({**PROFILES, "on_remove": "uninstall"}, users(2, city=None, **DELETED))
    assert uninstalled(sandbox) == set()


def test_a_lost_ledger_does_not_stop_subscribing_in_stream_mode(target, sandbox):
    target.run({**NEWS, "mode": "stream"}, users(1))
    assert subscribers(sandbox) == {"u0"}


def test_a_lost_ledger_never_stops_unsubscribing(target, sandbox):
    sandbox.audience.add_named_user("u0").subscriptions["newsletter"] = {"email"}
    target.run(LEAVE_NEWS, users(1))
    assert subscribers(sandbox) == set()


def test_a_lost_ledger_trips_again_on_the_next_run(target):
    for given in (users(2), users(2), users(1, 2)):
        stopped_by_a_guard(target, SEND, given)


def test_a_first_model_that_where_leaves_out_wholly_is_not_yet_the_first(on_both, sandbox):
    sync = {**WELCOME, "where": {"tier": "gold"}}
    on_both.attempt(sync, counted(users(5, tier="Gold")), FIRST)
    on_both.run(sync, counted(users(5, tier="gold")))
    on_both.run(sync, counted(users(6, tier="gold")))
    assert messaged(sandbox) == ["u5"]


def test_a_first_model_with_no_identifiers_is_not_yet_the_first(on_both, sandbox):
    sync = {**WELCOME, "skip_anonymous": True}
    on_both.attempt(sync, counted([{"named_user_id": None}] * 5), FIRST)
    on_both.run(sync, counted(users(5)))
    assert sandbox.pushes == []


def test_a_first_model_that_rightly_records_nobody_can_be_approved(target, sandbox):
    sync, nobody = {**WELCOME, "where": {"tier": "gold"}}, counted(users(3, tier="basic"))
    assert target.fail(sync, nobody, FIRST).says("--approve")
    approve(target, sync)
    target.run(sync, nobody)
    target.run(sync, counted([*users(2, tier="basic"), *users(1, 2, tier="gold")]))
    assert messaged(sandbox) == ["u2"]


def test_a_first_model_that_is_proven_empty_finishes(target, sandbox):
    target.first_run(WELCOME, counted([]))
    target.run(WELCOME, counted(users(1)))
    assert messaged(sandbox) == ["u0"]


@pytest.mark.parametrize("size", [1, 50])
def test_another_syncs_static_list_is_not_taken_over_until_approved(on_both, sandbox, size):
    on_both.run(GOLD_LIST, counted(users(50)))
    intruder, model = {**GOLD_LIST, "name": "test"}, counted(users(size, 100))
    assert stopped_by_a_guard(on_both, intruder, model).says("--approve")
    assert members(sandbox, "gold") == names(50)
    for _ in range(2):  # Its size may be a guard of its own.
        on_both.attempt(intruder, "", "--approve", "test")
        if on_both.attempt(intruder, model).code == 0:
            break
    assert members(sandbox, "gold") == names(size, 100)


def test_a_static_list_is_compared_with_airships_when_the_ledger_is_lost(target, sandbox):
    target.run(GOLD_LIST, counted(users(50)))
    target.ledger_url += "-new"
    assert stopped_by_a_guard(target, GOLD_LIST, counted(users(1))).says("max_removed_percent")
    target.run(GOLD_LIST, counted(users(49)))
    assert members(sandbox, "gold") == names(49)


def test_a_static_list_that_the_sync_is_pointed_at_is_compared_too(target, sandbox):
    target.run(GOLD_LIST, counted(users(50)))
    small = {**GOLD_LIST, "name": "small", "list": "small"}
    target.run(small, counted(users(1)))
    stopped_by_a_guard(target, {**small, "list": "gold"}, counted(users(1)))


def test_one_bad_row_in_a_small_increment_is_rejected_and_fails_nothing(on_both, sandbox):
    rows = [*users(4, city="Oslo"), *users(1, 4, city=TOO_LONG)]
    for _ in range(2):
        result = on_both.run(PROFILES, singer(rows))
        assert (result.passed_state, result.sync["rejected"]) == (True, 1)
    assert set(cities(sandbox)) == names(4)


@pytest.mark.parametrize(("good", "bad", "code"), [(1, 10, 0), (1, 11, 1), (0, 2, 1), (100, 11, 0)])
def test_rejections_fail_a_run_only_past_ten_rows_or_for_all_of_them(target, good, bad, code):
    rows = [*users(good, tags="vip"), *users(bad, good, tags=TOO_LONG)]
    assert target.attempt(TAGS_BY_USER, rows).code == code


def test_a_static_lists_guard_trips_again_after_a_run_with_no_change(target, sandbox):
    for _ in range(2):
        target.run(GOLD_LIST, counted(users(40)))
    for _ in range(2):
        stopped_by_a_guard(target, GOLD_LIST, counted(users(2)))
    assert members(sandbox, "gold") == names(40)


def test_an_approval_that_was_not_needed_does_not_pass_a_later_wipe(target):
    target.first_run(VIP, counted(users(40)))
    stopped_by_a_guard(target, VIP, counted(users(2)))
    approve(target, VIP)
    target.run(VIP, counted(users(40)))
    stopped_by_a_guard(target, VIP, counted(users(2, 38)))


def test_a_guard_that_has_let_its_rows_pass_cannot_be_approved_again(target):
    sync = {**ERASE, "max_uninstalls_per_run": 2}
    stopped_by_a_guard(target, sync, users(5), FIRST)
    approve(target, sync)
    target.run(sync, NOTHING_NEW)
    target.fail(sync, "", "--approve", "rows")


def test_discarding_the_rows_withdraws_the_approval_that_was_given_for_them(on_both, sandbox):
    sync = {**CAPPED, "name": "capped"}
    on_both.fail(sync, users(6), FIRST)
    on_both.operate(sync, "--approve", "capped")
    assert "approved: the guard on messages" in on_both.operate(sync, "--status").log
    assert "approval is withdrawn" in on_both.operate(sync, "--discard", "capped").log
    assert on_both.fail(sync, users(6, 6), FIRST).says("max_pushes_per_run")
    assert messaged(sandbox) == []
