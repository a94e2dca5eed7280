"""One line in, one record out."""

import json
import re
from datetime import datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tap_airship_rtds import events
from tap_airship_rtds.parse import KeepAlive, NotAnEvent, parse
from tap_airship_rtds.repair import DEEPEST
from tap_airship_rtds.rows import SCHEMA
from tap_airship_rtds.stdout import encode_lines
from tests.tap.harness import VALIDATOR, loads

TIMES = [name for name, rule in SCHEMA["properties"].items() if "format" in rule]


def record(line: bytes | str | dict) -> dict:
    text = json.dumps({"id": "1"} | line) if isinstance(line, dict) else line
    [row] = parse((text.encode() if isinstance(text, str) else text) + b"\n")
    return checked(row)


def checked(row) -> dict:
    """What a target would see, which must be fit for the schema and for PostgreSQL."""
    [line] = encode_lines([row]).splitlines()
    result = json.loads(line.decode(), parse_float=Decimal, parse_constant=pytest.fail)
    VALIDATOR.validate(result)
    assert all(datetime.fromisoformat(result[name]).tzinfo for name in TIMES if result[name])
    assert scrubbed(result) == result
    return result


def scrubbed(value):
    match value:
        case str():
            return re.sub("[\0\ud800-\udfff]", "\ufffd", value)
        case list():
            return list(map(scrubbed, value))
        case dict():
            return {scrubbed(key): scrubbed(item) for key, item in value.items()}
    return value


def push(label: str, day: int) -> dict:
    names = {name: f"{label} {name}" for name in ("push_id", "group_id", "experiment_id")}
    return names | {
        "variant_id": day,
        "campaigns": {"categories": [label]},
        "time": f"2026-01-0{day}T00:00:00Z",
    }


BODY_TEXTS = (
    *("session_id", "name", "source", "transaction", "customer_id", "interaction_id", "interaction_type"),
    *("type", "app_defined_id", "button_id", "button_description", "button_group", "resource", "payload"),
    *("event_type", "status", "reason", "scope"),
)
DETAILS = {name: f"the {name}" for name in BODY_TEXTS} | {
    "value": 7,
    "properties": {"original_url": "the url"},
    "open_tracking": True,
    "click_tracking": False,
    "decay": True,
    "enrolled": ["joined"],
    "canceled": ["left"],
    "current": ["held"],
    "identifiers": {"address": "b"},
    "alerting": True,
    "trimmed": False,
    "duration": 8,
    "time_sent": "2026-01-06T00:00:00Z",
    "time_expired": "2026-01-07T00:00:00Z",
}
ATTRIBUTES = {name: f"the {name}" for name in events.Attributes.__struct_fields__ if name != "push_opt_in"}
ENVELOPE = {
    "id": "the id",
    "type": "OPEN",
    "offset": "the offset",
    "occurred": "2026-01-04T00:00:00Z",
    "processed": "2026-01-05T00:00:00Z",
}
FULL_EVENT = ENVELOPE | {
    "user": {"named_user_id": "ann", "contact_id": "the contact"},
    "device": {
        "named_user_id": "stale",
        "channel": "the channel",
        "device_type": "IOS",
        "delivery_address": "the address",
        "attributes": ATTRIBUTES | {"push_opt_in": "true"},
    },
    "body": push("own", 1)
    | DETAILS
    | {"triggering_push": push("cause", 2), "last_delivered": push("last", 3)},
}


def test_every_column_holds_its_own_field():
    assert record(FULL_EVENT) == {
        **ENVELOPE,
        "named_user_id": "ann",
        "contact_id": "the contact",
        "device_channel": "the channel",
        "device_type": "IOS",
        "device_delivery_address": "the address",
        **{f"device_{name.removeprefix('device_')}": value for name, value in ATTRIBUTES.items()},
        "device_push_opt_in": True,
        "body_push_id": "own push_id",
        "body_group_id": "own group_id",
        "body_variant_id": "1",
        "body_experiment_id": "own experiment_id",
        "body_campaign_categories": ["own"],
        "from_automation": True,
        "body_triggering_push_id": "cause push_id",
        "body_triggering_push_group_id": "cause group_id",
        "body_triggering_push_variant_id": "2",
        "body_triggering_push_campaign_categories": ["cause"],
        "body_triggering_push_time": "2026-01-02T00:00:00Z",
        "body_last_delivered_push_id": "last push_id",
        "body_last_delivered_group_id": "last group_id",
        "body_last_delivered_variant_id": "3",
        "body_last_delivered_campaign_categories": ["last"],
        "body_last_delivered_time": "2026-01-03T00:00:00Z",
        **{f"body_{name}": value for name, value in DETAILS.items()},
        "body_original_url": "the url",
        **dict.fromkeys(["body_message_name", "body_title", "body_text"]),
        "raw": FULL_EVENT,
    }


