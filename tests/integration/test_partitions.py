"""The project in examples/partitions."""

from contextlib import ExitStack

from tests.support.meltano import ROOT, Project

JOBS = ("events-0", "events-1", "events-2")


def test_the_jobs_load_every_event_exactly_once(connected, sandbox, postgres, tmp_path):
    project = connected(Project.like(ROOT / "examples/partitions", tmp_path / "project"))
    # With no key the loader appends, so an event that was read twice would show.
    project.configure("tap-airship-rtds", stream_maps={"events": {"__key_properties__": []}})
    sandbox.events.generate(150)
    project.succeed("run", *JOBS)

    sandbox.events.extend([{"type": "OPEN"}] * 90)
    with ExitStack() as stack:
        together = [stack.enter_context(project.started("run", job)) for job in JOBS]
        for outcome in (running.finish() for running in together):
            assert outcome.status == 0, outcome.log

    loaded = sorted(id_ for (id_,) in postgres.execute("select id from airship.events"))
    assert loaded == sorted(event["id"] for event in sandbox.events.all())
