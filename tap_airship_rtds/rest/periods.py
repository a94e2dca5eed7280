"""Which days a run reads from the reports, and the bookmark that tells the next run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from tap_airship_rtds.rest.table import Period, Unreadable, moment

FIRST_RUN_DAYS = 90
DAYS_READ_AGAIN = (
    7  # Recent days read as zeros for hours, and people open a message for days after it is sent.
)

_LONGEST_PERIOD = timedelta(days=30)
_SECOND = timedelta(seconds=1)


@dataclass(frozen=True)
class Coverage:
    """The span of time that earlier runs have read of one project."""

    app_key: str
    since: datetime
    until: datetime

    @classmethod
    def load(cls, bookmark: Mapping[str, Any], config: Mapping[str, Any], now: datetime) -> "Coverage":
        """Nothing is covered after `start_date` has moved back, or in another project."""
        start = _midnight(moment(config["start_date"])) if "start_date" in config else None
        saved = cls._saved(bookmark, config["app_key"])
        if saved and saved.app_key == config["app_key"] and (start is None or start >= saved.since):
            since = start or saved.since
            return cls(saved.app_key, since, max(since, min(saved.until, now)))
        start = start or _midnight(now - timedelta(days=FIRST_RUN_DAYS))
        return cls(config["app_key"], start, start)

    @classmethod
    def _saved(cls, bookmark: Mapping[str, Any], app_key: str) -> "Coverage | None":
        if not (until := bookmark.get("replication_key_value")):
            return None
        try:
            return cls(bookmark.get("app_key", app_key), moment(bookmark.get("since", until)), moment(until))
        except (ValueError, TypeError, OverflowError):
            raise Unreadable(
                "Its bookmark does not hold a time. Remove the bookmark to read from `start_date`."
            ) from None

    def periods_up_to(self, now: datetime) -> Iterator[Period]:
        """Whole days, but for today. Airship answers 500 to a period of a single instant, so none is that short."""
        start = max(self.since, _midnight(self.until - timedelta(days=DAYS_READ_AGAIN)))
        while start + _SECOND <= now:
            yield Period(start, min(start + _LONGEST_PERIOD - _SECOND, now))
            start += _LONGEST_PERIOD

    def bookmark(self, replication_key: str, read_until: datetime) -> dict[str, str]:
        return {
            "replication_key": replication_key,
            "replication_key_value": read_until.isoformat(timespec="seconds"),
            "since": self.since.isoformat(),
            "app_key": self.app_key,
        }


def _midnight(time: datetime) -> datetime:
    return time.replace(hour=0, minute=0, second=0, microsecond=0)
