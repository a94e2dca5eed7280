"""Dates as ISO 8601, Postgres, BigQuery and Snowflake spell them. Anything else would be a guess."""

import re
from datetime import UTC, datetime
from typing import Any

from target_airship.rows.errors import BadValue

_SPELLING = re.compile(
    r"(\d{4}-\d\d-\d\d)"
    r"(?:([Tt ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?:[Zz]|UTC|GMT|([+-]\d\d(?::?\d\d){0,2}))?)?",
    re.ASCII,
)


def recognised(text: str) -> datetime | None:
    """In UTC, which is also what no zone means."""
    if not (match := _SPELLING.fullmatch(text)):
        return None
    day, time, offset = match.groups()
    try:
        return datetime.fromisoformat(f"{day}{time or 'T00'}{offset or 'Z'}").astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def moment(value: Any) -> datetime | None:
    if type(value) is str and ((found := recognised(value.strip())) or not value.strip()):
        return found
    raise BadValue("is not a date that can be read without guessing; write it as 2024-01-31T09:30:00Z", value)


def stamp(when: datetime) -> str:
    """Airship's spelling."""
    return when.isoformat()[:19]


def date(value: Any) -> str | None:
    return stamp(when) if (when := moment(value)) else None
