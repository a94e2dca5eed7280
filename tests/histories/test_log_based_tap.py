"""MeltanoLabs' tap-postgres confirms its replication slot whatever STATE it gets back, and no change is lost."""

import json
import signal
import subprocess
from contextlib import contextmanager

import pytest

from survival.processes import pipe
from tests.histories.scenes import ERASE, FIRST, PROFILES, cities, names, uninstalled
from tests.support import meltano
from tests.support.waiting import wait_until

STREAM = "public-customers"
SYNC = {**PROFILES, "name": "customers", "stream": STREAM}
CATALOG_ENTRY = {
    "tap_stream_id": STREAM,
    "table_name": "customers",
    "replication_method": "LOG_BASED",
    "key_properties": ["named_user_id"],
    "schema": {"properties": {column: {"type": ["string"]} for column in ("named_user_id", "city")}},
    "metadata": [{"breadcrumb": [], "metadata": {"selected": True, "schema-name": "public"}}],
}
# The tap confirms what it has read after 30 seconds, and tells the server within 10 more. Here, within one.
HURRIED_TAP = """
from tap_postgres import tap, wal_reader
wal_reader.SingleConnectionWALReader.FEEDBACK_INTERVAL = 0
wal_reader.SingleConnectionWALReader.STATUS_INTERVAL = 1
tap.TapPostgres.cli()
"""


class Source:
    """A table with three new rows, and its replication slot."""

    def __init__(self, database, target):
        self.database, self.target = database, target
        database.execute("create table customers (named_user_id text primary key, city text)")
        database.execute("select pg_create_logical_replication_slot(current_database(), 'wal2json')")
        for name in sorted(names(3)):
            database.execute("insert into customers values (%s, 'Oslo')", [name])

    def confirmed_position(self):
        slot = "select confirmed_flush_lsn from pg_replication_slots where database = current_database()"
        return self.database.execute(slot)

    @contextmanager
    def tap(self, idle_seconds):
        """Gives the pipe that it writes to. It has no STATE, as every run before the last has failed."""
        config = {
            name: getattr(self.database, name) for name in ("host", "port", "user", "password", "database")
        }
        config |= {
            "replication_slot_name": self.database.database,
            "replication_idle_exit_seconds": idle_seconds,
            "log_based_single_connection": True,
        }
        command = [meltano.EXECUTABLES["tap-postgres"].with_name("python"), "-c", HURRIED_TAP]
        for option, content in {"config": config, "catalog": {"streams": [CATALOG_ENTRY]}}.items():
            (path := self.target.folder / f"tap-{option}.json").write_text(json.dumps(content))
            command += [f"--{option}", path]
        reading, writing = pipe()
        with subprocess.Popen(command, stdout=writing.fileno()) as tap:
            writing.close()
            yield tap, reading

    def pipeline(self, sync, *flags, idle_seconds=3):
        """`tap-postgres | target-airship`. By default the tap runs for long enough to confirm what it read."""
        with self.tap(idle_seconds) as (_, output):
            return self.target.finish(self.target.process(sync, *flags, stdin=output), None)

    def catch_up(self, sync):
        assert self.pipeline(sync, idle_seconds=1).code == 0


@pytest.fixture
def source(postgres, target):
    if not meltano.is_installed():
        pytest.skip(meltano.NOT_INSTALLED)
    return Source(postgres, target)


def test_no_change_is_lost_to_a_dry_run(source, sandbox):
    assert source.pipeline(SYNC, "--dry-run").requests == []
    source.target.attempt(SYNC, "", "--retry", "customers")
    source.catch_up(SYNC)
    assert set(cities(sandbox)) == names(3)


def test_no_change_is_lost_to_a_guard(source, sandbox):
    sync = {**ERASE, "name": "erase", "stream": STREAM, "max_uninstalls_per_run": 2}
    assert source.pipeline(sync, FIRST).says("max_uninstalls_per_run")
    source.target.operate(sync, "--approve", "erase")
    source.catch_up(sync)
    assert uninstalled(sandbox) == names(3)


def test_no_change_is_lost_to_a_missing_column(source, sandbox):
    assert source.pipeline({**SYNC, "attributes": {"city": "town"}}).says("town")
    source.target.attempt(SYNC, "", "--retry", "customers")
    source.catch_up(SYNC)
    assert set(cities(sandbox)) == names(3)


def test_no_change_is_lost_to_a_signal_while_the_tap_is_still_running(source, sandbox):
    with source.tap(idle_seconds=60) as (tap, output):
        process = source.target.process(SYNC, stdin=output)
        before = source.confirmed_position()

        def stop_both():
            wait_until(lambda: source.confirmed_position() != before)
            process.signal(signal.SIGTERM)
            process.is_running(after=30)
            tap.kill()

        process.meanwhile(stop_both)
        assert source.target.finish(process, None).code == 1
    source.catch_up(SYNC)
    assert set(cities(sandbox)) == names(3)
