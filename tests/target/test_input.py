"""Rows as people and tools really write them give the same result, or a message that names the cause."""

import gzip
import json
import shutil
import subprocess
from decimal import Decimal
from importlib.resources import files

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from target_airship.input.objects import MAX_BYTES, BadInput, Objects
from tests.target.harness import STATE, counted, lines, record, schema, singer, state, users

SYNC = {"type": "named_users", "attributes": "all"}
VIP = {"type": "tags", "mode": "mirror", "values": {"group": "loyalty", "tags": ["vip"]}}
ROWS = [
    {"named_user_id": "ann", "first_name": "Zoë 😀", "points": 7, "last_purchase": "2024-03-04T05:06:07Z"},
    {"named_user_id": "42", "first_name": 'O"Neil\\', "points": 1.5, "last_purchase": None},
]
EXPECTED = {
    "ann": {"first_name": "Zoë 😀", "points": 7, "last_purchase": "2024-03-04T05:06:07"},
    "42": {"first_name": 'O"Neil\\', "points": Decimal("1.5")},
}
SELECT = """select 'ann' as named_user_id, 'Zoë 😀' as first_name, 7 as points,
    timestamptz '2024-03-04 06:06:07+01' as last_purchase union all select '42', 'O"Neil\\', 1.5, null"""
CLEAN = lines(*ROWS)


def attributes(sandbox):
    return {name: user.attributes for name, user in sandbox.named_users.items()}


def decoded(*blocks):
    objects = Objects()
    found = [each for block in (*blocks, b"") for each in objects.feed(block)]
    objects.finish()
    return found


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.strip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n \n" + CLEAN.replace("\n", "\n\n\t\n"),
        "".join("\ufeff" + lines(row) for row in ROWS),
        "".join(json.dumps(row, indent=2) for row in ROWS),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=4),
        json.dumps(ROWS[:1]) + "\n" + json.dumps(ROWS[1:]),
        lines(*({name.upper(): value for name, value in row.items()} for row in ROWS)),
        lines(ROWS[0], {name.title(): value for name, value in ROWS[1].items()}),
        CLEAN.replace('"42"', "42.0").replace('"ann"', '" ann "').replace(":7,", ':"7",'),
        CLEAN.replace("2024-03-04T05:06:07Z", "2024-03-03 21:06:07.123 -0800"),
        "\ufeff" + singer(ROWS).replace("\n", "\r\n\r\n"),
    ],
)
def test_the_same_rows_written_in_other_ways(target, sandbox, text):
    target.run(SYNC, text)
    assert attributes(sandbox) == EXPECTED


@pytest.mark.parametrize("query", ["row_to_json(t)", "json_agg(t)", "jsonb_pretty(to_jsonb(t))"])
def test_json_from_psql(target, sandbox, postgres, query):
    if not shutil.which("psql"):
        pytest.skip("psql is not installed")
    command = ["psql", postgres.url, "-XAtc", f"select {query} from ({SELECT}) t"]
    target.run(SYNC, subprocess.check_output(command, encoding="utf-8"))
    assert attributes(sandbox) == EXPECTED


@pytest.mark.parametrize("array", ["false", "true"])
def test_json_from_duckdb(target, sandbox, tmp_path, array):
    with duckdb.connect() as connection:
        connection.execute(f"copy ({SELECT}) to '{tmp_path}/rows.json' (format json, array {array})")
    target.run(SYNC, (tmp_path / "rows.json").read_text())
    assert attributes(sandbox) == EXPECTED


@pytest.mark.parametrize("arguments", [["."], ["-c", "."], ["-s", "."], ["-a", "--tab", "."]])
def test_json_from_jq(target, sandbox, arguments):
    if not shutil.which("jq"):
        pytest.skip("jq is not installed")
    target.run(SYNC, subprocess.check_output(["jq", *arguments], input=CLEAN, encoding="utf-8"))
    assert attributes(sandbox) == EXPECTED


@given(st.data(), st.sampled_from([None, 2]), st.booleans(), st.booleans())
def test_any_split_gives_the_same_objects(data, indent, as_array, ascii_only):
    rows = [{"a": "é😀\n\\", "b": [None, True, -12345]}, {}, {"c": {"d": "]"}}]
    pieces = [
        json.dumps(each, indent=indent, ensure_ascii=ascii_only) for each in ([rows] if as_array else rows)
    ]
    text = ("\ufeff" + "\n".join(pieces)).encode()
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)))))
    assert (
        decoded(*(text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))) == rows
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\n{'a': 1}\n" + CLEAN, "Line 4 of the input is not JSON"),
        (CLEAN + '{"a": 1\n' + CLEAN, "in the object that starts on line 3"),
        (CLEAN + "INFO done\n", "Line 3 of the input is not a JSON object"),
        ("named_user_id,first_name\nann,Ann\n", "It looks like CSV"),
        ('"named_user_id";"first_name"\n', "It looks like CSV"),
        ("named_user_id\r\nann\r\nbob\r\n", "It looks like CSV"),
        (" row_to_json \n-------------\n {}\n", "add -A and -t"),
        ('["ann", "bob"]', "Line 1 of the input is not a JSON object"),
        (singer(ROWS) + CLEAN, "is not a Singer message"),
        (lines(record(ROWS[0])), "came before its SCHEMA"),
        (
            CLEAN + '{"a":' + "[" * 100 + "]" * 100 + "}\n",
            "Line 3 of the input holds a record more than 100 levels",
        ),
        ('{"a":' + "[" * 100_000, "more than 100 levels"),
        ('{"a":\n' + "[\n" * 100 + "]" * 100 + "}\n", "more than 100 levels"),
    ],
)
def test_bad_input_stops_the_run_before_anything_is_sent(target, text, message):
    result = target.fail(SYNC, text)
    assert (message in result.error, result.requests) == (True, []), result.error


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_text_that_is_not_utf_8_is_named(encoding):
    with pytest.raises(BadInput, match="Line 1 of the input is not UTF-8"):
        decoded('{"a": "Zoë"}\n'.encode(encoding))


