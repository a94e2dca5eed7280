"""A history belongs to one sync, and a change that would make it another's trips a guard."""

import uuid

import pytest

from airship_sandbox import Sandbox
from tests.histories.scenes import (
    BROADCAST,
    EVENTS,
    FIRST,
    NOTHING_NEW,
    PROFILES,
    SEND,
    VIP,
    WELCOME,
    alerts,
    buyers,
    cities,
    members,
    messaged,
    names,
    outage,
    stopped_by_a_guard,
    tagged,
)
from tests.target.harness import counted, singer, users

NAMED_WELCOME = {**WELCOME, "name": "welcome"}
ONLY_GOLD = {"rows": {"__filter__": "tier == 'gold'"}}


def _customers(count=4, stream="rows"):
    """The first two are live and gold. The others are neither."""
    rows = [*users(2, id=0, tier="gold", closed=False), *users(count - 2, 2, id=0, tier="basic", closed=True)]
    return singer(counted([row | {"id": 100 + n} for n, row in enumerate(rows)]), stream=stream)


@pytest.mark.parametrize(
    ("setting", "before"),
    [("deleted_column", "closed"), ("where", {"tier": "gold"}), ("key", ["id"])],
)
def test_a_message_sync_that_loses_a_setting_messages_no_old_row(on_both, sandbox, setting, before):
    on_both.first_run({**NAMED_WELCOME, setting: before}, _customers())
    assert stopped_by_a_guard(on_both, NAMED_WELCOME, _customers()).says(setting, "--approve")
    on_both.operate(NAMED_WELCOME, "--approve", "welcome")
    on_both.run(NAMED_WELCOME, _customers())
    on_both.run(NAMED_WELCOME, _customers(5))
    assert messaged(sandbox) == ["u4"]


def test_a_message_sync_that_loses_its_stream_maps_filter_trips_the_guard(target):
    target.first_run(NAMED_WELCOME, _customers(), stream_maps=ONLY_GOLD)
    assert stopped_by_a_guard(target, NAMED_WELCOME, _customers()).says("filter", "--approve")


@pytest.mark.parametrize("sync", [NAMED_WELCOME, {**EVENTS, "name": "bought"}])
def test_events_and_messages_that_read_another_stream_trip_the_guard(target, sync):
    target.first_run(sync, _customers(3))
    moved = {**sync, "stream": "leads"}
    assert stopped_by_a_guard(target, moved, _customers(6, "leads")).says("stream", "--approve")


def test_a_change_that_is_undone_needs_no_approval(target, sandbox):
    narrow = {**NAMED_WELCOME, "where": {"tier": "gold"}}
    target.first_run(narrow, _customers())
    stopped_by_a_guard(target, NAMED_WELCOME, _customers())
    target.run(narrow, _customers())
    assert sandbox.pushes == []


def test_a_second_tag_job_without_a_name_is_told_to_take_one(on_both, sandbox):
    rows = counted(users(3))
    on_both.first_run(VIP, rows)
    other = {**VIP, "values": {"group": "loyalty", "tags": "member"}, "max_removed_percent": 100}
    assert stopped_by_a_guard(on_both, other, rows).says("`name`")
    on_both.first_run({**other, "name": "members"}, rows)
    on_both.run(VIP, rows)
    assert (tagged(sandbox), tagged(sandbox, "member")) == (names(3), names(3))


def test_a_second_push_job_without_a_name_is_told_to_take_one(on_both, sandbox):
    on_both.first_run({**WELCOME, "where": {"tier": "gold"}}, _customers())
    other = {**SEND, "values": {"template_id": sandbox.project.add_template("Sale", alert="Sale")}}
    assert stopped_by_a_guard(on_both, other, _customers()).says("`name`")


def test_allowing_a_first_run_does_not_hand_one_jobs_history_to_another(target, sandbox):
    """A new job's first run is exactly when that option is given."""
    rows = counted(users(3))
    target.first_run(VIP, rows)
    other = {**VIP, "values": {"group": "loyalty", "tags": "member"}, "max_removed_percent": 100}
    assert stopped_by_a_guard(target, other, rows, FIRST).says("`name`")


