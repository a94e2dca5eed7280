"""Engagement, against the counts that the sandbox's campaigns declare and against events made for the purpose."""

from collections import Counter
from datetime import date

import pytest
from pytest import approx

from airship_sandbox.stream.campaigns import CAMPAIGNS

pytestmark = pytest.mark.xdist_group("dbt")

RATES = "people_reached open_rate click_rate conversion_rate bounce_rate rejection_rate"


def values(row, columns):
    return [row[column] for column in columns.split()]


def by_name(warehouse, model, name):
    return {row[name]: row for row in warehouse.rows(f"select * from analytics.{model}")}


def test_the_sandboxs_messages_have_their_true_rates(warehouse):
    found = by_name(warehouse, "airship_engagement_by_message", "message_name")
    expected = {
        "Flash sale": [100, 0.25, 0.25, 0.08, None, 10 / 110],
        "Cart reminder": [200, 0.35, 0.35, 0.2, None, 0],
        "Welcome: hello": [40, 0.6, 0.6, 0.1, None, 0],
        "Welcome: offer": [40, 0.3, 0.05, None, 0, None],
        "Price drop": [50, 0.12, 0.12, 0.04, None, 2 / 52],
        "Weekly digest": [100, 0.4, 0.1, None, 5 / 105, None],
        "Receipt": [20, None, None, None, 0, None],
        "Delivery update": [50, None, 0.2, None, 4 / 54, None],
        "Try express checkout": [60, None, 0.3, None, None, None],
        "Points statement": [40, 0.45, None, None, None, None],
    }
    assert {name: values(found[name], RATES) for name in expected} == {
        name: approx(rates) for name, rates in expected.items()
    }
    assert values(found["Weekly digest"], "people_unsubscribed unsubscribe_rate") == approx([3, 0.03])


@pytest.mark.parametrize("campaign", CAMPAIGNS, ids=lambda campaign: campaign.name)
def test_each_campaigns_counts_are_those_that_it_declares(warehouse, campaign):
    rows = [
        row
        for row in warehouse.rows("select * from analytics.airship_engagement")
        if row["journey_name"] == campaign.name
    ]
    columns = "sends people_reached people_opened people_converted aborts"
    found = {
        row["variant_id"]: [
            *(count or 0 for count in values(row, columns)),
            row["rejections"] + row["bounces"],
        ]
        for row in rows
    }
    expected = {}
    for variant in {message.variant for message in campaign.messages}:
        steps = [message for message in campaign.messages if message.variant == variant]
        expected[variant and str(variant)] = [
            sum(step.reached + step.failed for step in steps),
            # The same people get every step, and the same ones respond first.
            *(max(getattr(step, count) for step in steps) for count in ("reached", "opened", "converted")),
            *(sum(getattr(step, count) for step in steps) for count in ("aborted", "failed")),
        ]
    assert found == expected


def test_engagement_by_journey_and_variant(warehouse):
    found = warehouse.table("airship_engagement", "journey_id", "variant_id")
    columns = "sends people_reached people_opened people_converted conversion_value open_rate conversion_rate"
    expected = {
        ("welcome", "1"): [5, 4, 2, 2, 35.25, 0.5, 0.5],
        ("welcome", "2"): approx([3, 3, 1, 0, 0, 1 / 3, 0]),
        ("sale", None): [2, 2, 1, 0, 0, 0.5, 0],
        ("flop", None): [1, 1, 0, 0, 0, 0, 0],
        ("twofold", None): [1, 1, 1, 1, 7, 1, 1],
        ("resold", None): [1, 1, 1, 0, 0, 1, 0],
        ("banner", None): [1, 1, None, None, None, None, None],
    }
    assert {key: values(found[key], columns) for key in expected} == expected
    assert list(found["sale", None])[:9] == ["journey_id", "variant_id", *columns.split()]
    assert ("silent", None) not in found


def test_a_rate_is_null_unless_it_could_have_been_seen(warehouse):
    found = warehouse.table("airship_engagement_by_journey", "journey_id")
    expected = {
        "mail": [4, 0.5, 0.25, 0.25, 0.2, None],
        "ignored mail": [1, 0, 0, None, 0, None],
        "mail of unknown tracking": [1, None, None, None, 0, None],
        "text": [4, 0.5, None, None, 0, None],
        "text with no reports": [1, None, None, None, None, None],
        "dead": [1, 0, 0, 0, None, 0.5],
        "capped": [0, None, None, None, None, None],
    }
    assert {name: values(found[name], RATES) for name in expected} == {
        name: approx(rates) for name, rates in expected.items()
    }


def test_the_rejection_rate_is_null_until_a_rejection_has_been_loaded(history):
    assert {row["rejection_rate"] for row in history.first["airship_engagement"]} == {None}


def test_an_open_counts_for_the_day_of_its_send_in_utc(warehouse):
    days = warehouse.table("airship_engagement_by_day", "sent_on", "channel")
    assert [values(days[date(2026, 3, day), "push"], "sends open_rate") for day in (21, 22, 23)] == [
        [1, 1],
        [1, 1],
        [1, 0],
    ]


def test_engagement_by_channel(warehouse):
    sends = Counter(push=23, email=7, sms=5, in_app=1, message_center=1)  # In known_events.py.
    for message in (message for campaign in CAMPAIGNS for message in campaign.messages):
        sends[message.channel] += message.reached + message.failed
    found = warehouse.table("airship_engagement_by_channel", "channel")
    assert {channel: row["sends"] for channel, row in found.items()} == sends
    assert values(found["web"], "people_opened open_rate") == approx([6, 0.12])


def test_messages_are_named_from_push_bodies_and_the_rest_streams(warehouse):
    found = by_name(warehouse, "airship_engagement_by_message", "journey_id")
    expected = {
        "sale": "Spring sale",
        "flop": "Hello",
        "daily": "Daily tip",
        "local": "Good morning",
        "renamed": "New name",
        "logged": "Only a title",
        "automated": "Birthday",
        "tested": "Subject test",
        "dead": None,
    }
    assert {journey: found[journey]["message_name"] for journey in expected} == expected
    assert found["daily"]["sends"] == 3
    assert warehouse.table("airship_messages", "message_id")["logged"]["categories"] == ["news"]


def test_an_event_that_names_nobody_belongs_to_the_devices_owner_or_else_the_device(history):
    nameless = (row for row in history.first["airship_events"] if row["named_user_id"] is None)
    assert {row["person_id"] for row in nameless} == {"a2", "stranger"}
