"""The manual's shell scripts, run as written, also with the tap or the loader failing."""

import json
import shutil
import subprocess
from decimal import Decimal

import pytest

from tests.support import meltano, recipes
from tests.tap.test_large_events import MIB, push_body


class Recipe:
    def __init__(self, folder, script, query) -> None:
        self._folder = folder
        self._script = script
        self.query = query

    def run(self, *, fails=False) -> str:
        done = subprocess.run(recipes.command(self._folder, self._script), capture_output=True, text=True)
        assert bool(done.returncode) == fails, done.stderr
        return done.stderr

    def run_with(self, program: str, stand_in: str) -> None:
        """One failing run, in which a shell script takes the program's place."""
        (folder := self._folder / "bin").mkdir()
        (folder / program).write_text(f"#!/bin/bash\n{stand_in}\n")
        (folder / program).chmod(0o700)
        self.run(fails=True)
        shutil.rmtree(folder)

    def loaded(self, table="events") -> list[str]:
        return sorted(id_ for (id_,) in self.query(f"select id from airship.{table}"))

    @property
    def offset(self) -> str:
        state = json.loads((self._folder / "state.json").read_text())
        return state["bookmarks"]["events"]["replication_key_value"]


@pytest.fixture
def settings(sandbox):
    keys = sandbox.credentials
    return {
        "api_url": sandbox.url,
        "app_key": keys.app_key,
        "access_token": keys.rtds_token,
        "master_secret": keys.master_secret,
    }


@pytest.fixture
def to_postgres(settings, postgres, tmp_path):
    if not meltano.is_installed():
        pytest.skip(meltano.NOT_INSTALLED)
    recipes.save(tmp_path, settings, postgres.url)
    return Recipe(tmp_path, "to_postgres.sh", postgres.execute)


@pytest.fixture
def to_duckdb(settings, tmp_path):
    if not (recipes.DUCKDB.exists() and shutil.which("jq")):
        pytest.skip("It needs jq, and DuckDB's command in .tools/ (scripts/test installs it)")

    def query(sql):
        rows = subprocess.check_output([recipes.DUCKDB, "-json", tmp_path / "warehouse.duckdb", sql])
        return [tuple(row.values()) for row in json.loads(rows, parse_float=Decimal)]

    recipes.save(tmp_path, settings)
    return Recipe(tmp_path, "to_duckdb.sh", query)


def ids(log) -> list[str]:
    return sorted({event["id"] for event in log.all()})


@pytest.mark.parametrize(("name", "loader"), [("to_postgres", "target-postgres"), ("to_duckdb", "duckdb")])
def test_a_recipe_loses_no_event_and_keeps_its_place_whatever_fails(request, sandbox, name, loader):
    recipe = request.getfixturevalue(name)
    sandbox.events.generate(50)
    sandbox.compliance.generate(5)
    recipe.run()
    first = sandbox.events.last_offset
    assert (recipe.loaded(), recipe.offset) == (ids(sandbox.events), first)

    sandbox.events.extend([sandbox.events.all()[0], *[{"type": "OPEN"}] * 20])
    tap = meltano.EXECUTABLES["tap-airship-rtds"]
    recipe.run_with(loader, "[ -p /dev/stdin ] && cat > /dev/null; exit 1")
    recipe.run_with("tap-airship-rtds", "exit 1")
    recipe.run_with("tap-airship-rtds", f'{tap} "$@" | head -c -100; exit 137')  # Killed in its last line.
    assert recipe.offset == first

    sandbox.events.add_raw(push_body(9 * MIB)[0].replace('"large"', '"lost"'))
    assert "Events may be lost" in recipe.run(fails=True)
    assert recipe.offset == sandbox.events.last_offset
    recipe.run()
    assert recipe.loaded() == [each for each in ids(sandbox.events) if each != "lost"]
    assert recipe.loaded("compliance_events") == ids(sandbox.compliance)


def test_duckdb_gets_typed_columns_and_the_largest_event(to_duckdb, sandbox):
    body = {"push_id": "p", "campaigns": {"categories": ["a"]}, "value": 2, "properties": {"sku": "000123"}}
    sandbox.events.add(id="small", occurred="2026-02-03T10:00:00.000Z", body=body)
    line, text = push_body(8 * MIB)
    sandbox.events.add_raw(line)
    to_duckdb.run()
    assert to_duckdb.query(
        "select (occurred at time zone 'UTC')::text, body_campaign_categories[1], body_value + 1, "
        "body_properties ->> 'sku', length(body_text) from airship.events order by id"
    ) == [(None, None, None, None, len(text)), ("2026-02-03 10:00:00", "a", 3, "000123", None)]
