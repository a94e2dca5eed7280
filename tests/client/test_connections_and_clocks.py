import threading
import time
from contextlib import closing
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from airship_client import errors, transport
from airship_client.client import Client
from airship_client.credentials import BearerToken
from airship_client.hosts import Hosts
from airship_client.skew import Sighting


class BehindNat(BaseHTTPRequestHandler):
    """Drops a connection that has been quiet for a minute, but only when its next request comes."""

    protocol_version = "HTTP/1.1"
    last_used = None

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.last_used is not None and self.server.now - self.last_used > 60:
            self.close_connection = True
            return
        self.last_used = self.server.now
        self.server.ports.append(self.client_address[1])
        self.wfile.write(b'HTTP/1.1 202 Accepted\r\nContent-Length: 11\r\n\r\n{"ok":true}')


def test_a_push_after_a_lull_goes_on_a_new_connection_and_a_busy_one_is_reused(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), BehindNat) as nat:
        nat.now, nat.ports = 1000, []
        monkeypatch.setattr(
            transport, "time", SimpleNamespace(time=lambda: nat.now, monotonic=time.monotonic)
        )
        threading.Thread(target=nat.serve_forever, args=[0.01], daemon=True).start()
        hosts = Hosts.of("us", f"http://127.0.0.1:{nat.server_port}")
        with closing(Client("key", hosts, BearerToken("a-token"))) as client:
            for lull in (0, 29, 29, 600, 1):
                nat.now += lull
                client.post("/api/push", {}, repeatable=False)
        nat.shutdown()
    assert [nat.ports.index(port) for port in nat.ports] == [0, 0, 0, 3, 3]


def test_the_skew_is_that_of_airships_latest_answer(sandbox, connect):
    client = connect()
    assert client.skew is None
    client.get("/api/lists")
    assert client.skew == 0.0
    sandbox.clock.advance(-7200)
    with pytest.raises(errors.NotFound):
        client.get("/api/lists/none")
    assert client.skew == pytest.approx(-7200, abs=60)
    sandbox.faults.add(status=502, body="<html></html>", headers={"Date": formatdate(0)}, times=None)
    with pytest.raises(errors.ServerError):
        client.get("/api/lists")
    assert client.skew == pytest.approx(-7200, abs=60)


@pytest.mark.parametrize(
    ("asked_at", "answered_at", "skew"), [(100.9, 101, 0), (60, 140, 0), (102, 102.5, -2), (90, 90.5, 10)]
)
def test_rounding_and_a_slow_request_are_no_skew(asked_at, answered_at, skew):
    assert Sighting(formatdate(100), asked_at, answered_at).skew() == skew


def test_a_time_in_retry_after_is_read_by_airships_clock(sandbox, connect):
    headers = {"Date": formatdate(5000), "Retry-After": formatdate(8600)}
    sandbox.faults.add(status=429, headers=headers)
    with pytest.raises(errors.Throttled) as raised:
        connect().get("/api/lists")
    assert raised.value.retry_after == 3600
