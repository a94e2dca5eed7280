"""The deployment in examples/dagster, under Dagster's own daemon, and the command that shows it."""

import json
import shutil
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from airship_sandbox.state.project import WELCOME_TEMPLATE
from tests.docs import manual
from tests.integration import pipe
from tests.support import dagster
from tests.support.meltano import ROOT

pytestmark = [
    pytest.mark.skipif(not dagster.is_installed(), reason=dagster.NOT_INSTALLED),
    pytest.mark.timeout(1200),
]

CUSTOMERS = [f"customer-{number}" for number in range(1000)]
OPENERS = CUSTOMERS[::4]
THANK_YOU = {
    "name": "thank_you",
    "stream": "analytics-engaged_users",
    "type": "templated_push",
    "initial": "send",
    "values": {"template_id": WELCOME_TEMPLATE},
}
FIRST_RUN = json.dumps({"ops": {"engaged_tag": {"config": {"allow_first_run": True}}}})
ENDINGS = {"SUCCESS", "FAILURE", "CANCELED"}


class Operator:
    def __init__(self, deployment, console):
        self._deployment, self._console = deployment, console

    def ask(self, request, *arguments):
        print(json.dumps([request, *arguments]), file=self._console.stdin, flush=True)
        return json.loads(self._console.stdout.readline())

    def launch(self, *options):
        run = str(uuid.uuid4())
        self._deployment.succeed("dagster", "job", "launch", "--job", "airship", "--run-id", run, *options)
        return run

    def watch(self, run, until):
        while not until():
            assert self.ask("status", run) not in ENDINGS
            time.sleep(0.2)

    def ending(self, run):
        while (status := self.ask("status", run)) not in ENDINGS:
            time.sleep(0.2)
        return status

    def cancel(self, run):
        assert self.ask("cancel", run)
        assert self.ending(run) == "CANCELED"


@pytest.fixture
def deployment(tmp_path, sandbox, postgres_server):
    with dagster.deployed(tmp_path, sandbox, postgres_server) as deployment:
        yield deployment


@pytest.fixture
def operator(deployment):
    console = dagster.DAGSTER.with_name("python"), Path(__file__).with_name("dagster_console.py")
    with deployment.started(*console, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        operator = Operator(deployment, process)
        assert operator.ask("tick")  # Dagster's tables exist by its answer.
        with deployment.started("dagster-daemon", "run"):
            yield operator


def run_a_campaign(sandbox):
    push = {"push_id": "sale"}
    for customer in CUSTOMERS:
        device = {"channel": sandbox.audience.add_channel("ios", named_user_id=customer).id}
        who = {"device": device, "user": {"named_user_id": customer}}
        sandbox.events.add(who, type="SEND", body=push)
        if customer in OPENERS:
            sandbox.events.add(who, type="OPEN", body={"triggering_push": push})


def test_runs_that_are_cancelled_half_way_lose_and_repeat_nothing(deployment, operator, sandbox, tmp_path):
    warehouse, meltano = deployment.warehouse, deployment.meltano
    meltano.configure("target-postgres", batch_size_rows=100)
    with meltano.editing() as content:
        content["plugins"]["loaders"][-1]["config"]["syncs"].append(THANK_YOU)
    # What `first_run` would leave, in less time.
    sandbox.events.add(type="CLOSE")
    pipe.load(sandbox, warehouse, tmp_path)
    meltano.succeed("state", "list")
    run_a_campaign(sandbox)

    def loaded():
        return sorted(id_ for (id_,) in warehouse.execute("select id from airship.events"))

    # Both partitions stall after 350 of their 600 or so events. A second run has to wait.
    stall = sandbox.faults.add(path="/api/events", after_lines=350, drop="hang", times=None)
    first, second = operator.launch(), operator.launch("--config-json", FIRST_RUN)
    operator.watch(first, until=lambda: len(loaded()) >= 600)
    assert stall.hits >= 2
    assert (operator.ask("status", second), operator.ask("tick")) == ("QUEUED", False)
    assert len(loaded()) < 800

    # The second run goes on from there, until Airship stops taking its pushes.
    sandbox.faults.clear()
    refusal = sandbox.faults.add(
        path="/api/push", skip=1, status=429, headers={"Retry-After": "20"}, times=None
    )
    operator.cancel(first)
    operator.watch(second, until=lambda: refusal.hits and sandbox.deliveries)
    operator.cancel(second)
    assert 0 < len(sandbox.deliveries) < len(OPENERS)

    # The retry starts on a worker with an empty disk.
    sandbox.faults.clear()
    shutil.rmtree(deployment.folder / ".meltano")
    assert operator.ending(operator.launch("--op-selection", "engaged_tag")) == "SUCCESS"

    assert loaded() == sorted(
        event["id"] for event in sandbox.events.all()[: 1 + len(CUSTOMERS) + len(OPENERS)]
    )
    report = warehouse.execute("select sends, open_rate from analytics.airship_engagement")
    assert report == [(1000, 0.25)]
    assert sorted(push.named_user_id for push in sandbox.deliveries) == sorted(OPENERS)
    assert {name for name, user in sandbox.named_users.items() if user.tags.get("loyalty")} == set(OPENERS)
    assert operator.ask("tick")


def test_one_command_shows_the_open_rates_that_the_manual_prints(tmp_path):
    command = [sys.executable, "-m", "scripts.open_rates"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    [table] = manual.blocks(manual.section("docs/sql-models.md", "Trying it"), "text")
    assert table in done.stdout
    assert "\n211 people opened or clicked" in done.stdout
