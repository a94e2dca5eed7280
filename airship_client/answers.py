"""Reading Airship's response bodies, whose shape varies by endpoint."""

from typing import Any

import msgspec
import requests

from airship_client.secrets import redact

_WARNING_KEYS = ("warning", "warnings", "tag_warnings", "attribute_warnings")
_LONGEST_REASON = 1000


def body(response: requests.Response) -> dict[str, Any]:
    """The JSON object that came back; empty if it was HTML or nothing."""
    try:
        return msgspec.json.decode(response.content, type=dict[str, Any])
    except (ValueError, RecursionError):
        return {}


def warnings(answer: dict[str, Any]) -> list[str]:
    """A 200 can be a partial failure, reported under any of four keys as text or a list."""
    found = (answer[key] for key in _WARNING_KEYS if answer.get(key))
    return [str(text) for value in found for text in (value if isinstance(value, list) else [value])]


def reason(response: requests.Response) -> str:
    answer = body(response)
    details = answer.get("details")
    details = details if isinstance(details, dict) else {"error": details}
    parts = [answer.get("error"), answer.get("error_description"), details.get("error"), *warnings(answer)]
    text = ": ".join(dict.fromkeys(str(part).rstrip(".") for part in parts if part))
    if details.get("path"):
        text += f" (at {details['path']})"
    if not text and "html" not in response.headers.get("Content-Type", ""):
        text = " ".join(response.text.split())
    # Masked before it is cut, since part of a secret would not be recognised.
    return redact(text)[:_LONGEST_REASON] or response.reason or "no reason given"


def error_code(response: requests.Response) -> int | None:
    code = body(response).get("error_code")
    return code if isinstance(code, int) else None
