"""Dates as ISO 8601, Postgres, BigQuery and Snowflake spell them. Anything else would be a guess."""

import re
import time
from datetime import UTC, datetime
from typing import Any

import msgspec

from target_airship.rows.errors import BadValue

_encode = msgspec.json.Encoder().encode
_SPELLING = re.compile(
    r"\d\d\d\d-\d\d-\d\d(?:[Tt ]\d\d:\d\d(?::\d\d(?:[.,]\d++)?)?"
    # Taps for Snowflake and Redshift add UTC's zone to every time, even to one that has its own.
    r"(?:(?:Z|[+-][\d:]++)(?P<added>Z|\+00:00)?|(?P<loose> ?(?:[Zz]|UTC|GMT)| [+-][\d:]++))?)?",
    re.ASCII,
)
_NO_DATE = re.compile(r"(0000-00-00([T ][0:.+Z]+)?)?")  # Empty, or what MySQL writes for none.
LEEWAY_SECONDS = 2 * 24 * 3600
"""Wide enough for a time that was labelled with the wrong zone."""


def recognised(text: str) -> datetime | None:
    """In UTC, which is also what no zone means."""
    if not (match := _SPELLING.fullmatch(text)):
        return None
    if odd := match.lastgroup:  # Spelt as ISO 8601 does not allow.
        zone = match[odd]
        text = text.removesuffix(zone) + (zone.lstrip() if odd == "loose" and zone[-1].isdigit() else "")
    try:
        when = datetime.fromisoformat(text)
        return when.astimezone(UTC) if when.tzinfo else datetime.combine(when, when.time(), UTC)
    except (ValueError, OverflowError):
        return None


def moment(value: Any) -> datetime | None:
    if type(value) is str and ((found := recognised(value.strip())) or _NO_DATE.fullmatch(value.strip())):
        return found
    raise BadValue("is not a date that can be read without guessing; write it as 2024-01-31T09:30:00Z", value)


def stamp(when: datetime) -> str:
    """Airship's spelling."""
    return _encode(when)[1:20].decode()  # Several times quicker than `isoformat`.


def date(value: Any) -> str | None:
    return stamp(when) if (when := moment(value)) else None


def has_happened(seconds: float) -> bool:
    """A column that cannot be null writes "never" as a zero date (1970 or earlier), or as the far future."""
    return LEEWAY_SECONDS < seconds <= time.time() + LEEWAY_SECONDS


def event_moment(value: Any) -> datetime | None:
    """When something happened, such as an opt-in. None for a time that stands for "never"."""
    return when if (when := moment(value)) and has_happened(when.timestamp()) else None


def event_date(value: Any) -> str | None:
    return stamp(when) if (when := event_moment(value)) else None