def in_blocks(text):
    return (text[at : at + 65536] for at in range(0, len(text), 65536))


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_long_records_are_read_whatever_their_text_holds(indent):
    rows = [{"a": ['}]\\"[{', {}, "}\n{"] * 100_000}] * 2
    text = "\n".join(json.dumps(row, indent=indent) for row in rows)
    assert decoded(*in_blocks(text.encode())) == rows


@pytest.mark.parametrize("mistake", ['"a" "b"]}\n', '"a]}\n{}\n{}\n', '"a"\n{}\n{}\n', '"a,\n"b"\n]}\n'])
def test_a_mistake_far_into_a_long_record_is_named(mistake):
    text = '{"a": [\n' + '"many words",\n' * 300_000 + mistake
    with pytest.raises(BadInput, match=r"Line 30000[23] of the input is not JSON"):
        decoded(*in_blocks(text.encode()))


def test_a_record_may_be_as_large_and_deep_as_the_limits():
    text = b'{"a":"' + b"x" * (MAX_BYTES - 200 - 14) + b'","b":' + b"[" * 99 + b"]" * 99 + b"}\n"
    assert len(decoded(*in_blocks(text))) == 1
    with pytest.raises(BadInput, match="more than 32 MiB"):
        decoded(text.replace(b'"a"', b'"' + b"a" * 20 + b'"'))


@pytest.mark.parametrize(
    "value", ["NaN", "-Infinity", '"\\ud83d"', '"\\u0000"', "1e99999999999999999999", "9" * 5000]
)
def test_an_unmapped_column_can_never_fail_a_row(on_both, value):
    declared = schema({"named_user_id": {}, "city": {}, "odd": {"type": "string", "format": "date-time"}})
    row = f'{{"type":"RECORD","stream":"rows","record":{{"named_user_id":"ann","city":"X","odd":{value}}}}}\n'
    assert on_both.run({**SYNC, "attributes": ["city"]}, lines(declared) + row).counts == {"sent": 1}


@pytest.mark.parametrize("kind", ["RECORD", "STATE", "SCHEMA", "customer"])
def test_a_row_with_its_own_type_column_is_still_a_row(target, sandbox, kind):
    target.run(
        {**SYNC, "attributes": {"plan": "type"}}, lines({"type": kind, "value": 1, "named_user_id": "ann"})
    )
    assert attributes(sandbox) == {"ann": {"plan": kind}}


def test_the_format_can_be_forced(target):
    assert "set `input_format: json`" in target.fail(SYNC, CLEAN, input_format="singer").error
    sync = {"type": "named_users", "columns": {"named_user_id": "value"}, "attributes": {"plan": "type"}}
    assert target.run(sync, lines({"type": "STATE", "value": "ann"}), input_format="json").counts == {
        "sent": 1
    }


def test_plain_json_feeds_one_stream(target):
    assert "Plain JSON has no stream names" in target.fail([SYNC, {**SYNC, "stream": "other"}], CLEAN).error


def test_a_sync_with_no_name_remembers_nothing(target):
    for _ in range(2):
        assert target.run({**SYNC, "stream": None}, CLEAN).counts == {"sent": 2}
    assert not (target.folder / "ledger.db").exists()


def test_other_streams_are_skipped_with_a_note(target):
    result = target.run(SYNC, singer(ROWS) + singer(ROWS, stream="orders"))
    assert ("no sync names: `orders`" in result.log, result.states) == (True, [STATE])


@pytest.mark.parametrize("mode", ["upsert", "stream"])
def test_records_that_no_sync_reads_fail_the_run(target, mode):
    error = target.fail({**SYNC, "mode": mode}, singer(ROWS, stream="public-rows")).error
    assert "which has `public-rows`; the syncs name `rows`" in error


def test_a_misspelt_stream_beside_a_right_one_fails_its_sync(target):
    syncs = [SYNC, {**SYNC, "stream": "public-Orders"}]
    result = target.fail(syncs, singer(ROWS) + singer(ROWS, stream="public-orders"))
    assert "no stream `public-Orders`. Did you mean `public-orders`?" in result.error


