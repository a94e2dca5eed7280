"""The target, fed by real taps that we did not write."""

import json
import secrets
from contextlib import closing

import pytest
from psycopg.errors import UndefinedFile

from tests.support import tools
from tests.support.postgres_taps import STREAM, Pipelinewise, meltanolabs
from tests.target.harness import TEMPLATE, Target

CUSTOMERS = {"stream": STREAM, "columns": {"named_user_id": "id"}}
TAG = CUSTOMERS | {"type": "tags", "mode": "upsert", "values": {"group": "loyalty", "tags": ["vip"]}}
# With no limit on removals, only the proof of a whole model protects the audience.
MIRROR = TAG | {"mode": "mirror", "max_removed_percent": 100}
WELCOME = CUSTOMERS | {"type": "templated_push", "initial": "skip", "values": {"template_id": TEMPLATE}}


@pytest.fixture
def target(sandbox, tmp_path):
    with closing(Target(sandbox, tmp_path, f"sqlite:///{tmp_path}/ledger.db")) as target:
        yield target


def messaged(sandbox):
    return [push.payload["audience"]["named_user"] for push in sandbox.pushes]


def test_pipelinewises_full_table_proves_itself_whole(target, postgres, sandbox, tmp_path):
    postgres.execute("""
        create table customers (id text primary key, points numeric(9, 2), last_purchase timestamptz, gone date);
        insert into customers values
            ('ann', 19.90, '2024-03-04 06:06:07+01', '9999-12-31'), ('bob', null, null, '0001-01-01'),
            ('cy', null, null, null), ('di', null, null, '2024-01-01')
    """)
    tap = Pipelinewise(postgres, tmp_path, "FULL_TABLE")
    profiles = CUSTOMERS | {"name": "profiles", "type": "named_users", "attributes": "all"}
    syncs = [sync | {"deleted_column": "gone"} for sync in (profiles, MIRROR)]
    (state,) = target.run(syncs, tap.read()).states
    assert target.tagged("vip") == {"ann", "bob", "cy"}
    assert {name: str(value) for name, value in sandbox.named_users["ann"].attributes.items()} == {
        "points": "19.90",
        "last_purchase": "2024-03-04T05:06:07",
    }

    postgres.execute("delete from customers where id = 'bob'")
    target.run(syncs, tap.read(state))
    assert target.tagged("vip") == {"ann", "cy"}


@pytest.mark.parametrize("trusted", [False, True])
def test_a_table_that_pipelinewise_resumes_half_way_proves_nothing(target, postgres, tmp_path, trusted):
    # The tap saves its place, a transaction's ID, after each 1,000 rows.
    postgres.execute("create table customers (id int primary key)")
    for first, last in ((1, 200), (201, 1100)):
        postgres.execute("insert into customers select generate_series(%s::int, %s::int)", [first, last])
    tap = Pipelinewise(postgres, tmp_path, "FULL_TABLE")
    (halfway,) = target.run(TAG, "".join(tap.read().splitlines(keepends=True)[:1050])).states
    held = target.tagged("vip")

    rest, mirror = tap.read(halfway), MIRROR | {"trust_end_of_input": trusted}
    assert (rest.count('"RECORD"'), rest.count("ACTIVATE_VERSION")) == (900, 1)
    assert "--full-refresh" in target.fail(mirror, rest).error
    assert target.tagged("vip") >= held >= {"1", "200", "1000"}

    postgres.execute("delete from customers where id = 1")
    target.run(mirror, tap.read())
    assert target.tagged("vip") == {str(number) for number in range(2, 1101)}


@pytest.fixture
def logged(postgres):
    """A table with a replication slot. Ann's `notes` are large enough for PostgreSQL to store them apart."""
    postgres.execute("create table customers (id text primary key, city text, notes text)")
    postgres.execute(
        "insert into customers values ('ann', 'Oslo', %s), ('bob', 'Rome', '')", [secrets.token_hex(4000)]
    )
    try:
        postgres.execute(f"select pg_create_logical_replication_slot('{slot(postgres)}', 'wal2json')")
    except UndefinedFile:
        pytest.skip("wal2json is not installed (on Debian: apt-get install postgresql-15-wal2json)")
    return postgres


