"""Airship's error envelope."""

from http.client import responses
from typing import Any


class Refusal(Exception):
    """Raised anywhere below a handler to answer with an error."""

    def __init__(
        self, status: int, error: str = "", *, code: int = 0, details: dict[str, str] | None = None
    ) -> None:
        self.status = status
        self.envelope: dict[str, Any] = {
            "ok": False,
            "error": error or responses.get(status, "Error"),
            "error_code": code or status * 100 + 1,
        }
        if details:
            self.envelope["details"] = details
        super().__init__(self.envelope)


def invalid(reason: str, path: str = "") -> Refusal:
    """A 400. As at Airship, the headline is generic and the reason is only in `details`."""
    details = {"error": reason, "path": path} if path else {"error": reason}
    return Refusal(400, "Could not parse request body.", details=details)


def not_found(what: str) -> Refusal:
    return Refusal(404, f"Could not find {what}.")
