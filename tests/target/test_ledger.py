"""What is added, changed and removed, on both databases."""

import time

import pytest

from tests.target.harness import STATE, counted, lines, record, schema, singer, state, users

PROFILES = {"type": "named_users", "attributes": ["first_name"]}
VIP = {"type": "tags", "mode": "mirror", "values": {"group": "loyalty", "tags": ["vip"]}}
TAGS = {"type": "tags", "mode": "upsert", "values": {"group": "loyalty"}}
LISTS = {"type": "subscription_lists", "values": {"scopes": "email"}}
EVENTS = {"type": "custom_events", "key": ["id"], "values": {"event_name": "bought"}}
DELETED = {"_sdc_deleted_at": "2024-01-01T00:00:00Z"}


def tags_of(target, user):
    return target.sandbox.named_users[user].tags.get("loyalty", set())


def test_an_unchanged_model_makes_no_request(on_both):
    on_both.use_oauth()
    rows = users(30, first_name="Ann")
    assert on_both.run(PROFILES, rows).counts == {"sent": 30}
    again = on_both.run(PROFILES, rows)
    assert (again.counts, again.requests, again.states) == ({"unchanged": 30}, [], [STATE])


def test_only_the_changed_one_percent_is_sent(on_both):
    rows = users(200, first_name="Ann", unmapped=1)
    on_both.run(PROFILES, rows)
    rows = [{**row, "unmapped": 2} for row in rows]
    rows[7]["first_name"] = rows[150]["first_name"] = "Bob"
    result = on_both.run(PROFILES, rows)
    assert sorted(request.path for request in result.requests) == [
        "/api/named_users/u150",
        "/api/named_users/u7",
    ]
    assert (result.counts, result.sync["changed"]) == ({"sent": 2, "unchanged": 198}, 2)


def test_100000_users_given_one_tag_take_100_requests(on_both):
    result = on_both.run(VIP, counted(users(100_000)))
    assert len(result.requests) == 100
    assert len(on_both.tagged("vip")) == 100_000


def test_resync_sends_unchanged_rows_but_no_event(on_both):
    syncs, rows = [PROFILES, {**EVENTS, "name": "events"}], users(1, id=1, first_name="Ann")
    on_both.run(syncs, rows)
    on_both.sandbox.named_users["u0"].attributes.clear()
    on_both.run(syncs, rows, resync=True)
    assert on_both.sandbox.named_users["u0"].attributes == {"first_name": "Ann"}
    assert len(on_both.sandbox.custom_events) == 1


def test_a_mirror_removes_what_is_absent_and_leaves_other_tags(on_both):
    on_both.run(VIP, counted(users(20)))
    on_both.sandbox.named_users["u19"].tags["loyalty"].add("manual")
    result = on_both.run(VIP, counted(users(18)))
    assert (result.counts, result.sync["from_ledger"]) == ({"unchanged": 18, "removed": 2}, 2)
    assert (len(on_both.tagged("vip")), tags_of(on_both, "u19")) == (18, {"manual"})


def test_absence_means_nothing_to_an_upsert(on_both):
    on_both.run({**VIP, "mode": "upsert"}, users(5))
    assert on_both.run({**VIP, "mode": "upsert"}, users(1)).requests == []


@pytest.mark.parametrize(
    ("setting", "deleted"),
    [
        ({}, DELETED),
        ({}, {"_SDC_DELETED_AT": "2024-01-01 00:00:00+00"}),
        ({"deleted_column": "gone"}, {"gone": True}),
        ({"deleted_column": "gone"}, {"gone": "2024-01-01"}),
    ],
)
def test_a_deleted_row_has_left_even_with_only_its_key(on_both, setting, deleted):
    sync = {**TAGS, "key": ["id"], "where": {"plan": "gold"}, **setting}
    on_both.run(sync, lines({"id": 1, "named_user_id": "ann", "tags": "a", "plan": "gold", "gone": "false"}))
    result = on_both.run(sync, lines({"id": 1, **deleted}))
    assert (result.counts, tags_of(on_both, "ann")) == ({"removed": 1}, set())


def test_a_membership_stays_while_any_row_holds_it(on_both):
    sync = {**TAGS, "key": ["id"]}
    on_both.run(sync, [{"id": each, "named_user_id": "ann", "tags": "a"} for each in (1, 2)])
    assert on_both.run(sync, lines({"id": 1, **DELETED})).requests == []
    on_both.run(sync, [{"id": 2, "named_user_id": "ann", "tags": "b"}])
    assert tags_of(on_both, "ann") == {"b"}


