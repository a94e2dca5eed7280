"""Notifying people through Apprise."""

import logging
from collections.abc import Sequence

from airship_client.secrets import redact
from airship_plugin.errors import SettingsError
from target_airship.syncs.base import logger


class Alerts:
    def __init__(self, urls: Sequence[str]) -> None:
        try:
            import apprise
        except ImportError:
            raise SettingsError(
                "`alert_urls` needs the `alerts` extra. Reinstall with it: pip install '.[alerts]'"
            ) from None
        # Apprise and urllib3 log parts of the URLs, which hold tokens.
        logging.getLogger("apprise").setLevel(logging.CRITICAL + 1)
        logging.getLogger("urllib3").setLevel(logging.ERROR)
        self._apprise = apprise.Apprise()
        for index, url in enumerate(urls):
            if not self._apprise.add(url):
                raise SettingsError(
                    f"`alert_urls[{index}]` is not an Apprise URL, such as slack://... or mailto://..."
                )

    def send(self, lines: Sequence[str], *, failed: bool) -> None:
        from apprise import NotifyFormat, NotifyType

        delivered = self._apprise.notify(
            title="target-airship failed" if failed else "target-airship rejected rows",
            body=redact("\n".join(lines)),
            body_format=NotifyFormat.TEXT,
            notify_type=NotifyType.FAILURE if failed else NotifyType.WARNING,
        )
        if not delivered:
            logger.warning("An alert could not be delivered. Check `alert_urls`.")
