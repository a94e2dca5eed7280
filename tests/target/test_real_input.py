"""What popular taps really write. The shapes come from their source code; tests/integration runs some of them."""

import json
import threading
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import msgspec
import pytest

from target_airship.input.layout import Layout, positions
from target_airship.input.objects import BadInput, Objects
from target_airship.input.router import Router
from target_airship.rows import dates
from target_airship.rows.deletion import is_deleted
from target_airship.rows.errors import BadRow
from target_airship.rows.identifiers import comparable
from tests.target.harness import STATE, TEMPLATE, counted, lines, record, schema, singer, state, users

PROFILES = {"type": "named_users", "attributes": "all"}
TAG = {"type": "tags", "mode": "upsert", "values": {"group": "loyalty", "tags": ["vip"]}}
MIRROR = TAG | {"mode": "mirror", "max_removed_percent": 100}
TRUSTING = MIRROR | {"trust_end_of_input": True}
WELCOME = {"type": "templated_push", "initial": "skip", "values": {"template_id": TEMPLATE}}
DECIMAL = {"type": ["null", "string"], "format": "singer.decimal"}
UUID = "0a1b2c3d-0000-4000-8000-00000000abcd"


def attributes(sandbox):
    return {name: user.attributes for name, user in sandbox.named_users.items()}


def messaged(sandbox):
    return [push.payload["audience"]["named_user"] for push in sandbox.pushes]


def bookmark(stream="rows", **keys):
    return state({"currently_syncing": stream, "bookmarks": {stream: keys}})


def activate(version=1):
    return {"type": "ACTIVATE_VERSION", "stream": "rows", "version": version}


def table(rows, version=1):
    return [record(row) | {"version": version} for row in rows]


def evidence(*messages):
    router = Router(["rows"], "auto", None, threading.Event())
    router.route(json.loads(json.dumps(messages)))
    router.end(began=True, torn=False)
    return router.streams["rows"].evidence


def from_now(**span):
    return (datetime.now(UTC) + timedelta(**span)).isoformat()


@pytest.mark.parametrize("column", ["deleted_at", "_sdc_deleted_at"])
def test_a_placeholder_for_never_deletes_nobody(column):
    zeros = ["0000-00-00 00:00:00", "0000-00-00", "0001-01-01T00:00:00+14:00", "1753-01-01", "1899-12-30"]
    zeros += [
        "1900-01-01T00:00:00Z",
        "1970-01-01T00:00:00Z",
        "1970-01-01 08:00:00",
        "1969-12-31T16:00:00-08:00",
    ]
    zeros += ["01/01/1900", "01.01.1900", -62135596800, "0", Decimal("0.0"), "-infinity"]
    zeros += ["0.0", "00000000", "00/00/00", "00:00:00", "19000101"]
    futures = [
        "9999-12-31T23:59:59Z",
        "9999-12-31T23:59:59.999999-08:00",
        "2999-01-01",
        "12/31/9999",
        "31-DEC-9999",
    ]
    futures += ["infinity", 253402300799, 253402300799999, 2**63 - 1, 99991231235959, from_now(hours=49)]
    futures += ["99991231", 99991231, "99991231T235959Z"]
    nulls = ["NULL", "None", "NaT", "\\N", Decimal("NaN"), " ", "<NA>", "#N/A", "(null)", "undefined"]
    assert [value for value in (*zeros, *futures, *nulls) if is_deleted(value, column)] == []


@pytest.mark.parametrize("column", ["deleted_at", "_sdc_deleted_at"])
def test_a_real_time_or_a_flag_deletes(column):
    times = [
        "2026-02-03T04:05:06-08:00+00:00",
        "1999-12-31",
        from_now(hours=47),
        20260203040506,
        "202602030405",
    ]
    epochs = [1770091506 * 1000**power for power in range(4)] + [Decimal("1770091506.25")]
    assert [value for value in (*times, *epochs, True, 1, "Y") if not is_deleted(value, column)] == []


