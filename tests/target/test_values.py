from decimal import Decimal

import pytest

from target_airship.rows import dates, identifiers, values
from target_airship.rows.errors import BadValue
from target_airship.rows.profile import tag_list
from tests.target.harness import channel_id, lines, record, schema, users


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-04T05:06:07",
        "2024-03-04t05:06:07z",
        "2024-03-04T05:06:07.999999999Z",
        "2024-03-04T10:36:07+05:30",
        "2024-03-04 05:06:07+00",
        "2024-03-04 05:06:07.123456 UTC",
        "2024-03-03 21:06:07.000 -0800",
        "2024-03-04 05:06:07.000 Z",
        " 2024-03-04 05:06:07 ",
    ],
)
def test_warehouses_spellings_of_one_moment(text):
    assert dates.date(text) == "2024-03-04T05:06:07"


@pytest.mark.parametrize(
    ("text", "sent"), [("0987-03-04", "0987-03-04T00:00:00"), ("2024-03-04 05:06", "2024-03-04T05:06:00")]
)
def test_missing_parts_are_zero(text, sent):
    assert dates.date(text) == sent


@pytest.mark.parametrize(
    "value",
    [
        "01/02/2024",
        "20240304",
        1709528767,
        "2024-02-30",
        "2024-03-04 05:06:07 EST",
        "infinity",
        "0001-01-01T00:00+01",
        True,
    ],
)
def test_a_date_that_would_take_a_guess_is_refused(value):
    with pytest.raises(BadValue, match="without guessing"):
        dates.date(value)


@pytest.mark.parametrize(
    "value", [["b", "a", "a", 1], '["a", "b", 1]', " a , b,1,", '{a,"b",1,NULL}', ["a", None, "b", "1"]]
)
def test_spellings_of_one_list(value):
    assert tag_list(value) == ["1", "a", "b"]


@pytest.mark.parametrize(
    "value", ["['a']", '{"a": 1}', [["a"]], {"a": 1}, "x" * 129, list(range(101)), [Decimal("NaN")]]
)
def test_what_is_not_a_list_of_tags_is_refused(value):
    with pytest.raises(BadValue):
        tag_list(value)


@pytest.mark.parametrize(
    "value", ["1,5", "1,000", "$5", "1_0", "NaN", Decimal("Infinity"), Decimal("1e999"), True, [1]]
)
def test_what_is_not_plainly_a_number_is_refused(value):
    with pytest.raises(BadValue):
        values.number(value)


@pytest.mark.parametrize(
    ("value", "text"),
    [(" a b ", "a b"), (12, "12"), (Decimal("12.00"), "12"), (Decimal("1E+3"), "1000"), ("007", "007")],
)
def test_identifiers(value, text):
    assert identifiers.identifier(value) == text


@pytest.mark.parametrize("text", ["1.2345678901234E+18", "1.2345678901234568e+16", "-9007199254740992.0"])
def test_an_id_that_a_spreadsheet_or_a_float_has_rounded_is_refused(text):
    with pytest.raises(BadValue, match="rounded"):
        identifiers.identifier(Decimal(text))


@pytest.mark.parametrize(
    ("name", "rule", "types", "value", "sent"),
    [
        ("city", {}, {}, "2024-03-04", '"2024-03-04T00:00:00"'),
        ("city", {}, {}, "2024-03-04 and more", '"2024-03-04 and more"'),
        ("city", {"format": "date"}, {"city": "text"}, "2024-03-04", '"2024-03-04"'),
        ("city", {}, {"city": "text"}, Decimal("1E+3"), '"1000"'),
        ("city", {}, {}, False, '"false"'),
        ("points", {}, {}, Decimal("12345678901234567890.123456789"), "12345678901234567890.123456789"),
        ("points", {}, {}, 0, "0"),
        ("points", {}, {"points": "number"}, " 1.50 ", "1.50"),
        ("preferences", {}, {"preferences": "json"}, '{"a": 1.0}', '{"a":1.0}'),
        ("preferences#home", {}, {}, '{"a": 1}', '{"a":1}'),
        ("birthdate", {}, {}, "4 March", None),
        ("city", {"anyOf": [{"type": "string", "format": "date-time"}]}, {}, "soon", None),
        ("city", {}, {}, "x" * 256, None),
        ("city", {}, {}, ["a"], None),
        ("preferences", {}, {}, {"a": [Decimal("NaN")]}, None),
    ],
)
def test_attribute_types(target, name, rule, types, value, sent):
    sync = {"type": "named_users", "attributes": {name: "cell"}, "attribute_types": types}
    given = lines(
        schema({"named_user_id": {}, "cell": rule}), record({"named_user_id": "ann", "cell": value})
    )
    result = target.run(sync, given, max_rejected_percent=100)
    if sent:
        assert result.requests[0].body.decode().endswith(f'"value":{sent}}}]}}')
    else:
        assert (result.requests, "Column `cell`" in target.rejects[0]["reason"]) == ([], True)


@pytest.mark.parametrize(
    ("sync", "row", "column"),
    [
        (
            {"type": "channels", "attributes": "all"},
            {"channel_id": "nope", "device_type": "ios"},
            "channel_id",
        ),
        (
            {"type": "channels", "attributes": "all"},
            {"channel_id": channel_id(1), "device_type": "fax"},
            "device_type",
        ),
        (
            {"type": "channels", "attributes": "all"},
            {"channel_id": channel_id(1), "device_type": None},
            "device_type",
        ),
        ({"type": "email_channels"}, {"email_address": "a@b"}, "email_address"),
        ({"type": "subscription_lists"}, users(1, lists="a", scopes="push")[0], "scopes"),
        ({"type": "subscription_lists"}, users(1, lists="a", scopes=[])[0], "scopes"),
        ({"type": "tags"}, users(1, group="ua_x", tags="a")[0], "group"),
        ({"type": "named_users"}, users(1, associate=[{"id": 1}])[0], "associate"),
        ({"type": "custom_events"}, users(1, event_name="x" * 256)[0], "event_name"),
        ({"type": "custom_events"}, users(1, event_name="x", session_id="1")[0], "session_id"),
        (
            {"type": "custom_events", "properties": "all"},
            users(1, event_name="x", a={"b": "x" * 256})[0],
            "a",
        ),
    ],
)
def test_airships_limits_are_checked_locally_and_name_the_column(target, sync, row, column):
    result = target.run({**sync, "mode": "stream"}, [row], max_rejected_percent=100)
    assert (result.requests, target.rejects[0]["reason"].startswith(f"Column `{column}` ")) == ([], True)


@pytest.mark.parametrize(("written", "sent"), [("1001.0", "1001"), ('"1001.0"', "1001.0"), ("10.5", "10.5")])
def test_an_events_id_is_the_same_after_an_export_has_made_it_a_float(target, sandbox, written, sent):
    sync = {"type": "custom_events", "mode": "stream", "values": {"event_name": "bought"}}
    target.run(sync, f'{{"named_user_id": "ann", "unique_id": {written}}}')
    assert sandbox.custom_events[0]["body"]["unique_id"] == sent
