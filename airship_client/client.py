"""Authenticated requests to Airship's REST API and event stream."""

import logging
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import requests

from airship_client import answers
from airship_client.credentials import Credentials, OAuth
from airship_client.errors import AirshipError, Stopped, Throttled, status_error, translated
from airship_client.hosts import Hosts
from airship_client.pace import LONGEST_RETRY_AFTER_SECONDS, Pace, delays
from airship_client.transport import Payload, Transport

_JSON = "application/vnd.urbanairship+json; version=3"
_CSV = "application/vnd.urbanairship+csv; version=3"
_NDJSON = "application/vnd.urbanairship+x-ndjson; version=3;"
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

    def get(self, path: str) -> dict[str, Any]:
        return answers.body(self._call("GET", path, {"Accept": _JSON}))

    def download_csv(self, path: str, destination: Path) -> None:
        def attempt() -> None:
            response = self._checked(self._send("GET", self._rest, path, {"Accept": _CSV}, None, stream=True))
            with response, translated(self._rest), destination.open("wb") as file:
                file.writelines(response.iter_content(_DOWNLOAD_BLOCK_BYTES))

        self._retrying(attempt, repeatable=True)

    def post(self, path: str, body: object, *, repeatable: bool = True) -> dict[str, Any]:
        """With `repeatable=False`, a request that may have arrived is never sent again."""
        headers = {"Accept": _JSON, "Content-Type": "application/json"}
        return answers.body(self._call("POST", path, headers, _encode(body), repeatable=repeatable))

    def put_csv(self, path: str, gzipped: Path) -> dict[str, Any]:
        headers = {"Accept": _JSON, "Content-Type": "text/csv", "Content-Encoding": "gzip"}
        return answers.body(self._call("PUT", path, headers, gzipped))

    def sign_in(self) -> None:
        """Get an OAuth token now, if these credentials need one."""
        self._retrying(lambda: self.credentials.header(self._transport), repeatable=True)

    def open_stream(self, path: str, body: object) -> requests.Response:
        """One attempt to open the event stream. Reading, closing and reconnecting are the caller's."""
        headers = {"Accept": _NDJSON, "Content-Type": "application/json", "Accept-Encoding": "gzip"}
        for _ in range(_MOST_STREAM_REDIRECTS):
            response = self._send(
                "POST", self.hosts.events, path, headers | self._cookie, _encode(body), True
            )
            if response.status_code != 307 or "Set-Cookie" not in response.headers:
                break
            # Airship routes by cookie. Any Location is ignored: credentials go to the configured host only.
            cookies = response.raw.headers.getlist("Set-Cookie")
            self._cookie = {"Cookie": "; ".join(cookie.partition(";")[0] for cookie in cookies)}
        return self._checked(response)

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
        return self._retrying(
            lambda: self._checked(self._send(method, self._rest, path, headers, payload)), repeatable
        )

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

    def _checked(self, response: requests.Response) -> requests.Response:
        if 200 <= response.status_code < 300:
            return response
        raise status_error(response, f"{self.credentials.advice} {self.hosts.region_advice}")


def _worth_retrying(error: AirshipError, repeatable: bool) -> bool:
    safe = repeatable or not error.may_have_arrived
    return error.transient and safe and (error.retry_after or 0) <= LONGEST_RETRY_AFTER_SECONDS
