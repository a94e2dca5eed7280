"""The installed command: pipes, signals, exit codes and memory."""

import base64
import json
import signal
import socket
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from benchmarks.replay import framed, serving
from tap_airship_rtds.settings import SETTINGS
from tests.tap.harness import COMMAND, ids
from tests.tap.test_shaping import batch_config, batched

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc or /dev/full")


def test_follow_hands_over_each_event_at_once_and_ends_well_on_sigint(tap, sandbox):
    process = tap.spawn(follow=True)
    for _ in range(3):  # Each is added only once the one before has come out, so none can be held back.
        event = sandbox.events.add()
        assert process.read_until("RECORD")["record"]["id"] == event["id"]
    process.popen.send_signal(signal.SIGINT)
    result = process.finish()
    assert (result.failure, result.offset) == (None, event["offset"])


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_sigterm_during_a_blocked_write_ends_on_a_whole_line_with_a_true_state(tap, sandbox, unbuffered):
    sandbox.events.add(padding="x" * 7 * 2**19)
    sandbox.events.generate(1499)
    process = tap.spawn(env={"PYTHONUNBUFFERED": unbuffered})
    for _ in range(2):  # Each read leaves more of the first record than the pipe's 1 MiB can hold.
        process.read(2**20 + 2**16)
        process.popen.terminate()
    first = process.finish()
    assert first.failure is None and len(first.records) < 1500
    assert first.offset == first.records[-1]["offset"]
    assert ids(first.records + tap.run(first.state).records) == ids(sandbox.events.all())


def test_sigterm_writes_the_open_batch_before_state(tap, sandbox, tmp_path):
    sandbox.events.generate(5)
    script = "from tap_airship_rtds import __main__, run; run.STATE_EVERY_SECONDS = 1e9; __main__.main()"
    batches = batch_config(tmp_path, batch_size=3)
    process = tap.spawn(command=(sys.executable, "-c", script), follow=True, batch_config=batches)
    process.read_until("BATCH")
    process.popen.terminate()
    *_, batch, state = (result := process.finish()).messages
    assert (len(batched(batch)), state["type"], result.offset) == (2, "STATE", sandbox.events.last_offset)


@pytest.mark.parametrize("backlog", [1, 1500], ids=["idle", "writing"])
def test_a_closed_pipe_ends_the_run(tap, sandbox, backlog):
    sandbox.stream.keepalive_seconds = 600
    sandbox.events.generate(backlog)
    process = tap.spawn(follow=True)
    process.read_until("RECORD")
    process.popen.stdout.close()
    assert "its reader has gone" in process.finish().failure


@on_linux
def test_a_full_disk_is_one_message(tap):
    with Path("/dev/full").open("wb") as full:
        assert "No space left" in tap.spawn(stdout=full).finish().failure


@pytest.mark.parametrize("options", [[], ["--test"], ["--discover"]], ids=str)
def test_a_standard_output_that_was_closed_from_the_start_is_one_message(tap, sandbox, options):
    process = tap.spawn(*options, command=("sh", "-c", 'exec "$@" >&-', "-", COMMAND))
    assert "standard output: it is closed" in process.finish().failure
    assert not sandbox.requests


def test_sigterm_before_the_first_answer_is_not_green(tap):
    with socket.create_server(("127.0.0.1", 0)) as unanswering:
        process = tap.spawn(api_url=f"http://127.0.0.1:{unanswering.getsockname()[1]}", follow=True)
        with unanswering.accept()[0]:
            process.popen.terminate()
            assert "Airship had not yet answered" in process.finish().failure


