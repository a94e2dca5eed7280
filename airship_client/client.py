"""Authenticated requests to Airship's REST API and event stream."""

import logging
import time
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import requests

from airship_client import answers, forms
from airship_client.credentials import Credentials, OAuth
from airship_client.errors import AirshipError, StatusError, Stopped, Throttled, error_for, translated
from airship_client.hosts import Hosts
from airship_client.pace import LONGEST_RETRY_AFTER_SECONDS, Pace, delays
from airship_client.skew import Sighting
from airship_client.transport import Payload, Transport, read_start

_JSON = "application/vnd.urbanairship+json; version=3"
_CSV = "application/vnd.urbanairship+csv; version=3"
_NDJSON = "application/vnd.urbanairship+x-ndjson; version=3;"
_SENDING_JSON = {"Accept": _JSON, "Content-Type": "application/json"}
_MOST_STREAM_REDIRECTS = 5
_DOWNLOAD_BLOCK_BYTES = 2**16

_T = TypeVar("_T")
_encode = msgspec.json.Encoder(decimal_format="number").encode
logger = logging.getLogger(__name__)


class Client:
    """Safe to share between threads."""

    def __init__(
        self,
        app_key: str,
        hosts: Hosts,
        credentials: Credentials,
        *,
        transport: Transport | None = None,
        pace: Pace | None = None,
        max_retries: int = 5,
    ) -> None:
        self.app_key = app_key
        self.hosts = hosts
        self.credentials = credentials
        self.pace = pace or Pace()
        self._transport = transport or Transport()
        self._max_retries = max_retries
        self._rest = hosts.oauth_rest if isinstance(credentials, OAuth) else hosts.rest
        self._cookie: dict[str, str] = {}
        self._sighting: Sighting | None = None

    @property
    def skew(self) -> float | None:
        """Airship's time minus this machine's, in seconds, by its latest answer. None before the first."""
        return self._sighting.skew() if self._sighting else None

    def get(self, path: str) -> dict[str, Any]:
        return answers.body(self._call("GET", path, {"Accept": _JSON}))

    def download_csv(self, path: str, destination: Path) -> None:
        def attempt() -> None:
            response = self._attempt("GET", path, {"Accept": _CSV}, None, stream=True)
            with response, translated(self._rest), destination.open("wb") as file:
                file.writelines(response.iter_content(_DOWNLOAD_BLOCK_BYTES))

        self._retrying(attempt, repeatable=True)

    def post(self, path: str, body: object, *, repeatable: bool = True) -> dict[str, Any]:
        """With `repeatable=False`, a request that may have arrived is never sent again."""
        return answers.body(self._call("POST", path, _SENDING_JSON, _encode(body), repeatable=repeatable))

    def put(self, path: str, body: object) -> dict[str, Any]:
        return answers.body(self._call("PUT", path, _SENDING_JSON, _encode(body)))

    def put_csv(self, path: str, gzipped: Path) -> dict[str, Any]:
        headers = {"Accept": _JSON, "Content-Type": "text/csv", "Content-Encoding": "gzip"}
        return answers.body(self._call("PUT", path, headers, gzipped))

    def sign_in(self) -> None:
        """Get an OAuth token now, if these credentials need one."""
        self._retrying(lambda: self.credentials.header(self._transport), repeatable=True)

    def require_service(self, path: str) -> None:
        """Raises unless Airship itself answers a GET of `path`. Its refusal will do, unless it says to come back."""
        self.sign_in()  # Apart, since a refusal by the token service says nothing about the REST API.
        try:
            self.get(path)
        except StatusError as refusal:
            if refusal.transient or not refusal.from_airship:
                raise

    def open_stream(self, path: str, body: object) -> requests.Response:
        """One attempt to open the event stream. Reading, closing and reconnecting are the caller's."""
        headers = {"Accept": _NDJSON, "Content-Type": "application/json", "Accept-Encoding": "gzip"}
        asked_at = time.time()
        for _ in range(_MOST_STREAM_REDIRECTS):
            response = self._send(
                "POST", self.hosts.events, path, headers | self._cookie, _encode(body), True
            )
            if response.status_code != 307 or "Set-Cookie" not in response.headers:
                break
            # Airship routes by cookie. Any Location is ignored: credentials go to the configured host only.
            cookies = response.raw.headers.getlist("Set-Cookie")
            self._cookie = {"Cookie": "; ".join(cookie.partition(";")[0] for cookie in cookies)}
        return self._check(response, forms.events, asked_at)

    def close(self) -> None:
        self._transport.close()

    def _call(
        self,
        method: str,
        path: str,
        headers: Mapping[str, str],
        payload: Payload = None,
        *,
        repeatable: bool = True,
    ) -> requests.Response:
        return self._retrying(lambda: self._attempt(method, path, headers, payload), repeatable)

    def _attempt(
        self, method: str, path: str, headers: Mapping[str, str], payload: Payload, stream: bool = False
    ) -> requests.Response:
        asked_at = time.time()
        response = self._send(method, self._rest, path, headers, payload, stream)
        return self._check(response, forms.csv if headers["Accept"] == _CSV else forms.rest, asked_at)

    def _retrying(self, attempt: Callable[[], _T], repeatable: bool) -> _T:
        backoff = delays()
        doubt = False
        for retries in count():
            try:
                self.pace.wait_turn()
                result = attempt()
            except AirshipError as error:
                # Once an attempt may have arrived, so may the request, however it ends.
                doubt = error.may_have_arrived = doubt or error.may_have_arrived
                if retries >= self._max_retries or not _worth_retrying(error, repeatable):
                    raise
                self._wait(error, max(error.retry_after or 0, next(backoff)))
            else:
                self.pace.speed_up()
                break
        return result

    def _wait(self, error: AirshipError, seconds: float) -> None:
        logger.debug("Retrying in %.1f s. %s", seconds, error)
        if isinstance(error, Throttled):
            self.pace.slow_down(seconds)
            return
        try:
            self.pace.sleep(seconds)
        except Stopped:
            raise error from None

    def _send(
        self,
        method: str,
        host: str,
        path: str,
        headers: Mapping[str, str],
        payload: Payload,
        stream: bool = False,
    ) -> requests.Response:
        for _ in range(2):  # A token can be revoked before it expires, so a 401 earns one renewal.
            authorization = self.credentials.header(self._transport)
            identified = {**headers, "Authorization": authorization, "X-UA-Appkey": self.app_key}
            response = self._transport.send(method, host, path, identified, payload, stream=stream)
            if response.status_code != 401 or not self.credentials.forget(authorization):
                break
        return response

    def _check(self, response: requests.Response, form: forms.Form, asked_at: float) -> requests.Response:
        """The response, if it is a success of Airship's."""
        from_airship, succeeded = form(response), forms.succeeded(response)
        if from_airship and (date := response.headers.get("Date")):
            self._sighting = Sighting(date, asked_at, time.time())
        if from_airship and succeeded:
            return response
        if succeeded and form is not forms.rest:  # The body is still unread, and may never end.
            read_start(response, 0)
        raise error_for(response, from_airship, f"{self.credentials.advice} {self.hosts.region_advice}")


def _worth_retrying(error: AirshipError, repeatable: bool) -> bool:
    safe = repeatable or not error.may_have_arrived
    return error.transient and safe and (error.retry_after or 0) <= LONGEST_RETRY_AFTER_SECONDS
