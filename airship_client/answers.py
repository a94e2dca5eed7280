"""Reading Airship's answers, whose shape varies by endpoint."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import Any
from weakref import WeakKeyDictionary

import requests

from airship_client.secrets import redact

_WARNING_KEYS = ("warning", "warnings", "tag_warnings", "attribute_warnings")
_LONGEST_REASON = 1000

_bodies: WeakKeyDictionary[requests.Response, dict[str, Any]] = WeakKeyDictionary()


def body(response: requests.Response) -> dict[str, Any]:
    """The JSON object that came back, decoded once; empty if it was anything else. Fractions are `Decimal`."""
    if (found := _bodies.get(response)) is None:
        try:  # Not with msgspec, which would refuse a whole page of users for half an emoji in one name.
            decoded = json.loads(response.content, parse_float=Decimal)
        except (ValueError, ArithmeticError, RecursionError):
            decoded = None
        found = _bodies[response] = decoded if isinstance(decoded, dict) else {}
    return found


def warnings(answer: dict[str, Any]) -> list[str]:
    """A 200 can be a partial failure, reported under any of four keys as text or a list."""
    return _texts(answer, *_WARNING_KEYS)


def reason(response: requests.Response) -> str:
    answer = body(response)
    details = answer.get("details")
    details = details if isinstance(details, dict) else {"error": details}
    parts = (
        _texts(answer, "error", "errors", "error_description") + _texts(details, "error") + warnings(answer)
    )
    text = ": ".join(dict.fromkeys(part.rstrip(".") for part in parts))
    if details.get("path"):
        text += f" (at {details['path']})"
    if not text and "html" not in response.headers.get("Content-Type", ""):
        text = " ".join(response.text.split())
    # Masked before it is cut, since part of a secret would not be recognised.
    return redact(text)[:_LONGEST_REASON] or response.reason or "no reason given"


def error_code(response: requests.Response) -> int | None:
    code = body(response).get("error_code")
    return code if isinstance(code, int) else None


def http_time(text: str) -> datetime | None:
    """A time in a header. Airship sends an HTTP date or ISO 8601."""
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        try:
            moment = parse(text)
        except (ValueError, OverflowError):
            continue
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    return None


def _texts(members: dict[str, Any], *keys: str) -> list[str]:
    found = (members[key] for key in keys if members.get(key))
    return [str(text) for value in found for text in (value if isinstance(value, list) else [value])]
