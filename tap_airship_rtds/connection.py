"""One HTTP response, read on a thread of its own so that the run never blocks on the network."""

import threading
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import requests

from airship_client.answers import http_time
from airship_client.client import Client
from airship_client.errors import translated
from tap_airship_rtds.body import read_in_bulk

SILENCE_SECONDS = 90.0
_BLOCK_BYTES = 2**18


class Opened(NamedTuple):
    server_time: datetime


class Ended(NamedTuple):
    error: Exception | None


class Connection:
    """Gives `Opened`, bytes and `Ended`, in that order, and sets `wake` whenever it has one to take."""

    def __init__(
        self, client: Client, path: str, body: object, wake: threading.Event, delay: float = 0
    ) -> None:
        self._wake = wake
        self._changed = threading.Condition()
        self._closed = False
        self._response: requests.Response | None = None
        self._opened: Opened | None = None
        self._chunks: list[bytes] = []
        self._size = 0
        self._ended: Ended | None = None
        threading.Thread(target=self._run, args=(client, path, body, delay), name=path, daemon=True).start()

    def take(self) -> Opened | bytes | Ended | None:
        """All the bytes that have arrived: one event when the stream is quiet, hundreds in a backlog."""
        with self._changed:
            if opened := self._opened:
                self._opened = None
                return opened
            chunks, self._chunks, self._size = self._chunks, [], 0
            self._changed.notify()
            return b"".join(chunks) or self._ended

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        if self._response is not None:
            with suppress(OSError, RuntimeError, ValueError):  # The response has ended by itself.
                self._response.raw.shutdown()

    def _run(self, client: Client, path: str, body: object, delay: float) -> None:
        try:
            with self._changed:
                if self._changed.wait_for(lambda: self._closed, min(delay, threading.TIMEOUT_MAX)):
                    return
            with client.open_stream(path, body) as response, translated(client.hosts.events):
                self._read(response)
            self._ended = Ended(None)
        except Exception as error:  # Handled or raised by whoever takes it.
            self._ended = Ended(error)
        self._wake.set()

    def _read(self, response: requests.Response) -> None:
        server_time = http_time(response.headers.get("Date", "")) or datetime.now(UTC)
        with self._changed:  # Or `take` could miss `Opened`, and then find `Ended`.
            self._response, self._opened = response, Opened(server_time)
        self._wake.set()
        arriving = read_in_bulk(response)
        while not self._closed and (chunk := arriving.read1(_BLOCK_BYTES, decode_content=True)):
            with self._changed:
                self._chunks.append(chunk)
                self._size += len(chunk)
                self._wake.set()
                self._changed.wait_for(lambda: self._size < _BLOCK_BYTES or self._closed)