@pytest.mark.parametrize(
    ("sync", "change"),
    [
        ({"type": "static_list", "list": "gold"}, {"list": "silver"}),
        (PROFILES, {"columns": {"named_user_id": "tier"}}),
        (PROFILES, {"where": {"tier": "gold"}}),
    ],
    ids=["list", "columns", "where"],
)
def test_a_sync_without_a_name_is_known_by_what_it_does(target, sync, change):
    rows = counted(users(1, city="Oslo", tier="gold"))
    target.first_run(sync, rows)
    assert stopped_by_a_guard(target, sync | change, rows).says("`name`", *change)


def test_a_sync_with_a_name_may_change_its_constants(target, sandbox):
    sync = {**VIP, "name": "vip", "max_removed_percent": 100}
    target.first_run(sync, counted(users(3)))
    target.run({**sync, "values": {"group": "loyalty", "tags": "member"}}, counted(users(3)))
    assert (tagged(sandbox), tagged(sandbox, "member")) == (set(), names(3))


def test_editing_a_messages_text_trips_nothing(target, sandbox):
    target.first_run({**BROADCAST, "body": "old"}, [{"id": 1}])
    target.run({**BROADCAST, "body": "new"}, [{"id": 1}, {"id": 2}])
    assert alerts(sandbox) == ["new", "old"]


def test_editing_a_map_of_attributes_trips_nothing(target, sandbox):
    rows = users(1, city="Oslo", plan="free")
    target.run(PROFILES, rows)
    target.run({**PROFILES, "attributes": ["city", "plan"]}, rows)
    assert sandbox.named_users["u0"].attributes == {"city": "Oslo", "plan": "free"}


def test_a_sync_cannot_change_its_type(target):
    target.run({**PROFILES, "name": "one"}, users(1, city="Oslo"))
    assert stopped_by_a_guard(target, {**SEND, "name": "one"}, users(2)).says("type")


def test_an_upsert_that_becomes_a_removal_of_users_trips_a_guard(target, sandbox):
    sync = {**PROFILES, "name": "customers", "on_remove": "uninstall"}
    target.first_run(sync, users(2, city="Oslo"))
    assert stopped_by_a_guard(target, {**sync, "mode": "remove"}, users(2, city="Oslo")).says("mode")


def test_a_ledger_that_was_used_with_another_airship_trips_a_guard(on_both, sandbox):
    rows = users(3, city="Oslo")
    with Sandbox() as staging:
        on_both.run(PROFILES, rows, api_url=staging.url)
    assert stopped_by_a_guard(on_both, PROFILES, rows).says("api_url", "--approve")
    on_both.operate(PROFILES, "--approve", "rows")
    on_both.run(PROFILES, rows)
    assert set(cities(sandbox)) == names(3)


def test_a_slash_at_the_end_of_the_url_is_the_same_airship(target, sandbox):
    target.run(PROFILES, users(1, city="Oslo"))
    assert target.run(PROFILES, users(1, city="Oslo"), api_url=sandbox.url + "/").writes == []


def test_a_renamed_sync_is_offered_its_history_first(on_both, sandbox):
    on_both.first_run({**EVENTS, "name": "orders"}, users(3))
    renamed = {**EVENTS, "name": "purchases"}
    advice = stopped_by_a_guard(on_both, renamed, users(4)).log
    assert 0 <= advice.find("renamed_from") < advice.find("initial: skip")
    assert advice.find("renamed_from") < advice.find(FIRST)
    on_both.run({**renamed, "renamed_from": "orders"}, users(4))
    assert buyers(sandbox) == ["u0", "u1", "u2", "u3"]


def test_renamed_from_does_nothing_after_the_first_time(target, sandbox):
    old, renamed = {**SEND, "name": "old"}, {**SEND, "name": "new", "renamed_from": "old"}
    target.first_run(old, users(1))
    target.run(renamed, users(2))
    target.first_run(old, users(1, 5))
    target.run(renamed, users(3))
    target.run(old, users(1, 5))
    assert messaged(sandbox) == ["u0", "u1", "u2", "u5"]