@pytest.mark.parametrize(
    "value",
    [
        "03/02/2026 04:05",
        "2026-02-03 04:05:06 PST",
        "Tue Feb 03 04:05:06 +0000 2026",
        "Feb 03 04:05 -0800 2026",
        "20260203",
        "20260203T040506Z",
    ],
)
def test_any_spelling_deletes_in_the_taps_column_but_is_not_guessed_in_the_users(value):
    assert is_deleted(value, "_SDC_DELETED_AT")
    with pytest.raises(BadRow, match="cannot say if the row is deleted"):
        is_deleted(value, "gone")


@pytest.mark.parametrize("value", [-1, "active", "\0", "31-DEC-99"])
def test_what_may_be_no_time_at_all_is_not_guessed_in_the_taps_column_either(value):
    with pytest.raises(BadRow, match="cannot say if the row is deleted"):
        is_deleted(value, "_sdc_deleted_at")


def test_a_placeholder_is_no_time_at_which_something_happened():
    given = ["1970-01-01", "0001-01-01T00:00:00Z", "9999-12-31 23:59:59", "2026-02-03 04:05:06+01"]
    assert [*map(dates.event_date, given)] == [None, None, None, "2026-02-03T03:05:06"]


def test_only_the_deleted_rows_leave(target):
    sync = TAG | {"deleted_column": "gone"}
    target.run(sync, users(20, gone=None, _sdc_deleted_at=None))
    rows = [*users(1, gone="9999-12-31T23:59:59Z"), *users(1, 1, _sdc_deleted_at="03/02/2026 04:05")]
    target.run(sync, rows)
    assert target.tagged("vip") == {f"u{number}" for number in range(20)} - {"u1"}


@pytest.mark.parametrize(
    ("position", "marker"), [("_sdc_lsn_value", "_sdc_lsn_deleted_at"), ("_ab_cdc_lsn", "_ab_cdc_deleted_at")]
)
@pytest.mark.parametrize("maps", [{}, {"rows": {"named_user_id": "named_user_id", "__else__": None}}])
def test_other_names_for_the_deletion_column(target, position, marker, maps):
    columns = {name: {"type": "string"} for name in ("named_user_id", position, marker)}
    target.run(TAG, singer(users(20, **{position: "1", marker: None}), columns=columns), stream_maps=maps)
    deleted = users(1, **{position: "2", marker: "2026-02-03T04:05:06Z"})
    target.run(TAG, singer(deleted, columns=columns), stream_maps=maps)
    assert target.tagged("vip") == {f"u{number}" for number in range(1, 20)}


@pytest.mark.parametrize("zones", ["-08:00+00:00", "-08:00Z", ".000-0800+00:00"])
def test_the_first_of_two_zones_counts(zones):
    assert dates.date(f"2026-02-03T04:05:06{zones}") == "2026-02-03T12:05:06"
    assert dates.date("2026-02-03T04:05:06+00:00+00:00") == "2026-02-03T04:05:06"


@pytest.mark.parametrize("zero", ["0000-00-00", "0000-00-00 00:00:00", "0000-00-00T00:00:00+00:00"])
def test_mysqls_zero_date_is_an_empty_value(target, sandbox, zero):
    target.run(PROFILES, users(1, city="Oslo", birthdate=zero))
    assert attributes(sandbox) == {"u0": {"city": "Oslo"}}


@pytest.mark.parametrize("key", [["__sdc_row"], ["_sdc_path", "_sdc_line_number"], ["_SMART_SOURCE_LINENO"]])
def test_a_row_inserted_at_the_top_of_a_file_is_the_new_one(target, sandbox, key):
    def sheet(*names):
        rows = [{"named_user_id": name, **dict.fromkeys(key, at)} for at, name in enumerate(names, 2)]
        return singer(counted(rows), key)

    target.run(WELCOME, sheet("ann", "bob"))
    target.run(WELCOME, sheet("new", "ann", "bob"))
    assert messaged(sandbox) == ["new"]
    assert positions(key) == key[-1:]