def slot(database):
    return f"pipelinewise_{database.database}"


def test_pipelinewises_log_is_followed_but_never_mirrored(target, logged, sandbox, tmp_path):
    tap = Pipelinewise(logged, tmp_path, "LOG_BASED")
    copy = tap.read()
    assert (
        "the stream is incremental"
        in target.fail(MIRROR | {"name": "mirror", "values": {"group": "crm", "tags": ["x"]}}, copy).error
    )

    profiles = CUSTOMERS | {"name": "profiles", "type": "named_users", "attributes": ["city"]}
    syncs = [profiles, TAG, WELCOME | {"name": "welcome"}]
    (state,) = target.run(syncs, copy).states
    logged.execute("""
        update customers set city = 'Bergen' where id = 'ann';
        delete from customers where id = 'bob';
        insert into customers values ('cy', 'Lima', '')
    """)
    log = tap.read(state)
    records = [each["record"] for each in map(json.loads, log.splitlines()) if each["type"] == "RECORD"]
    assert [sorted(each) for each in records[:2]] == [
        ["_sdc_deleted_at", "city", "id"],
        ["_sdc_deleted_at", "id"],
    ]

    assert "the stream is incremental" in target.fail(MIRROR | {"trust_end_of_input": True}, log).error
    assert target.tagged("vip") >= {"ann"}
    target.run(syncs, log)
    assert (target.tagged("vip"), messaged(sandbox)) == ({"ann", "cy"}, ["cy"])
    assert sandbox.named_users["ann"].attributes == {"city": "Bergen"}


@pytest.mark.parametrize("filled_by_a_loader", [False, True])
def test_meltanolabs_log_is_never_mirrored_but_its_first_copy_can_be_recorded(
    target, logged, sandbox, tmp_path, filled_by_a_loader
):
    if filled_by_a_loader:
        logged.execute("alter table customers add _sdc_batched_at timestamp, add _sdc_deleted_at timestamp")
    settings = dict.fromkeys(("log_based_single_connection", "auto_bootstrap_log_based"), True)
    settings["replication_idle_exit_seconds"] = 1
    copy = meltanolabs(logged, tmp_path, "LOG_BASED", replication_slot_name=slot(logged), **settings)
    assert "the stream is incremental" in target.fail(MIRROR | {"trust_end_of_input": True}, copy).error
    assert target.run(WELCOME | {"name": "welcome", "trust_end_of_input": True}, copy).states
    assert messaged(sandbox) == []


def test_a_loaded_copy_of_a_log_can_be_mirrored(target, postgres, tmp_path):
    postgres.execute("""
        create table customers (id text, _sdc_lsn bigint, _sdc_deleted_at timestamp, _sdc_batched_at timestamp);
        insert into customers values ('ann', 1, null, now()), ('bob', 2, null, now()), ('cy', 3, now(), now())
    """)
    tap = Pipelinewise(postgres, tmp_path, "FULL_TABLE")
    target.run(MIRROR, tap.read())
    postgres.execute("delete from customers where id = 'bob'")
    target.run(MIRROR, tap.read())
    assert target.tagged("vip") == {"ann"}


@pytest.mark.parametrize("header", ["id,city", '"id","city"'])
def test_a_csv_file_saved_by_excel_gains_a_row_at_the_top(target, sandbox, tmp_path, header):
    def read(*names):
        (tmp_path / "files").mkdir(exist_ok=True)
        rows = [header, *(f"{name},Oslo" for name in names), ""]
        (tmp_path / "files/customers.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
        config = {"filesystem": "local", "path": "files", "read_mode": "one_stream_per_file"}
        return tools.output(tools.program("tap-csv-folder"), tmp_path, config=config)

    profiles = CUSTOMERS | {"name": "profiles", "type": "named_users", "attributes": "all"}
    syncs = [sync | {"stream": "customers"} for sync in (profiles, WELCOME | {"trust_end_of_input": True})]
    target.run(syncs, read("ann", "007"))
    target.run(syncs, read("new", "ann", "007"))
    assert messaged(sandbox) == ["new"]
    assert sandbox.named_users["007"].attributes == {"city": "Oslo"}
