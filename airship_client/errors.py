"""What can go wrong with a request, and what that allows the caller to do next.

AirshipError
├── Unreachable         was never sent               retry anything
├── NoAnswer            timeout or reset             retry what is safe to repeat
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
from email.utils import parsedate_to_datetime
from traceback import walk_tb
from urllib.parse import urlsplit

import requests
import urllib3.exceptions
from urllib3.connection import HTTPConnection, HTTPSConnection

from airship_client.answers import error_code, reason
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


class Stopped(AirshipError):
    pass


class StatusError(AirshipError):
    def __init__(self, response: requests.Response, advice: str = "") -> None:
        self.status = response.status_code
        self.path = urlsplit(response.url).path
        self.reason = redact(reason(response))
        self.code = error_code(response)
        self.retry_after = _seconds_until(response.headers.get("Retry-After", ""))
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


def status_error(response: requests.Response, if_unauthorized: str = "") -> StatusError:
    status = response.status_code
    if 300 <= status < 400:
        return StatusError(response, "Redirects are not followed; check `api_url` and `region`.")
    kind = ServerError if status >= 500 else _BY_STATUS.get(status, StatusError)
    return kind(response, if_unauthorized if status == 401 else "")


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


def _seconds_until(retry_after: str) -> float | None:
    """Airship sends seconds, an HTTP date or an ISO 8601 time."""
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        try:
            moment = parse(retry_after)
        except (ValueError, OverflowError):
            continue
        return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
    return None
