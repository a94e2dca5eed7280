"""Stream maps change rows, and never what the guards promise about them."""

from decimal import Decimal

import pytest

from target_airship.input.maps import Maps
from tests.target.harness import TEMPLATE, counted, lines, singer, users

SYNC = {"type": "named_users", "attributes": "all"}
VIP = {"type": "tags", "mode": "mirror", "values": {"group": "loyalty", "tags": ["vip"]}}
WELCOME = {"type": "templated_push", "values": {"template_id": TEMPLATE}}


def model(count, **columns):
    rows = [{"id": row["named_user_id"], **row} for row in users(count, **columns)]
    return singer(counted(rows), key=["id"])


def test_stream_maps_and_flattening_work_on_plain_json(target, sandbox):
    settings = {
        "stream_maps": {"rows": {"plan": "'gold'"}},
        "flattening_enabled": True,
        "flattening_max_depth": 1,
    }
    target.run(
        {**SYNC, "attributes": {"city": "home__city", "plan": "plan"}},
        lines(*users(1, home={"city": "Oslo"})),
        **settings,
    )
    assert sandbox.named_users["u0"].attributes == {"city": "Oslo", "plan": "gold"}


def test_rows_that_a_stream_map_filters_still_count_as_read(target):
    sync = {**VIP, "name": "vip"}
    target.run(sync, counted(users(10)))
    target.run(sync, counted(users(10)), stream_maps={"rows": {"__filter__": "named_user_id != 'u0'"}})
    assert len(target.tagged("vip")) == 9


def test_a_failing_stream_map_is_one_message(target):
    assert (
        "stream map of `rows` failed"
        in target.fail(SYNC, users(1), stream_maps={"rows": {"x": "nope + 1"}}).error
    )


@pytest.mark.parametrize(
    ("sync", "before", "after"),
    [
        (WELCOME, {"__filter__": "country == 'NO'"}, {}),
        ({**WELCOME, "where": {"country": "NO"}}, {}, {"country": "'NO'"}),
        (WELCOME, {}, {"id": "md5(id)"}),
        (WELCOME, {"id": "md5(config['salt'] + id)"}, {"id": "md5(config['salt'] + id)"}),
    ],
)
def test_a_changed_map_does_not_make_old_rows_look_new(target, sandbox, sync, before, after):
    def rows(size):
        """The first is in Norway, so that every first run has a row to record."""
        return singer(
            counted(
                [
                    {"id": f"k{n}", **user, "country": "SE" if n else "NO"}
                    for n, user in enumerate(users(size))
                ]
            ),
            ["id"],
        )

    target.run(sync, rows(3), stream_maps={"rows": before}, stream_map_config={"salt": "a"})
    changed = {"stream_maps": {"rows": after}, "stream_map_config": {"salt": "b"}}
    refused = target.fail(sync, rows(3), allow_first_run=False, **changed)
    assert "so its history may not apply" in refused.error
    assert target.command(sync, "--approve", "rows", **changed).returncode == 0
    for size in (3, 4):
        target.run(sync, rows(size), allow_first_run=False, **changed)
    assert [push.payload["audience"] for push in sandbox.pushes] == [{"named_user": "u3"}]


def test_a_map_of_other_columns_can_change_freely(target):
    target.run(WELCOME, model(3, city="Oslo"))
    maps = {"rows": {"id": "id", "city": "city.upper()"}}
    result = target.run(WELCOME, model(4, city="Oslo"), allow_first_run=False, stream_maps=maps)
    assert result.counts == {"sent": 1, "unchanged": 3}


@pytest.mark.parametrize(
    ("more", "counts"), [({"__else__": "__NULL__"}, {"skipped": 1}), ({"_sdc_deleted_at": None}, {"sent": 1})]
)
def test_a_deleted_row_stays_deleted_unless_the_map_names_its_marker(target, more, counts):
    maps = {"rows": {"id": "id", "named_user_id": "named_user_id", **more}}
    given = model(1, _sdc_deleted_at="2024-01-01")
    assert target.run({**WELCOME, "initial": "send"}, given, stream_maps=maps).counts == counts


