"""--history."""

import json

from target_airship.model import DAY
from tests.docs.manual import blocks, text
from tests.integration.pipe import load
from tests.seeing.cases import EMAILS, ERASE, NEWS, PROFILES, VIP, WELCOME, age, records
from tests.support import tools
from tests.target.harness import counted, users


def changes(ask, **settings):
    done = ask(VIP, settings, history=True)
    assert done.returncode == 0, done.stderr
    return records(done.stdout, "changes")


def test_it_loads_twice_without_repeats_and_joins_a_row_to_its_events(target, sandbox, postgres, tmp_path):
    loader = tools.program("target-postgres")
    for row in (model := users(3, city="Oslo")):
        sandbox.audience.add_channel("ios", named_user_id=row["named_user_id"])
    target.run([PROFILES, VIP, WELCOME], counted(model))
    (opened,) = (each for each in sandbox.deliveries if each.named_user_id == "u1")
    sandbox.people.open(opened.push_id)
    load(sandbox, postgres, tmp_path)
    for _ in range(2):
        history = target.command(VIP, "--history")
        config = {"sqlalchemy_url": postgres.url, "default_target_schema": "sent"}
        tools.output(loader, tmp_path, given=history.stdout, config=config)
        assert postgres.execute("select (select count(*) from sent.runs), count(*) from sent.changes") == [
            (3, 9)
        ]

    (query,) = blocks(text("docs/how-to/see-what-happened.md"), "sql")
    assert postgres.execute(query) == [("u0", 1, 0), ("u1", 1, 1), ("u2", 1, 0)]
    assert postgres.execute("select count(*) from sent.changes join sent.runs using (run, sync)") == [(9,)]


def test_it_has_every_removal_and_problem_and_the_latest_send_of_the_rest(on_both, ask, sandbox):
    on_both.run([PROFILES, VIP], counted(users(30, city="Oslo")))
    rows = [*users(1, city="Rome"), *users(1, start=1, city="x" * 300), *users(27, start=2, city="Oslo")]
    second = on_both.run([PROFILES, VIP], counted(rows))
    sandbox.faults.add(status=503, times=None)
    on_both.fail(PROFILES, users(1, start=40, city="Oslo"), max_retries=0)

    done = ask(VIP, history=True)
    found = records(done.stdout, "changes")
    assert len({each["id"] for each in found}) == len(found) == 30 + 1 + 1 + 29 + 1
    latest = {each["identifier"]: each for each in found if each["run"] == second.report["run"]}
    assert {name: (each["sync"], each["action"], each["outcome"]) for name, each in latest.items()} == {
        "u0": ("profiles", "send", "accepted"),
        "u1": ("profiles", "send", "rejected"),
        "u29": ("vip", "remove", "accepted"),
    }
    assert "longer than 255" in latest["u1"]["reason"]
    assert latest["u29"]["item"] == {"group": "loyalty", "tag": "vip"}
    assert [each["identifier"] for each in found if each["outcome"] == "unsent"] == ["u40"]
    runs = records(done.stdout, "runs")
    assert sorted((each["sync"], each["ok"], bool(each["error"])) for each in runs) == [
        ("profiles", False, True),
        *[("profiles", True, False)] * 2,
        *[("vip", True, False)] * 2,
    ]


def test_two_syncs_of_one_row_have_two_ids_which_outlast_later_runs_and_a_renaming(target, ask):
    target.run([WELCOME, WELCOME | {"name": "again"}], users(2))
    before = {each["id"] for each in changes(ask)}
    assert len(before) == 4
    requests = target.sandbox.traffic.find("POST", "/api/push")
    assert {each["operation_id"] for each in changes(ask)} == {each.operation_id for each in requests}
    target.run(WELCOME | {"name": "greeting", "renamed_from": "welcome"}, users(3))
    after = {each["id"] for each in changes(ask)}
    assert before < after
    assert len(after) == 5


def test_it_is_pruned(on_both, ask):
    on_both.run([VIP, WELCOME], counted(users(2)))
    age(on_both, 31 * DAY)
    assert changes(ask) == []
    assert len(changes(ask, history_days=40)) == 4
    on_both.run([VIP, WELCOME], counted(users(3)))
    assert [each["identifier"] for each in changes(ask, history_days=40)] == ["u2", "u2"]
    assert len(records(ask(VIP, {"history_days": 40}, history=True).stdout, "runs")) == 2
    on_both.run([VIP, WELCOME], counted(users(4)), history_days=0)
    assert [json.loads(line)["type"] for line in ask(VIP, history=True).stdout.splitlines()] == ["SCHEMA"] * 2


def test_an_erased_person_is_in_none_of_it(on_both, ask):
    syncs = [
        PROFILES | {"attributes": ["city"]},
        VIP,
        NEWS,
        WELCOME,
        EMAILS | {"identifier": "email_address"},
    ]
    rows = [
        {
            "named_user_id": name,
            "email_address": f"{name}@example.com",
            "commercial_opted_in": "2026-01-01",
            "city": "Oslo",
        }
        for name in ("marguerite", "bob")
    ]
    on_both.run(syncs, counted(rows))
    on_both.run(syncs, counted([rows[0] | {"city": "marguerite" * 30}, rows[1]]), max_rejected_percent=100)
    assert {each["sync"] for each in changes(ask) if "marguerite" in each["identifier"]} == {
        each["name"] for each in syncs
    }
    on_both.run(ERASE, [{"named_user_id": "marguerite"}])
    on_both.run(syncs, counted(rows))
    assert "marguerite" not in ask(VIP, history=True).stdout
    assert sorted(each["sync"] for each in changes(ask)) == sorted(each["name"] for each in [*syncs, ERASE])


def test_a_weak_password_garbles_no_identifier(target, ask, monkeypatch):
    target.run(
        PROFILES, [*users(1, city="postgres" * 40), {"named_user_id": "ann@postgres.example", "city": "Oslo"}]
    )
    monkeypatch.setattr("airship_client.secrets._known", ("postgres",))
    rejected, sent = changes(ask)
    assert sent["identifier"] == sent["key"] == "ann@postgres.example"
    assert "postgres" not in rejected["reason"]


def test_a_wrong_ledger_is_no_empty_history(ask):
    done = ask(VIP, history=True)
    assert (done.returncode, done.stdout) == (1, "")


def test_a_loader_that_dies_fails_it_with_one_message(target):
    target.run(VIP, counted(users(2_000)))
    process = target.start(VIP, "--history")
    process.stdout.close()
    error = process.stderr.read()
    assert process.wait() == 1
    assert "Cannot write the history" in error
    assert "Exception" not in error