@pytest.mark.parametrize("text", [CLEAN, singer(ROWS)])
@pytest.mark.parametrize(
    "settings",
    [
        {"attributes": ["frist_name"]},
        {"key": ["frist_name"]},
        {"where": {"frist_name": 1}},
        {"columns": {"named_user_id": "frist_name"}},
    ],
)
def test_a_column_that_the_stream_lacks_is_an_error_before_anything_is_sent(target, text, settings):
    result = target.fail({**SYNC, "attributes": ["points"], **settings}, text)
    assert ("no column `frist_name`" in result.error, "mean `first_name`?" in result.error) == (True, True)
    assert result.requests == []


def test_several_identifiers_need_a_choice(target):
    rows = counted([{"named_user_id": "ann", "channel_id": None}])
    assert "Choose with `identifier`" in target.fail(VIP, rows).error
    for choice in (
        {"identifier": "named_user_id"},
        {"columns": {"channel_id": None}},
        {"columns": {"named_user_id": "named_user_id"}},
    ):
        assert target.run({**VIP, "name": "vip", **choice}, rows).sync["rejected"] == 0


def test_the_log_says_what_was_bound_by_name(target):
    sync = {"type": "custom_events", "mode": "stream", "columns": {"value": None}}
    log = target.run(sync, users(1, event_name="x", value="not a number")).log
    assert "columns of the same name: named_user_id, event_name\n" in log


def test_columns_that_differ_only_in_case_must_be_told_apart(target, sandbox):
    rows = [{"named_user_id": "ann", "City": "upper", "city": "lower"}]
    assert "could be any of the columns" in target.fail({**SYNC, "attributes": {"city": "CITY"}}, rows).error
    target.run({**SYNC, "attributes": {"city": "City"}}, rows)
    assert attributes(sandbox) == {"ann": {"city": "upper"}}


def batch(path, rows):
    path.write_bytes(gzip.compress(lines(*rows).encode()))
    encoding = {"format": "jsonl", "compression": "gzip"}
    return {"type": "BATCH", "stream": "rows", "encoding": encoding, "manifest": [path.as_uri()]}


def test_batch_files_keep_their_place_and_pass_through_stream_maps(target, sandbox, tmp_path):
    text = lines(
        schema({"id": {"type": "string"}, "city": {"type": "string"}}),
        record({"id": "ann", "city": "first"}),
        batch(tmp_path / "a b.gz", [{"id": name, "city": "second"} for name in ("ann", "bob", "drop")]),
        record({"id": "bob", "city": "third"}),
    )
    maps = {"rows": {"named_user_id": "id", "id": None, "city": "city.upper()", "__filter__": "id != 'drop'"}}
    target.run(SYNC, text, stream_maps=maps)
    assert attributes(sandbox) == {"ann": {"city": "SECOND"}, "bob": {"city": "THIRD"}}


def test_a_torn_or_missing_batch_file_is_named(target, tmp_path):
    path = tmp_path / "rows.gz"
    text = lines(schema(["named_user_id"]), batch(path, users(1000)), state())
    path.write_bytes(path.read_bytes()[:-20])
    assert "Cannot read the batch file" in target.fail(VIP, text).error
    path.unlink()
    assert "Cannot read the batch file" in target.fail(VIP, text).error


def test_activate_version_before_schema_is_harmless(target):
    assert target.run(
        SYNC, lines({"type": "ACTIVATE_VERSION", "stream": "rows", "version": 1}) + singer(ROWS)
    ).states


STANDARD_FILES = sorted(
    (
        path
        for path in files("singer_sdk.testing.target_test_streams").iterdir()
        if path.name.endswith(".singer")
    ),
    key=str,
)
STANDARD_ERRORS = {
    "record_before_schema": "came before its SCHEMA",
    "record_missing_key_property": "Column `id` is empty",
    "record_missing_required_property": "Column `id` is empty",
    "schema_no_properties": "no column `id`",
}


@pytest.mark.parametrize("path", STANDARD_FILES, ids=lambda path: path.name)
def test_the_sdks_standard_input_files(target, sandbox, path):
    messages = [json.loads(line) for line in path.read_text().splitlines()]
    schemas = {
        each["stream"]: each["schema"].get("properties", {}) for each in messages if each["type"] == "SCHEMA"
    }
    ids = {
        name: next((column for column in columns if column.lower() in ("id", "_id")), "id")
        for name, columns in schemas.items()
    }
    syncs = [
        {"stream": name, "type": "tags", "mode": "upsert", "columns": {"named_user_id": column}}
        | {"values": {"group": "crm", "tags": [name]}}
        for name, column in ids.items()
    ]
    result = target.attempt(syncs, path.read_text())
    if expected := STANDARD_ERRORS.get(path.name.removesuffix(".singer")):
        assert expected in result.error
        return
    assert result.error is None
    assert result.states == [each["value"] for each in messages if each["type"] == "STATE"][-1:]
    for name, column in ids.items():
        records = (each["record"] for each in messages if each["type"] == "RECORD" and each["stream"] == name)
        assert target.tagged(name, "crm") == {str(row[column]) for row in records}
