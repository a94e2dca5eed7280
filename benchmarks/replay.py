"""A recording of the sandbox's stream, served straight from disk so that the server costs next to nothing."""

import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import requests

from benchmarks.measure import sandbox

_CHUNK_BYTES = 2**16
_SEED = "1977"  # One that no test uses.


def record(rows: int, plain: Path, gzipped: Path) -> None:
    """Writes the body of one response twice, already framed as HTTP chunks."""
    deflate = zlib.compressobj(wbits=31)
    with (
        sandbox("--events", str(rows), "--seed", _SEED) as airship,
        plain.open("wb") as plain_file,
        gzipped.open("wb") as gzipped_file,
    ):
        for chunk in _backlog(airship, rows):
            plain_file.write(framed(chunk))
            gzipped_file.write(framed(deflate.compress(chunk) + deflate.flush(zlib.Z_SYNC_FLUSH)))


@contextmanager
def serving(recording: Path, encoding: str = "identity") -> Iterator[str]:
    """Answers every POST with the recording. Yields the URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(200)
            self.send_header("Content-Type", "application/vnd.urbanairship+x-ndjson; version=3;")
            self.send_header("Transfer-Encoding", "chunked")
            self.send_header("Content-Encoding", encoding)
            self.end_headers()
            self.close_connection = True
            with recording.open("rb") as file, suppress(ConnectionError):
                self.connection.sendfile(file)
                self.rfile.read()  # Like Airship, stay open until the reader leaves.

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _backlog(airship: dict[str, Any], rows: int) -> Iterable[bytes]:
    headers = {
        "Authorization": f"Bearer {airship['rtds_token']}",
        "X-UA-Appkey": airship["app_key"],
        "Accept": "application/vnd.urbanairship+x-ndjson; version=3;",
    }
    url = f"{airship['api_url']}/api/events"
    with requests.post(url, json={"start": "EARLIEST"}, headers=headers, stream=True, timeout=60) as response:
        response.raise_for_status()
        for chunk in response.iter_content(_CHUNK_BYTES):
            yield chunk
            rows -= chunk.count(b"\n")
            if rows <= 0:
                return


def framed(chunk: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(chunk), chunk)
