"""Any input gives the right output or a clear error. FUZZ_EFFORT=50 searches that much longer, at random."""

import json
import math
from contextlib import closing, suppress
from decimal import Decimal
from itertools import count, pairwise, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survival.cases import Case
from target_airship.deliver import list_api
from target_airship.input.objects import BadInput, Objects
from target_airship.syncs import TYPES
from tests.support.examples import EFFORT
from tests.target.harness import SEGMENT, TEMPLATE, Target, counted


def searching(examples):
    return settings(
        max_examples=examples * EFFORT, phases=["generate"]
    )  # To shrink a whole run takes minutes.


def nested(leaves, names):
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
        max_leaves=5,
    )


PLAIN = nested(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(), st.text(max_size=4)
)
ROWS = st.lists(st.dictionaries(st.text(max_size=4), PLAIN, max_size=3), max_size=5)
CUTS = st.lists(st.floats(0, 1), max_size=6)
DEBRIS = st.sampled_from(
    [b"{", b"}", b"[", b"]", b'"', b"\\", b",", b"\n", b"\xff", b"\\ud83d", b"NaN", b"1e999999"]
)


def read(data, cuts):
    places = [0, *sorted(int(cut * len(data)) for cut in cuts), len(data)]
    objects, found = Objects(), []
    for start, end in [*pairwise(places), (0, 0)]:
        found += objects.feed(data[start:end])
    objects.finish()
    return found


def outcome(data, cuts):
    with suppress(BadInput):
        return repr(read(data, cuts))  # NaN does not equal itself.
    return "refused"


@searching(150)
@given(
    ROWS,
    CUTS,
    st.sampled_from([None, 2]),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["\n", "\r\n\n", ""]),
)
def test_rows_come_out_the_same_however_they_are_laid_out_and_split(rows, cuts, indent, array, escaped, gap):
    values = [rows] if array else rows
    text = "".join(json.dumps(value, indent=indent, ensure_ascii=escaped) + gap for value in values)
    assert read(text.encode(), cuts) == json.loads(json.dumps(rows), parse_float=Decimal)


@searching(250)
@given(ROWS, st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), DEBRIS | st.binary()), max_size=3), CUTS)
def test_damaged_bytes_are_read_or_refused_alike_however_they_are_split(rows, wounds, cuts):
    data = "".join(json.dumps(row) + "\n" for row in rows).encode()
    for share, lost, debris in wounds:
        place = int(share * len(data))
        data = data[:place] + debris + data[place + lost :]
    assert outcome(data, cuts) == outcome(data, []) == outcome(b"\xef\xbb\xbf" + data, [])


