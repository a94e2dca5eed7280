"""Recordings of a stream, served straight from disk so that the server costs next to nothing."""

import json
import socket
import ssl
import subprocess
import threading
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from socketserver import BaseRequestHandler, ThreadingTCPServer

import requests

from benchmarks.measure import ROOT, sandbox

EXAMPLES = ROOT.parent / "shared/airship/rtds-events.jsonl"
"""Airship's published example events, one a line. They are not part of this repository."""

_NDJSON = "application/vnd.urbanairship+x-ndjson; version=3;"
_SEED = 1977  # One that no test uses.
_SEND_BYTES = 2**18


def record_sandbox(rows: int, events: Path) -> Path:
    with sandbox("--events", str(rows), "--seed", str(_SEED)) as airship, events.open("wb") as file:
        headers = {
            "Authorization": f"Bearer {airship['rtds_token']}",
            "X-UA-Appkey": airship["app_key"],
            "Accept": _NDJSON,
        }
        url, body = f"{airship['api_url']}/api/events", {"start": "EARLIEST"}
        with requests.post(url, json=body, headers=headers, stream=True, timeout=60) as response:
            response.raise_for_status()
            file.writelines(line + b"\n" for line in islice(filter(None, response.iter_lines(2**16)), rows))
    return events


def record_examples(rows: int, events: Path) -> Path:
    """Airship's examples in turn, each with an ID and an offset of its own."""
    dice, blanks = Random(_SEED), {"id": "<id>", "offset": "<offset>"}
    examples = (json.loads(line) | blanks for line in EXAMPLES.read_text().splitlines())
    templates = [json.dumps(each, separators=(",", ":"), ensure_ascii=False) + "\n" for each in examples]
    with events.open("w") as file:
        for offset, template in enumerate(islice(cycle(templates), rows), 10**12):
            event_id = uuid.UUID(int=dice.getrandbits(128))
            file.write(template.replace("<id>", str(event_id)).replace("<offset>", str(offset)))
    return events


def frame(events: Path, recording: Path, chunk_bytes: int = 2**16, gzipped: bool = False) -> Path:
    """Writes the body of one response, in HTTP chunks that pay no heed to where lines end."""
    deflate = zlib.compressobj(wbits=31)
    with events.open("rb") as source, recording.open("wb") as file:
        for chunk in iter(partial(source.read, chunk_bytes), b""):
            file.write(
                framed(deflate.compress(chunk) + deflate.flush(zlib.Z_SYNC_FLUSH) if gzipped else chunk)
            )
    return recording


def framed(chunk: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(chunk), chunk)


def make_certificate(folder: Path) -> Path:
    """One file with a key and its certificate, for the server and for the client's REQUESTS_CA_BUNDLE."""
    path = folder / "loopback.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=loopback -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *options.split(), "-keyout", path, "-out", path], check=True, capture_output=True
    )
    return path


@contextmanager
def serving(recording: Path, encoding: str = "identity", certificate: Path | None = None) -> Iterator[str]:
    """Answers every request with the recording, over TLS if there is a certificate. Yields the URL."""
    headers = {"Content-Type": _NDJSON, "Content-Encoding": encoding, "Transfer-Encoding": "chunked"}
    head = "\r\n".join(["HTTP/1.1 200 OK", *map(": ".join, headers.items()), "", ""]).encode()

    class Handler(BaseRequestHandler):
        def handle(self) -> None:
            with recording.open("rb") as file, suppress(ConnectionError):
                if certificate:
                    _Tls(self.request, certificate).answer(head, _chunks(file))
                else:
                    self.request.recv(_SEND_BYTES)
                    self.request.sendall(head)
                    self.request.sendfile(file)
                while self.request.recv(_SEND_BYTES):  # Like Airship, stay open until the reader leaves.
                    pass

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def _chunks(recording) -> Iterator[bytes]:
    for size in recording:
        yield size + recording.read(int(size, 16) + 2)


class _Tls:
    """Encrypts each chunk by itself, as a server does that sends it at once. But it sends many in one call, or this
    server would set the pace."""

    def __init__(self, connection: socket.socket, certificate: Path) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        self._connection = connection
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_side=True)

    def answer(self, head: bytes, chunks: Iterable[bytes]) -> None:
        self._await_request()
        self._tls.write(head)
        for chunk in chunks:
            self._tls.write(chunk)
            if self._outgoing.pending >= _SEND_BYTES:
                self._flush()
        self._flush()

    def _await_request(self) -> None:
        while data := self._connection.recv(_SEND_BYTES):
            self._incoming.write(data)
            with suppress(ssl.SSLWantReadError):  # The handshake is still going on.
                self._tls.read()
                return
            self._flush()

    def _flush(self) -> None:
        self._connection.sendall(self._outgoing.read())
