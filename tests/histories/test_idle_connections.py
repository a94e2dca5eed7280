"""A NAT forgets a connection that is idle, and resets it when it is next used."""

import select
import socket
import socketserver
import struct
import threading
import time

import pytest

from tests.histories.live_input import live_input, wait_for_states
from tests.histories.scenes import SEND, messaged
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


def test_the_first_push_after_a_lull_arrives(target, sandbox, nat_url, monkeypatch):
    lulls, real_clock = [], time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: real_clock() + sum(lulls))

    def tap(write):
        write(lines(schema(["named_user_id"], ["named_user_id"])))
        for number in range(3):
            write(lines(record({"named_user_id": f"u{number}"}), state({"at": number})))
            wait_for_states(number + 1)
            lulls.append(FORGETS_AFTER_SECONDS)

    with live_input(target, tap) as events:
        target.run({**SEND, "mode": "stream"}, events, api_url=nat_url)
    assert messaged(sandbox) == ["u0", "u1", "u2"]