AWKWARD = [
    *(
        "",
        " ",
        "\0",
        "a\0b",
        "\ud83d",
        "\n",
        "\r",
        "a,b",
        '"',
        "{{x}}",
        "{% x",
        "..",
        "%",
        "a/b?c#d",
        "ua_x",
        "é" * 300,
    ),
    *(
        "[",
        "[1]",
        "[[1]]",
        "[null]",
        "{}",
        '{"a":1}',
        '{"a":NaN}',
        '{"\\u0000":1}',
        "{a,b}",
        "1e999",
        "²",
        "İ",
    ),
    *("2024-01-31", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00", "0001-01-01", "9999-12-31"),
    *("ios", "email", "app", "true", "crm", "a@example.com", "15551234567", SEGMENT, TEMPLATE),
    *(2**63, -(10**400), 10**998, 1e308, 5e-324, -0.0, math.nan, [-math.inf], True, None),
    *([{"email_address": "a@example.com"}], {"channel_id": SEGMENT}, {"email_address": [1]}),
]
ANY_TEXT = st.text(st.characters(), max_size=8)
ANY = st.sampled_from(AWKWARD) | nested(
    st.sampled_from(AWKWARD) | st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT, ANY_TEXT
)

_PROFILE = {"attributes": ["plan", "age", "birthdate", "preferences"], "tag_groups": ["interests"]}
_PERSONAL = {"personalization": ["plan", "age"], "initial": "send"}
MAPS = {
    **dict.fromkeys(("named_users", "channels", "email_channels", "sms_channels"), _PROFILE),
    **dict.fromkeys(("templated_push", "sequence"), _PERSONAL),
    "attribute_list": {"attributes": ["plan", "age", "birthdate"]},
    "custom_events": {"properties": ["plan", "age"]},
    "push": {"title": "{{ row.age | plus: 1 }} {{ row.birthdate | date: '%Y' }}", "initial": "send"},
}
COLUMNS = ["id", "plan", "age", "birthdate", "preferences", "interests", "_sdc_deleted_at"]
_numbers = count(1)


@pytest.fixture
def target(sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr(list_api, "FIRST_POLL_SECONDS", 0.001)
    monkeypatch.setattr(list_api, "TIMESTAMP_RESOLUTION_SECONDS", 0)
    with closing(Target(sandbox, tmp_path, f"sqlite:///{tmp_path}/ledger.db")) as target:
        target.use_oauth()
        yield target


def lines(messages):
    return "".join(json.dumps(message) + "\n" for message in messages)


def columns_of(case):
    constants = case.settings.get("values", {}).keys()
    return sorted({*case.record(0, 0), *COLUMNS, *TYPES[case.type].fields} - constants)


def settings_of(case):
    sync = case.settings | MAPS.get(case.type, {}) | {"name": f"sync {next(_numbers)}"}
    sync |= {"list": "fuzzed"} if case.type.endswith("_list") else {}
    return sync | ({"on_remove": "nothing"} if case.type == "named_users" else {})


def check_beside_a_sound_row(target, case, oddities, **settings):
    """Each (column, value) goes into a row of its own. The harness checks that every row has one outcome."""
    sound = {"id": "sound", "age": 1, "birthdate": "2000-01-01", **case.record(0, 0)}
    rows = [
        sound | case.record(17 * number, 0) | {"id": number, column: value}
        for number, (column, value) in enumerate(oddities, 1)
    ]
    columns = dict.fromkeys([*columns_of(case), "_row_count"], True)
    schema = {"schema": {"properties": columns}, "key_properties": ["id"]}
    messages = [
        {"type": "SCHEMA", **schema},
        *({"type": "RECORD", "record": row} for row in counted([sound, *rows])),
    ]
    target.sandbox.reset()
    target.sandbox.audience.add_named_user("u0")
    (target.folder / "rejects.jsonl").unlink(missing_ok=True)

    given = lines({"stream": "rows", **message} for message in messages)
    result = target.run(settings_of(case), given, max_rejected_percent=100, **settings)

    assert result.sync["read"] == 1 + len(rows)
    assert case.fact(0, 0) in case.shape.observe(target.sandbox)
    rejects = (target.folder / "rejects.jsonl").read_bytes().splitlines()
    assert len(rejects) == result.sync["rejected"]
    assert all(json.loads(line, parse_constant=pytest.fail)["reason"] for line in rejects)


@pytest.mark.off_spec
@pytest.mark.parametrize("kind", TYPES)
def test_no_awkward_value_in_any_field_harms_the_run_or_another_row(target, postgres, kind):
    case = Case(kind, next(iter(TYPES[kind].modes)))
    # One of each kind of consent will do.
    columns = [column for column in columns_of(case) if "_opted_" not in column or "commercial" in column]
    check_beside_a_sound_row(target, case, product(columns, AWKWARD), ledger_url=postgres.url)


@pytest.mark.off_spec
@pytest.mark.parametrize("kind", TYPES)
@searching(4)
@given(data=st.data())
def test_nor_does_any_other_value_in_any_mode(target, postgres_server, kind, data):
    case = Case(kind, data.draw(st.sampled_from([mode for mode in TYPES[kind].modes if mode != "remove"])))
    oddities = data.draw(
        st.lists(st.tuples(st.sampled_from(columns_of(case)), ANY), min_size=20, max_size=20)
    )
    # Each example starts with an empty Airship, so its ledger must not recall whom the last one subscribed.
    if data.draw(st.booleans()):
        with postgres_server.fresh_database() as database:
            check_beside_a_sound_row(target, case, oddities, ledger_url=database.url)
    else:
        check_beside_a_sound_row(
            target, case, oddities, ledger_url=f"sqlite:///{target.folder}/{next(_numbers)}.db"
        )


@st.composite
def damaged_messages(draw):
    """A sound conversation, with any value in place of some of its parts."""
    rule = {"type": ["string"], "format": "date", "anyOf": [{"type": "object"}]}
    schema = {"type": "object", "properties": {"named_user_id": {}, "plan": rule}}
    row = {"named_user_id": "ann", "plan": "2024-01-31", "_row_count": 1}
    encoding = {"format": "jsonl", "compression": "gzip"}
    messages = [
        {
            "type": "SCHEMA",
            "stream": "rows",
            "schema": schema,
            "key_properties": [],
            "bookmark_properties": [],
        },
        {"type": "RECORD", "stream": "rows", "record": row},
        {"type": "BATCH", "stream": "rows", "encoding": encoding, "manifest": []},
        {"type": "ACTIVATE_VERSION", "stream": "rows", "version": 1},
        {"type": "STATE", "value": {}},
    ]
    parts = [*messages, schema, schema["properties"], rule, row, encoding]
    # Not the manifest: any text there is an address to fetch.
    places = [(part, name) for part in parts for name in part if name != "manifest"]
    for index in draw(st.lists(st.sampled_from(range(len(places))), min_size=1, max_size=2)):
        part, name = places[index]
        part[name] = draw(ANY)
    return messages


@pytest.mark.off_spec
@searching(50)
@given(damaged_messages(), st.sampled_from([{}, {"flattening_enabled": True, "flattening_max_depth": 2}]))
def test_any_value_in_a_singer_message_is_acted_on_or_refused(target, postgres, messages, mapping):
    sync = {"type": "named_users", "attributes": "all", "name": f"sync {next(_numbers)}"}
    result = target.attempt(sync, lines(messages), ledger_url=postgres.url, **mapping)
    assert "Cannot use the ledger" not in (result.error or "")
    assert result.stdout.count("\n") <= (0 if result.error else 1)


def test_a_schema_that_the_sdk_cannot_flatten_is_refused(target):
    schema = {"type": "SCHEMA", "stream": "rows", "schema": {"properties": {"plan": [1]}}}
    sync = {"type": "named_users", "attributes": "all"}
    result = target.fail(sync, lines([schema]), flattening_enabled=True, flattening_max_depth=2)
    assert "stream map" in result.error