def attribution(body: dict) -> list:
    row = record({"body": body})
    names = ("push_id", "group_id", "variant_id", "experiment_id", "campaign_categories")
    return [*(row[f"body_{name}"] for name in names), row["from_automation"]]


def test_attribution_comes_from_the_triggering_push_when_the_body_names_none():
    expected = ["cause push_id", "cause group_id", "2", "cause experiment_id", ["cause"], True]
    assert attribution({"variant_id": 9, "triggering_push": push("cause", 2)}) == expected


def test_attribution_never_mixes_two_pushes():
    assert attribution({"push_id": "own", "triggering_push": push("cause", 2)}) == ["own", *[None] * 4, False]


def test_the_last_delivered_push_is_not_a_cause():
    assert attribution({"last_delivered": push("last", 3)}) == [*[None] * 5, False]


def test_a_holdout_with_no_push_keeps_its_experiment():
    assert attribution({"experiment_id": "holdout"}) == [None, None, None, "holdout", None, False]


@pytest.mark.parametrize(("given", "text"), [(0, "0"), (1, "1"), ("b", "b")])
def test_a_variant_is_text_whichever_way_it_came(given, text):
    assert record({"body": {"variant_id": given}})["body_variant_id"] == text


@pytest.mark.parametrize("key", ["named_user_id", "named_user"])
def test_the_named_user_falls_back_to_the_device(key):
    assert record({"user": {"contact_id": "c"}, "device": {key: "bo"}})["named_user_id"] == "bo"


@pytest.mark.parametrize(
    ("beside", "body", "expected"),
    [
        ({"type": "CONTROL", "experiment_id": "e"}, {}, ("e", None)),
        ({"type": "SEND", "experiments": {"experiment_id": "e", "variant_id": "v"}}, {}, ("e", "v")),
        (
            {"type": "SEND", "experiments": {"experiment_id": "e", "variant_id": "v"}},
            {"variant_id": 0},
            ("e", "0"),
        ),
    ],
)
def test_an_experiment_is_also_found_beside_the_body(beside, body, expected):
    row = record(beside | {"body": {"push_id": "p"} | body})
    assert (row["body_experiment_id"], row["body_variant_id"]) == expected


@pytest.mark.parametrize(("given", "flag"), [("true", True), ("false", False), (False, False), ("", None)])
def test_push_opt_in_is_a_boolean_although_airship_sends_text(given, flag):
    assert record({"device": {"attributes": {"push_opt_in": given}}})["device_push_opt_in"] is flag


def test_lists_changed_through_an_email_share_the_columns_of_other_list_changes():
    row = record(
        {"type": "SUBSCRIPTION", "body": {"subscription_lists": {"enrolled": ["a"], "canceled": ["b"]}}}
    )
    assert (row["body_enrolled"], row["body_canceled"]) == (["a"], ["b"])


def test_a_tag_changes_current_tags_are_not_taken_for_lists():
    assert record({"type": "TAG_CHANGE", "body": {"current": {"group": ["tag"]}}})["body_current"] is None


def test_a_push_body_is_readable():
    payload = "eyJuYW1lIjoibiIsIm1lc3NhZ2UiOnsidGl0bGUiOiJ0IiwiYm9keSI6ImIifX0="
    row = record({"type": "PUSH_BODY", "body": {"payload": payload}})
    assert (row["body_message_name"], row["body_title"], row["body_text"]) == ("n", "t", "b")


def test_device_and_body_may_be_absent():
    filled = {name: value for name, value in record({}).items() if value is not None}
    assert filled == {"id": "1", "from_automation": False, "raw": {"id": "1"}}


@pytest.mark.parametrize(
    "number",
    ["0", "-0.10", "1e400", "1e9999", "123456789012345678901234567890.123456789", "9" * 40],
)
@pytest.mark.parametrize("damage", ["", r',"x":"\u0000"'])
def test_numbers_keep_every_digit(number, damage):
    [row] = parse(
        f'{{"id":"1","body":{{"value":{number},"properties":{{"n":{number}}}}}{damage}}}\n'.encode()
    )
    assert f'"body_value":{number},"body_properties":{{"n":{number}}}'.encode() in encode_lines([row])


@pytest.mark.parametrize("number", ["1e99999", "-1.5E-10000", "9" * 1000], ids=["large", "small", "digits"])
def test_a_number_too_large_for_any_database_becomes_text(number):
    row = record(f'{{"id":"1","body":{{"value":{number}}}}}')
    assert (row["body_value"], row["raw"]["body"]["value"]) == (None, number)
    assert record(f'{{"id":"1","new":[{number} ]}}')["raw"]["new"] == [number]


