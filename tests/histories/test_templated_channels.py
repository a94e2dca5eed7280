"""A template can be sent on any channel, and `--check` tries the payload that a run would send."""

import pytest

from airship_sandbox.state.project import SMS_TEMPLATE, WEB_TEMPLATE
from tests.histories.scenes import BROADCAST, SEND
from tests.target.harness import users


def on(platform, template):
    return {**SEND, "device_types": [platform], "values": {"template_id": template}}


@pytest.mark.parametrize(("platform", "template"), [("web", WEB_TEMPLATE), ("sms", SMS_TEMPLATE)])
def test_a_template_reaches_its_channel(target, sandbox, platform, template):
    sync = on(platform, template) | {"personalization": ["first_name"]}
    target.operate(sync, "--check")
    target.first_run(sync, users(1, first_name="Ann"))
    assert [(each.device_type, each.body) for each in sandbox.deliveries] == [(platform, "Hi Ann!")]


@pytest.mark.parametrize(
    "sync",
    [on("web", SMS_TEMPLATE), {**BROADCAST, "body": "Hi", "ios": {"no_such_override": 1}}],
    ids=["template of another type", "unknown override"],
)
@pytest.mark.off_spec
def test_the_check_finds_a_payload_that_airship_would_refuse(target, sandbox, sync):
    assert target.fail(sync, "", "--check").writes == []
    assert sandbox.traffic.find("POST", "/api/push/validate")
