"""The project in examples/partitions."""

from contextlib import ExitStack
from datetime import datetime
from decimal import Decimal

import pytest
import yaml

from tests.support.meltano import ROOT, Project

JOBS = ("events-0", "events-1", "events-2")


def test_the_jobs_load_every_event_exactly_once(connected, sandbox, postgres, tmp_path):
    project = connected(Project.like(ROOT / "examples/partitions", tmp_path / "project"))
    # With no key the loader appends, so an event that was read twice would show.
    project.configure("tap-airship-rtds", stream_maps={"events": {"__key_properties__": []}})
    postgres.execute(f"alter database {postgres.database} set timezone = 'America/New_York'")
    sandbox.events.generate(150)
    value = Decimal("0.12345678901234567890123")
    sandbox.events.add(id="exact", occurred="2026-01-01T10:00:00.000Z", body={"value": value})
    project.succeed("run", *JOBS)

    sandbox.events.extend([{"type": "OPEN"}] * 90)
    with ExitStack() as stack:
        together = [stack.enter_context(project.started("run", job)) for job in JOBS]
        for outcome in (running.finish() for running in together):
            assert outcome.status == 0, outcome.log

    loaded = sorted(id_ for (id_,) in postgres.execute("select id from airship.events"))
    assert loaded == sorted(event["id"] for event in sandbox.events.all())
    exact = postgres.execute("select occurred, body_value from airship.events where id = 'exact'")
    assert exact == [(datetime.fromisoformat("2026-01-01T10:00"), value)]


@pytest.mark.parametrize("example", ["partitions", "dagster"])
def test_an_example_loads_postgres_as_the_repositorys_project_does(example):
    def loader(folder):
        loaders = yaml.safe_load((folder / "meltano.yml").read_text())["plugins"]["loaders"]
        [found] = (each for each in loaders if each["name"] == "target-postgres")
        return found["env"], {"default_target_schema": "airship"} | found["config"]

    assert loader(ROOT / "examples" / example) == loader(ROOT)
