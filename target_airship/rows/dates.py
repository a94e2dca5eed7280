"""Dates as ISO 8601, Postgres, BigQuery and Snowflake spell them. Anything else would be a guess."""

import re
from datetime import UTC, datetime
from typing import Any

import msgspec

from target_airship.rows.errors import BadValue

_encode = msgspec.json.Encoder().encode
_SPELLING = re.compile(
    r"\d{4}-\d\d-\d\d(?:[Tt ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-][\d:]+|( ?(?:[Zz]|UTC|GMT)| [+-][\d:]+))?)?",
    re.ASCII,
)


def recognised(text: str) -> datetime | None:
    """In UTC, which is also what no zone means."""
    if not (match := _SPELLING.fullmatch(text)):
        return None
    if zone := match[1]:  # Spelt as ISO 8601 does not allow.
        text = text.removesuffix(zone) + (zone.lstrip() if zone[-1].isdigit() else "")
    try:
        when = datetime.fromisoformat(text)
        return when.astimezone(UTC) if when.tzinfo else datetime.combine(when, when.time(), UTC)
    except (ValueError, OverflowError):
        return None


def moment(value: Any) -> datetime | None:
    if type(value) is str and ((found := recognised(value.strip())) or not value.strip()):
        return found
    raise BadValue("is not a date that can be read without guessing; write it as 2024-01-31T09:30:00Z", value)


def stamp(when: datetime) -> str:
    """Airship's spelling."""
    return _encode(when)[1:20].decode()  # Several times quicker than `isoformat`.


def date(value: Any) -> str | None:
    return stamp(when) if (when := moment(value)) else None
