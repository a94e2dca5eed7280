"""Incremental builds, the package's own tests, its variables, and the views that need no dbt."""

import json
import shutil
import subprocess

import pytest
import yaml

from tests.dbt.known_events import REPEATS
from tests.dbt.warehouses import DuckDB
from tests.docs import manual
from tests.support.dbt import DBT, ROOT, Project

pytestmark = pytest.mark.xdist_group("dbt")

PLAIN_MODELS = ("airship_events", "airship_engagement", "airship_uplift")


def unordered(rows):
    return sorted(json.dumps(row, sort_keys=True, default=str) for row in rows)


def test_an_incremental_build_equals_a_full_one(history):
    for report, rows in history.full.items():
        assert rows, report
        assert unordered(history.incremental[report]) == unordered(rows), report


def test_each_event_is_there_once_and_a_deleted_one_is_gone(history, loads):
    assert "erased" in history.staged
    assert sorted(row["id"] for row in history.incremental["airship_events"]) == sorted(loads.ids)


def test_an_incremental_build_leaves_the_other_events_alone(history):
    assert history.kept == len(history.staged) - REPEATS - len(["erased"]) > 800


def test_it_builds_on_an_older_table_and_without_the_optional_ones(history):
    rates = {
        (row["journey_id"], row["variant_id"]): row["open_rate"]
        for row in history.first["airship_engagement"]
    }
    assert (rates["welcome", "1"], history.first["airship_messages"]) == (0.5, [])
    assert "body_status" not in history.first["airship_events"][0]
    assert any(row["body_status"] for row in history.incremental["airship_events"])


def test_the_packages_own_tests_pass(history):
    assert set(history.statuses.values()) == {"success", "pass"}
    assert list(history.statuses.values()).count("pass") > 15


def test_every_column_of_a_report_is_documented(on_postgres):
    documented = yaml.safe_load((ROOT / "dbt_airship/models/reports/reports.yml").read_text())["models"]
    loaded = set(on_postgres.warehouse.rows("select * from airship.events limit 1")[0])
    for model in documented:
        columns = set(on_postgres.full[model["name"]][0]) - (
            loaded if model["name"] == "airship_events" else set()
        )
        assert {column["name"] for column in model["columns"]} == columns
    names = {model["name"] for model in documented}
    assert (
        names
        == set(on_postgres.full)
        == manual.names(manual.first_cells(manual.section("docs/sql-models.md", "Models")))
    )


def test_a_source_is_stale_days_before_events_are_lost(on_postgres):
    project, warehouse = on_postgres.project, on_postgres.warehouse
    warehouse.rows("""
        create schema stalled;
        create table stalled.events as select processed - interval '49 hours' as processed from airship.events
    """)
    assert project.attempt("source", "freshness", "--vars", "airship_schema: stalled").returncode == 1
    assert project.statuses("sources") == {"airship.events": "error"}


def built_with(on_duckdb, folder, keeping="true", **variables):
    shutil.copy(on_duckdb.warehouse.connection["path"], folder)
    warehouse = DuckDB(folder)
    warehouse.rows(f"delete from airship.events where not ({keeping})")
    project = Project(folder / "project", warehouse.connection)
    project.set_variables(**variables)
    project.succeed("build", "--select", "+airship_engagement", "airship_uplift", "goals_have_been_seen")
    return warehouse, project.statuses()


def test_the_variables(on_duckdb, tmp_path):
    warehouse, _ = built_with(
        on_duckdb,
        tmp_path,
        airship_goals=["delivery", "purchased", "it's text"],
        airship_conversion_days=8,
        airship_min_outcomes=1,
        airship_count_prefetched_opens=True,
    )
    engagement = warehouse.table("airship_engagement", "journey_id", "variant_id")
    assert (engagement["welcome", "1"]["people_converted"], engagement["mail", None]["open_rate"]) == (
        3,
        0.75,
    )
    uplift = warehouse.table("airship_uplift", "journey_id", "variant_id")["welcome", "2"]
    assert (uplift["treated_rate"], uplift["is_small_sample"]) == (0.5, False)


def test_misnamed_goals_give_a_warning_and_no_rates(on_duckdb, tmp_path):
    warehouse, statuses = built_with(on_duckdb, tmp_path, airship_goals=["purchase"])
    assert statuses["goals_have_been_seen"] == "warn"
    for model, column in (("airship_engagement", "conversion_rate"), ("airship_uplift", "uplift")):
        assert warehouse.rows(f"select distinct {column} from analytics.{model}") == [{column: None}]


def test_a_tap_that_reads_only_sends_gives_no_rates(on_duckdb, tmp_path):
    warehouse, _ = built_with(
        on_duckdb, tmp_path, "type in ('SEND', 'RICH_DELIVERY', 'IN_APP_MESSAGE_DISPLAY')"
    )
    rows = warehouse.rows("select * from analytics.airship_engagement")
    assert {value for row in rows for name, value in row.items() if name.endswith("_rate")} == {None}


@pytest.mark.parametrize("model", PLAIN_MODELS)
def test_the_views_that_need_no_dbt_give_the_same_rows(on_postgres, plain_views, model):
    def unnamed(rows):
        """The views do not read the REST streams' names, and may take either copy of a row loaded twice."""
        return unordered(
            {name: value for name, value in row.items() if not name.startswith(("journey_name", "_sdc_"))}
            for row in rows
        )

    views = on_postgres.warehouse.rows(f"select * from {plain_views}.{model}")
    assert unnamed(views) == unnamed(on_postgres.full[model])


@pytest.mark.usefixtures("on_postgres")
def test_the_plain_models_are_up_to_date(tmp_path):
    subprocess.run([DBT.with_name("python"), ROOT / "scripts/plain_sql.py", tmp_path], check=True)
    for model in PLAIN_MODELS:
        name = f"{model}.sql"
        assert (ROOT / "examples/sql" / name).read_text() == (tmp_path / name).read_text(), (
            "Run scripts/plain_sql.py."
        )