@pytest.mark.parametrize(
    ("field", "wrong"),
    [
        *(("name", 5), ("value", "12"), ("value", True), ("identifiers", []), ("alerting", "true")),
        *(("duration", 2**63), ("time_sent", "2026-02-30T00:00:00Z"), ("time_sent", "2026-01-01T00:00:00")),
    ],
)
def test_a_field_of_the_wrong_type_is_null_and_stays_in_raw(field, wrong):
    event = FULL_EVENT | {"body": FULL_EVENT["body"] | {field: wrong}}
    assert record(event) == record(FULL_EVENT) | {f"body_{field}": None, "raw": event}


def test_a_part_of_the_wrong_type_leaves_the_others():
    row = record({"device": "phone", "user": {"named_user_id": "ann", "contact_id": []}, "body": [1]})
    assert (row["named_user_id"], row["contact_id"], row["raw"]["device"]) == ("ann", None, "phone")


@pytest.mark.parametrize(
    ("spelling", "stored"),
    [
        (rb"a\u0000b", "a\ufffdb"),
        (b"a\0b", "a\ufffdb"),
        (rb"\ud83d", "\ufffd"),
        (rb"\ude00\ud83d\ude00", "\ufffd😀"),
        ("😀".encode()[:2], "\ufffd"),
        (rb"\\u0000 NaN", r"\u0000 NaN"),
    ],
)
def test_what_postgres_refuses_becomes_the_replacement_character(spelling, stored):
    row = record(b'{"id":"1","body":{"name":"%b"},"new":{"%b":1}}' % (spelling, spelling))
    assert (row["body_name"], row["raw"]["new"]) == (stored, {stored: 1})


def test_nan_and_infinity_become_null():
    row = record('{"id":"1","body":{"value":NaN,"properties":{"a":-Infinity}}}')
    assert (row["body_value"], row["body_properties"]) == (None, {"a": None})


@pytest.mark.parametrize("depth", [DEEPEST, 500, 50_000])
@pytest.mark.parametrize(("opener", "closer"), [("[", "]"), ('{"a":', "}")])
def test_what_is_nested_too_deeply_is_kept_as_text(depth, opener, closer):
    value = record(f'{{"id":"1","new":{opener * depth}"]"{closer * depth},"type":"OPEN"}}')["raw"]["new"]
    for _ in range(DEEPEST - 1):
        value = value[0 if opener == "[" else "a"]
    rest = depth - DEEPEST + 1
    assert value == f'{opener * rest}"]"{closer * rest}'


def test_a_wide_event_is_left_alone():
    properties = {"items": [{"sku": [number]} for number in range(200)]}
    assert record({"body": {"properties": properties}})["body_properties"] == properties


@pytest.mark.parametrize(
    "line",
    [b"<html>", b"[]", b"null", b'{"id":"1"', b'{"id":"1"}{"id":"2"}', b"{}", b'{"id":""}', b'{"id":[]}'],
)
def test_lines_that_are_not_events(line):
    assert [type(each) for each in parse(line + b"\n")] == [NotAnEvent]


def test_an_offset_update_is_no_row_although_it_has_an_id():
    assert parse(b'{"id":"1","type":"OFFSET_UPDATE","offset":7}\n') == [KeepAlive("7", None)]


texts = st.text(st.sampled_from('a"\\u0[{\0\r\n\ud83d\u2028é😀'), max_size=8)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=4)


def paths(event: dict):
    for key, value in event.items():
        yield (key,)
        yield from ((key, *rest) for rest in (paths(value) if isinstance(value, dict) else ()))


@settings(max_examples=150)
@given(st.sampled_from([path for path in paths(FULL_EVENT) if path != ("id",)]), values)
def test_any_value_in_any_field_gives_a_valid_record_with_the_event_in_raw(path, value):
    parent = event = json.loads(json.dumps(FULL_EVENT))
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    assert record(event)["raw"] == scrubbed(loads(json.dumps(event)))


junk = st.binary(max_size=3) | st.sampled_from([b'"', b"\\", b"[" * 70, b"}", b"NaN", rb"\ud83d", b"e9999"])


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 3), junk), min_size=1, max_size=3))
def test_any_damage_gives_a_valid_record_or_a_bad_line_and_spares_the_next(edits):
    line = bytearray(json.dumps(FULL_EVENT).encode())
    for at, size, replacement in edits:
        line[at : at + size] = replacement
    *damaged, last = parse(bytes(line) + b'\n{"id":"next"}\n')
    assert all(isinstance(each, NotAnEvent) or checked(each) for each in damaged)
    assert last.id == "next"


@pytest.mark.parametrize("spelling", [rb"\ud83d", rb"\ude00", rb"\ud83dx", b"\xed\xa0\xbd", b"\0"])
def test_what_postgres_refuses_is_replaced_in_a_field_that_no_column_reads(spelling):
    assert "\ufffd" in record(b'{"id":"1","new":["%b"]}' % spelling)["raw"]["new"][0]
