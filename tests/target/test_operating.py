"""The command line, its messages and its files."""

import json
import os
import pty
import re
import sqlite3
import subprocess
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from target_airship import lanes
from target_airship.reporting import alerts
from target_airship.reporting.tally import OUTCOMES
from tests.target.harness import (
    COMMAND,
    PUSHES,
    SEGMENT,
    TEMPLATE,
    Endless,
    channel_id,
    counted,
    lines,
    singer,
    users,
)

SYNC = {"type": "named_users", "attributes": "all"}
VIP = {"type": "tags", "mode": "mirror", "values": {"group": "loyalty", "tags": ["vip"]}}
PUSH = {"type": "templated_push", "initial": "send", "values": {"template_id": TEMPLATE}}
SEGMENT_PUSH = {"type": "push", "key": ["id"], "body": "Hi", "values": {"segment_id": SEGMENT}}
ANN = [{"named_user_id": "ann", "first_name": "Ann"}]


def test_the_smallest_use(sandbox, tmp_path):
    keys = sandbox.credentials
    config = {
        "app_key": keys.app_key,
        "master_secret": keys.master_secret,
        "api_url": sandbox.url,
        "syncs": [SYNC],
    }
    (tmp_path / "c.json").write_text(json.dumps(config), encoding="utf-8-sig")
    done = subprocess.run(
        [COMMAND, "--config", "c.json"], input=lines(*ANN), cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, sandbox.named_users["ann"].attributes) == (
        0,
        "",
        {"first_name": "Ann"},
    )
    assert "ok: read 1; sent 1, unchanged 0, skipped 0, removed 0, rejected 0, in doubt 0" in done.stderr
    assert re.findall(r'"metric":"(\w+)","value":(\d+)', done.stderr) == [
        ("record_count", "1"),
        ("http_request_count", "1"),
    ]


def test_settings_come_from_the_environment_and_the_default_ledger_is_private(sandbox, tmp_path):
    settings = {
        "app_key": sandbox.credentials.app_key,
        "access_token": sandbox.credentials.audience_token + "\n",
    }
    settings |= {
        "api_url": sandbox.url,
        "region": "EU",
        "max_requests_per_second": "12.5",
        "allow_first_run": "True",
    }
    settings["syncs"] = json.dumps([{**VIP, "name": "vip"}])
    env = {f"TARGET_AIRSHIP_{name.upper()}": value for name, value in settings.items()} | {
        "XDG_DATA_HOME": str(tmp_path)
    }

    def start(**more):
        return subprocess.run(
            [COMMAND, "--config", "ENV"], input=lines(*ANN), env=env | more, capture_output=True, text=True
        )

    assert (start().returncode, sandbox.named_users["ann"].tags) == (0, {"loyalty": {"vip"}})
    assert [path.stat().st_mode & 0o077 for path in tmp_path.glob("airship-singer/ledger.db")] == [0]
    assert "`dry_run` must be true or false" in start(TARGET_AIRSHIP_DRY_RUN="ture").stderr
    assert "Did you mean TARGET_AIRSHIP_DRY_RUN?" in start(TARGET_AIRSHIP_DRYRUN="true").stderr


def test_with_no_settings_it_says_how_to_give_them():
    done = subprocess.run([COMMAND], input="", capture_output=True, text=True)
    assert (done.returncode, "--config ENV" in done.stderr) == (1, True)


def test_about_offers_only_settings_that_have_an_effect():
    settings = json.loads(subprocess.check_output([COMMAND, "--about", "--format", "json"]))["settings"][
        "properties"
    ]
    assert {"syncs", "stream_maps"} <= settings.keys()
    assert not {"load_method", "batch_size_rows", "add_record_metadata", "validate_records"} & settings.keys()


