"""A NAT forgets a connection that is idle, and resets it when it is next used."""

import os
import select
import socket
import socketserver
import struct
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.histories.scenes import SEND, messaged
from tests.support.waiting import wait_until
from tests.target.harness import lines, record, schema, state

FORGETS_AFTER_SECONDS = 31


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.airship) as airship:
            used_at = time.monotonic()
            while True:
                source, *_ = select.select([self.request, airship], [], [])[0]
                if not (data := source.recv(2**16)):
                    return
                if time.monotonic() - used_at >= FORGETS_AFTER_SECONDS:
                    self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    self.request.close()
                    return
                used_at = time.monotonic()
                (airship if source is self.request else self.request).sendall(data)


@pytest.fixture
def nat_url(sandbox):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as nat:
        nat.airship, nat.daemon_threads = ("127.0.0.1", sandbox.port), True
        threading.Thread(target=nat.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{nat.server_address[1]}"
        nat.shutdown()


def test_the_first_push_after_a_lull_arrives(target, sandbox, nat_url, tmp_path, monkeypatch):
    lulls, real_clock = [], time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: real_clock() + sum(lulls))
    os.mkfifo(feed := tmp_path / "feed")

    def trickle():
        with feed.open("w", buffering=1) as tap:
            tap.write(lines(schema(["named_user_id"], ["named_user_id"])))
            for number in range(3):
                tap.write(lines(record({"named_user_id": f"u{number}"}), state({"at": number})))
                # While the target runs in this process, its STATE goes to a buffer in place of stdout.
                wait_until(lambda due=number + 1: sys.stdout.getvalue().count("\n") == due)
                lulls.append(FORGETS_AFTER_SECONDS)

    with ThreadPoolExecutor() as background:
        tap = background.submit(trickle)
        target.run({**SEND, "mode": "stream"}, feed, api_url=nat_url)
        tap.result()
    assert messaged(sandbox) == ["u0", "u1", "u2"]
