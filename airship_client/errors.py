"""What can go wrong with a request, and what that allows the caller to do next.

AirshipError
├── Unreachable         was never sent               retry anything
├── NoAnswer            timeout or reset             retry what is safe to repeat
├── ForeignAnswer       not from Airship: an outage  retry anything, or after a 2xx what is safe to repeat
├── Stopped             the run is shutting down; nothing was sent
└── StatusError
    ├── Throttled       402, 429                     retry anything
    ├── ServerError     408, 5xx                     retry what is safe to repeat
    ├── Invalid         400, 413, 422
    ├── Denied          401, 403
    ├── NotFound        404
    └── Conflict        409
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from traceback import walk_tb
from urllib.parse import urlsplit

import requests
import urllib3.exceptions
from urllib3.connection import HTTPConnection, HTTPSConnection

from airship_client.answers import error_code, http_time, reason
from airship_client.forms import succeeded
from airship_client.secrets import redact


class AirshipError(Exception):
    transient = False
    may_have_arrived = False
    retry_after: float | None = None

    def __str__(self) -> str:
        return redact(super().__str__())


class Unreachable(AirshipError):
    transient = True


class NoAnswer(AirshipError):
    transient = True
    may_have_arrived = True


class ForeignAnswer(AirshipError):
    """Something between us and Airship answered in its place, so the status says nothing about the request."""

    transient = True

    def __init__(self, response: requests.Response) -> None:
        self.status = response.status_code
        self.may_have_arrived = succeeded(response)
        self.retry_after = _retry_after(response)
        media_type = response.headers.get("Content-Type") or "no Content-Type"
        super().__init__(
            f"The answer to {response.request.method} {response.url} is not in Airship's form: {self.status} "
            f"({media_type}), {reason(response).rstrip('.')}. "
            "Check `api_url`, and any proxy or gateway on the way to Airship."
        )


class Stopped(AirshipError):
    pass


class StatusError(AirshipError):
    def __init__(self, response: requests.Response, advice: str = "", *, from_airship: bool = True) -> None:
        self.status = response.status_code
        self.from_airship = from_airship
        """False if the answer is not in Airship's form, as a gateway's 413 or 502 is not."""
        self.path = urlsplit(response.url).path
        self.reason = redact(reason(response))
        self.code = error_code(response)
        self.retry_after = _retry_after(response)
        asked = f"{response.request.method} {response.url}"
        super().__init__(
            f"Airship answered {self.status} to {asked}: {self.reason.rstrip('.')}. {advice}".strip()
        )


class Throttled(StatusError):
    transient = True


class ServerError(StatusError):
    transient = True
    may_have_arrived = True


class Invalid(StatusError):
    pass


class Denied(StatusError):
    pass


class NotFound(StatusError):
    pass


class Conflict(StatusError):
    pass


_BY_STATUS: dict[int, type[StatusError]] = {
    400: Invalid,
    401: Denied,
    402: Throttled,
    403: Denied,
    404: NotFound,
    408: ServerError,
    409: Conflict,
    413: Invalid,
    422: Invalid,
    429: Throttled,
}


# Callers take these as Airship's verdict on what they sent: they reject rows, or count them as gone.
# A 413 is not among them. It is true of the request whoever says it, and smaller requests are the cure.
_VERDICTS = (400, 403, 404, 409, 422)


def error_for(response: requests.Response, from_airship: bool, if_unauthorized: str = "") -> AirshipError:
    """For any response but a success of Airship's."""
    status = response.status_code
    if not from_airship and (succeeded(response) or status in _VERDICTS):
        return ForeignAnswer(response)
    if 300 <= status < 400:
        advice = "Redirects are not followed; check `api_url` and `region`."
    else:
        advice = if_unauthorized if status == 401 else ""
    kind = ServerError if status >= 500 else _BY_STATUS.get(status, StatusError)
    return kind(response, advice, from_airship=from_airship)


@contextmanager
def translated(host: str) -> Iterator[None]:
    """Turn the HTTP libraries' errors into ours."""
    try:
        yield
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        causes = list(_causes(error))
        if any(map(_arose_while_connecting, causes)):
            raise Unreachable(f"Could not connect to {host}: {causes[-1]}") from None
        raise NoAnswer(f"No complete answer from {host}: {causes[-1]}") from None


def _arose_while_connecting(error: BaseException) -> bool:
    """Its type cannot tell: urllib3 raises `ProxyError` also for a reset after the request has gone through
    the proxy, and a TLS handshake fails with the same errors as an answer does."""
    connecting = (HTTPConnection.connect.__code__, HTTPSConnection.connect.__code__)
    return any(frame.f_code in connecting for frame, _ in walk_tb(error.__traceback__))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        context = None if error.__suppress_context__ else error.__context__
        # Behind a proxy, urllib3 keeps a TLS error only as the argument of its own.
        wrapped = next((each for each in error.args if isinstance(each, BaseException)), None)
        error = error.__cause__ or context or wrapped


def _retry_after(response: requests.Response) -> float | None:
    """In seconds. A time is read against the answer's own `Date`, since this machine's clock may be wrong."""
    text = response.headers.get("Retry-After", "")
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    if not (moment := http_time(text)):
        return None
    now = http_time(response.headers.get("Date", "")) or datetime.now(UTC)
    return max(0.0, (moment - now).total_seconds())