def test_a_changed_row_sends_only_the_difference(on_both):
    sync = {**TAGS, "key": ["named_user_id"]}
    on_both.run(sync, users(1, tags=["a", "b"]))
    result = on_both.run(sync, users(1, tags="c, b"))
    assert {
        (way, *request.json[way]["loyalty"])
        for request in result.requests
        for way in request.json
        if way != "audience"
    } == {
        ("add", "c"),
        ("remove", "a"),
    }
    assert result.counts == {"sent": 1, "removed": 1}


def test_a_changed_constant_replaces_the_old_tag(on_both):
    sync = {**VIP, "name": "tier", "mode": "upsert"}
    on_both.run(sync, users(3))
    on_both.run({**sync, "values": {"group": "loyalty", "tags": "gold"}}, users(3))
    assert (on_both.tagged("vip"), len(on_both.tagged("gold"))) == (set(), 3)


def test_the_last_record_of_a_key_wins_across_schemas(on_both):
    given = lines(
        schema(["named_user_id", "first_name"]),
        record({"named_user_id": "ann", "first_name": "First"}),
        schema(["NAMED_USER_ID", "FIRST_NAME", "extra"]),
        record({"NAMED_USER_ID": "ann", "FIRST_NAME": "Last"}),
    )
    result = on_both.run(PROFILES, given)
    assert (result.counts, len(result.requests)) == ({"sent": 1, "skipped": 1}, 1)
    assert on_both.sandbox.named_users["ann"].attributes == {"first_name": "Last"}


def test_a_later_record_that_fails_where_cancels_an_earlier_one(on_both):
    rows = [{"id": 1, "named_user_id": "ann", "status": status} for status in ("paid", "refunded")]
    assert on_both.run({**EVENTS, "where": {"status": "paid"}}, rows).requests == []


def test_where_filters_before_a_natural_key_applies(on_both):
    on_both.run({**VIP, "where": {"plan": "gold"}}, counted([*users(1, plan="gold"), *users(1, plan="free")]))
    assert on_both.tagged("vip") == {"u0"}


def test_a_key_is_the_same_as_a_number_or_as_text(on_both):
    for key in ("7", "7.0", '"7"', '" 7 "'):
        on_both.run(EVENTS, f'{{"id": {key}, "named_user_id": "ann"}}')
    assert len(on_both.sandbox.custom_events) == 1


def test_any_text_can_be_a_key(on_both):
    rows = [
        {"id": key, "named_user_id": "ann"} for key in ("a\0b", "a\0c", "x" * 9000, "x" * 9001, "\tq", "é😀")
    ]
    assert on_both.run(EVENTS, rows).counts == {"sent": 6}
    assert on_both.run(EVENTS, rows).counts == {"unchanged": 6}


def test_a_user_has_left_only_when_no_row_names_them(on_both):
    sync = {**PROFILES, "key": ["id"], "on_remove": "clear"}
    on_both.run(sync, [{"id": each, "named_user_id": "ann", "first_name": "Ann"} for each in (1, 2)])
    assert on_both.run(sync, lines({"id": 1, **DELETED})).requests == []
    on_both.run(sync, [{"id": 2, "named_user_id": "bob", "first_name": "Bob"}])
    assert on_both.sandbox.named_users["ann"].attributes == {}


def test_a_row_with_nothing_to_send_keeps_its_user(on_both):
    sync = {**PROFILES, "mode": "mirror", "on_remove": "uninstall", "max_removed_percent": 100}
    on_both.run(sync, counted(users(2, first_name="Ann")))
    result = on_both.run(sync, counted(users(2, first_name=None)))
    assert (result.counts, len(on_both.sandbox.named_users)) == ({"skipped": 2}, 2)


@pytest.mark.parametrize("key", [[], ["named_user_id"]])
def test_a_rejected_row_has_not_left(on_both, key):
    sync = {**TAGS, "mode": "mirror"}
    rows = users(20, tags="a")
    on_both.run(sync, singer(counted(rows), key))
    rows[0]["tags"] = "x" * 200
    result = on_both.run(sync, singer(counted(rows), key))
    assert (result.counts, len(on_both.tagged("a"))) == ({"rejected": 1, "unchanged": 19}, 20)


def test_remove_mode_acts_once_on_rows_it_never_added(on_both):
    on_both.sandbox.audience.add_named_user("u0").tags["loyalty"] = {"vip", "other"}
    assert on_both.run({**VIP, "mode": "remove"}, users(1)).counts == {"removed": 1}
    assert tags_of(on_both, "u0") == {"other"}
    assert on_both.run({**VIP, "mode": "remove"}, users(1)).requests == []


