"""Mirrors remove what a whole model lacks, and nothing when the real tap-postgres stops half-way."""

import shlex
import signal
import time

import pytest

from tests.support.meltano import EXECUTABLES, ROOT

RUN = ("run", "tap-postgres", "target-airship")
# With no limit on removals, only the proof of a whole model protects the audience.
MIRROR = {"stream": "public-vip", "mode": "mirror", "max_removed_percent": 100}
TAG = {"name": "tag", "type": "tags", "values": {"group": "loyalty", "tags": ["vip"]}}
LIST = {"name": "list", "type": "subscription_lists", "values": {"lists": ["newsletter"], "scopes": ["app"]}}


def users(first, last):
    return {f"user-{number}" for number in range(first, last + 1)}


def tagged(sandbox):
    return {name for name, user in sandbox.named_users.items() if "vip" in user.tags.get("loyalty", ())}


def subscribed(sandbox):
    return {name for name, user in sandbox.named_users.items() if user.subscriptions.get("newsletter")}


@pytest.fixture
def mirrored(meltano, sandbox, postgres):
    """A project that has mirrored 100 users, and whose tap meets the fate in $FATE."""
    postgres.execute("""
        create table customers as select generate_series(1, 100) as n;
        create view vip as select 'user-' || n as named_user_id, count(*) over () as _row_count from customers
    """)
    command = [EXECUTABLES["tap-postgres"].with_name("python"), "-I", ROOT / "tests/support/doomed_tap.py"]
    tap = meltano.folder / "doomed-tap"
    tap.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    tap.chmod(0o755)
    meltano.set("tap-postgres", executable=str(tap), select=["public-vip.*"])
    meltano.configure("target-airship", syncs=[MIRROR | TAG, MIRROR | LIST])
    meltano.succeed(*RUN, TARGET_AIRSHIP_ALLOW_FIRST_RUN="true")
    assert tagged(sandbox) == subscribed(sandbox) == users(1, 100)
    return meltano


def test_deleted_rows_leave_only_when_the_tap_finishes(mirrored, sandbox, postgres):
    for gone, fate in ((0, "SIGKILL"), (10, "crash"), (20, "SIGTERM")):
        postgres.execute("delete from customers where n <= %s", [gone + 10])
        assert "the model is not whole" in mirrored.fail(*RUN, FATE=fate).log, fate
        assert tagged(sandbox) == subscribed(sandbox) == users(gone + 1, 100), fate

        mirrored.succeed(*RUN)
        assert tagged(sandbox) == subscribed(sandbox) == users(gone + 11, 100), fate


def test_sigterm_to_meltano_ends_the_run_and_removes_nothing(mirrored, sandbox, postgres):
    """Meltano signals the loader without closing its input, and then waits for it."""
    postgres.execute("delete from customers where n <= 10")
    with mirrored.started(*RUN, FATE="stall") as running:
        while not (mirrored.folder / "stalled").exists():
            assert running.process.poll() is None, running.finish().log
            time.sleep(0.02)
        running.process.send_signal(signal.SIGTERM)
        assert running.finish().status != 0
    assert tagged(sandbox) == subscribed(sandbox) == users(1, 100)

    mirrored.succeed(*RUN)
    assert tagged(sandbox) == subscribed(sandbox) == users(11, 100)