def test_events_from_a_file_ask_for_a_key(target):
    rows = users(1, event_name="paid", __sdc_row=2)
    result = target.fail({"type": "custom_events"}, singer(rows, ["__sdc_row"]))
    assert ("`key`" in result.error, result.requests) == (True, [])


def test_a_layout_that_an_older_ledger_stored_still_opens():
    stored = (
        b'{"columns":["a"],"dates":[],"objects":[],"key_properties":["a"],"from_singer":true,"declared":true}'
    )
    assert msgspec.json.decode(stored, type=Layout) == Layout.of_schema({"properties": {"a": {}}}, ["a"])


def test_all_leaves_out_the_taps_own_columns_but_they_can_be_named(target, sandbox):
    rows = users(1, city="Oslo", __sdc_sheet_id=1, _etl_tstamp=2, _smart_source_file="a.csv")
    target.run(PROFILES, rows)
    assert attributes(sandbox) == {"u0": {"city": "Oslo"}}
    target.run(PROFILES | {"attributes": {"plan": "_smart_source_file"}}, rows)
    assert attributes(sandbox)["u0"]["plan"] == "a.csv"


@pytest.mark.parametrize("wanted", [Decimal("19.9"), "19.90"])
@pytest.mark.parametrize("maps", [{}, {"rows": {"city": "'at ' + points"}}])
def test_decimals_written_as_text_are_numbers(target, sandbox, wanted, maps):
    rows = [{"named_user_id": name, "points": "19.90"} for name in ("42.00", "9007199254740993", "007", "x")]
    text = singer([*rows, *users(1, points="5")], columns={"named_user_id": DECIMAL, "points": DECIMAL})
    target.run(PROFILES | {"where": {"points": wanted}}, text, stream_maps=maps)
    expected = {"points": Decimal("19.90")} | ({"city": "at 19.90"} if maps else {})
    assert attributes(sandbox) == dict.fromkeys(("42", "9007199254740993", "007", "x"), expected)


@pytest.mark.parametrize(
    ("wanted", "found"), [(1, "yes"), ("1", "yes"), (True, "yes"), (0, "no"), ([0], "no")]
)
@pytest.mark.parametrize("write", [singer, lambda rows: lines(*rows)])
def test_a_number_in_where_matches_a_boolean(target, wanted, found, write):
    rows = [
        {"named_user_id": name, "paid": paid} for name, paid in (("yes", True), ("no", False), ("-", None))
    ]
    target.run(TAG | {"where": {"paid": wanted}}, write(rows))
    assert target.tagged("vip") == {found}


def test_a_uuid_is_one_key_in_any_case(target, sandbox):
    def orders(*ids):
        return singer(
            counted([{"named_user_id": f"u{at}", "id": each} for at, each in enumerate(ids)]), ["id"]
        )

    target.run(WELCOME, orders(UUID, "order-a"))
    target.run(WELCOME, orders(UUID.upper(), "ORDER-A"))
    assert messaged(sandbox) == ["u1"]
    assert comparable(f" {UUID.upper()} ") == UUID


def test_a_named_user_that_is_a_uuid_keeps_its_case(target):
    target.run(TAG, [{"named_user_id": UUID}, {"named_user_id": UUID.upper()}])
    assert target.tagged("vip") == {UUID, UUID.upper()}


IDS = schema(["named_user_id"], ["named_user_id"], bookmark_properties=[])
RESUMED = {
    "pipelinewise-tap-postgres": [IDS, bookmark(version=1, xmin=731)],
    "tap-postgres, whose bookmark has another name": [IDS, bookmark("shop-public-rows", version=1, xmin=731)],
    "tap-mysql": [bookmark(max_pk_values={"id": 20}, last_pk_fetched={"id": 5}), IDS, activate()],
}