def test_an_uninstall_comes_last_and_ends_the_other_syncs_interest(on_both):
    others = [
        {**TAGS, "name": "tags", "mode": "mirror", "max_removed_percent": 100},
        {**EVENTS, "name": "events"},
        {"name": "bad", "type": "named_users", "attributes": {"unknown": "tags"}},
    ]
    erase = {"stream": "erase", "type": "named_users", "mode": "remove", "on_remove": "uninstall"}
    model = singer(counted([{"id": name, "named_user_id": name, "tags": "a"} for name in ("ann", "bob")]))
    on_both.run(
        [erase, *others], singer([{"named_user_id": "ann"}], stream="erase") + model, max_rejected_percent=100
    )
    assert set(on_both.sandbox.named_users) == {"bob"}

    on_both.sandbox.project.attributes["unknown"] = "text"
    without_ann = singer(counted([{"id": "bob", "named_user_id": "bob", "tags": "a"}]))
    result = on_both.run(others, without_ann)
    assert [request.path for request in result.requests] == ["/api/named_users/bob"]
    on_both.run(others[1], model)
    assert len(on_both.sandbox.custom_events) == 2


def test_json_attributes_are_sent_again_before_they_expire(on_both, monkeypatch):
    sync = {"type": "named_users", "attributes": ["preferences"]}
    rows = [
        *users(1, preferences={"a": 1}),
        *users(1, 1, preferences={"a": 1, "exp": int(time.time()) + 999}),
    ]
    on_both.run(sync, rows)
    now = time.time()
    for days, paths in ((59, []), (61, ["/api/named_users/u0"]), (62, []), (122, ["/api/named_users/u0"])):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86400)
        assert [request.path for request in on_both.run(sync, lines(state())).requests] == paths


def test_a_stream_forgets_keys_after_seven_days(on_both, monkeypatch):
    now = time.time()
    for days, events in ((0, 1), (6, 1), (8, 2)):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86400)
        on_both.run({**EVENTS, "mode": "stream"}, users(1, id=1))
        assert len(on_both.sandbox.custom_events) == events


def test_a_stream_acts_on_every_record_and_removes_nothing(on_both):
    rows = [*users(1, first_name="Ann"), *users(1, city="Oslo"), *users(1, city="Rome", **DELETED)]
    sync = {"type": "named_users", "mode": "stream", "attributes": "all", "on_remove": "clear"}
    for _ in range(2):
        assert on_both.run(sync, rows).counts == {"sent": 2, "skipped": 1}
    assert on_both.sandbox.named_users["u0"].attributes == {"first_name": "Ann", "city": "Oslo"}


def test_a_changed_key_never_makes_an_upsert_remove(on_both):
    sync = {**PROFILES, "on_remove": "uninstall"}
    on_both.run({**sync, "key": ["a"]}, [{"a": 1, "b": 2, "named_user_id": "ann", "first_name": "Ann"}])
    on_both.run({**sync, "key": ["b"]}, [{"a": 3, "b": 1, "named_user_id": "bob", "first_name": "Bob"}])
    assert set(on_both.sandbox.named_users) == {"ann", "bob"}


def test_a_name_cannot_be_reused_for_another_type(on_both):
    on_both.run(PROFILES, users(1, first_name="Ann"))
    assert "knows this name as a `named_users` sync" in on_both.fail(VIP, counted(users(1))).error


def test_a_deleted_row_that_lacks_part_of_its_key_is_rejected(on_both):
    on_both.run(TAGS, lines(*users(1, tags="a")))
    assert "lacks part of its key" in on_both.fail(TAGS, lines(*users(1, **DELETED))).error
    on_both.run(TAGS, lines(*users(1, tags="a", **DELETED)))
    assert tags_of(on_both, "u0") == set()


def test_clear_with_all_takes_whatever_the_sync_has_set(on_both):
    sync = {"type": "named_users", "mode": "mirror", "attributes": "all", "on_remove": "clear"}
    on_both.run(sync, counted(users(2, city="Oslo")))
    assert "nothing to clear" in on_both.fail({**sync, "mode": "remove", "name": "other"}, users(1)).error
    on_both.run({**sync, "max_removed_percent": 100}, counted([]))
    assert [user.attributes for user in on_both.sandbox.named_users.values()] == [{}, {}]


