"""Whole pipelines with PostgreSQL's own connectors at the other end, which set the pace."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import psycopg

from benchmarks import models, replay, tap, target
from benchmarks.measure import Comparison, Job, json_file, sandbox
from benchmarks.projects import meltano_run
from tests.support import meltano, postgres

SIZES = (1_000, 50_000)


def comparisons(rows: int, folder: Path) -> Iterator[Comparison]:
    if not ((programs := postgres.find_programs()) and meltano.is_installed()):
        raise SystemExit("The warehouse suite needs PostgreSQL, and what `scripts/benchmark` sets up.")
    with postgres.running_server(programs) as database:
        yield from _events_in(database, rows, folder)
        yield from _tags_out(database, rows, folder)


def _events_in(database: postgres.Database, rows: int, folder: Path) -> Iterator[Comparison]:
    def check(log: str) -> None:
        if database.execute("select count(*) from airship.events") != [(rows,)]:
            raise RuntimeError(f"Not every event was loaded:\n{log}")
        database.execute("drop schema airship cascade")

    replay.record(rows, folder / "plain", folder / "gzipped")
    with replay.serving(folder / "plain") as url:
        reading = {
            "api_url": url,
            "app_key": "benchmark",
            "access_token": "benchmark-token",
            "max_events_per_run": rows,
        }
        loading = {"sqlalchemy_url": database.url, "default_target_schema": "airship"}
        loader = [
            meltano.EXECUTABLES["target-postgres"],
            "--config",
            json_file(folder / "load.json", loading),
        ]

        def piped(label: str, command: list) -> Job:
            ends = ([*command, "--config", json_file(folder / "read.json", reading)], loader)
            return Job(
                label, ["sh", "-c", " | ".join(shlex.join(map(str, end)) for end in ends)], check=check
            )

        configs = {"tap-airship-rtds": reading, "target-postgres": loading}
        managed = Job("meltano run", meltano_run(folder, *configs, configs), check=check)
        yield Comparison(
            "events-in", [piped("shell pipe", tap.OURS), managed], [piped("plain tap", tap.PLAIN)]
        )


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