@pytest.mark.parametrize("tap", RESUMED)
@pytest.mark.parametrize("sync", [MIRROR, TRUSTING])
def test_a_resumed_table_removes_nothing(target, tap, sync):
    target.run(sync, counted(users(20)))
    target.fail(sync, lines(*RESUMED[tap], *table(users(15, 5)), activate(), bookmark(version=1)))
    assert len(target.tagged("vip")) == 20


def test_a_version_that_an_earlier_run_began_removes_nothing(target):
    target.run(TAG, lines(IDS, *table(users(20))))
    assert "--full-refresh" in target.fail(MIRROR, lines(IDS, *table(users(15, 5)), activate())).error
    assert len(target.tagged("vip")) == 20
    target.run(MIRROR, lines(IDS, *table(users(19), 2), activate(2)))
    assert len(target.tagged("vip")) == 19


def test_a_place_saved_on_the_way_or_for_another_stream_spoils_no_proof():
    first, rest = table(users(1)), table(users(1, 1))
    other = [schema(["id"], stream="other"), bookmark("other", xmin=5, lsn=9)]
    other += [schema(["id"], stream="old-rows")]
    last = bookmark("old-rows", lsn=9)
    seen = evidence(*other, IDS, *first, bookmark(version=1, xmin=731), *rest, activate(), last)
    assert seen.why_not_whole(trusted=False, empty=False) is None


@pytest.mark.parametrize(
    ("opening", "is_whole"),
    [
        ([], False),
        ([bookmark(version=1, page=3)], False),
        ([bookmark(version=1, page=3), activate()], False),
        ([bookmark(version=1, xmin=None, last_replication_method="FULL_TABLE")], True),
        ([activate()], True),
    ],
)
def test_a_version_that_an_earlier_run_saw_must_show_its_beginning(opening, is_whole):
    seen = evidence(IDS, *opening, *table(users(2)), activate())
    assert seen.why_not_whole(trusted=False, empty=False) is None
    seen.earlier_version = 1
    why = seen.why_not_whole(trusted=False, empty=False)
    assert why is None if is_whole else "--full-refresh" in why


ONE = record({"named_user_id": "u0"})
LOGS = {
    "tap-mysql": [IDS, ONE, bookmark(log_file="binlog.000002", log_pos=4, version=1)],
    "tap-mysql, with no change": [IDS, bookmark(log_file="binlog.000002", log_pos=4)],
    "tap-mysql, whose bookmark has another name": [
        IDS,
        state({"currently_syncing": None, "bookmarks": {"shop-rows": {"log_pos": 4}}}),
    ],
    "tap-postgres, on a table that a loader filled": [
        schema(["named_user_id", "_sdc_lsn", "_sdc_batched_at"]),
        ONE,
        bookmark(replication_key=None, replication_key_value=26375872),
    ],
    "tap-mssql": [schema(["named_user_id", "_sdc_lsn_value"]), ONE, activate()],
    "tap-postgres": [schema(["named_user_id", "_sdc_lsn", "_sdc_deleted_at"]), ONE],
    "tap-airbyte": [schema(["named_user_id", "_ab_cdc_cursor"]), ONE],
}
INCREMENTS = {
    "tap-mysql, before any STATE": [IDS, record({"named_user_id": "u0", "_sdc_deleted_at": None})],
    "a replication key that only STATE shows": [IDS, ONE, bookmark(replication_key_value=7)],
    "the same, with a version": [IDS, ONE, activate(), bookmark(version=1, replication_key_value=7)],
    "tap-s3-csv": [IDS, ONE, bookmark(modified_since="2026-01-01T00:00:00Z")],
    "tap-bigquery": [IDS, ONE, bookmark(last_update="2026-01-01T00:00:00Z")],
}


