"""The sandbox is more than our own opinion if Airship's own clients work against it."""

import json
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "tests" / "support" / "airship_clients.py"
# An environment of their own, as their `backoff` would overwrite the SDK's `python-backoff`.
PYTHON = ROOT / ".tools" / "airship-clients" / "bin" / "python"

pytestmark = pytest.mark.skipif(
    not PYTHON.exists(), reason="Airship's clients are not in .tools/airship-clients"
)


def run(sandbox, scenario):
    settings = json.dumps({"api_url": sandbox.url, **sandbox.credentials.as_dict()})
    command = [PYTHON, "-I", SCRIPT, scenario, sysconfig.get_path("purelib")]
    result = subprocess.run(command, input=settings, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_uaconnect_reads_both_streams_through_a_redirect_gzip_and_a_reconnection(sandbox):
    opens = sandbox.events.extend([{"type": "OPEN"}, {"type": "SEND"}] * 30)[::2]
    sandbox.compliance.generate(5)
    sandbox.stream.require_cookie, sandbox.stream.gzip = True, "asked"
    cut = sandbox.faults.add(after_lines=10, skip=1)

    assert run(sandbox, "streams") == {
        "events": [event["id"] for event in opens],
        "compliance": [event["id"] for event in sandbox.compliance.all()],
    }
    assert cut.hits == 1


def test_urbanairship_builds_a_named_user(sandbox):
    user = run(sandbox, "audience")

    assert (user["tags"], user["attributes"]) == ({"interests": ["golf"]}, {"first_name": "Ann"})
    assert {channel["device_type"] for channel in user["channels"]} == {"ios", "email"}


def test_urbanairship_uploads_a_static_list(sandbox):
    assert run(sandbox, "lists") == 2
    assert sandbox.lists["vip"].rows == [["named_user", "ann"], ["named_user", "bob"]]


def test_urbanairship_sends_an_event_with_a_bearer_token_and_a_push_with_oauth(sandbox):
    push_ids = run(sandbox, "messages")

    assert [(each.push_id, each.body) for each in sandbox.deliveries] == [(push_ids[0], "Hello")]
    assert [event["body"]["name"] for event in sandbox.custom_events] == ["purchased"]
