"""No secret is written anywhere, at debug level, even by a server that repeats whatever it is told."""

import base64
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest

from airship_sandbox import Sandbox
from survival import processes
from survival.inside import Conditions
from survival.trial import SHORT_WAITS

APP_KEY = "the-app-key"
ISSUED = "issued-Zq81mVx0Lw3pTk77"
ALERT_TOKEN = "alert-Hh52cYb9Rr6uNs40"
CREDENTIALS = {
    "master_secret": {"master_secret": "master-Aa19kQz7Pw4eXv63"},
    "access_token": {"access_token": "bearer-Bb28/Ry6+Ov5dWu72=="},
    "client_secret": {"client_id": "client", "client_secret": "oauth-Cc37iSx5Nu6cVt81"},
    "private_key": {"client_id": "client", "private_key": Sandbox().credentials.private_key},
}
DEBUG = Conditions(environment={"LOGLEVEL": "debug"}, constants=SHORT_WAITS)
ROW = b'{"named_user_id": "ann", "plan": "gold"}\n'
SHORTEST_LEAK = 10

# Each answer is made from the credentials that the server was told.
ANSWERS = {
    "400": lambda told: (400, {"error": told, "details": {"error": told, "path": told}}),
    "401": lambda told: (401, {"error": told}),
    "429": lambda told: (429, {"error": told}),
    "500 in text": lambda told: (500, told),
    "400 cut short inside the secret": lambda told: (400, {"error": "." * 975 + told}),
    "warning": lambda told: (200, {"ok": True, "warnings": [told]}),
    "not ok": lambda told: (200, {"ok": False, "error": told}),
    "not HTTP": lambda told: (None, told),
}