@pytest.mark.parametrize("tap", LOGS | INCREMENTS)
def test_trust_does_not_make_an_increment_whole(target, tap):
    target.run(TRUSTING, users(20))
    messages = (LOGS | INCREMENTS)[tap]
    target.fail(TRUSTING, lines(*messages))
    assert len(target.tagged("vip")) == 20
    seen = evidence(*messages)
    assert (seen.change_capture, seen.confirms_early) == (tap in LOGS, tap == "tap-postgres")
    assert "`upsert`" in seen.why_not_whole(trusted=True, empty=False)


def test_a_stream_map_that_merges_streams_hides_no_increment(target):
    target.run(TRUSTING, users(20))
    text = singer(users(1), stream="a") + singer(users(1, 1), stream="b", bookmark_properties=["at"])
    target.fail(TRUSTING, text, stream_maps={name: {"__alias__": "rows"} for name in "ab"})
    assert len(target.tagged("vip")) == 20


@pytest.mark.parametrize(
    "columns", [["_sdc_lsn", "_sdc_batched_at"], ["_AB_CDC_LSN", "_AIRBYTE_EXTRACTED_AT"]]
)
def test_a_loaded_copy_is_change_capture_only_if_it_is_read_from_a_log(columns):
    copy = evidence(schema(["named_user_id", "_sdc_deleted_at", *columns]), ONE)
    assert (copy.why_not_whole(trusted=True, empty=False), copy.confirms_early) == (None, False)
    assert evidence(schema(["named_user_id", *columns], bookmark_properties=columns[:1]), ONE).change_capture


@pytest.mark.parametrize(("lsn", "is_whole"), [(None, True), (7, False)])
def test_a_first_run_can_record_the_copy_that_starts_a_log(lsn, is_whole):
    seen = evidence(schema(["named_user_id", "_sdc_lsn"]), record({"named_user_id": "u0", "_sdc_lsn": lsn}))
    assert (seen.why_not_whole(trusted=True, empty=False, mirror=False) is None) is is_whole


@pytest.mark.parametrize(("opening", "is_whole"), [([activate()], True), ([], False)])
def test_only_a_logs_first_load_proves_anything_by_its_version(opening, is_whole):
    seen = evidence(schema(["named_user_id", "_sdc_lsn_value"]), *opening, ONE, activate())
    assert (seen.why_not_whole(trusted=True, empty=False, mirror=False) is None) is is_whole


def test_the_advice_to_trust_warns():
    advice = evidence(IDS, ONE).why_not_whole(trusted=False, empty=False)
    assert "`trust_end_of_input: true` on the sync instead. Never set it for a tap that sends only" in advice


@pytest.mark.parametrize("write", [singer, lambda rows: lines(*rows)])
def test_debeziums_placeholder_leaves_a_column_as_it_is(target, sandbox, write):
    sync = PROFILES | {"on_empty": "remove"}
    target.run(sync, write(users(1, city="Oslo", plan="free")))
    target.run(
        sync, write([*users(1, city="__debezium_unavailable_value", plan="paid"), *users(1, 1, city="X")])
    )
    assert attributes(sandbox)["u0"] == {"city": "Oslo", "plan": "paid"}


@pytest.mark.parametrize("unchanged", [{}, {"city": "__debezium_unavailable_value"}])
def test_a_change_that_leaves_a_column_out_keeps_the_one_before_it(target, sandbox, unchanged):
    target.run(PROFILES, [*users(1, city="Oslo", plan="free"), *users(1, plan="paid", **unchanged)])
    assert attributes(sandbox) == {"u0": {"city": "Oslo", "plan": "paid"}}


def test_a_position_is_refused_as_the_syncs_key(target):
    result = target.fail(WELCOME | {"key": ["__sdc_row"]}, counted(users(1, __sdc_row=2)))
    assert ("position" in result.error, result.requests) == (True, [])


