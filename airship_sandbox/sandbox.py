"""An Airship with a server of its own, on a background thread."""

import asyncio
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Self

from airship_sandbox.airship import Airship

LOOPBACK = "127.0.0.1"


class Sandbox(Airship):
    """Serves from `with` to the end of the block. Its state stays readable afterwards."""

    def __init__(self, *, port: int = 0, latency: float = 0, keep_history: bool = True) -> None:
        super().__init__(latency=latency, keep_history=keep_history)
        self.port = port

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def __enter__(self) -> Self:
        from airship_sandbox.server import serving  # Needs the extra, which the command must be able to say.

        listener = socket.create_server((LOOPBACK, self.port), backlog=1024)
        self.port = listener.getsockname()[1]
        started: Future[Callable[[], object]] = Future()

        async def serve() -> None:
            stop, loop = asyncio.Event(), asyncio.get_running_loop()
            async with serving(self, listener):
                started.set_result(lambda: loop.call_soon_threadsafe(stop.set))
                await stop.wait()

        self._thread = threading.Thread(target=asyncio.run, args=[serve()], name="sandbox", daemon=True)
        self._thread.start()
        self._stop = started.result(timeout=30)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()
        self._thread.join()
