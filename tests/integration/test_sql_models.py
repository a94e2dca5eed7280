"""The models in examples/sql, on events whose right answers are known."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from pytest import approx

from airship_sandbox import Sandbox
from tests.integration import pipe
from tests.support.meltano import ROOT

pytestmark = pytest.mark.xdist_group("sql_models")

START = datetime(2026, 3, 1, tzinfo=UTC)
A = {"push_id": "push-a", "group_id": "welcome", "variant_id": 1}
B = {"push_id": "push-b", "group_id": "welcome", "variant_id": 2}
HOLDOUT = {"push_id": "push-a", "group_id": "welcome"}
ONE_OFF = {"push_id": "sale"}
FLOP = {"push_id": "flop"}


def event(kind, person, body, day=0.0, device=None):
    return {
        "type": kind,
        "occurred": (START + timedelta(days=day)).isoformat(),
        "user": {"named_user_id": person} if person else {},
        "device": {"channel": device or f"{person}-phone"},
        "body": body,
    }


def opened(person, push, **others):
    return event("OPEN", person, {"triggering_push": push}, 0.1, **others)


def bought(person, day, value=1, push=None, name="purchased", **others):
    attribution = {"triggering_push": push} if push else {}
    return event("CUSTOM", person, {"name": name, "value": value} | attribution, day, **others)


EVENTS = [
    # Variant 1: of four people, two open and three buy, two of them straight from the push.
    *(event("SEND", person, A) for person in ("a1", "a2", "a3", "a4")),
    event("SEND", "a1", A, device="a1-tablet"),
    opened("a1", A),
    opened("a1", A),
    opened(None, A, device="a2-phone"),
    bought("a1", 1, 10.25, A),
    bought("a1", 2, 5, A),
    bought(None, 1, 20, A, device="a2-phone"),
    bought("a3", 6.9),
    bought("a4", 1, push=A, name="delivery"),
    event("OPEN", "a4", {"last_delivered": A}),
    opened("never sent to", A),
    # Variant 2: two people, who buy too early and too late.
    *(event("SEND", person, B) for person in ("b1", "b2")),
    event("WEB_CLICK", "b1", B),
    bought("b1", -1),
    bought("b2", 7),
    # The holdout: of four people, one buys. A fifth got variant 2 on another device.
    *(event("CONTROL", person, HOLDOUT) for person in ("c1", "c2", "c3", "c4", "both")),
    bought("c1", 3),
    event("SEND", "both", B, device="both-tablet"),
    bought("both", 1),
    # A push with no holdout, one whose holdout never buys, and a silent one.
    event("SEND", "a1", ONE_OFF),
    event("SEND", None, ONE_OFF, device="stranger"),
    opened(None, ONE_OFF, device="stranger"),
    event("SEND", "a3", FLOP),
    event("CONTROL", "c2", FLOP),
    event("SEND", "a1", {"push_id": "silent", "alerting": False}),
]


def without_jinja(model):
    sql = (ROOT / "examples/sql" / f"{model}.sql").read_text()
    sql = re.sub(r"{{ source\('(\w+)', '(\w+)'\) }}", r"\1.\2", sql)
    return re.sub(r"{{ ref\('(\w+)'\) }}", r"\1", sql)


@pytest.fixture(scope="module")
def warehouse(postgres_server, tmp_path_factory):
    """Every event is loaded twice, by a loader that appends."""
    keyless = {"events": {"__key_properties__": []}}
    with Sandbox() as sandbox, postgres_server.fresh_database() as database:
        sandbox.events.extend(EVENTS)
        for _ in range(2):
            pipe.load(sandbox, database, tmp_path_factory.mktemp("load"), stream_maps=keyless)
        for model in ("airship_events", "airship_engagement", "airship_uplift"):
            database.execute(f"create view {model} as {without_jinja(model)}")
        yield database


def by_journey_and_variant(rows):
    return {row[:2]: [None if number is None else float(number) for number in row[2:]] for row in rows}


def test_each_event_is_there_once(warehouse):
    assert warehouse.execute("select count(*) from airship.events") == [(2 * len(EVENTS),)]
    counts = warehouse.execute("select count(*), count(distinct id) from airship_events")
    assert counts == [(len(EVENTS), len(EVENTS))]


def test_an_event_that_names_nobody_belongs_to_the_devices_owner_or_else_the_device(warehouse):
    people = warehouse.execute("select distinct person_id from airship_events where named_user_id is null")
    assert sorted(people) == [("a2",), ("stranger",)]


def test_engagement_by_journey_and_variant(warehouse):
    rows = warehouse.execute("""
        select journey_id, variant_id, sends, people_reached, people_opened, people_converted,
            conversion_value, open_rate, conversion_rate
        from airship_engagement
    """)
    assert by_journey_and_variant(rows) == {
        ("welcome", "1"): [5, 4, 2, 2, 35.25, 0.5, 0.5],
        ("welcome", "2"): approx([3, 3, 1, 0, 0, 1 / 3, 0]),
        ("sale", None): [2, 2, 1, 0, 0, 0.5, 0],
        ("flop", None): [1, 1, 0, 0, 0, 0, 0],
    }


def test_uplift_against_the_holdout(warehouse):
    rows = warehouse.execute("""
        select journey_id, variant_id, treated_people, treated_rate, control_people, control_rate,
            uplift, relative_uplift, extra_people_converted, standard_error
        from airship_uplift
    """)
    assert by_journey_and_variant(rows) == {
        ("welcome", "1"): approx([4, 0.75, 4, 0.25, 0.5, 2, 2, (3 / 64 + 3 / 64) ** 0.5]),
        ("welcome", "2"): approx([2, 0, 4, 0.25, -0.25, -1, -0.5, (3 / 64) ** 0.5]),
        ("flop", None): [1, 1, 1, 0, 1, None, 1, 0],
    }