class Parrot(BaseHTTPRequestHandler):
    """Airship, its token host and the receiver of alerts in one."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if ALERT_TOKEN in self.path:
            self.server.alerts.append(body)
            return self._reply(self.server.alert_status, self.path)
        told = self._credentials(body)
        if self.path == "/token" and self.server.issues_tokens:
            return self._reply(200, {"access_token": ISSUED, "expires_in": 3600})
        return self._reply(*self.server.answer(told))

    def do_GET(self):
        self.do_POST()

    def do_PUT(self):
        self.do_POST()

    def log_message(self, *_):
        pass

    def _credentials(self, body):
        scheme, _, value = self.headers.get("Authorization", "").partition(" ")
        password = base64.b64decode(value).decode().partition(":")[2] if scheme == "Basic" else ""
        assertion = body.decode(errors="replace").partition("assertion=")[2]
        told = [each for each in (value, password, assertion) if each]
        self.server.told.update(told)
        return " ".join(told)

    def _reply(self, status, content):
        data = (content if isinstance(content, str) else json.dumps(content).replace("/", "\\/")).encode()
        if status:
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
        self.wfile.write(data)


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Parrot) as server:
        server.alerts, server.told, server.issues_tokens, server.alert_status = [], set(), True, 200
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


class Witness:
    """Runs a connector, and keeps everything that it writes."""

    def __init__(self, server, folder):
        self.server = server
        self._folder = folder
        self._address = f"127.0.0.1:{server.server_port}"
        self._printed = []

    def run(self, command, settings, *flags):
        config = {"app_key": APP_KEY, "api_url": f"http://{self._address}", **settings}
        ending = processes.run(command, self._folder, config, *flags, given=[ROW], conditions=DEBUG)
        self._printed += [ending.stdout, ending.stderr.encode()]
        assert "Traceback" not in ending.stderr
        return ending

    def target(self, settings, *flags, alerts=False):
        files = {f"{name}_path": str(self._folder / name) for name in ("report", "rejects", "request_log")}
        usual = {
            "syncs": [{"name": "users", "type": "named_users", "attributes": ["plan"]}],
            "max_retries": 1,
        }
        urls = {"alert_urls": [f"json://{self._address}/{ALERT_TOKEN}"]} if alerts else {}
        return self.run("target", files | usual | urls | settings, *flags)

    def written(self):
        files = [path for path in self._folder.rglob("*") if path.is_file() and "config" not in path.name]
        return b"\n".join([*self._printed, *self.server.alerts, *(path.read_bytes() for path in files)])

    def leaks(self, *secrets):
        """The secrets of which any stretch was written."""
        written = self.written()
        return [
            secret
            for secret in (*secrets, *self.server.told, ALERT_TOKEN)
            if any(part.encode() in written for part in _stretches(secret))
        ]


def _stretches(secret):
    return (secret[start : start + SHORTEST_LEAK] for start in range(len(secret) - SHORTEST_LEAK + 1))


@pytest.fixture
def witness(tmp_path):
    with serving() as server:
        yield Witness(server, tmp_path)


def _key_material(kind):
    return [line for line in CREDENTIALS[kind][kind].splitlines() if "PRIVATE KEY" not in line]


def test_the_witness_sees_a_secret_in_a_row_of_the_ledger(witness):
    witness.server.answer = ANSWERS["400"]
    witness.target({"access_token": "-", "syncs": [{"name": "a-name-to-be-found", "type": "tags"}]})
    assert witness.leaks("a-name-to-be-found") == []
    witness.target({"access_token": "-", "syncs": [{"name": "a-name-to-be-found", "type": "static_list"}]})
    assert witness.leaks("a-name-to-be-found") == ["a-name-to-be-found"]


@pytest.mark.parametrize("answer", ANSWERS)
@pytest.mark.parametrize("kind", CREDENTIALS)
def test_the_target_repeats_no_credentials_that_airship_echoes(witness, kind, answer):
    witness.server.answer = ANSWERS[answer]
    ending = witness.target(CREDENTIALS[kind])
    assert ending.code == 1
    assert "DEBUG" in ending.stderr
    assert b"***" in witness.written()
    assert witness.leaks(*_key_material(kind)) == []


@pytest.mark.parametrize("answer", ["400", "500 in text", "warning", "not HTTP"])
@pytest.mark.parametrize("kind", ["client_secret", "private_key"])
def test_the_target_repeats_nothing_that_the_token_host_echoes(witness, kind, answer):
    witness.server.answer, witness.server.issues_tokens = ANSWERS[answer], False
    assert witness.target(CREDENTIALS[kind]).code == 1
    assert witness.server.told
    assert witness.leaks(*_key_material(kind)) == []


@pytest.mark.parametrize("answer", ["401", "warning"])
@pytest.mark.parametrize("sync", ["custom_events", "static_list"])
def test_nor_do_events_lists_or_the_commands(witness, sync, answer):
    witness.server.answer = ANSWERS[answer]
    particular = {"key": ["plan"], "values": {"event_name": "paid"}}
    if sync == "static_list":
        particular = {"list": "gold", "wait_minutes": 0, "trust_end_of_input": True}
    settings = CREDENTIALS["access_token"] | {"syncs": [{"name": "it", "type": sync, **particular}]}
    for flag in ("--dry-run", "--check", "--allow-first-run", "--status"):
        witness.target(settings, flag)
    assert witness.server.told
    assert witness.leaks() == []


@pytest.mark.parametrize("status", [200, 500])
def test_an_alert_holds_no_credentials_and_its_url_is_not_logged(witness, status):
    witness.server.answer, witness.server.alert_status = ANSWERS["warning"], status
    witness.target(CREDENTIALS["master_secret"], alerts=True)
    assert b"***" in witness.server.alerts[0]
    assert witness.leaks() == []


@pytest.mark.parametrize("answer", ["400", "401", "500 in text", "warning", "not HTTP"])
@pytest.mark.parametrize("kind", ["master_secret", "access_token"])
def test_the_tap_repeats_no_credentials_that_airship_echoes(witness, kind, answer):
    witness.server.answer = ANSWERS[answer]
    assert witness.run("tap", CREDENTIALS[kind]).code == 1
    assert witness.server.told
    assert witness.leaks() == []


PASSWORD = "ledger-Dd46hTw4Mt7bUs90"
AWKWARD = 'Dd46hTw4Mt7b/Us90"Ee55gUv3Ls8a'


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://tester:{password}@127.0.0.1:{port}/postgres",
        "postgresql://tester:{escaped}@127.0.0.1:{port}/postgres",
        "postgresql://tester@127.0.0.1:{port}/postgres?password={password}",
        "postgresql://tester:{password}@127.0.0.1:{port}/postgres?nonsense=1",
        "postgresql://tester:{password}@127.0.0.1:no-port/postgres",
        "postgresql://tester:{awkward}@127.0.0.1:{port}/postgres",
        "mysql://tester:{password}@127.0.0.1:{port}/postgres",
        "host=127.0.0.1 password={password}",
    ],
)
def test_a_ledger_that_cannot_be_opened_does_not_show_its_password(witness, postgres_server, url):
    url = url.format(
        password=PASSWORD, awkward=AWKWARD, escaped=quote(AWKWARD, ""), port=postgres_server.port
    )
    assert witness.target(CREDENTIALS["access_token"] | {"ledger_url": url}).code == 1
    assert witness.leaks(PASSWORD, AWKWARD) == []


def test_a_ledger_in_postgresql_holds_no_secret_and_shows_none(witness, postgres):
    witness.server.answer = ANSWERS["warning"]
    for flags in ([], ["--status"], ["--check"]):
        witness.target(CREDENTIALS["client_secret"] | {"ledger_url": postgres.url}, *flags)
    tables = postgres.execute("select tablename from pg_tables where schemaname = 'public'")
    held = str([postgres.execute(f"select * from {name}") for (name,) in tables])
    assert "***" in held
    assert ISSUED not in held
    assert witness.leaks(postgres.password) == []


@pytest.mark.parametrize("command", ["tap", "target"])
@pytest.mark.parametrize(
    "mistake",
    [
        {"access_token": [PASSWORD]},
        {"access_token": f"{PASSWORD}\n{PASSWORD}"},
        {"access_token": f"{PASSWORD}’"},  # noqa: RUF001 (as pasted from a document)
        {"acess_token": PASSWORD},
        {"master_secret": {"value": PASSWORD}},
        {"client_id": "client", "private_key": PASSWORD},
        {"access_token": "-", "alert_urls": [f"nonsense://{PASSWORD}"]},
    ],
    ids=str,
)
def test_a_wrong_setting_is_refused_without_showing_it(witness, command, mistake):
    ending = witness.target(mistake) if command == "target" else witness.run("tap", mistake)
    assert ending.code == 1
    assert witness.leaks(PASSWORD) == []
