"""Notifying people through Apprise."""

import logging
import time
import warnings
from collections.abc import Sequence
from typing import Any

from airship_client.secrets import redact
from airship_plugin.errors import SettingsError
from target_airship.reporting.summary import summary
from target_airship.reporting.tally import Tally
from target_airship.syncs.base import logger

MID_RUN_EVERY_SECONDS = 600.0


class Alerts:
    def __init__(self, urls: Sequence[str]) -> None:
        self._apprise = _apprise(urls) if urls else None
        self._rows_told = 0
        self._quiet_since = time.monotonic()

    def of_failure(self, lines: Sequence[str]) -> None:
        self._send("failure", "target-airship failed", lines)

    def of_rejections(self, tallies: Sequence[Tally], *, last: bool) -> None:
        """New ones only. A stream may never end, so it tells of them every so often."""
        rows = sum(tally.newly_rejected + tally.counts["in_doubt"] for tally in tallies)
        if rows > self._rows_told and (last or time.monotonic() - self._quiet_since >= MID_RUN_EVERY_SECONDS):
            self._rows_told, self._quiet_since = rows, time.monotonic()
            self._send(
                "warning", "target-airship has rows rejected or in doubt", summary(tallies, dry_run=False)
            )

    def _send(self, kind: str, title: str, lines: Sequence[str]) -> None:
        if self._apprise is None:
            return
        if not self._apprise.notify(redact("\n".join(lines)), title, notify_type=kind, body_format="text"):
            logger.warning("An alert could not be delivered. Check `alert_urls`.")


def _apprise(urls: Sequence[str]) -> Any:
    try:
        import apprise
    except ImportError:
        raise SettingsError(
            "`alert_urls` needs the `alerts` extra. Reinstall with it: pip install '.[alerts]'"
        ) from None
    # Apprise and urllib3 log parts of the URLs, which hold tokens.
    logging.getLogger("apprise").setLevel(logging.CRITICAL + 1)
    logging.getLogger("urllib3").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "'imghdr' is deprecated")  # Its mail plugin imports it.
    notifier = apprise.Apprise()
    for index, url in enumerate(urls):
        if not notifier.add(url):
            raise SettingsError(
                f"`alert_urls[{index}]` is not an Apprise URL, such as slack://... or mailto://..."
            )
    return notifier
