"""What may go side by side does, and what must keep its order does. Each is shown by holding the other side up."""

import signal
import threading
from contextlib import contextmanager

import pytest

from target_airship.configure import locate
from tests.seeing.cases import ERASE, PROFILES, VIP, WELCOME
from tests.support.waiting import wait_until
from tests.target.harness import counted, lines, record, schema, singer, state, users

LIVE_PROFILES = PROFILES | {"mode": "stream", "stream": "profiles"}
LIVE_PUSH = {name: WELCOME[name] for name in ("name", "type", "key", "values")} | {
    "mode": "stream",
    "columns": {"occurred": None},
}


def feed(process, *messages):
    process.stdin.write(lines(*messages))
    process.stdin.flush()


def profiles(count):
    rows = (record(row, "profiles") for row in users(count, city="Oslo"))
    return [schema(["named_user_id", "city"], stream="profiles"), *rows]


@contextmanager
def profiles_held_up(sandbox):
    gate = threading.Event()
    try:
        yield sandbox.faults.add(
            method="POST", path="/api/named_users/u*", times=None, hook=lambda _: gate.wait(60)
        )
    finally:
        gate.set()


@contextmanager
def write_lock(target):
    with (
        locate({"ledger_url": target.ledger_url}, threading.Event()).opened() as db,
        db.transaction(alone=True),
    ):
        yield


def test_a_burst_of_profiles_does_not_delay_a_push_but_does_hold_state_back(target, sandbox):
    burst = 200
    gate = threading.Event()
    # Profiles trickle in until the push has arrived.
    sandbox.faults.add(method="POST", path="/api/named_users/u*", times=None, hook=lambda _: gate.wait(0.5))
    process = target.start([LIVE_PROFILES, LIVE_PUSH], concurrency=4)
    feed(process, *profiles(burst))
    wait_until(lambda: sandbox.named_users)
    feed(process, schema(["named_user_id"]), record({"named_user_id": "reader"}), state())
    wait_until(lambda: sandbox.pushes)
    ahead = len(sandbox.named_users)
    gate.set()
    assert process.stdout.readline()
    assert ahead < burst / 2
    assert len(sandbox.named_users.keys() - {"reader"}) == burst
    process.stdin.close()
    assert process.wait() == 0


def test_live_tags_wait_for_the_profiles_that_came_before_them_and_a_push_does_not(target, sandbox):
    sandbox.audience.tags_create_users = False
    process = target.start([VIP | {"mode": "stream"}, LIVE_PUSH, LIVE_PROFILES])
    with profiles_held_up(sandbox):
        feed(process, *profiles(1), schema(["named_user_id"]), record(*users(1)))
        wait_until(lambda: sandbox.pushes)
        assert sandbox.traffic.find("POST", "/api/named_users/tags") == []
    process.stdin.close()
    assert process.wait() == 0
    assert target.tagged("vip") == {"u0"}


def test_a_slow_batch_sync_does_not_delay_a_stream_sync(target, sandbox):
    with profiles_held_up(sandbox):
        process = target.start([PROFILES | {"stream": "profiles"}, LIVE_PUSH])
        feed(process, *profiles(50), schema(["named_user_id"]), record({"named_user_id": "reader"}))
        process.stdin.close()
        wait_until(lambda: sandbox.pushes)
    assert process.wait() == 0


def test_lists_are_processed_side_by_side(target, sandbox):
    sandbox.lists.processing_seconds = 600
    syncs = [{"name": name, "list": name, "type": "static_list"} for name in "abc"]
    syncs.append({"name": "scores", "type": "attribute_list", "attributes": ["points"]})
    process = target.start(syncs)
    process.stdin.write(singer(counted(users(2, points=1))))
    process.stdin.close()
    wait_until(lambda: sum(each.pending is not None for each in list(sandbox.lists.values())) == 4)
    sandbox.clock.advance(600)
    assert process.wait() == 0


def test_profiles_go_before_tags_and_uninstalls_last(target, sandbox):
    scores = {"name": "scores", "type": "attribute_list", "attributes": ["points"]}
    given = singer(counted(users(20, points=1))) + singer(users(1), stream="gone")
    done = target.run([ERASE | {"stream": "gone"}, PROFILES, scores, VIP], given)
    writes = [each.path.rpartition("/")[2] for each in done.requests if each.method != "GET"]
    assert writes[20:] == ["attribute-lists", "csv", "tags", "uninstall"]
    assert "u0" not in sandbox.named_users


def test_a_dry_run_and_the_options_that_only_read_take_no_write_lock(on_both, ask):
    on_both.run(VIP, counted(users(2)))
    with write_lock(on_both):
        assert on_both.run(VIP, counted(users(3)), dry_run=True).counts == {"sent": 1, "unchanged": 2}
        for option in ({"explain": "u0"}, {"history": True}, {"audit": True}, {"status": True}):
            assert ask(VIP, **option).returncode == 0


def test_a_suspended_dry_run_holds_up_no_run(target, tmp_path):
    target.run(VIP, counted(users(2)))
    dry_run = target.start(VIP, "--dry-run")
    dry_run.stdin.write(singer(users(20_000)))  # More than a pipe holds, so it has begun to read.
    dry_run.stdin.flush()
    dry_run.send_signal(signal.SIGSTOP)
    assert target.run(VIP, counted(users(3))).counts == {"sent": 1, "unchanged": 2}


@pytest.mark.parametrize("is_stopped", [True, False], ids=["SIGTERM", "released"])
def test_a_run_that_waits_for_a_lock_says_so_and_obeys_sigterm(on_both, is_stopped):
    on_both.run(VIP, counted(users(2)))
    with write_lock(on_both):
        process = on_both.start(VIP)
        process.stdin.write(singer(counted(users(3))))
        process.stdin.close()
        assert any("Waiting for another run" in line for line in process.stderr)
        if is_stopped:
            process.terminate()
            assert (process.wait(60), process.stdout.read()) == (1, "")
    assert process.wait(60) == is_stopped
    assert len(on_both.tagged("vip")) == 3 - is_stopped
