import gc
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from airship_sandbox import Sandbox
from tests.support.raw_client import RawClient

UPDATE = {"tags": {"add": {"crm": ["a"]}}}


def test_a_fault_strikes_by_path_and_count(sandbox, client):
    sandbox.faults.add(status=429, headers={"Retry-After": "7"}, path="/api/lists", skip=1, times=2)
    responses = [client.get(f"/api/{name}") for name in ("lists", "channels", "lists", "lists", "lists")]

    assert [response.status_code for response in responses] == [200, 200, 429, 429, 200]
    assert responses[2].headers["Retry-After"] == "7"
    assert [request.status for request in sandbox.traffic.find("GET", "/api/lists")] == [200, 429, 429, 200]


def test_an_error_body_can_be_html(sandbox, client):
    sandbox.faults.add(status=502, body="<html>")
    response = client.get("/api/lists")
    assert (response.text, response.headers["Content-Type"]) == ("<html>", "text/html")


@pytest.mark.parametrize("drop", ["reset", "close"])
@pytest.mark.parametrize(("when", "applied"), [("before", False), ("after", True)])
def test_a_connection_can_drop_before_or_after_the_request_is_applied(sandbox, client, drop, when, applied):
    sandbox.faults.add(drop=drop, when=when)
    with pytest.raises(requests.ConnectionError):
        client.post("/api/named_users/ann", json=UPDATE)

    assert ("ann" in sandbox.named_users) is applied
    assert (sandbox.requests[0].applied, sandbox.requests[0].status) == (applied, None)


def test_a_request_can_hang(sandbox, client):
    sandbox.faults.add(drop="hang")
    with pytest.raises(requests.Timeout):
        client.post("/api/named_users/ann", json=UPDATE, timeout=0.1)
    assert not sandbox.named_users


def test_a_hook_runs_between_applying_and_answering(sandbox, client):
    seen = []
    sandbox.faults.add(
        hook=lambda request: seen.append((request.json, request.applied, request.status)), when="after"
    )

    assert client.post("/api/named_users/ann", json=UPDATE).status_code == 200
    assert seen == [(UPDATE, True, None)]


def test_random_faults_are_set_by_their_seed(sandbox, client):
    def statuses():
        sandbox.faults.random(0.5, seed=3, kinds=("429", "5xx"))
        return [client.get("/api/lists").status_code for _ in range(30)]

    first = statuses()
    assert first == statuses()
    assert {200, 429} < set(first)


def test_peak_concurrency_counts_requests_in_flight_together(sandbox, client):
    everyone = threading.Barrier(3, timeout=60)
    sandbox.faults.add(hook=lambda request: everyone.wait(), times=3)

    def fetch(_):
        with RawClient(client.url, client.credentials) as own:
            return own.get("/api/lists").status_code

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(fetch, range(3))) == [200] * 3
    assert sandbox.traffic.peak_concurrency == 3


def test_a_connection_that_arrives_as_the_sandbox_stops_leaks_no_socket():
    for _ in range(30):
        with socket.socket() as late, Sandbox() as sandbox:
            late.connect(("127.0.0.1", sandbox.port))
    gc.collect()  # A leak is a ResourceWarning, which fails the test.
