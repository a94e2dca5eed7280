import socket
import threading
import time
from base64 import b64decode
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from socketserver import StreamRequestHandler, TCPServer
from urllib.parse import parse_qs

import jwt
import pytest
import requests
from requests_mock import ANY

from airship_client import answers, errors, pace, transport
from airship_client.client import Client
from airship_client.credentials import BearerToken, MasterSecret, OAuth
from airship_client.hosts import Hosts
from airship_client.pace import Pace

TOKEN = {"access_token": "issued-token", "expires_in": 3600}


class Recorded(Pace):
    """Notes how long it was asked to wait, and does not."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def sleep(self, seconds):
        self.waits += [seconds] * (seconds > 0)

    def slow_down(self, pause):
        self.waits.append(pause)


def client(hosts=None, credentials=None, **options):
    return Client(
        "key", hosts or Hosts.of(), credentials or BearerToken("a-token"), pace=Recorded(), **options
    )


def oauth(hosts=None):
    hosts = hosts or Hosts.of()
    return client(hosts, OAuth(hosts, "key", "id", client_secret="client-secret"))


@pytest.mark.parametrize(
    ("region", "names"),
    [
        (
            "us",
            ["go.urbanairship.com", "oauth2.asnapius.com", "api.asnapius.com", "connect.urbanairship.com"],
        ),
        ("EU", ["go.airship.eu", "oauth2.asnapieu.com", "api.asnapieu.com", "connect.asnapieu.com"]),
    ],
)
def test_each_request_goes_to_its_regions_host(requests_mock, region, names):
    requests_mock.register_uri(ANY, ANY, json={"ok": True, **TOKEN})
    hosts = Hosts.of(region)
    client(hosts, MasterSecret("key", "master-secret")).get("/api/x")
    oauth(hosts).get("/api/x")
    client(hosts).open_stream("/api/events", {}).close()
    assert [(each.scheme, each.hostname) for each in requests_mock.request_history] == [
        ("https", name) for name in names
    ]
    assert requests_mock.request_history[0].headers["Authorization"] == "Basic a2V5Om1hc3Rlci1zZWNyZXQ="


@pytest.mark.parametrize(
    "url", ["https://proxy.example/airship", "http://localhost:1", "http://[::1]:1/", "http://127.0.0.2"]
)
def test_api_url_replaces_every_host(url):
    hosts = Hosts.of("eu", url)
    assert {hosts.rest, hosts.oauth_rest, hosts.tokens, hosts.events} == {url.rstrip("/")}


@pytest.mark.parametrize(
    "url",
    [
        "http://example.com",
        "http://localhost.example.com",
        "http://127.0.0.1@example.com",
        "example.com",
        "https://a:b",
    ],
)
def test_an_unsafe_api_url_is_refused(url):
    with pytest.raises(errors.AirshipError, match="`api_url` must"):
        Hosts.of("us", url)


def test_neither_netrc_nor_a_proxy_gets_between_us_and_loopback(sandbox, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password else")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    keys = sandbox.credentials
    airship = Client(
        keys.app_key, Hosts.of("us", sandbox.url), BearerToken(keys.audience_token), max_retries=0
    )
    assert airship.get("/api/lists")["ok"]
    airship.close()


def test_a_redirect_is_not_followed(requests_mock):
    requests_mock.post(ANY, status_code=301, headers={"Location": "https://elsewhere.example/"})
    with pytest.raises(errors.StatusError, match="Redirects are not followed"):
        client().post("/api/x", {})
    assert requests_mock.call_count == 1


def test_a_token_is_renewed_before_it_expires_and_once_after_a_401(requests_mock, monkeypatch):
    tokens = requests_mock.post("/token", json=TOKEN)
    requests_mock.get("/api/x", json={"ok": True})
    airship, now = oauth(), time.time()
    for age, asked in ((0, 1), (2000, 1), (3500, 2)):
        monkeypatch.setattr(time, "time", lambda age=age: now + age)
        airship.get("/api/x")
        assert tokens.call_count == asked
    requests_mock.get("/api/x", status_code=401)
    with pytest.raises(errors.Denied):
        airship.get("/api/x")
    assert tokens.call_count == 3


def test_a_private_key_signs_a_fresh_assertion_even_with_escaped_line_breaks(requests_mock, sandbox):
    tokens = requests_mock.post("/token", json={**TOKEN, "expires_in": "0.000001"})
    key = sandbox.credentials.private_key.replace("\n", "\\n")
    airship = client(credentials=OAuth(Hosts.of(), "key", "id", private_key=key))
    airship.sign_in()
    airship.sign_in()
    signed = [parse_qs(each.text)["assertion"][0] for each in tokens.request_history]
    first, second = (jwt.decode(each, options={"verify_signature": False}) for each in signed)
    assert (first["aud"], first["sub"], first["iss"]) == (
        "https://oauth2.asnapius.com/token",
        "app:key",
        "id",
    )
    assert (first["nonce"] != second["nonce"], "Authorization" in tokens.last_request.headers) == (
        True,
        False,
    )


@pytest.mark.parametrize(
    "spell", [lambda _: "100", datetime.isoformat, lambda at: format_datetime(at, usegmt=True)]
)
def test_retry_after_is_honoured_in_each_spelling(requests_mock, spell):
    later = spell(datetime.now(UTC) + timedelta(seconds=100))
    requests_mock.get(ANY, [{"status_code": 429, "headers": {"Retry-After": later}}, {"json": {"ok": True}}])
    airship = client()
    airship.get("/api/x")
    assert airship.pace.waits == [pytest.approx(100, abs=10)]


def test_retries_back_off_with_jitter_and_end(requests_mock):
    requests_mock.get(ANY, status_code=503, headers={"Retry-After": "soon"})
    airship = client()
    with pytest.raises(errors.ServerError):
        airship.get("/api/x")
    shares = [wait / (pace.FIRST_DELAY_SECONDS * 2**at) for at, wait in enumerate(airship.pace.waits)]
    assert (requests_mock.call_count, len(set(shares)), all(0.5 <= share <= 1 for share in shares)) == (
        6,
        5,
        True,
    )


@pytest.mark.parametrize(
    ("answer", "attempts"),
    [
        ({"status_code": 500}, 1),
        ({"exc": requests.ReadTimeout}, 1),
        ({"exc": requests.ConnectionError}, 1),
        ({"status_code": 429}, 6),
    ],
)
def test_what_may_have_arrived_is_not_repeated_unless_that_is_safe(requests_mock, answer, attempts):
    requests_mock.post(ANY, **answer)
    with pytest.raises(errors.AirshipError) as raised:
        client().post("/api/push", {}, repeatable=False)
    assert (requests_mock.call_count, raised.value.may_have_arrived) == (attempts, attempts == 1)


@pytest.fixture
def use_proxy(monkeypatch):
    """Sends even requests for loopback through the proxy given."""

    def use(url):
        monkeypatch.setattr(transport, "is_loopback", lambda host: False)
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)

    return use


def failed_push(sandbox, url):
    keys = sandbox.credentials
    push = {"audience": {"named_user": "ann"}, "device_types": ["ios"], "notification": {"alert": "Hi"}}
    airship = Client(keys.app_key, Hosts.of("us", url), BearerToken(keys.all_access_token), pace=Recorded())
    with closing(airship), pytest.raises(errors.AirshipError) as raised:
        airship.post("/api/push", push, repeatable=False)
    return raised.value


@pytest.mark.parametrize("drop", ["reset", "close"])
def test_a_push_whose_answer_is_lost_behind_a_proxy_is_not_sent_twice(sandbox, use_proxy, drop):
    use_proxy(sandbox.url)  # It takes a request with a whole URL, as a proxy does.
    sandbox.faults.add(drop=drop, when="after")
    assert (failed_push(sandbox, sandbox.url).may_have_arrived, len(sandbox.pushes)) == (True, 1)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_cannot_be_reached_leaves_no_doubt(sandbox, use_proxy, scheme):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        use_proxy(f"http://127.0.0.1:{unlistening.getsockname()[1]}")
        error = failed_push(sandbox, sandbox.url.replace("http", scheme))
    assert (type(error), error.may_have_arrived) == (errors.Unreachable, False)


def test_a_failed_tls_handshake_leaves_no_doubt(sandbox):
    error = failed_push(sandbox, sandbox.url.replace("http", "https"))
    assert (type(error), error.may_have_arrived) == (errors.Unreachable, False)


class TunnelToNowhere(StreamRequestHandler):
    def handle(self):
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.rfile.read1()  # The start of the handshake.


def test_a_failed_tls_handshake_behind_a_proxy_leaves_no_doubt(sandbox, use_proxy):
    with TCPServer(("127.0.0.1", 0), TunnelToNowhere) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        use_proxy(f"http://127.0.0.1:{proxy.server_address[1]}")
        error = failed_push(sandbox, sandbox.url.replace("http", "https"))
        proxy.shutdown()
    assert (type(error), error.may_have_arrived) == (errors.Unreachable, False)


def test_a_missing_ca_bundle_is_named(sandbox, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "gone.pem"))
    assert "gone.pem does not exist" in str(failed_push(sandbox, sandbox.url.replace("http", "https")))


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (
            {"json": {"error": "Could not parse.", "details": {"error": "No such key", "path": "a.b"}}},
            "Could not parse: No such key (at a.b)",
        ),
        ({"json": {"details": {"error": "Only here"}}}, "Only here"),
        ({"json": {"error": "No details"}}, "No details"),
        ({"json": {"errors": "Unknown sender"}}, "Unknown sender"),
        ({"json": {"errors": ["Unknown sender.", "Bad number."]}}, "Unknown sender: Bad number"),
        (
            {"text": "<html>Oops</html>", "headers": {"Content-Type": "text/html"}, "reason": "Bad Request"},
            "Bad Request",
        ),
        ({"json": {"error": "Bad header: Bearer a-token"}}, "Bad header: Bearer ***"),
    ],
)
def test_a_refusal_has_its_reason_whatever_its_shape(requests_mock, answer, reason):
    requests_mock.post(ANY, status_code=413, **answer)
    with pytest.raises(errors.Invalid) as raised:
        client().post("/api/x", {})
    assert raised.value.reason == reason


@pytest.mark.parametrize("key", ["warning", "warnings", "tag_warnings", "attribute_warnings"])
def test_warnings_are_found_under_every_key(key):
    assert [answers.warnings({key: value}) for value in ("a", ["a", "b"], "", [])] == [
        ["a"],
        ["a", "b"],
        [],
        [],
    ]


class Clock(threading.Event):
    """A stop event whose waits pass at once."""

    now = 0.0

    def wait(self, seconds):
        self.now += seconds
        return self.is_set()


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(pace, "time", type("Time", (), {"monotonic": staticmethod(lambda: clock.now)}))
    return clock


def test_the_rate_limit_spaces_requests(clock):
    limited = Pace(4, clock)
    for _ in range(9):
        limited.wait_turn()
    assert clock.now == 2


def test_a_429_pauses_everyone_and_then_spaces_them_until_requests_succeed(clock):
    shared = Pace(None, clock)
    shared.slow_down(5)
    for _ in range(3):
        shared.wait_turn()
    assert 5 < clock.now < 6
    for _ in range(2000):
        shared.speed_up()
    shared.wait_turn()
    before = clock.now
    shared.wait_turn()
    assert clock.now == pytest.approx(before)


def test_nothing_starts_once_stopped(clock):
    clock.set()
    with pytest.raises(errors.Stopped):
        Pace(None, clock).wait_turn()


def test_an_oauth_secret_may_hold_any_character(sandbox, connect):
    sandbox.credentials.client_id, sandbox.credentials.client_secret = "id:1", "a+b%2Fc d/é="
    assert connect("oauth").get("/api/lists")["ok"]
    login = sandbox.traffic.find("POST", "/token")[0].headers["Authorization"].removeprefix("Basic ")
    assert b64decode(login) == b"id%3A1:a%2Bb%252Fc+d%2F%C3%A9%3D"
