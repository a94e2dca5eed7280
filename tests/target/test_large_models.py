"""What only shows with many rows."""

from target_airship.ledger import database
from tests.support.waiting import wait_until
from tests.target.harness import counted, lines, state, users

VIP = {"type": "tags", "mode": "mirror", "values": {"group": "loyalty", "tags": ["vip"]}}


def test_many_standing_rejections_are_retried(on_both):
    sync = {"type": "tags", "mode": "upsert", "values": {"group": "new"}}
    assert on_both.fail(sync, users(1000, tags="vip")).counts == {"rejected": 1000}
    on_both.sandbox.project.tag_groups["new"] = on_both.sandbox.project.tag_groups["loyalty"]
    assert on_both.run(sync, lines(state())).counts == {"sent": 1000}


def test_postgresql_does_not_read_the_whole_outbox_for_each_page(target, postgres, monkeypatch):
    monkeypatch.setattr(database, "_ROWS_AT_A_TIME", 250)
    target.ledger_url, rows = postgres.url, 20_000
    target.run(VIP, counted(users(rows)))
    counters = """select seq_tup_read + idx_tup_fetch from pg_stat_user_tables
        where relname = 'airship_changes' and n_tup_del = %s"""
    wait_until(lambda: postgres.execute(counters, [rows]))
    ((read,),) = postgres.execute(counters, [rows])
    assert read < 20 * rows