def test_settings_come_from_the_environment_and_state_from_a_file(tap, sandbox, tmp_path):
    state = tmp_path / "state.json"
    state.write_text(json.dumps(tap.run().state))
    sandbox.events.extend([{"type": "SEND"}, {"type": "OPEN"}, {"type": "OPEN"}])
    env = {"TAP_AIRSHIP_RTDS_EVENT_TYPES": '["OPEN"]', "TAP_AIRSHIP_RTDS_MAX_EVENTS_PER_RUN": "1"}
    result = tap.spawn("--config", "ENV", "--state", state, env=env).finish()
    assert [record["type"] for record in result.records] == ["OPEN"]


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("--state", '{"bookmarks": {', "is not valid JSON"),
        ("--state", r'{"bookmarks": {"events": {"replication_key_value": "\ud83d"}}}', "is not valid JSON"),
        ("--catalog", '{"streams": [1]}', "is not a Singer catalog"),
    ],
)
def test_a_damaged_file_is_one_message(tap, tmp_path, option, text, message):
    (tmp_path / "given.json").write_text(text)
    assert f"given.json {message}" in tap.spawn(option, "given.json").finish().failure


def test_a_failed_connection_test_is_one_message(tap):
    assert "401" in tap.spawn("--test", access_token="not-the-token").finish().failure


def test_discovery_without_settings_warns_of_nothing(monkeypatch):
    monkeypatch.setenv("PYTHONWARNINGS", "ignore:Python 3.")  # The SDK's notice of an end of life, by date.
    done = subprocess.run([COMMAND, "--discover"], capture_output=True, check=True)
    assert len(json.loads(done.stdout)["streams"]) == 2 and b"WARNING" not in done.stderr


def test_about_lists_every_setting(tap):
    about = json.loads(tap.spawn("--about", "--format", "json").finish().stdout)
    settings = about["settings"]["properties"]
    assert settings.keys() == SETTINGS["properties"].keys() >= {"stream_maps", "batch_config"}
    assert {name for name, rule in settings.items() if rule.get("secret")} == {
        "client_secret",
        "private_key",
        "access_token",
        "master_secret",
    }
    assert "activate-version" not in about["capabilities"]


def test_no_secret_is_printed_at_debug_level_even_if_airship_echoes_it(tap, sandbox):
    keys = sandbox.credentials
    login = base64.b64encode(f"{keys.app_key}:{keys.master_secret}".encode()).decode()
    secrets = (keys.rtds_token, keys.master_secret, login)
    echo = {"error": " ".join(secrets)}
    sandbox.events.add_raw(echo["error"])
    sandbox.faults.add(status=503, body=echo, path="/api/events")
    sandbox.faults.add(status=403, body=echo, path="/api/events/general")
    result = tap.spawn(env={"LOGLEVEL": "debug"}, master_secret=keys.master_secret).finish()
    assert "DEBUG" in result.log and "503" in result.log and "***" in result.failure
    assert not [secret for secret in secrets if secret in result.log + result.stdout.decode()]


@pytest.mark.parametrize(
    "settings",
    [
        {"access_token": ["hunter2-hunter2"]},
        {"access_token": "hunter2 hunter2"},
        {"acess_token": "hunter2-hunter2"},
    ],
)
def test_no_secret_is_printed_when_its_setting_is_wrong(tap, settings):
    result = tap.fail(**settings)
    assert "hunter2" not in result.log + result.failure


@on_linux
def test_a_gzip_bomb_and_deep_nesting_are_passed_in_little_memory(tap, tmp_path):
    deflate, megabyte = zlib.compressobj(1, wbits=31), b"0" * 2**20
    deep = b'{"id":"deep","offset":"1","new":%b}\n' % (b"[" * 10**6 + b"]" * 10**6)
    parts = [*[megabyte] * 400, b"\n", deep, b'{"id":"last","offset":"2"}\n']
    bomb = tmp_path / "bomb"
    bomb.write_bytes(framed(b"".join(map(deflate.compress, parts)) + deflate.flush(zlib.Z_SYNC_FLUSH)))
    with serving(bomb, "gzip") as url:
        process = tap.spawn(api_url=url, follow=True)
        assert [process.read_until("RECORD")["record"]["id"] for _ in range(2)] == ["deep", "last"]
        status = Path(f"/proc/{process.popen.pid}/status").read_text()
        process.popen.terminate()
        assert "Passed a line of 419430400 bytes" in process.finish().log
    peak_kb = int(status.partition("VmHWM:")[2].split()[0])
    assert peak_kb < 200 * 1024