@pytest.mark.parametrize(
    ("sync", "settings", "message"),
    [
        (SYNC, {"concurency": 1}, "`concurency` is not a setting. Did you mean `concurrency`?"),
        (
            {"type": "named_users", "attributes": ["points"], "attribute_types": {"pionts": "number"}},
            {},
            "`attribute_types.pionts` is not in `attributes`. Did you mean `points`?",
        ),
        (
            [{"type": "static_list", "name": "gold"}, {"type": "static_list", "name": "silver"}],
            {},
            "More than one sync would replace the list `rows`",
        ),
        (SYNC, {"concurrency": 0}, "`concurrency` must be at least 1"),
        (SYNC, {"region": "europe"}, "`region` must be one of `us`, `eu`"),
        (SYNC, {"api_url": "http://example.com"}, "must use https"),
        (SYNC, {"master_secret": "another"}, "Give one kind of credentials"),
        (SYNC, {"access_token": None, "client_id": "x"}, "Give one kind of credentials"),
        (
            SYNC,
            {"access_token": None, "client_id": "x", "private_key": "nonsense"},
            "not a P-384 private key",
        ),
        (SYNC, {"ledger_url": "ledger.db"}, "`ledger_url` must look like"),
        (
            SYNC,
            {"ledger_url": "sqlite:////dev/null/ledger.db"},
            "Cannot use the ledger (/dev/null/ledger.db)",
        ),
        (
            SYNC,
            {"ledger_url": "postgresql://me:pw@127.0.0.1:1/db"},
            "Cannot use the ledger (PostgreSQL database db",
        ),
        (SYNC, {"rejects_path": "/dev/null/x"}, "Cannot write `rejects_path`"),
        (SYNC, {"alert_urls": ["nonsense"]}, "`alert_urls[0]` is not an Apprise URL"),
        (
            {**SYNC, "atributes": "all"},
            {},
            "`syncs[0].atributes` is not a setting. Did you mean `attributes`?",
        ),
        ({**SYNC, "type": "named_user"}, {}, "Did you mean `named_users`?"),
        ({"attributes": "all"}, {}, "`syncs[0].type` is missing"),
        ({**SYNC, "attributes": "first_name"}, {}, "a list of columns, or `all`"),
        ({**SYNC, "mode": "mirror"}, {}, "`on_remove` must be given"),
        ({**SYNC, "columns": {"named_user": "id"}}, {}, "Did you mean `named_user_id`?"),
        ({**SYNC, "values": {"named_user_id": "ann"}}, {}, "an identifier cannot be a constant"),
        ({**SYNC, "attributes": {"ua_x": "first_name"}}, {}, "Airship's own"),
        ({"type": "named_users"}, {}, "The sync would send nothing"),
        ({"type": "tags"}, {}, "`mode` must be given"),
        ({"type": "channels", "mode": "mirror"}, {}, "`syncs[0].mode` must be one of `update`, `stream`"),
        ({**VIP, "values": {"group": "a"}}, {}, "no column `tags`"),
        ({**VIP, "stream": None}, {}, "needs a `name`"),
        ({**PUSH, "stream": None}, {}, "needs a `name`"),
        ({**PUSH, "values": {"template_id": "welcome"}}, {}, "`values.template_id` is not a UUID"),
        ([SYNC, SYNC], {}, "More than one sync is named `rows`"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_request(target, sync, settings, message):
    result = target.fail(sync, lines(*ANN), **settings)
    assert (message in result.error, result.requests) == (True, []), result.error


def test_refused_settings_leave_the_last_report(target):
    target.run(SYNC, ANN)
    assert target.command({**SYNC, "mod": "upsert"}).returncode == 1
    assert json.loads((target.folder / "report.json").read_text())["ok"]


def test_a_whole_number_may_be_written_with_a_point(target):
    assert target.run(SYNC, ANN, concurrency=2.0, max_retries=1.0).counts == {"sent": 1}


def test_a_stream_named_after_a_type_needs_no_type(target):
    assert target.run(
        {"stream": "named_users", "attributes": "all"}, singer(ANN, stream="named_users")
    ).counts == {"sent": 1}


@pytest.mark.off_spec
def test_refused_credentials_name_each_possible_cause(target, sandbox):
    target.credentials = {"master_secret": sandbox.credentials.app_secret}
    assert "not the app secret" in target.fail(PUSH, ANN).error
    target.credentials = {"access_token": sandbox.credentials.audience_token}
    error = target.fail(PUSH, ANN).error
    assert ("role must be All Access" in error, "set it to `eu`" in error) == (True, True)
    target.use_oauth()
    sandbox.credentials.client_scopes = {"nu"}
    assert "needs the scope `psh`" in target.fail(PUSH, ANN).error


def test_an_expected_failure_is_one_message(target):
    done = target.command(SYNC, given="a,b\n1,2\n")
    assert (done.returncode, done.stdout, done.stderr.count("ERROR"), done.stderr.count("CSV,")) == (
        1,
        "",
        1,
        1,
    )


def test_a_ledger_from_a_later_release_is_refused(target):
    target.run(SYNC, ANN)
    with closing(sqlite3.connect(target.folder / "ledger.db")) as ledger, ledger:
        ledger.execute("update airship_ledger set format_version = 99")
    assert "has format 99" in target.fail(SYNC, ANN).error


def test_a_dry_run_changes_nothing_and_counts_as_the_real_run_does(on_both):
    syncs = [
        {**SYNC, "attributes": ["city"], "mode": "mirror", "on_remove": "uninstall"},
        {**VIP, "name": "tags", "where": {"city": "Oslo"}},
        {**PUSH, "name": "push"},
        {
            "type": "custom_events",
            "name": "events",
            "mode": "stream",
            "key": ["named_user_id"],
            "values": {"event_name": "x"},
        },
        {"type": "static_list", "name": "list", "wait_minutes": 0},
    ]
    second = [*users(30, 4, city="Oslo"), *users(3, 2, city="Rome"), {"named_user_id": None}]
    for model in (counted(users(30, city="Oslo")), counted(second)):
        dry, again, real = (on_both.run(syncs, model, dry_run=dry_run) for dry_run in (True, True, False))
        assert (dry.requests, dry.states, dry.report["syncs"]) == ([], [], again.report["syncs"])
        for planned, done in zip(dry.report["syncs"], real.report["syncs"], strict=True):
            names = ("read", "from_ledger", "added", "changed", *OUTCOMES)
            assert [planned[name] for name in names] == [done[name] for name in names]
            assert planned["sample_requests"]
    assert "would send 7 (4 added, 3 changed), unchanged 25, skipped 1, would remove 2, rejected 1" in dry.log


def test_a_dry_run_creates_no_ledger_and_shows_a_guard_that_would_trip(target):
    done = target.command(VIP, "--dry-run", given=singer(counted(ANN)), allow_first_run=False)
    assert (done.returncode, "does not know this sync" in done.stderr) == (1, True)
    done = target.command(
        VIP, "--dry-run", "--allow-first-run", given=singer(counted(ANN)), allow_first_run=False
    )
    assert (
        'POST /api/named_users/tags {"audience":{"named_user_id":["ann"]},"add":{"loyalty":["vip"]}}'
        in done.stderr
    )
    assert (done.returncode, done.stdout, list(target.folder.glob("ledger*"))) == (0, "", [])


def test_check_changes_nothing_and_says_what_it_could_not_check(target, sandbox):
    target.use_oauth()
    syncs = [
        SYNC,
        VIP,
        PUSH,
        SEGMENT_PUSH,
        {"type": "static_list"},
        {"type": "sequence"},
        {"type": "custom_events"},
    ]
    done = target.command([{**sync, "name": f"s{at}"} for at, sync in enumerate(syncs)], "--check")
    assert (done.returncode, done.stdout, done.stderr.count(": ok")) == (0, "", 8)
    assert "could not check that its segment exists" in done.stderr
    assert {request.path for request in sandbox.requests if request.method != "GET"} == {
        "/token",
        "/api/push/validate",
    }
    assert list(target.folder.glob("ledger*")) == []


def test_check_lists_what_is_there_when_something_is_not(target, sandbox):
    target.credentials = {"master_secret": sandbox.credentials.master_secret}
    syncs = [
        {**PUSH, "name": "a", "values": {"template_id": channel_id(1)}},
        {**SEGMENT_PUSH, "name": "b", "values": {"segment_id": channel_id(1)}},
        {"type": "subscription_lists", "mode": "upsert", "values": {"lists": "newsleter"}},
    ]
    done = target.command(syncs, "--check")
    assert done.returncode == 1
    assert all(there in done.stderr for there in (TEMPLATE, SEGMENT, "Did you mean `newsletter`?"))


def test_check_finds_too_narrow_a_role(target, sandbox):
    done = target.command(
        [SYNC, {**PUSH, "name": "push"}], "--check", access_token=sandbox.credentials.audience_token
    )
    assert "rows (named_users, upsert): ok" in done.stderr
    assert (done.returncode, "role must be All Access" in done.stderr) == (1, True)


def test_status_and_forget(on_both):
    on_both.sandbox.faults.add(path=PUSHES, status=500)
    on_both.fail(PUSH, [*ANN, {"named_user_id": "x" * 200}])
    shown = on_both.command(PUSH, "--status").stderr
    assert "rows (templated_push): holds 2 rows; rejected 1, in doubt 1, unsent 0" in shown
    assert all(part in shown for part in ("last run failed", "key ann, to ann", "longer than 128"))
    assert "Did you mean `rows`?" in on_both.command(PUSH, "--forget", "row").stderr
    assert "knows 0 syncs" in on_both.command(PUSH, "--forget", "rows", "--status").stderr
    assert "does not know this sync" in on_both.fail(PUSH, ANN, allow_first_run=False).error


def test_the_request_log_has_every_exchange_and_no_credentials(target, sandbox, tmp_path):
    target.use_oauth()
    sandbox.faults.add(drop="reset")
    sandbox.faults.add(status=503)
    target.run(SYNC, ANN, request_log_path=str(log := tmp_path / "logs/requests.jsonl"))
    logged = [json.loads(line) for line in log.read_text().splitlines()]
    assert [line.get("status") for line in logged] == [None, 503, 200]
    assert (logged[2]["request"], logged[2]["response"]["ok"]) == (sandbox.requests[-1].json, True)
    assert (
        sandbox.requests[-1].headers["Authorization"].split()[1] in log.read_text(),
        log.stat().st_mode & 0o077,
    ) == (False, 0)


@pytest.fixture
def pager():
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield {"alert_urls": [f"json://127.0.0.1:{server.server_port}/hook"]}, received
        server.shutdown()


def test_alerts_go_out_on_failure_and_new_rejections_only(target, pager):
    settings, received = pager
    rows = [*users(20, city="Oslo"), *users(1, 20, shoe=1)]
    for given in (rows[:20], rows, rows):
        target.run(SYNC, given, **settings)
    target.fail(SYNC, "not JSON", **settings)
    target.fail({**SYNC, "mod": "upsert"}, rows, **settings)
    assert [alert["type"] for alert in received] == ["warning", "failure", "failure"]
    assert ("'shoe'" in received[0]["message"], "Line 1" in received[1]["message"]) == (True, True)


def test_a_stream_alerts_before_it_ends(target, pager, monkeypatch):
    monkeypatch.setattr(alerts, "MID_RUN_EVERY_SECONDS", 0)
    monkeypatch.setattr(lanes, "WINDOW_SECONDS", 0)
    settings, received = pager
    target.attempt(
        {**SYNC, "mode": "stream"},
        Endless(singer(users(1, shoe=1)), until=lambda: received),
        **settings,
    )
    assert [alert["type"] for alert in received] == ["warning", "failure"]


def test_a_terminal_gets_a_live_display_and_standard_output_stays_clean(target, sandbox):
    sandbox.faults.add(delay=0.6)
    (path := target.folder / "c.json").write_text(json.dumps(target.config(SYNC)))
    ours, theirs = pty.openpty()
    command, env = [COMMAND, "--config", path], os.environ | {"TERM": "xterm"}
    done = subprocess.run(
        command, input=singer(ANN), stdout=subprocess.PIPE, stderr=theirs, text=True, env=env
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while block := terminal.read(65536):
            shown += block
    assert (b"rows: read 1, delivered 0" in shown, len(done.stdout.splitlines())) == (True, 1)
