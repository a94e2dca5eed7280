"""Who may be messaged now."""

from collections import Counter
from datetime import datetime

import pytest

pytestmark = pytest.mark.xdist_group("dbt")

STATUSES = {
    "notifications": {"muted": "opted_out", "gone": "uninstalled", "back": "opted_in", "idle": "opted_in"},
    "commercial": {
        "left": "opted_out",
        "returned": "opted_in",
        "reimported": "opted_out",
        "tied": "opted_out",
        "off-one-list": "opted_in",
        "dead": "suppressed",
        "revived": "opted_in",
        "quiet": "opted_out",
        "m1-EMAIL": "unknown",
    },
    "transactional": {"left": "unknown", "dead": "suppressed", "quiet": "opted_in"},
    "sms": {
        "stopped": "opted_out",
        "cut-off": "suppressed",
        "scanned": "opted_in",
        "reassigned": "uninstalled",
        "asked": "unknown",
    },
}


@pytest.mark.parametrize("purpose", STATUSES)
def test_the_latest_choice_holds(warehouse, purpose):
    found = warehouse.table("airship_consent", "device_channel", "purpose")
    assert {device: found[device, purpose]["status"] for device in STATUSES[purpose]} == STATUSES[purpose]


def test_a_channel_that_airship_no_longer_lists_is_not_opted_in(warehouse):
    found = warehouse.table("airship_consent", "device_channel", "purpose")
    assert found["dropped", "notifications"]["status"] == "uninstalled"


def test_a_row_says_who_and_since_when(warehouse):
    found = warehouse.table("airship_consent", "device_channel", "purpose")
    left, quiet = found["left", "commercial"], found["quiet", "commercial"]
    assert (left["address"], left["as_of"]) == ("left@example.com", datetime.fromisoformat("2026-03-03"))
    assert (quiet["address"], quiet["named_user_id"]) == ("quiet@example.com", "q1")


def test_the_sandboxs_opt_outs_and_uninstalls(warehouse):
    rows = warehouse.rows("select * from analytics.airship_consent where named_user_id like 'user-%'")
    found = Counter((row["channel"], row["status"]) for row in rows)
    assert [found["email", "opted_out"], found["push", "uninstalled"], found["web", "uninstalled"]] == [
        3,
        10,
        2,
    ]


def test_subscriptions(warehouse):
    found = warehouse.table("airship_subscriptions", "subscriber_id", "scope", "list_id")
    assert {key: row["is_subscribed"] for key, row in found.items() if not key[0].startswith("user-")} == {
        ("s1", "email", "deals"): True,
        ("s1", "email", "news"): False,
        ("s1", "email", "tips"): False,
        ("s1", "sms", "deals"): True,
        ("off-one-list", "device", "deals"): False,
    }
    assert found["s1", "sms", "deals"]["list_name"] == "Weekly deals"
