"""--copy-ledger."""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from target_airship.configure import locate
from target_airship.ledger.sqlite import SQLite
from target_airship.ledger.sync_ledger import SyncLedger
from tests.seeing.cases import EMAILS, ERASE, NEWS, PROFILES, SCORES, VIP, WELCOME, held_at, kill
from tests.target.harness import counted, singer, users


@pytest.fixture
def new_url(tmp_path):
    return f"sqlite:///{tmp_path}/new.db"


def test_a_ledger_carries_on_with_no_request_in_postgresql_and_back(target, ask, postgres, new_url):
    syncs = [
        PROFILES | {"attributes": ["city", "preferences"]},
        VIP,
        NEWS,
        WELCOME,
        SCORES | {"identifier": "named_user_id"},
        EMAILS | {"identifier": "email_address"},
    ]
    columns = {
        "city": "Zoë's \\ \t 🎈",
        "preferences": {"a": 1},
        "points": 1,
        "commercial_opted_in": "2026-01-01",
    }
    model = counted(
        [row | {"email_address": f"{row['named_user_id']}@example.com"} for row in users(5, **columns)]
    )
    target.run(syncs, model)
    target.run(ERASE, users(1))
    target.run(
        PROFILES | {"name": "bad"}, [*users(1, start=8, city="x" * 300), *users(1, start=9, city="Oslo")]
    )

    def seen():
        return sorted(ask(VIP, history=True).stdout.splitlines()), ask(VIP, status=True).stderr.splitlines()[
            1:
        ]

    for url in (postgres.url, new_url):
        before = seen()
        done = ask(VIP, copy_ledger=url)
        assert "Copied 8 syncs" in done.stderr
        target.ledger_url = url
        assert seen() == before
        assert target.run(syncs, model, allow_first_run=False).requests == []
    assert "u0" not in target.sandbox.named_users


def test_a_killed_runs_message_is_not_sent_again_from_the_copy(target, ask, postgres):
    running = held_at(target, WELCOME, singer(users(1)), "/api/push")
    assert "`welcome` is running" in ask(VIP, copy_ledger=postgres.url).stderr
    kill(running)
    assert ask(VIP, copy_ledger=postgres.url).returncode == 0
    target.ledger_url = postgres.url
    assert "in doubt 1" in ask(VIP, status=True).stderr
    target.attempt(WELCOME, users(1))
    assert len(target.sandbox.pushes) == 1
    assert target.run(WELCOME, users(2)).counts["sent"] == 1


def test_every_project_is_locked_and_copied(target, ask, new_url):
    target.run(VIP, counted(users(1)))
    with locate({"ledger_url": target.ledger_url}, threading.Event()).opened() as db:
        other = SyncLedger(db, "another-app-key", "theirs")
        other.save('{"type":"tags"}', shared_type=None)
        other.lock()
        assert "`theirs` is running" in ask(VIP, copy_ledger=new_url).stderr
    assert "Copied 2 syncs" in ask(VIP, copy_ledger=new_url).stderr


def test_a_ledger_in_use_is_no_destination(on_both, ask, new_url, tmp_path):
    on_both.run(VIP, counted(users(1)))
    on_both.run(PROFILES, users(1, city="Oslo"), ledger_url=new_url)
    with closing(sqlite3.connect(old := tmp_path / "old.db")) as db:
        db.executescript((Path(__file__).parents[1] / "stored/ledger-1.sqlite.sql").read_text())
    stored = old.read_bytes()
    for url in (on_both.ledger_url, new_url, f"sqlite:///{old}"):
        done = ask(VIP, copy_ledger=url)
        assert done.returncode == 1
        assert "is not empty" in done.stderr
    assert old.read_bytes() == stored


def test_a_copy_that_differs_leaves_nothing_and_can_be_made_again(target, ask, new_url, monkeypatch):
    target.run(VIP, counted(users(3)))
    load = SQLite.load
    with monkeypatch.context() as patch:
        patch.setattr(SQLite, "load", lambda db, table, columns, rows: load(db, table, columns, rows[:2]))
        assert "Nothing was copied: the table airship_lines" in ask(VIP, copy_ledger=new_url).stderr
    assert "knows 0 syncs" in ask(VIP, {"ledger_url": new_url}, status=True).stderr
    assert ask(VIP, copy_ledger=new_url).returncode == 0


def test_mistakes_and_dry_runs_create_nothing(target, ask, new_url, tmp_path):
    assert "nothing to copy" in ask(VIP, copy_ledger=new_url).stderr
    target.run(VIP, counted(users(1)))
    assert "needs the URL" in ask(VIP, copy_ledger="").stderr
    assert "The URL of --copy-ledger must look like" in ask(VIP, copy_ledger="new.db").stderr
    assert "Dry run" in ask(VIP, {"dry_run": True}, copy_ledger=new_url).stderr
    assert not (tmp_path / "new.db").exists()
