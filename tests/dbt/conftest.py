"""One history of loads and builds for each database, which all the tests here read."""

import json
import os
import subprocess
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from airship_sandbox import Sandbox
from airship_sandbox.stream.backlog import events_in_a_round
from tests.dbt import known_events
from tests.dbt.warehouses import DuckDB, Postgres, Warehouse
from tests.docs import manual
from tests.support import dbt, meltano

COLUMNS_SINCE_THE_FIRST_RELEASE = (
    "device_push_opt_in",
    "body_status",
    "body_enrolled",
    "body_message_name",
    "body_open_tracking",
)
STAGING = "analytics.stg_airship__events"
MARK = " (marked)"  # Put in a column that no report reads, to show which rows a build has written.
REPORTS = sorted(path.stem for path in dbt.ROOT.glob("dbt_airship/models/reports/*.sql"))


@dataclass
class History:
    warehouse: Warehouse
    project: dbt.Project
    first: dict  # Each report's rows, when `events` had its first rows and there was no other table.
    staged: list  # The IDs in the staging table, after the second load.
    kept: int  # How many of those rows the next build left as they were.
    incremental: dict
    statuses: dict  # Of the incremental build.
    full: dict


def tap(folder, *arguments, **settings):
    (folder / "tap.json").write_text(json.dumps(settings))
    command = [meltano.EXECUTABLES["tap-airship-rtds"], "--config", "tap.json", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout


@pytest.fixture(scope="session")
def loads(tmp_path_factory):
    """The tap's messages, in three loads. The last has events that are days late, and repeats of earlier ones."""
    folder = tmp_path_factory.mktemp("tap")
    with Sandbox() as sandbox:
        sandbox.events.extend(known_events.PUSHES)
        sandbox.events.generate(events_in_a_round())
        for events in ("EMAILS_AND_TEXTS", "AWKWARD_PUSHES", "NAMES", "CONSENT"):
            sandbox.events.extend(
                each | {"processed": each["occurred"]} for each in getattr(known_events, events)
            )
        sandbox.compliance.extend(known_events.COMPLIANCE)
        keys = sandbox.credentials
        access = {"api_url": sandbox.url, "app_key": keys.app_key, "master_secret": keys.master_secret}
        lines = tap(folder, **access, access_token=keys.rtds_token, omit_nulls=True).splitlines()
    messages = [each for each in map(json.loads, lines) if each["type"] != "STATE"]
    schema, *events = (each for each in messages if each["stream"] == "events")
    others = [each for each in messages if each["stream"] != "events"]
    catalog = json.loads(tap(folder, "--discover", **access, rest_streams=list(known_events.REST_RECORDS)))
    for stream in catalog["streams"]:
        if records := known_events.REST_RECORDS.get(name := stream["stream"]):
            others.append(
                {"type": "SCHEMA", **{key: stream[key] for key in ("stream", "schema", "key_properties")}}
            )
            others += ({"type": "RECORD", "stream": name, "record": record} for record in records)

    first, rest = events[: len(known_events.PUSHES)], events[len(known_events.PUSHES) :]
    # As if one of two partitions ran behind.
    second, late = rest[:2000:2], rest[1:2000:2] + rest[2000:]
    again = {
        "offset": "again",
        "processed": known_events.at(0),
    }  # Earlier, so the repeat is the copy to keep.
    repeats = [each | {"record": each["record"] | again} for each in second[: known_events.REPEATS]]
    erased = first[0] | {"record": first[0]["record"] | {"id": "erased", "device_channel": "erased"}}
    return SimpleNamespace(
        first=[schema, *first],
        second=[schema, *second, erased],
        third=[schema, *late, *repeats, *others],
        ids={each["record"]["id"] for each in events},
    )


def lived(warehouse, loads, folder):
    if not (dbt.DBT.exists() and meltano.is_installed()):
        pytest.skip(dbt.NOT_INSTALLED)
    project = dbt.Project(folder / "project", warehouse.connection)

    def reports():
        return {name: warehouse.rows(f"select * from analytics.{name}") for name in REPORTS}

    warehouse.load(loads.first)
    for column in COLUMNS_SINCE_THE_FIRST_RELEASE:
        warehouse.rows(f"alter table airship.events drop column if exists {column}")
    project.succeed("run")
    first = reports()

    warehouse.load(loads.second)
    project.succeed("run", "--select", "stg_airship__events")
    staged = [row["id"] for row in warehouse.rows(f"select id from {STAGING}")]
    warehouse.rows(f"update {STAGING} set body_source = concat(body_source, '{MARK}')")

    warehouse.load(loads.third)
    # Some loaders store arrays as JSON.
    warehouse.rows(
        f"alter table airship.messages alter categories type {warehouse.json_type} using to_json(categories)"
    )
    warehouse.rows("""
        alter table airship.channels add column if not exists _sdc_deleted_at timestamp;
        update airship.channels set _sdc_deleted_at = '2026-03-01' where channel_id = 'dropped'
    """)
    warehouse.rows("delete from airship.events where id = 'erased'")
    project.succeed("build")
    marked = f"body_source like '%{MARK}'"
    kept = len(warehouse.rows(f"select id from {STAGING} where {marked}"))
    warehouse.rows(f"update {STAGING} set body_source = nullif(replace(body_source, '{MARK}', ''), '')")
    incremental, statuses = reports(), project.statuses()
    project.succeed("run", "--full-refresh")
    return History(warehouse, project, first, staged, kept, incremental, statuses, reports())


@pytest.fixture(scope="session")
def on_postgres(postgres_server, loads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("postgres")
    with postgres_server.fresh_database() as database:
        yield lived(Postgres(database, folder), loads, folder)


@pytest.fixture(scope="session")
def on_duckdb(loads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("duckdb")
    return lived(DuckDB(folder), loads, folder)


@pytest.fixture(params=["on_postgres", "on_duckdb"])
def history(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def warehouse(history):
    return history.warehouse


@pytest.fixture(scope="session")
def plain_views(on_postgres):
    """The schema in which the manual's command has made views of examples/sql."""
    warehouse = on_postgres.warehouse
    warehouse.rows("create schema plain")
    [command] = manual.blocks(manual.section("docs/sql-models.md", "Without dbt"), "sh")
    env = os.environ | {"DATABASE_URL": warehouse.url, "PGOPTIONS": "-c search_path=plain"}
    subprocess.run(["bash", "-o", "pipefail", "-ec", command], cwd=dbt.ROOT, env=env, check=True)
    return "plain"
