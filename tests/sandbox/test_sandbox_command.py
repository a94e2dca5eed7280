import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

import airship_sandbox
from airship_sandbox import cli
from tests.support.raw_client import RawClient

UPDATE = {"attributes": [{"action": "set", "key": "shoe_size", "value": 38}]}


def test_serve_prints_its_credentials_and_stops_quietly():
    command = [Path(sys.executable).with_name("airship-sandbox"), "serve", "--port", "0", "--json"]
    options = ["--events", "3", "--keepalive", "0.02", "--attribute", "shoe_size:number"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            settings = json.loads(process.stdout.readline())
            with RawClient(settings["api_url"], settings) as client:
                assert len(client.read_stream()) == 3
                assert client.post("/api/named_users/ann", json=UPDATE).json() == {"ok": True}
        finally:
            process.terminate()
        assert (process.wait(), process.stderr.read()) == (0, b"")


def test_state_shows_what_was_sent(sandbox, client, capsys):
    client.post("/sandbox/project", json={"attributes": {"shoe_size": "number"}})
    client.post("/api/named_users/ann", json=UPDATE)
    cli.main(["state", "--port", str(sandbox.port)])

    shown = capsys.readouterr().out
    assert 'ann: attributes {"shoe_size": 38}' in shown
    assert "POST /api/named_users/{}: 1" in shown


def test_another_process_can_add_events_and_faults_and_reset(sandbox, client):
    client.post("/sandbox/events", json={"generate": 2, "events": [{"type": "OPEN"}]})
    client.post("/sandbox/faults", json={"status": 503, "times": None})
    assert client.get("/api/lists").status_code == 503
    assert [each["status"] for each in client.get("/sandbox/requests").json()["requests"]] == [503]

    client.post("/sandbox/reset")
    assert client.get("/api/lists").status_code == 200
    counts = client.get("/sandbox/counts").json()
    assert (counts["requests"], counts["totals"]["events"]) == ({"GET /api/lists": 1}, 3)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "aiohttp", None)
    with pytest.raises(SystemExit, match="needs the `sandbox` extra"):
        cli.main(["serve"])


def test_a_port_in_use_is_named(sandbox):
    with pytest.raises(SystemExit, match=f"port {sandbox.port}"):
        cli.main(["serve", "--port", str(sandbox.port)])


def test_a_wrong_definition_is_refused():
    with pytest.raises(SystemExit, match="boolean"):
        cli.main(["serve", "--port", "0", "--attribute", "vip:boolean"])


def test_the_sandbox_imports_none_of_the_connectors():
    files = Path(airship_sandbox.__file__).parent.rglob("*.py")
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]

    packages = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
    assert packages == {"airship_sandbox", "aiohttp", "cryptography", "jwt", "msgspec"}
