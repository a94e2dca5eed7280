"""The demo fits a screen, tells the truth and leaves nothing behind."""

import os
import re
import runpy
import signal
import subprocess
import sys

import pytest

from target_airship.syncs.probes import NO_CHANNEL
from tests.docs.manual import ROOT, environment


def test_the_script_fits_one_screen_and_leaves_nothing(tmp_path):
    subprocess.run([ROOT / "scripts/setup", "sandbox"], check=True)  # With the user's own package settings.
    done = subprocess.run(
        [ROOT / "scripts/demo"], cwd=tmp_path, env=environment(tmp_path), capture_output=True, text=True
    )
    lines = done.stdout.splitlines()
    assert (done.returncode, done.stderr, list(tmp_path.iterdir())) == (0, "", [])
    assert (len(lines) < 24, max(map(len, lines)) <= 80) == (True, True)
    assert re.findall(r"^\d", done.stdout, re.MULTILINE) == ["1", "2", "3", "4"]


def test_what_it_shows_is_what_the_sandbox_got(sandbox, tmp_path, capsys):
    requests = []
    sandbox.traffic.listeners.append(requests.append)
    runpy.run_path(str(ROOT / "scripts/demo.py"))["Demo"](sandbox, tmp_path).tell()
    first, second, third, fourth = capsys.readouterr().out.split("\n\n")

    paths = [request.path for request in requests if request.path != "/api/events"]
    assert ("after 201 requests" in first, "after 5 requests" in second, len(paths)) == (True, True, 206)
    assert sorted(paths[201:]) == [
        NO_CHANNEL,  # To see that Airship is answering, before the push.
        *(f"/api/named_users/{end}" for end in ("ann", "tags", "zoe")),
        "/api/push",
    ]
    assert ("plan=gold tags=gold" in first, "plan=free tags=none" in second) == (True, True)
    assert (len(sandbox.named_users), sandbox.named_users["ann"].attributes["plan"]) == (201, "free")
    (push,) = sandbox.pushes
    assert (push.payload["audience"], 'zoe (ios): "Welcome: Hi Zoe!"' in third) == (
        {"named_user": "zoe"},
        True,
    )
    assert re.findall(r"(\w+) +push (\S+)", fourth) == [("PUSH_BODY", push.id), ("SEND", push.id)]


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interrupted_demo_leaves_no_file_and_no_process(tmp_path, send, number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, ROOT / "scripts/demo.py"]
    with subprocess.Popen(command, env=environment(tmp_path), start_new_session=True, **pipes) as demo:
        while not list(tmp_path.glob("*/ledger.db")):
            with pytest.raises(subprocess.TimeoutExpired):
                demo.wait(0.02)
        send(demo.pid, number)
        _, errors = demo.communicate()
    assert (demo.returncode, errors, list(tmp_path.iterdir())) == (128 + number, "", [])
    with pytest.raises(ProcessLookupError):
        os.killpg(demo.pid, 0)
