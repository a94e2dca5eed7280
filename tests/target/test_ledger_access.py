"""Getting and keeping hold of the ledger: a live run keeps others out, and one that has ended does not."""

import os
import signal
import threading
from dataclasses import replace

import psycopg
import pytest

from target_airship.ledger import postgresql
from tests.support.waiting import wait_until
from tests.target.harness import singer, users

STREAM = {"type": "named_users", "mode": "stream", "attributes": ["first_name"]}
LOCKS = "select pid from pg_locks join pg_database on oid = database where datname = current_database()"


@pytest.fixture
def on_postgres(target, postgres):
    target.ledger_url = postgres.url
    return target


def feed(process, name):
    process.stdin.write(singer(users(1, first_name=name)))
    process.stdin.flush()


def live_run(target):
    process = target.start(STREAM)
    feed(process, "Ann")
    assert process.stdout.readline()
    return process


def test_two_runs_of_one_sync_cannot_hold_the_ledger(on_both, monkeypatch):
    first = live_run(on_both)
    with monkeypatch.context() as patch:
        patch.setattr(postgresql, "LOCK_WAIT_SECONDS", 0.2)
        refused = on_both.fail(STREAM, users(1, first_name="Bob"))
    assert ("Another run of this sync holds the ledger" in refused.error, refused.requests) == (True, [])
    on_both.run({**STREAM, "name": "other"}, users(1, first_name="Bob"))
    first.kill()
    first.wait()
    assert on_both.run(STREAM, users(1, first_name="Cy")).counts == {"sent": 1}


def test_a_run_starts_though_the_server_is_slow_to_notice_that_the_last_ended(on_postgres, postgres):
    first = live_run(on_postgres)
    ((backend,),) = postgres.execute(f"{LOCKS} and locktype = 'advisory'")
    os.kill(backend, signal.SIGSTOP)
    first.kill()
    first.wait()
    threading.Timer(1, os.kill, (backend, signal.SIGCONT)).start()
    assert on_postgres.run(STREAM, users(1, first_name="Bob")).counts == {"sent": 1}


def test_a_run_killed_inside_a_long_statement_lets_go_before_it_ends(on_postgres, postgres):
    first = live_run(on_postgres)
    with psycopg.connect(postgres.url) as obstacle:
        obstacle.execute("lock table airship_changes")
        feed(first, "Bob")
        wait_until(lambda: postgres.execute(f"{LOCKS} and not granted"))
        first.kill()
        wait_until(lambda: not postgres.execute(f"{LOCKS} and locktype = 'advisory'"))
    assert on_postgres.run(STREAM, users(1, first_name="Bob")).counts == {"sent": 1}


def test_a_lost_connection_is_reported_by_its_cause(on_postgres, postgres):
    first = live_run(on_postgres)
    postgres.execute(f"select pg_terminate_backend(pid, 30000) from ({LOCKS} and locktype = 'advisory') held")
    _, stderr = first.communicate(singer(users(1, first_name="Bob")))
    assert (first.returncode, stderr.count("Cannot use the ledger"), "reconnect" in stderr) == (
        1,
        1,
        False,
    ), stderr


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_cannot_hold_all_text_is_refused(target, postgres, encoding):
    other = replace(postgres, database=f"{postgres.database}_other")
    postgres.execute(f"create database {other.database} encoding '{encoding}' template template0")
    target.ledger_url = other.url
    assert f"its encoding is {encoding}" in target.fail(STREAM, users(1, first_name="Ann")).error


@pytest.mark.parametrize("exists", [False, True])
def test_check_finds_a_role_that_cannot_write_and_creates_nothing(on_postgres, postgres, exists):
    if exists:
        on_postgres.run(STREAM, users(1, first_name="Ann"))
    assert on_postgres.command(STREAM, "--check").returncode == 0
    assert postgres.execute("select to_regclass('airship_ledger') is not null") == [(exists,)]
    reader = replace(postgres, user=f"{postgres.database}_reader")
    postgres.execute(f"create role {reader.user} login password '{reader.password}' in role pg_read_all_data")
    done = on_postgres.command(STREAM, "--check", ledger_url=reader.url)
    assert (done.returncode, "permission denied" in done.stderr) == (1, True)