@pytest.mark.parametrize("spell", [str.upper, str.lower, str.title])
@pytest.mark.parametrize("aside", ["METRIC", "telemetry"])
def test_unknown_types_are_passed_over_and_case_is_ignored(target, sandbox, spell, aside):
    metric = {"type": aside, "value": 1}
    messages = [metric, schema(["named_user_id", "city"]), metric, record(users(1, city="Oslo")[0]), state()]
    result = target.run(PROFILES, lines(*(each | {"type": spell(each["type"])} for each in messages)))
    assert (attributes(sandbox), result.states) == ({"u0": {"city": "Oslo"}}, [STATE])
    assert result.log.count(f"unknown type `{aside.upper()}`") == 1


def test_a_metric_long_before_the_schema_decides_nothing():
    router = Router(["rows"], "auto", None, threading.Event())
    for message in ({"type": "METRIC", "value": 1}, IDS, ONE):
        router.route([message])
    assert (router.is_singer, router.streams["rows"].records) == (True, 1)


@pytest.mark.parametrize("kind", ["METRIC", "LOG", "state"])
def test_rows_with_such_a_type_are_still_rows(target, sandbox, kind):
    target.run(PROFILES | {"attributes": {"plan": "type"}}, lines(*users(1, type=kind)))
    assert attributes(sandbox) == {"u0": {"plan": kind}}


def test_rows_forced_to_be_messages_are_not_passed_over_in_silence(target):
    error = target.fail(PROFILES, lines(*users(1, type="customer")), input_format="singer").error
    assert "set `input_format: json`" in error


@pytest.mark.parametrize("name", ["\ufeffcity", '\ufeff"city"', "\xef\xbb\xbfcity", " city"])
@pytest.mark.parametrize("given", ["all", ["city"]])
@pytest.mark.parametrize("write", [singer, lambda rows: lines(*rows)])
def test_a_column_with_a_byte_order_mark_or_a_space_matches(target, sandbox, name, given, write):
    target.run(PROFILES | {"attributes": given}, write(users(1, **{name: "Oslo"})))
    assert attributes(sandbox) == {"u0": {"city": "Oslo"}}


def test_stream_maps_and_keys_do_not_see_the_mark(target, sandbox):
    rows = [{"\ufeffid": "ann"}, {"id": "bob"}]  # From two files.
    text = singer(rows, ["\ufeffid"], columns={"\ufeffid": {"type": "string"}})
    target.run(TAG, text, stream_maps={"rows": {"named_user_id": "id"}})
    assert target.tagged("vip") == {"ann", "bob"}


@pytest.mark.parametrize("kind", [{}, {"last_purchase": "date"}, {"last_purchase": "text"}])
def test_mongodbs_wrappers_are_named(target, kind):
    rows = users(1, last_purchase={"$date": "2026-02-03T04:05:06Z"})
    assert target.fail(PROFILES | {"attribute_types": kind}, rows).requests == []
    assert "`last_purchase` is in MongoDB's Extended JSON" in target.rejects[0]["reason"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Connecting to the database, please wait\n", "standard error"),
        (b'Loaded 3 tables,2 views\n{"type":"STATE","value":{}}\n', "standard error"),
        (b'{"a":1}\nred,green,blue\n', "standard error"),
        (b"2026-02-03 04:05:06,123 INFO start\n2026-02-03 04:05:06,124 INFO go\n", "standard error"),
        (b"id, name\nann, Ann\n", "looks like CSV"),
        (b"id\tname\nann\tAnn\n", "looks like CSV"),
        (b"PK\x03\x04\x14\x00\x06\x00\x08\x00\xa4\x9c", "Excel workbook"),
        (b"\x1f\x8b\x08\x00", "gunzip"),
        (b"PAR1\x15\x04", "Parquet"),
    ],
)
def test_what_is_not_json_is_named(data, cause):
    with pytest.raises(BadInput, match=cause):
        Objects().feed(data)
