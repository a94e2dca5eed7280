"""One HTTP exchange: no redirects, no retries, no credentials of its own."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection

from airship_client.errors import AirshipError, translated
from airship_client.forms import succeeded
from airship_client.hosts import is_loopback

LONGEST_IDLE_SECONDS = 30.0

_CONNECT_SECONDS = 10.0
_LONGEST_REFUSAL_BYTES = 2**20
_LONGEST_REFUSAL_SECONDS = 10.0

Payload = bytes | Path | None


@dataclass(frozen=True)
class Exchange:
    method: str
    url: str
    payload: Payload
    outcome: requests.Response | AirshipError
    seconds: float
    streamed: bool = False


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even for a redirect that it will not follow, requests reads the whole body and parses `Location`."""


class _Perishable(HTTPConnection):
    """Reports itself dropped once it has been idle for long, so that the pool opens another.

    A NAT forgets a quiet connection without telling either end, and resets it at the next request.
    Nothing would show whether that request had arrived.
    """

    _answered_at = 0.0  # By the wall clock: the monotonic one stands still while the machine sleeps.

    def getresponse(self) -> Any:
        response = super().getresponse()
        self._answered_at = time.time()
        return response

    @property
    def is_connected(self) -> bool:
        return abs(time.time() - self._answered_at) <= LONGEST_IDLE_SECONDS and super().is_connected


@cache
def _perishable(kind: type) -> type:
    return type(kind.__name__, (_Perishable,) if kind is HTTPConnection else (_Perishable, kind), {})


class _Adapter(HTTPAdapter):
    """It finds each host's pool once, since a transport never changes a host's proxy or CA bundle."""

    def __init__(self, connections: int) -> None:
        super().__init__(pool_maxsize=connections)
        self._pools: dict[str, Any] = {}

    def get_connection_with_tls_context(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        host = request.url.split("/", 3)[2]
        if not (pool := self._pools.get(host)):
            pool = super().get_connection_with_tls_context(request, *args, **kwargs)
            pool.ConnectionCls = _perishable(type(pool).ConnectionCls)  # type: ignore[attr-defined]
            self._pools[host] = pool
        return pool

    def close(self) -> None:
        self._pools.clear()
        super().close()


class Transport:
    def __init__(
        self, *, connections: int = 2, timeout: float = 60, observer: Callable[[Exchange], None] | None = None
    ) -> None:
        self._timeout = (min(_CONNECT_SECONDS, timeout), timeout)
        self._observer = observer
        self._session = _Session()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, _Adapter(connections))
        self._environment = cache(self._read_environment)

    def send(
        self,
        method: str,
        host: str,
        path: str,
        headers: Mapping[str, str],
        payload: Payload = None,
        *,
        stream: bool = False,
        observed: bool = True,
    ) -> requests.Response:
        """`observed=False` is for exchanges whose bodies are credentials."""
        observe = self._observer if observed else None
        url, began = host + path, time.monotonic()
        try:
            with translated(host):
                response = self._exchange(
                    method, url, headers, payload, stream=stream, **self._environment(host)
                )
        except AirshipError as error:
            if observe:
                observe(Exchange(method, url, payload, error, time.monotonic() - began))
            raise
        if observe:
            observe(Exchange(method, url, payload, response, time.monotonic() - began, stream))
        return response

    def close(self) -> None:
        self._session.close()

    def _exchange(
        self, method: str, url: str, headers: Mapping[str, str], payload: Any, **options: Any
    ) -> requests.Response:
        if isinstance(payload, Path):
            with payload.open("rb") as file:  # Opened for each attempt, so a retry sends all of it.
                return self._exchange(method, url, headers, file, **options)
        # Prepared without the session, which would let ~/.netrc replace our credentials, and without a cookie jar.
        request = requests.PreparedRequest()
        request.prepare_method(method)
        request.prepare_url(url, None)
        request.prepare_headers({"User-Agent": "airship-singer", **headers})
        request.prepare_body(payload, None)
        request.register_hook("response", _read_refusal)  # type: ignore[no-untyped-call]
        return self._session.send(request, timeout=self._timeout, allow_redirects=False, **options)

    def _read_environment(self, host: str) -> dict[str, Any]:
        """Proxies and CA bundle, looked up once a host because it costs more than a request."""
        found = self._session.merge_environment_settings(host, {}, None, None, None)
        bundle = found["verify"]
        if isinstance(bundle, str) and urlsplit(host).scheme == "https" and not Path(bundle).exists():
            raise AirshipError(
                f"The CA bundle {bundle} does not exist. Check REQUESTS_CA_BUNDLE or CURL_CA_BUNDLE."
            )
        return {"verify": bundle, "proxies": {} if is_loopback(host) else found["proxies"]}


def _read_refusal(response: requests.Response, **options: Any) -> None:
    """Keeps only the start of an error's body, which may be endless or a gzip bomb."""
    if not succeeded(response):  # A redirect is all in its headers.
        read_start(response, _LONGEST_REFUSAL_BYTES if response.status_code >= 400 else 0)


def read_start(response: requests.Response, most: int) -> None:
    """Closes the response, and leaves at most so many bytes as its content."""
    start, deadline = bytearray(), time.monotonic() + _LONGEST_REFUSAL_SECONDS
    with response:
        while len(start) < most and time.monotonic() < deadline:
            if not (chunk := response.raw.read1(most - len(start), decode_content=True)):
                break
            start += chunk
    response._content = bytes(start)  # requests has no public way to read less than all of it.
