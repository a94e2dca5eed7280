"""The body of a streamed response, in blocks that hold all that has arrived.

A live stream comes in small HTTP chunks, each in a TLS record of its own. `http.client` and urllib3 return one chunk
a call, at a greater cost than all else that the tap does with its events. So this takes the chunks apart in bulk.
"""

import http.client
import io
import re
from contextlib import suppress
from typing import Any

import requests
import urllib3

_LONGEST_HEADER = 4096
# The line break that ends the chunk before, the size of the next, and any extension (RFC 9112, 7.1).
_HEADER = re.compile(rb"\r\n([0-9a-fA-F]{1,15})(?:[ \t;][^\n]*)?\r?\n")


def read_in_bulk(response: requests.Response) -> urllib3.BaseHTTPResponse:
    """Its `read1` returns whatever has arrived, and inflates no more than it is asked for."""
    inner = response.raw._original_response  # Neither library has a public way to the bytes under the chunks.
    if not (isinstance(inner, http.client.HTTPResponse) and inner.chunked):
        return response.raw
    headers = {"Content-Encoding": response.headers.get("Content-Encoding", "")}
    return urllib3.HTTPResponse(_ChunkedBody(inner.fp), headers, preload_content=False)


class Dechunker:
    """Chunked bytes, split anywhere → the bytes that they carry."""

    def __init__(self) -> None:
        self._open_header = b"\r\n"  # As if a chunk had come before the first.
        self._owed = 0  # The bytes still to come of the present chunk.
        self.ended = self.is_malformed = False

    def feed(self, data: bytes) -> bytes:
        data = self._open_header + data
        view, at = memoryview(data), self._owed
        parts = [view[:at]]
        while header := _HEADER.match(data, at):
            if not (size := int(header[1], 16)):
                self.ended = True
                break
            start = header.end()
            parts.append(view[start : (at := start + size)])
        self._owed, self._open_header = max(0, at - len(data)), data[at:]
        if not self.ended:
            self.is_malformed = b"\n" in self._open_header[2:] or len(self._open_header) > _LONGEST_HEADER
        return b"".join(parts)


class _ChunkedBody(io.BufferedIOBase):
    def __init__(self, file: Any) -> None:
        self._file = file
        self._socket = file.raw._sock
        self._chunks = Dechunker()

    def read1(self, size: int = io.DEFAULT_BUFFER_SIZE, /) -> bytes:
        while not self._chunks.ended:
            if self._chunks.is_malformed:
                raise http.client.HTTPException("an HTTP chunk is malformed")
            if not (arrived := self._arrived(size)):
                raise http.client.HTTPException("the connection was closed in the middle of the stream")
            if data := self._chunks.feed(arrived):
                return data
        return b""

    def _arrived(self, most: int) -> bytes:
        """Waits for some bytes, and then takes those that need no waiting."""
        # `read1` hands over what the file buffered along with the headers, and buffers nothing more.
        parts = [self._file.read1(max(most, io.DEFAULT_BUFFER_SIZE))]
        room, timeout, receive = most - len(parts[0]), self._socket.gettimeout(), self._socket.recv
        self._socket.settimeout(0)
        # No more has arrived, or the connection broke, which the next call will find.
        with suppress(OSError):
            while room > 0 and (part := receive(min(room, 2**16))):
                parts.append(part)
                room -= len(part)
        self._socket.settimeout(timeout)
        return b"".join(parts)
