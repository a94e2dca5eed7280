"""What surrounds a run: the client and the files before it; the summary, report and alerts after."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import IO, Any

from singer_sdk import metrics
from singer_sdk.mapper import PluginMapper

from airship_client.errors import AirshipError
from airship_plugin.errors import Failure
from target_airship.configure import configured_syncs, connect
from target_airship.engine.pipeline import Surroundings
from target_airship.reporting.alerts import Alerts
from target_airship.reporting.files import JsonLines, timestamp
from target_airship.reporting.summary import failure_message, summary
from target_airship.reporting.traffic import Traffic
from target_airship.run import Run
from target_airship.syncs.base import logger


def sync(
    config: Mapping[str, Any], file: IO[str], mapper: PluginMapper | None, stop: threading.Event
) -> Counter[str]:
    """Returns the number of Singer messages of each type. Raises `Failure`."""
    alerts = Alerts(config["alert_urls"]) if config.get("alert_urls") and not config["dry_run"] else None
    lines: list[str] = []
    try:
        run = _run(config, file, mapper, stop)
        lines = summary(run.tallies, dry_run=config["dry_run"])
        if run.failed:
            raise Failure(failure_message(run.tallies, run.errors))
    except (Failure, AirshipError) as failure:
        if alerts:
            alerts.send([str(failure), *lines], failed=True)
        raise
    if alerts and any(tally.newly_rejected or tally.counts["in_doubt"] for tally in run.tallies):
        alerts.send(lines, failed=False)
    return run.messages


def _run(config: Mapping[str, Any], file: IO[str], mapper: PluginMapper | None, stop: threading.Event) -> Run:
    with ExitStack() as resources:

        def opened(setting: str, *, append: bool = True) -> JsonLines | None:
            path = config.get(setting)
            return resources.enter_context(closing(JsonLines(setting, path, append=append))) if path else None

        began, report, traffic = (
            time.time(),
            opened("report_path", append=False),
            Traffic(opened("request_log_path")),
        )
        client = resources.enter_context(closing(connect(config, stop, traffic.observe)))
        around = Surroundings(config, client, stop, opened("rejects_path"))
        run = Run(configured_syncs(config, client.credentials), around, mapper)
        run.execute(file)
        _log(run, traffic, dry_run=config["dry_run"])
        if report:
            report.write(_report(run, traffic, began, dry_run=config["dry_run"]))
        return run


def _log(run: Run, traffic: Traffic, *, dry_run: bool) -> None:
    for tally in run.tallies:
        with metrics.record_counter(tally.name) as counter:
            counter.increment(tally.read)
    with metrics.Counter(metrics.Metric.HTTP_REQUEST_COUNT) as counter:
        counter.increment(traffic.requests)
    for line in summary(run.tallies, dry_run=dry_run):
        logger.info("%s", line)


def _report(run: Run, traffic: Traffic, began: float, *, dry_run: bool) -> dict[str, Any]:
    return {
        "ok": not run.failed,
        "dry_run": dry_run,
        "started": timestamp(began),
        "seconds": round(time.time() - began, 3),
        "requests": traffic.requests,
        "errors": run.errors,
        "syncs": [tally.as_report() for tally in run.tallies],
    }
