"""Only Airship's answer counts."""

import json
import re

import pytest
import requests

from airship_client import errors, forms
from tests.support import openapi

PUSH = {"audience": {"named_user": "ann"}, "device_types": ["ios"], "notification": {"alert": "Hi"}}
NO_CHANNEL = "/api/channels/00000000-0000-4000-8000-000000000000"
PAGE = "<html><body>Please sign in</body></html>"
GATEWAYS = [
    {"body": PAGE},
    {"body": {"message": "The requested resource does not exist"}},
    {"body": {"status": 404, "error": "Not Found"}, "headers": {"Content-Type": "application/json"}},
    {"body": "OK", "headers": {"Content-Type": "text/plain"}},
]
CALLS = {
    "get": lambda connect, file: connect().get("/api/lists"),
    "post": lambda connect, file: connect().post("/api/named_users/uninstall", {"named_user_id": ["ann"]}),
    "upload": lambda connect, file: connect().put_csv("/api/lists/vip/csv", file),
    "download": lambda connect, file: connect().download_csv("/api/attribute-lists/a/errors", file),
    "stream": lambda connect, file: connect("rtds_token").open_stream("/api/events", {"start": "LATEST"}),
    "probe": lambda connect, file: connect().require_service(NO_CHANNEL),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_gateways_200_or_404_is_an_outage_for_every_call(sandbox, connect, tmp_path, call):
    (file := tmp_path / "file").write_bytes(b"mine")
    for status in (200, 404):
        for gateway in GATEWAYS:
            sandbox.faults.clear()
            fault = sandbox.faults.add(status=status, times=None, **gateway)
            with pytest.raises(errors.ForeignAnswer, match="not in Airship's form") as raised:
                CALLS[call](connect, file)
            assert (raised.value.transient, raised.value.may_have_arrived) == (True, status == 200)
            assert fault.hits == (1 if call == "stream" else 3)
    assert file.read_bytes() == b"mine"


def test_a_push_is_in_doubt_after_a_gateways_200_and_is_sent_again_after_its_404(sandbox, connect):
    sandbox.faults.add(status=200, body=PAGE, when="after")
    with pytest.raises(errors.ForeignAnswer):
        connect().post("/api/push", PUSH, repeatable=False)
    assert len(sandbox.pushes) == 1
    sandbox.faults.add(status=404, body=PAGE)
    assert connect().post("/api/push", PUSH, repeatable=False)["push_ids"] == [sandbox.pushes[1].id]


@pytest.mark.parametrize("status", [200, 403, 404])
def test_a_gateway_before_the_token_service_puts_no_push_in_doubt(sandbox, connect, status):
    fault = sandbox.faults.add(path="/token", status=status, body=PAGE, times=None)
    with pytest.raises(errors.ForeignAnswer) as raised:
        connect("oauth").post("/api/push", PUSH, repeatable=False)
    assert (raised.value.may_have_arrived, fault.hits, sandbox.pushes) == (False, 3, [])


@pytest.mark.parametrize(
    ("status", "from_gateway", "from_airship"),
    [
        (400, errors.ForeignAnswer, errors.Invalid),
        (401, errors.Denied, errors.Denied),
        (403, errors.ForeignAnswer, errors.Denied),
        (404, errors.ForeignAnswer, errors.NotFound),
        (409, errors.ForeignAnswer, errors.Conflict),
        (413, errors.Invalid, errors.Invalid),
        (502, errors.ServerError, errors.ServerError),
    ],
)
def test_only_airship_passes_verdicts_on_rows(sandbox, connect, status, from_gateway, from_airship):
    for body, kind in ((PAGE, from_gateway), (None, from_airship)):
        sandbox.faults.clear()
        sandbox.faults.add(status=status, body=body, times=None)
        with pytest.raises(kind) as raised:
            connect().get("/api/lists")
        assert getattr(raised.value, "from_airship", False) == (body is None)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ({"status": 404, "body": ""}, errors.NotFound),
        ({"status": 403, "body": "Not entitled", "headers": {"Content-Type": "text/plain"}}, errors.Denied),
    ],
)
def test_the_streams_refusals_need_no_envelope(sandbox, connect, fault, kind):
    sandbox.faults.add(**fault)
    with pytest.raises(kind):
        connect("rtds_token").open_stream("/api/events", {"start": "LATEST"})


@pytest.mark.skipif(not openapi.specs_are_present(), reason=openapi.WITHOUT_SPECS)
def test_no_answer_among_airships_examples_is_taken_for_a_gateways():
    ours = re.compile(
        r"(GET|POST|PUT) /api/(attr|channels|content|custom|jour|lists|named|push|segm|subscription_lists$)"
    )
    judged = []
    for operation, examples in json.loads((openapi.SPECS / "rest-examples.json").read_bytes()).items():
        for wire in (wire for each in examples for wire in each["wire"] if ours.match(operation)):
            if match := re.match(r"HTTP/1.1 (\d+).*?\n\n(\{.*)", wire, re.DOTALL):
                response = requests.Response()
                response.status_code, response.request = int(match[1]), requests.Request(operation.split()[0])
                response._content = re.sub(r",(\s*[}\]])", r"\1", match[2]).encode()  # Stray commas.
                judged.append((operation, forms.rest(response)))
    assert len(judged) > 50
    assert [operation for operation, accepted in judged if not accepted] == []


@pytest.mark.parametrize("by", ["master_secret", "all_access_token", "a-wrong-token", "psh", "jny"])
def test_any_answer_of_airships_own_shows_that_it_is_in_service(sandbox, connect, by):
    sandbox.credentials.client_scopes = frozenset({by})
    client = connect("oauth" if len(by) == 3 else by)
    sandbox.faults.add(status=503, times=2)
    client.require_service(NO_CHANNEL)
    assert sandbox.requests[-1].status in (401, 403, 404)


@pytest.mark.parametrize(
    "fault", [{"status": 503}, {"status": 429}, {"status": 401, "body": PAGE}, {"drop": "reset"}]
)
def test_an_outage_does_not_pass_for_service(sandbox, connect, fault):
    sandbox.faults.add(times=None, **fault)
    with pytest.raises(errors.AirshipError):
        connect().require_service(NO_CHANNEL)
