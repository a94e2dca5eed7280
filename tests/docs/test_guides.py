"""The README, the tutorial and the how-tos, followed as written. Each leaves Airship as the page says."""

import json
import os
import shutil
import subprocess

import pytest

from airship_sandbox.cli import DEFAULT_PORT
from tests.docs.manual import BLOCK, ROOT, blocks, files, section, text
from tests.docs.reader import Reader, producers
from tests.support import tools

HOW_TOS = sorted(path.stem for path in ROOT.glob("docs/how-to/*.md"))


def how_to(name):
    return text(f"docs/how-to/{name}.md")


@pytest.fixture
def reader(sandbox, tmp_path):
    for program in ("curl", "jq"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    return Reader(sandbox, tmp_path)


def put_first_on_path(reader, folder):
    reader.env["PATH"] = os.pathsep.join([str(folder), reader.env["PATH"]])


def fails_with_its_producer(reader, script, *, command=None):
    """The producer writes all its rows and then fails, so only the shell can tell that anything is wrong."""
    (name,) = producers(script)
    (stand_in := reader.folder / "failing" / name).parent.mkdir()
    stand_in.write_text(f'#!/bin/sh\n"{shutil.which(name, path=reader.env["PATH"])}" "$@"\nexit 7\n')
    stand_in.chmod(0o700)
    put_first_on_path(reader, stand_in.parent)
    return reader.type(command or script).returncode == 7


def messaged(sandbox):
    return [push.payload["audience"]["named_user"] for push in sandbox.pushes]


def tagged(sandbox, group, tag):
    return {name for name, user in sandbox.named_users.items() if tag in user.tags.get(group, ())}


def test_the_readme(reader, sandbox):
    reader.walk(text("README.md"))
    assert [request.path for request in sandbox.requests[2:]] == ["/api/named_users/bob"]
    assert sandbox.named_users["bob"].attributes == {"plan": "gold"}


def test_the_tutorial(reader, sandbox):
    reader.walk(text("docs/tutorial.md"))
    assert (tagged(sandbox, "loyalty", "vip"), messaged(sandbox)) == ({"bob"}, ["zoe"])


def test_the_sandbox_that_readers_start_has_the_pages_address_and_credentials(reader):
    (command,) = (each for each in blocks(how_to("events-to-dashboards"), "sh") if " serve" in each)
    words = [
        *command.split(),
        "--json",
        "--port",
        "0",
    ]  # The default port may be the developer's own sandbox.
    with subprocess.Popen(words, env=reader.env, stdout=subprocess.PIPE) as server:
        served = json.loads(server.stdout.readline())
        server.terminate()
    served |= {"api_url": f"http://127.0.0.1:{DEFAULT_PORT}", "access_token": served["rtds_token"]}
    pages = [text("README.md"), text("docs/tutorial.md"), *map(how_to, HOW_TOS)]
    configs = [
        json.loads(body) for page in pages for body in files(page).values() if "sandbox-app-key" in body
    ]
    assert len(configs) > 3
    for config in configs:
        assert {"api_url", "app_key"} <= config.keys()
        assert {name: served.get(name, value) for name, value in config.items()} == config


def test_sync_an_audience(reader, sandbox, postgres):
    page = how_to("sync-an-audience")
    postgres.execute(
        "create table customers as select * from (values ('ann', now()), ('bob', '2020-01-01'), "
        "('cy', '2020-01-01')) as rows (customer_id, last_order_at)"
    )
    postgres.execute(*blocks(page, "sql"))
    reader.env["DATABASE_URL"] = postgres.url
    reader.walk(page)
    assert tagged(sandbox, "crm", "lapsed") == {"bob", "cy"}

    postgres.execute("update customers set last_order_at = now() where customer_id = 'cy'")
    assert fails_with_its_producer(reader, files(page)["lapsed.sh"], command="bash lapsed.sh")
    assert tagged(sandbox, "crm", "lapsed") == {"bob"}  # Its count proved that every row had come.

    postgres.execute("drop view lapsed")
    assert reader.type("bash lapsed.sh").returncode == 1
    assert tagged(sandbox, "crm", "lapsed") == {"bob"}


def test_send_a_message(reader, sandbox):
    for user, name, more in (
        ("old", "cart_abandoned", {"occurred": "2020-01-01T00:00:00.000Z"}),
        ("other", "purchased", {}),
        ("ida", "cart_abandoned", {}),
    ):
        sandbox.events.add(type="CUSTOM", user={"named_user_id": user}, body={"name": name}, **more)
    reader.walk(page := how_to("send-a-message"))
    assert fails_with_its_producer(reader, blocks(page, "sh")[-1])
    assert messaged(sandbox) == ["uma", "lee", "kim", "ida"]


def test_keep_consent_in_step(reader, sandbox):
    reader.walk(how_to("keep-consent-in-step"))
    addresses, users = sandbox.audience.by_address, sandbox.named_users
    assert [addresses[f"{name}@example.com"].consents() for name in ("ann", "bob")] == [True, False]
    assert not sandbox.audience.sms("15035550100", "12345").consents()
    assert (sandbox.audience.sms("15035550101", "12345"), sandbox.opt_in_texts) == (None, [])
    assert [name for name in users if users[name].subscriptions.get("newsletter")] == ["bob"]


def test_erase_a_person(reader, sandbox):
    erasing, returning = how_to("erase-a-person").split("## If they come back")
    reader.walk(erasing)
    assert (list(sandbox.named_users), list(sandbox.audience.by_address)) == (["max"], ["max@example.com"])
    stored = b"".join(path.read_bytes() for path in reader.folder.glob("ledger.db*") if path.is_file())
    assert (b"max@example.com" in stored, b"ida@" in stored, b"Ida" in stored) == (True, False, False)
    reader.walk(returning)
    assert sandbox.named_users["ida"].attributes == {"first_name": "Ida"}


def test_upload_a_spreadsheet(reader, sandbox):
    put_first_on_path(reader, tools.program("duckdb").parent)
    reader.walk(page := how_to("upload-a-spreadsheet"))
    (reader.folder / "guests.csv").unlink()
    (script,) = blocks(page, "sh")
    assert reader.type(script).returncode == 1
    assert sorted(row[1] for row in sandbox.lists["launch_party_guests"].rows) == ["000123", "ann"]
    reader.save_files(page)
    assert fails_with_its_producer(reader, script)


def test_backfill(reader, sandbox):
    reader.walk(how_to("backfill"))
    assert [event["body"]["unique_id"] for event in sandbox.custom_events] == ["2"]
    assert [list(row) for row in sandbox.lists["ua_attributes_scores"].rows] == [["bob", "95"]]


def test_change_a_live_sync(reader, sandbox):
    reader.walk(how_to("change-a-live-sync"))
    assert messaged(sandbox) == []


def test_recover_from_a_failed_run(reader, sandbox):
    reader.walk(how_to("recover-from-a-failed-run"))
    assert messaged(sandbox) == ["ann", "cy", "bob", "flo"]


def test_events_to_dashboards(reader, sandbox):
    sandbox.events.generate(3039)
    reader.walk(how_to("events-to-dashboards"))
    tables = section("docs/how-to/events-to-dashboards.md", "3. Build the reports").split("`")[1::2]
    assert {path.stem for path in ROOT.glob("dbt_airship/models/reports/*.sql")} >= set(tables) > set()


def test_see_what_happened(reader, sandbox):
    reader.walk(how_to("see-what-happened"))
    assert tagged(sandbox, "loyalty", "gold") == {"ann", "bob"}


def test_move_the_ledger(reader, sandbox):
    reader.walk(how_to("move-the-ledger"))
    assert len(sandbox.traffic.find("POST", "/api/named_users/tags")) == 1


@pytest.mark.parametrize("name", HOW_TOS)
def test_every_how_to_is_followed_and_its_pipes_notice_a_failure(name):
    assert f"test_{name.replace('-', '_')}" in globals()
    pipes = [body for _, _, body in BLOCK.findall(how_to(name)) if producers(body)]
    assert [script for script in pipes if not script.startswith("set -o pipefail\n")] == []
