"""The two databases, which take the same Singer messages. Neither has UTC as its time zone."""

import json
import subprocess
from decimal import Decimal

import duckdb
import psycopg

from tests.support import meltano, recipes

ZONE = "Asia/Tokyo"


class Warehouse:
    def rows(self, sql):
        """As dictionaries, with floats for decimals."""
        with self._connect() as connection:
            cursor = connection.execute(sql)
            if not cursor.description:
                return []
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, map(_plain, row), strict=True)) for row in cursor.fetchall()]

    def table(self, model, *key):
        """A model's rows by their key."""
        rows = self.rows(f"select * from analytics.{model}")
        found = {tuple(row[name] for name in key) if key[1:] else row[key[0]]: row for row in rows}
        assert len(found) == len(rows)
        return found


class Postgres(Warehouse):
    """Loaded by target-postgres, which is given no keys, so that it appends repeats."""

    json_type = "jsonb"

    def __init__(self, database, folder):
        self.url = database.url
        self.connection = {"type": "postgres", **vars(database)}
        database.execute(f"alter database {database.database} set timezone = '{ZONE}'")
        settings = json.loads(recipes.FILES["postgres.json"]) | {"sqlalchemy_url": database.url}
        self._config = folder / "postgres.json"
        self._config.write_text(json.dumps(settings))

    def load(self, messages):
        lines = (json.dumps(each | {"key_properties": []} if "schema" in each else each) for each in messages)
        command = ["env", "PGTZ=UTC", meltano.EXECUTABLES["target-postgres"], "--config", self._config]
        done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def _connect(self):
        return psycopg.connect(self.url, autocommit=True)


class DuckDB(Warehouse):
    """With the types of the manual's recipe. A repeat takes the place of its row."""

    json_type = "json"

    def __init__(self, folder):
        self._folder = folder
        self.connection = {
            "type": "duckdb",
            "path": str(folder / "shop.duckdb"),
            "settings": {"TimeZone": ZONE},
        }

    def load(self, messages):
        for stream in (each for each in messages if each["type"] == "SCHEMA"):
            table, [key] = f"airship.{stream['stream']}", stream["key_properties"]
            types = {name: _duckdb_type(rule) for name, rule in stream["schema"]["properties"].items()}
            records = (each for each in messages if each.get("stream") == stream["stream"])
            latest = {each["record"][key]: each["record"] for each in records if "record" in each}
            (file := self._folder / "records.jsonl").write_text("\n".join(map(json.dumps, latest.values())))
            with self._connect() as connection:
                connection.execute(
                    f"create schema if not exists airship; create table if not exists {table} (_ int)"
                )
                for name, kind in types.items():
                    connection.execute(f'alter table {table} add column if not exists "{name}" {kind}')
                connection.execute(f"""
                    alter table {table} drop column if exists _;
                    create temp table batch as from read_ndjson('{file}', columns = {types});
                    delete from {table} where {key} in (select {key} from batch);
                    insert into {table} by name from batch
                """)

    def _connect(self):
        return duckdb.connect(self.connection["path"])


def _duckdb_type(rule):
    if rule.get("format") == "date-time":
        return "timestamptz"
    types = {
        "string": "text",
        "boolean": "boolean",
        "integer": "bigint",
        "number": "double",
        "array": "text[]",
    }
    return next((name for kind, name in types.items() if kind in rule["type"]), "json")


def _plain(value):
    return float(value) if isinstance(value, Decimal) else value