@pytest.mark.parametrize(
    ("attribute", "expression", "sent"),
    [
        ("points", "cents / 100", Decimal("19.99")),
        ("points", "float(cents) / 3", Decimal("666.3333333333334")),
        ("last_purchase", "datetime.datetime(2024, 3, 4, 5, 6, 7)", "2024-03-04T05:06:07"),
        ("last_purchase", "datetime.date(2024, 3, 4)", "2024-03-04T00:00:00"),
    ],
)
def test_a_computed_value_is_like_one_from_json(target, sandbox, attribute, expression, sent):
    maps = {"rows": {attribute: expression, "cents": None}}
    target.run(SYNC, users(1, cents=1999), stream_maps=maps)
    assert sandbox.named_users["u0"].attributes == {attribute: sent}


def test_a_computed_value_that_json_cannot_hold_is_named(target):
    maps = {"rows": {"city": "datetime.timedelta(1)"}}
    assert "gives a `timedelta`" in target.fail(SYNC, users(1), stream_maps=maps).error


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        ({"row": {"__filter__": "False"}}, "no sync has `stream: row`. Did you mean `rows`?"),
        ({"rows": {"__alias__": "other"}}, "no sync has `stream: other`"),
        ({"rows": None}, "`stream_maps` removes or renames `rows`"),
        ({"__else__": "__NULL__"}, "`stream_maps` removes or renames `rows`"),
    ],
)
@pytest.mark.parametrize("written", [singer(users(1, city="Oslo")), lines(*users(1, city="Oslo"))])
def test_a_map_that_misses_its_sync_fails_the_run(target, maps, message, written):
    result = target.fail(SYNC, written, stream_maps=dict(maps))
    assert (message in result.error, result.requests) == (True, []), result.error


@pytest.mark.parametrize(
    "maps",
    [
        {"public-*": {"__alias__": "__stream_name__.replace('public-', '')"}},
        {"public-rows": {"__alias__": "rows"}},
        {"rows": {"__source__": "public-rows"}, "public-rows": None},
    ],
)
def test_a_map_can_rename_a_stream_for_its_sync(target, maps):
    given = singer(users(1, city="Oslo"), stream="public-rows")
    assert target.run(SYNC, given, stream_maps=maps).counts == {"sent": 1}


def test_a_map_that_takes_the_place_of_a_filter_does_not_make_old_rows_look_new(target):
    maps = {"*": {"__filter__": "country == 'NO'"}}
    target.run(WELCOME, model(3, country="SE"), stream_maps=maps)
    replaced = {**maps, "rows": {"country": "country.lower()"}}
    assert (
        target.fail(WELCOME, model(3, country="SE"), stream_maps=replaced, allow_first_run=False).requests
        == []
    )


@pytest.mark.parametrize(
    "maps",
    [
        {"row": {"__alias__": "rows", "__filter__": "False"}},
        {"rows": {"__source__": "row", "__filter__": "False"}},
        {"rows": {"__source__": "rows", "__filter__": "False"}},
    ],
)
def test_a_stream_that_would_get_past_its_filter_fails_the_run(target, maps):
    result = target.fail(SYNC, users(1, city="Oslo"), stream_maps=maps)
    assert ("would get past the `__filter__`" in result.error, result.requests) == (True, [])


@pytest.mark.parametrize("null", [None, "__NULL__"])
def test_else_null_leaves_out_what_is_not_mapped(target, sandbox, null):
    maps = {"rows": {"__source__": "rows", "__filter__": "city == 'Oslo'"}, "__else__": null}
    target.run(SYNC, [*users(1, city="Oslo"), *users(1, 1, city="Rome")], stream_maps=maps)
    assert list(sandbox.named_users) == ["u0"]


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        ({"__else__": "keep"}, "`stream_maps.__else__` must be null"),
        ({"rows": {"__filtre__": "False"}}, "Did you mean `__filter__`?"),
        ({"rows": {"__alias__": None}}, "must be a stream's name"),
        ({"rows": "all"}, "must be an object of rules"),
    ],
)
def test_a_malformed_map_is_one_message(target, maps, message):
    assert message in target.fail(SYNC, users(1, city="Oslo"), stream_maps=maps).error


def test_flattening_without_a_depth_is_one_message(target):
    assert "flattening_max_depth is required" in target.fail(SYNC, users(1), flattening_enabled=True).error


@pytest.mark.parametrize("settings", [{}, {"stream_maps": {}}, {"flattening_enabled": False}])
def test_without_maps_no_record_goes_through_the_sdk(target, monkeypatch, settings):
    monkeypatch.delattr(Maps, "apply")
    assert target.run(SYNC, users(1, city="Oslo"), **settings).counts == {"sent": 1}
