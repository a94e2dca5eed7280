"""Stands in for Dagster's web interface, in Dagster's own environment. Answers each line of JSON with one."""

import json
import runpy
import sys

import dagster as dg

instance = dg.DagsterInstance.get()


def tick():
    """Whether the schedule would start a run now."""
    hourly = runpy.run_path("definitions.py")["hourly"]
    return isinstance(hourly(dg.build_schedule_context(instance)), dg.RunRequest)


def status(run_id):
    return instance.get_run_by_id(run_id).status.value


def cancel(run_id):
    return instance.run_coordinator.cancel_run(run_id)


for line in sys.stdin:
    request, *arguments = json.loads(line)
    print(json.dumps(globals()[request](*arguments)), flush=True)