def test_another_deleted_row_of_a_user_does_not_remove_them(on_both):
    sync = {**VIP, "mode": "upsert", "where": {"plan": "gold"}}
    on_both.run(sync, users(1, plan="gold"))
    assert on_both.run(sync, [*users(1, plan="gold"), *users(1, plan="trial", **DELETED)]).requests == []
    assert on_both.run(sync, users(1, plan="gold", **DELETED)).counts == {"removed": 1}


def test_a_remove_sync_drops_its_old_rejections_with_its_old_key(on_both):
    sync = {**VIP, "mode": "remove"}
    on_both.fail({**sync, "values": {"group": "nope", "tags": "a"}}, users(1, id=1))
    assert on_both.run({**sync, "key": ["id"]}, users(1, id=1)).counts == {"removed": 1}


def test_a_declared_key_is_not_taken_for_the_natural_one_on_the_same_columns(on_both):
    on_both.run(TAGS, users(1, tags="a"))
    declared = singer(users(1, tags="a"), key=["named_user_id", "tags"])
    assert "key has changed" in on_both.fail(TAGS, declared, allow_first_run=False).error


@pytest.mark.parametrize(
    ("sync", "column", "value"),
    [(TAGS, "tags", "vip"), ({**LISTS, "mode": "upsert"}, "lists", "newsletter")],
)
def test_an_upsert_removes_nothing_for_a_column_that_the_record_lacks(on_both, sync, column, value):
    def run(*rows):
        return on_both.run(sync, singer(rows, key=["id"], columns=["id", "named_user_id", column]))

    silent = {"id": 1, "named_user_id": "ann"}
    assert run({**silent, column: value}, silent).counts == {"sent": 1, "skipped": 1}
    assert run(silent).requests == []
    assert len(run({**silent, column: None}).writes) == 1


@pytest.mark.parametrize(
    ("sync", "wrong", "right"),
    [
        (TAGS, {"group": "loyalti", "tags": "vip"}, {"group": "loyalty", "tags": "vip"}),
        (LISTS, {"lists": "newsleter", "scopes": "email"}, {"lists": "newsletter", "scopes": "email"}),
    ],
)
@pytest.mark.parametrize("mode", ["upsert", "mirror"])
def test_a_sync_is_green_once_a_mistyped_group_or_list_is_corrected(on_both, sync, wrong, right, mode):
    sync, rows = {**sync, "mode": mode, "max_removed_percent": 100}, counted(users(3))
    on_both.fail({**sync, "values": wrong}, rows)
    assert on_both.run({**sync, "values": right}, rows).counts == {"sent": 3}
    assert on_both.run({**sync, "values": right}, rows).requests == []


def test_a_user_is_cleared_though_all_once_met_a_column_that_is_no_attribute(on_both):
    sync = {"type": "named_users", "attributes": "all", "on_remove": "clear"}
    on_both.fail(sync, users(1, city="Oslo", oops=1))
    on_both.run(sync, users(1, city="Oslo"))
    assert on_both.run(sync, users(1, **DELETED)).counts == {"removed": 1}
    assert on_both.sandbox.named_users["u0"].attributes == {}


def test_a_removal_from_a_deactivated_group_is_retried(target, sandbox):
    target.run(TAGS, users(1, tags="vip"))
    sandbox.project.tag_groups["loyalty"] = "deactivated"
    assert target.fail(TAGS, users(1, tags="vip", **DELETED)).counts == {"rejected": 1}
    sandbox.project.tag_groups["loyalty"] = "active"
    assert (target.run(TAGS, lines(state())).counts, tags_of(target, "u0")) == ({"removed": 1}, set())


def test_a_clear_with_a_mistyped_attribute_is_retried(target, sandbox):
    sync = {"type": "named_users", "attributes": {"city": "city"}, "on_remove": "clear"}
    target.run(sync, users(1, city="Oslo"))
    target.fail({**sync, "attributes": {"citty": "city"}}, users(1, city="Oslo", **DELETED))
    assert (target.run(sync, lines(state())).counts, sandbox.named_users["u0"].attributes) == (
        {"removed": 1},
        {},
    )


def test_an_empty_list_unsubscribes_though_the_record_has_no_scopes(target):
    sync = {"type": "subscription_lists", "mode": "upsert", "key": ["named_user_id"]}
    columns = ["named_user_id", "lists", "scopes"]
    target.run(sync, users(1, lists="newsletter", scopes="email"))
    target.run(sync, singer(users(1, lists=[]), columns=columns))
    assert target.sandbox.named_users["u0"].subscriptions == {}
