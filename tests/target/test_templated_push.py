"""A template's destinations, and the payload that `--check` has Airship validate."""

import pytest

from airship_sandbox.state.project import EMAIL_TEMPLATE, MESSAGE_CENTER_TEMPLATE, SMS_TEMPLATE, WEB_TEMPLATE
from tests.target.harness import SEGMENT, TEMPLATE

SEND = {"type": "templated_push", "initial": "send", "personalization": ["first_name"]}
EMAIL = {
    "message_type": "commercial",
    "sender_name": "Shop",
    "sender_address": "shop@example.com",
    "reply_to": "help@example.com",
}
ANN = [{"named_user_id": "ann", "first_name": "Ann"}]
EVERYWHERE = {
    **SEND,
    "device_types": ["ios", "web", "email", "sms", "message_center"],
    "email": EMAIL,
    "values": {
        "template_id": TEMPLATE,
        "web_template_id": WEB_TEMPLATE,
        "email_template_id": EMAIL_TEMPLATE,
        "sms_template_id": SMS_TEMPLATE,
        "message_center_template_id": MESSAGE_CENTER_TEMPLATE,
    },
}
BROADCAST = {
    "type": "push",
    "initial": "send",
    "key": ["named_user_id"],
    "values": {"segment_id": SEGMENT},
    "body": "Sale",
    "android": {"extra": {"page": "sale"}},
    "categories": "sale",
}


@pytest.fixture(autouse=True)
def _ann_has_a_channel_of_each_kind(sandbox):
    for device_type in ("ios", "web", "sms"):
        sandbox.audience.add_channel(device_type, named_user_id="ann")
    email = sandbox.audience.add_channel("email", named_user_id="ann", address="ann@example.com")
    email.registration["commercial_opted_in"] = "2024-01-31T00:00:00"


def to(destination, template):
    email = {"email": EMAIL} if destination == "email" else {}
    return {**SEND, "device_types": [destination], "values": {"template_id": template}, **email}


def shown(sandbox):
    """Where each delivery went. All must greet Ann."""
    assert all(each.body.startswith("Hi Ann!") for each in sandbox.deliveries)
    return sorted(
        "message_center" if each.in_message_center else each.device_type for each in sandbox.deliveries
    )


@pytest.mark.parametrize(
    ("destination", "template"),
    [
        ("web", WEB_TEMPLATE),
        ("email", EMAIL_TEMPLATE),
        ("sms", SMS_TEMPLATE),
        ("message_center", MESSAGE_CENTER_TEMPLATE),
    ],
)
def test_a_template_reaches_its_destination_and_no_other(target, sandbox, destination, template):
    assert target.run(to(destination, template), ANN).counts == {"sent": 1}
    assert shown(sandbox) == [destination]


def test_one_push_takes_a_template_for_each_destination(target, sandbox):
    target.run(EVERYWHERE, ANN)
    (push,) = sandbox.pushes
    assert shown(sandbox) == sorted(EVERYWHERE["device_types"])
    assert EMAIL.items() <= push.payload["notification"]["email"].items()


@pytest.mark.parametrize(
    ("sync", "message"),
    [
        ({**SEND, "device_types": ["email"]}, "Email needs both"),
        ({**SEND, "email": EMAIL}, "Email needs both"),
        ({**to("email", EMAIL_TEMPLATE), "email": {"message_type": "commercial"}}, "sender_name"),
        ({**to("sms", SMS_TEMPLATE), "device_types": ["ios", "sms"]}, "`sms_template_id`"),
    ],
)
def test_a_destination_that_lacks_something_is_explained(target, sync, message):
    result = target.fail(sync, ANN)
    assert (message in result.error, result.requests) == (True, []), result.error


@pytest.mark.parametrize("sync", [EVERYWHERE, BROADCAST], ids=lambda sync: sync["type"])
def test_the_check_validates_the_payload_that_a_run_sends(target, sandbox, sync):
    def without_the_row(payload):
        return {name: part for name, part in payload.items() if name not in ("audience", "global_attributes")}

    assert (target.command(sync, "--check").returncode, sandbox.pushes) == (0, [])
    (validated,) = sandbox.traffic.find("POST", "/api/push/validate")
    target.run(sync, ANN)
    assert without_the_row(validated.json) == without_the_row(sandbox.pushes[0].payload)


def test_the_check_fails_for_a_template_of_another_type(target):
    done = target.command(to("email", SMS_TEMPLATE), "--check")
    assert (done.returncode, SMS_TEMPLATE in done.stderr) == (1, True), done.stderr
