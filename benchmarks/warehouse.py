"""Whole pipelines, with the manual's settings. The other end sets the pace."""

import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

import psycopg

from benchmarks import models, replay, tap, target
from benchmarks.measure import Comparison, Job, json_file, sandbox
from benchmarks.projects import meltano_run
from tests.support import meltano, postgres, recipes

SIZES = (1_000, 50_000)


def comparisons(rows: int, folder: Path) -> Iterator[Comparison]:
    if not ((programs := postgres.find_programs()) and meltano.is_installed()):
        raise SystemExit("The warehouse suite needs PostgreSQL, and what `scripts/benchmark` sets up.")
    recording = replay.frame(replay.record_sandbox(rows, folder / "events"), folder / "recording")
    with postgres.running_server(programs) as database, replay.serving(recording) as url:
        reading = tap.config(url, rows)
        yield _events_in(database, rows, reading, folder)
        yield _events_in_duckdb(rows, reading, folder)
        yield from _tags_out(database, rows, folder)


def _events_in(database: postgres.Database, rows: int, reading: dict, folder: Path) -> Comparison:
    def check(log: str) -> None:
        _check_loaded(database.execute("select count(*) from airship.events")[0][0], rows, log)
        database.execute("drop schema airship cascade")

    loading = {"sqlalchemy_url": database.url, "default_target_schema": "airship"}
    loader = [meltano.EXECUTABLES["target-postgres"], "--config", json_file(folder / "load.json", loading)]

    def with_defaults(label: str, command: list) -> Job:
        ends = ([*command, "--config", json_file(folder / "read.json", reading)], loader)
        return Job(label, ["sh", "-c", " | ".join(shlex.join(map(str, end)) for end in ends)], check=check)

    configs = {"tap-airship-rtds": reading, "target-postgres": loading}
    ours = [
        Job("shell pipe", _recipe(folder, "to_postgres.sh", reading, database.url), check=check),
        Job("meltano run", meltano_run(folder, *configs, configs), check=check),
    ]
    baselines = [with_defaults("default settings", tap.OURS), with_defaults("plain tap", tap.PLAIN)]
    return Comparison("events-in", ours, baselines)


def _events_in_duckdb(rows: int, reading: dict, folder: Path) -> Comparison:
    def check(log: str) -> None:
        count = [recipes.DUCKDB, "-csv", "-noheader", database, "select count(*) from airship.events"]
        _check_loaded(int(subprocess.check_output(count)), rows, log)

    database = folder / "to_duckdb/warehouse.duckdb"
    return Comparison("duckdb", [Job("BATCH files", _recipe(folder, "to_duckdb.sh", reading), check=check)])


def _recipe(folder: Path, script: str, reading: dict, postgres_url: str = "") -> list[str]:
    (own := folder / Path(script).stem).mkdir()
    recipes.save(own, reading, postgres_url)
    return recipes.command(own, script)


def _check_loaded(loaded: int, rows: int, log: str) -> None:
    if loaded != rows:
        raise RuntimeError(f"Loaded {loaded:,} of {rows:,} events:\n{log}")


def _tags_out(database: postgres.Database, rows: int, folder: Path) -> Iterator[Comparison]:
    database.execute("create table customers (id bigint primary key, named_user_id text, loyalty_tier text)")
    with (
        psycopg.connect(database.url) as connection,
        connection.cursor().copy("copy customers from stdin") as copy,
    ):
        for row in models.rows("customers", rows, seed=0):
            copy.write_row((row["id"], row["named_user_id"], row["loyalty_tier"]))
    with sandbox() as airship:
        bench, work = target.Bench(airship, folder), target.WORK["tags"]
        config = bench.config(work) | {"syncs": [work.sync | {"stream": "public-customers"}]}
        configs = {"tap-postgres": {"sqlalchemy_url": database.url}, "target-airship": config}
        yield Comparison(
            "tags-out",
            [Job("meltano run", meltano_run(folder, *configs, configs), check=bench.check(work, rows))],
        )