def test_renamed_from_does_nothing_once_the_new_name_has_recorded(target, sandbox):
    target.first_run({**WELCOME, "name": "old"}, counted(users(1)))
    target.first_run({**WELCOME, "name": "new"}, counted(users(3)))
    target.run({**WELCOME, "name": "new", "renamed_from": "old"}, counted(users(3)))
    assert sandbox.pushes == []


def test_a_sync_that_takes_its_first_name_can_keep_its_history(target, sandbox):
    target.first_run(VIP, counted(users(3)))
    target.run({**VIP, "name": "vip", "renamed_from": "rows"}, counted(users(2)))
    assert tagged(sandbox) == names(2)


def test_a_renamed_sync_keeps_its_unsent_rows(target, sandbox):
    outage(target, {**PROFILES, "name": "old"}, users(1, city="Oslo"))
    renamed = {**PROFILES, "name": "new", "renamed_from": "old"}
    if target.attempt(renamed, NOTHING_NEW).code:
        target.operate(renamed, "--retry", "new")
        target.run(renamed, NOTHING_NEW)
    assert cities(sandbox) == {"u0": "Oslo"}


def test_a_renamed_sync_keeps_its_static_list(target, sandbox):
    sync = {"type": "static_list", "name": "old", "list": "gold"}
    target.run(sync, counted(users(3)))
    target.run({**sync, "name": "new", "renamed_from": "old"}, counted(users(4)))
    assert members(sandbox, "gold") == names(4)


def test_a_dry_run_of_a_rename_shows_the_history_and_moves_nothing(target, sandbox):
    old = {**SEND, "name": "old"}
    target.first_run(old, users(2))
    assert target.run({**SEND, "name": "new", "renamed_from": "old"}, users(3), "--dry-run").sync["sent"] == 1
    assert target.run(old, users(2)).writes == []


def test_a_rename_from_a_name_that_the_ledger_lacks_is_a_lost_ledger(target):
    target.first_run({**SEND, "name": "old"}, users(1))
    stopped_by_a_guard(target, {**SEND, "name": "new", "renamed_from": "odl"}, users(1))


@pytest.mark.parametrize(("sync", "reached"), [(SEND, messaged), (EVENTS, buyers)])
def test_a_uuid_is_one_key_in_any_letter_case(on_both, sandbox, sync, reached):
    keys = [str(uuid.UUID(int=0xABCDEF << 100 | number)) for number in range(3)]
    for spell in (str.upper, str.lower, str.upper):
        rows = [{"id": spell(key), "named_user_id": f"u{number}"} for number, key in enumerate(keys)]
        on_both.first_run({**sync, "key": ["id"]}, rows)
    assert reached(sandbox) == ["u0", "u1", "u2"]


def test_named_users_whose_ids_are_uuids_keep_their_letter_case(target, sandbox):
    """Airship tells such users apart."""
    name = str(uuid.UUID(int=0xABCDEF << 100)).upper()
    target.run(PROFILES, [{"named_user_id": name, "city": "Oslo"}])
    assert cities(sandbox) == {name: "Oslo"}


def test_a_message_that_fired_in_stream_mode_does_not_fire_again_in_upsert_mode(target, sandbox):
    sync, rows = {**WELCOME, "key": ["id"]}, users(1, id=1)
    target.run({**sync, "mode": "stream"}, rows)
    stopped_by_a_guard(target, sync, counted(rows))
    target.operate(sync, "--approve", "rows")
    for _ in range(2):
        target.run(sync, counted(rows))
    assert messaged(sandbox) == ["u0"]


def test_a_history_can_be_taken_over_after_both_names_were_in_one_run(target, sandbox):
    old, new = {**SEND, "name": "old"}, {**SEND, "name": "new"}
    target.first_run(old, users(1))
    target.fail([old, new], users(1))
    target.run({**new, "renamed_from": "old"}, users(1))
    assert messaged(sandbox) == ["u0"]


def test_a_renamed_stream_does_not_take_over_a_new_sync_with_its_old_name(target):
    rows, old = users(1, city="Oslo"), {**PROFILES, "name": "old"}
    renamed = {**PROFILES, "mode": "stream", "name": "new", "renamed_from": "old"}
    for sync in ({**old, "mode": "stream"}, renamed, old, renamed):
        target.run(sync, rows)
    assert target.run(old, rows).writes == []
