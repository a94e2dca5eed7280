"""The command when no option says otherwise: it sets up a run, and writes its summary, report and alerts."""

import time
import uuid
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import IO, Any

from airship_client.errors import AirshipError
from airship_plugin.errors import Failure
from target_airship.configure import configured_syncs, connect, locate
from target_airship.input.maps import Maps
from target_airship.reporting.alerts import Alerts
from target_airship.reporting.files import JsonLines, timestamp
from target_airship.reporting.meters import Meters
from target_airship.reporting.summary import failure_message, summary
from target_airship.reporting.traffic import Traffic
from target_airship.run import Run
from target_airship.signals import Stop
from target_airship.sync_runner import Shared
from target_airship.syncs.base import logger


class SyncCommand:
    def __init__(self, config: Mapping[str, Any], maps: Maps | None, stop: Stop) -> None:
        self._config = config
        self._maps = maps
        self._stop = stop
        self._id = str(uuid.uuid4())
        self._began = time.time()
        self._alerts = Alerts([] if config["dry_run"] else config.get("alert_urls", []))
        self._resources = ExitStack()
        self._summary: list[str] = []

    def execute(self, file: IO[str]) -> Counter[str]:
        """Returns the number of Singer messages of each type. Raises `Failure`."""
        try:
            with self._resources:
                run = self._run(file)
            if run.failed:
                raise Failure(failure_message(run.tallies, run.errors))
        except (Failure, AirshipError) as failure:
            self._alerts.of_failure([str(failure), *self._summary])
            raise
        self._alerts.of_rejections(run.tallies, last=True)
        return run.messages

    def _run(self, file: IO[str]) -> Run:
        traffic = Traffic(self._opened("request_log_path"))
        client = self._resources.enter_context(closing(connect(self._config, self._stop, traffic.observe)))
        syncs, location = configured_syncs(self._config, client.credentials), locate(self._config, self._stop)
        pool = self._resources.enter_context(ThreadPoolExecutor(self._config["concurrency"]))
        rejects = self._opened("rejects_path")
        # Last, so that refused settings leave the old ones.
        plan, report = self._opened("plan_path", append=False), self._opened("report_path", append=False)
        run = Run(
            syncs,
            Shared(self._id, self._config, client, pool, self._stop, rejects, plan),
            location,
            self._maps,
        )
        with closing(Meters(run.tallies, traffic)) as meters:

            def meanwhile() -> None:
                meters.update()
                self._alerts.of_rejections(run.tallies, last=False)

            run.execute(file, meanwhile)
        self._summary = summary(run.tallies, dry_run=self._config["dry_run"])
        for line in self._summary:
            logger.info("%s", line)
        if report:
            report.write(self._report(run, traffic))
        return run

    def _opened(self, setting: str, *, append: bool = True) -> JsonLines | None:
        if not (path := self._config.get(setting)):
            return None
        return self._resources.enter_context(closing(JsonLines(setting, path, append=append)))

    def _report(self, run: Run, traffic: Traffic) -> dict[str, Any]:
        return {
            "run": self._id,
            "ok": not run.failed,
            "dry_run": self._config["dry_run"],
            "started": timestamp(self._began),
            "seconds": round(time.time() - self._began, 3),
            "requests": traffic.requests,
            "errors": run.errors,
            "syncs": [tally.as_report() for tally in run.tallies],
        }
