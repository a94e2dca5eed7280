"""Each sync type's page runs its example, and what the page says of the result is so."""

import json
from decimal import Decimal

import pytest

from airship_sandbox.cli import DEFAULT_PORT
from airship_sandbox.state.project import EMAIL_TEMPLATE, SMS_TEMPLATE
from target_airship.syncs import TYPES
from tests.docs.manual import ROOT, blocks, commands, text

EXAMPLES = ROOT / "examples/syncs"


def each_user(sandbox, part):
    return {name: getattr(user, part) for name, user in sandbox.named_users.items()}


def shown(sandbox):
    return sorted((each.named_user_id, each.title, each.body) for each in sandbox.deliveries)


def named_users(sandbox, runs):
    assert each_user(sandbox, "attributes")["bob"] == {
        "first_name": "Bob",
        "lifetime_value": Decimal("139.9"),
        "last_purchase": "2025-03-20T12:00:00",
    }
    assert each_user(sandbox, "tags")["ann"] == {"interests": {"hiking", "jazz"}}
    assert ("sent 3," in runs[0].stderr, "sent 1, unchanged 2" in runs[1].stderr) == (True, True)


def channels(sandbox, runs):
    assert {each.device_type: (each.attributes, each.tags) for each in sandbox.channels.values()} == {
        "ios": ({"city": "Oslo"}, {"crm": {"beta", "tablet"}}),
        "android": ({"city": "Lyon"}, {"crm": {"beta"}}),
    }


def email_channels(sandbox, runs):
    assert {each.address: (each.named_user_id, each.registration) for each in sandbox.channels.values()} == {
        "ann@example.com": ("ann", {"commercial_opted_in": "2025-01-15T08:00:00"}),
        "bob@example.com": ("bob", {"commercial_opted_out": "2025-02-18T16:45:00"}),
    }


def sms_channels(sandbox, runs):
    assert {each.named_user_id: each.consents() for each in sandbox.channels.values()} == {
        "ann": True,
        "bob": True,
    }
    assert ("skipped 1" in runs[0].stderr, sandbox.opt_in_texts) == (True, [])


def tags(sandbox, runs):
    tagged = {name: "vip" in groups.get("loyalty", ()) for name, groups in each_user(sandbox, "tags").items()}
    assert tagged == {"ann": True, "bob": False, "zoe": True}


def subscription_lists(sandbox, runs):
    for lists in map(each_user(sandbox, "subscriptions").get, ("ann", "bob")):
        assert {name: scopes for name, scopes in lists.items() if scopes} == {"newsletter": {"app", "email"}}
    assert ("sent 3," in runs[0].stderr, "removed 1" in runs[1].stderr) == (True, True)


def custom_events(sandbox, runs):
    bodies = [event["body"] for event in sandbox.custom_events]
    assert [(body["name"], body["unique_id"], body["properties"]["sku"]) for body in bodies] == [
        ("purchased", "1001", "BOOT-38"),
        ("purchased", "1002", "SOCK-44"),
    ]


def static_list(sandbox, runs):
    assert [row[1] for row in sandbox.lists["lapsed_customers"].rows] == ["bob", "zoe"]


def attribute_list(sandbox, runs):
    assert [list(row) for row in sandbox.lists["ua_attributes_scores"].rows] == [
        ["ann", "gold", "1200"],
        ["bob", "bronze", "90"],
    ]


def templated_push(sandbox, runs):
    assert shown(sandbox) == [("zoe", "Welcome", "Hi Zoë!")]


def push(sandbox, runs):
    assert shown(sandbox) == [
        (name, "Back in stock", "Hiking boots, now 59 euros") for name in ("ann", "bob")
    ]


def sequence(sandbox, runs):
    assert [
        (each.named_user_id, each.triggering_id, each.global_attributes) for each in sandbox.entrances
    ] == [("zoe", "winback", {"coupon": "BACK20"})]


@pytest.fixture
def terminal(terminal):
    for path in EXAMPLES.glob("*.json*"):
        terminal.save(path.name, path.read_text())
    return terminal


@pytest.mark.parametrize("kind", TYPES)
def test_the_example_does_what_its_page_says(terminal, sandbox, kind):
    if kind == "push":
        for name in ("ann", "bob"):
            sandbox.audience.add_named_user(name)
    runs = terminal.follow(text(f"docs/syncs/{kind}.md"))
    assert all("rejected 0" in run.stderr and "WARNING" not in run.stderr for run in runs)
    globals()[kind](sandbox, runs)


def test_every_example_file_is_used_by_a_page():
    used = {
        word for kind in TYPES for line in commands(text(f"docs/syncs/{kind}.md")) for word in line.split()
    }
    assert {path.name for path in EXAMPLES.glob("*.json*")} <= used


def test_the_examples_point_at_the_sandbox_and_keep_their_ledger_to_themselves():
    config = json.loads((EXAMPLES / "sandbox.json").read_text())
    assert (config["api_url"], config["ledger_url"]) == (
        f"http://127.0.0.1:{DEFAULT_PORT}",
        "sqlite:///ledger.db",
    )


def test_the_folders_own_page(terminal, sandbox):
    sync, state = blocks(text("examples/syncs/README.md"), "sh")[1].splitlines()
    assert (
        'ann: attributes {"first_name": "Ann"'
        in terminal.run(f"{sync}; {state} --port {sandbox.port}").stdout
    )


def sent_with_the_pages_other_settings(terminal, kind):
    page = text(f"docs/syncs/{kind}.md")
    example, changes = map(json.loads, blocks(page, "json"))
    terminal.save(f"{kind}.json", json.dumps({"syncs": [example["syncs"][0] | changes]}))
    terminal.follow(page)
    (sent,) = terminal.sandbox.pushes
    assert sent.payload["device_types"] == ["email", "sms"]
    return sent.payload["notification"]


def test_the_push_example_by_email_and_sms(terminal):
    sent = sent_with_the_pages_other_settings(terminal, "push")
    assert sent["email"]["subject"] == "Hiking boots: back in stock"


def test_the_templated_push_example_by_email_and_sms(terminal):
    sent = sent_with_the_pages_other_settings(terminal, "templated_push")
    assert {name: part["template"]["template_id"] for name, part in sent.items()} == {
        "email": EMAIL_TEMPLATE,
        "sms": SMS_TEMPLATE,
    }
