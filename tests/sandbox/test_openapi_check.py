import json
import subprocess
import sys
from pathlib import Path

import pytest

from airship_sandbox.api import ROUTES
from airship_sandbox.credentials import Kind
from tests.support import openapi

pytestmark = pytest.mark.skipif(not openapi.specs_are_present(), reason=openapi.WITHOUT_SPECS)

PUSH = {"audience": {"named_user": "ann"}, "device_types": ["ios"], "notification": {"alert": "Hi"}}
EVENTS = [{"user": {"named_user_id": "ann"}, "body": {"name": "bought"}}]


@pytest.mark.off_spec
@pytest.mark.parametrize(
    ("method", "path", "options", "problem"),
    [
        ("GET", "/api/nope", {}, "no such operation"),
        ("PUT", "/api/push", {"json": PUSH}, "no such operation"),
        ("GET", "/api/lists", {"headers": {"Accept": "*/*"}}, "Accept"),
        ("GET", "/api/channels?limit=5000", {}, "maximum"),
        ("GET", "/api/channels?size=5", {}, "unknown query parameter"),
        ("POST", "/api/named_users/%20ann", {"json": {"tags": {}}}, "named_user_id"),
        ("POST", "/api/custom-events", {"json": EVENTS}, "not basicAuth"),
        (
            "POST",
            "/api/custom-events",
            {"json": EVENTS, "by": "x", "headers": {"X-UA-Appkey": None}},
            "missing",
        ),
        ("POST", "/api/push", {"data": json.dumps(PUSH)}, "no body of type"),
        ("POST", "/api/push", {"json": PUSH | {"device_types": ["fax"]}}, "fax"),
        ("POST", "/api/push", {"json": PUSH | {"audience": {"named_users": "ann"}}}, "named_users"),
        ("POST", "/api/push", {"json": PUSH | {"notification": {"ios": {"titel": "Hi"}}}}, "titel"),
        (
            "POST",
            "/api/named_users/ann",
            {"json": {"attributes": [{"action": "set", "key": "a"}]}},
            "attributes",
        ),
    ],
)
def test_a_wrong_request_is_caught(sandbox, client, method, path, options, problem):
    client.request(method, path, **options)
    [found] = openapi.problems(sandbox.requests)
    assert problem in found


@pytest.mark.off_spec
def test_one_odd_request_is_caught_among_many_alike(sandbox, client):
    for alert in ["Hi"] * 20 + [5]:
        client.post("/api/push", json=PUSH | {"notification": {"alert": alert}})
    assert len(openapi.problems(sandbox.requests)) == 1


def test_the_fixture_fails_a_test_that_sent_a_wrong_request(tmp_path):
    test = tmp_path / "test_wrong.py"
    test.write_text(
        "import requests\n"
        "def test_wrong(sandbox):\n"
        "    requests.get(sandbox.url + '/api/nope')\n"
        "    sandbox.traffic.clear()\n"
    )
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", "-p", "no:singer_testing", test]
    run = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])

    assert run.returncode == 1
    assert "GET /api/nope: no such operation" in run.stdout


def test_each_route_takes_the_credentials_that_the_spec_lists():
    kinds = {"basicAppAuth": {Kind.APP_SECRET}, "basicAuth": {Kind.MASTER_SECRET}}
    kinds["bearerAuth"] = {Kind.ALL_ACCESS, Kind.AUDIENCE, Kind.RTDS}
    routes = [route for route in ROUTES if route.access]
    for route in routes:
        security = openapi.find(route.method, route.path.replace("{}", "x")).definition["security"]
        listed = {name: scopes for option in security for name, scopes in option.items()}
        taken = {name: [] for name, members in kinds.items() if members & route.access.kinds}
        assert taken | ({"oauth2Token": [route.access.scope]} if route.access.scope else {}) == listed, (
            route.path
        )
    assert len(routes) > 30
