"""HTTP. The only module that knows aiohttp, and the only one that touches a socket."""

import asyncio
import socket
import struct
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from email.utils import formatdate
from tempfile import TemporaryFile
from typing import IO

import msgspec
from aiohttp import web

from airship_sandbox.airship import Airship
from airship_sandbox.api import ROUTER, admit
from airship_sandbox.credentials import Caller
from airship_sandbox.errors import Refusal
from airship_sandbox.faults import Drop, Fault
from airship_sandbox.routing import JSON, Call, Reply, Route
from airship_sandbox.stream.wire import Gzip, first_bytes, first_lines
from airship_sandbox.traffic import Request

MAX_BODY_BYTES = 5 * 1024 * 1024
LOGGED_UPLOAD_BYTES = 64 * 1024
NO_FAULT = Fault()

_TURNS_TO_HAND_OVER = 3  # Of the event loop, from accepting a connection to aiohttp's knowing of it.
_encode = msgspec.json.Encoder(decimal_format="number").encode


@asynccontextmanager
async def serving(airship: Airship, listener: socket.socket) -> AsyncIterator[None]:
    gzip = Gzip()

    async def handle(http: web.BaseRequest) -> web.StreamResponse:
        return await Exchange(airship, gzip, http).run()

    server = web.Server(handle, access_log=None, auto_decompress=False)
    loop = asyncio.get_running_loop()
    accepting = await loop.create_server(server, sock=listener, backlog=1024)
    processing = asyncio.create_task(_process_lists(airship))
    try:
        yield
    finally:
        processing.cancel()
        # A connection that asyncio has accepted and not yet handed over would leak its socket.
        loop.remove_reader(listener)
        for _ in range(_TURNS_TO_HAND_OVER):
            await asyncio.sleep(0)
        accepting.close()
        for connection in server.connections:
            if connection.transport:
                connection.transport.abort()
        await asyncio.sleep(0)  # Lets the transports close their sockets.


async def _process_lists(airship: Airship) -> None:
    while True:
        await asyncio.sleep(0.02)
        airship.lists.process()


class Dropped(Exception):
    """The connection is gone, so there is nobody to answer."""


class Exchange:
    """One request, in protocol order: read it, admit it, act on it, answer it. A fault may step in."""

    def __init__(self, airship: Airship, gzip: Gzip, http: web.BaseRequest) -> None:
        self.airship = airship
        self.gzip = gzip
        self.http = http
        self.fault = NO_FAULT
        self.upload: IO[bytes] | None = None
        self.caller: Caller = airship.credentials.identify(http.headers.get("Authorization", ""))
        url = http.rel_url
        self.request = Request(
            http.method, url.raw_path, dict(url.query), http.headers, airship.clock.now(), self.caller.kind
        )

    async def run(self) -> web.StreamResponse:
        try:
            with self.airship.traffic.watching(self.request):
                return await self._send(await self._reply())
        except (Dropped, ConnectionError):
            return web.Response()
        finally:
            if self.upload:
                self.upload.close()

    async def _reply(self) -> Reply:
        try:
            route, name = ROUTER.find(self.request.method, self.request.path)
        except Refusal as refusal:
            self.airship.record(self.request, self.request.path)
            return Reply(refusal.status, refusal.envelope)
        await (self._spool() if route.takes_file else self._read())
        if self.request.is_control:
            return self._act(route, name)
        self.airship.record(self.request, route.path)
        self.fault = self.airship.faults.take(self.request) or NO_FAULT
        if self.airship.latency:
            await asyncio.sleep(self.airship.latency)
        if instead := await self._misbehave("before"):
            return instead
        self.airship.lists.process()  # The clock may have jumped.
        # Reading a large file takes seconds, in which other requests must still be served.
        reply = (
            await asyncio.to_thread(self._act, route, name) if route.takes_file else self._act(route, name)
        )
        self.airship.lists.process()  # An upload may take no time at all.
        return await self._misbehave("after") or reply

    async def _read(self) -> None:
        parts, size = [], 0
        async for part in self.http.content.iter_any():
            if size <= MAX_BODY_BYTES or self.request.is_control:
                parts.append(part)
            size += len(part)
        self.request.body = b"".join(parts)

    async def _spool(self) -> None:
        self.upload = upload = TemporaryFile()  # noqa: SIM115 (closed in `run`)
        async for part in self.http.content.iter_any():
            upload.write(part)
        upload.seek(0)
        self.request.body = upload.read(LOGGED_UPLOAD_BYTES)
        upload.seek(0)

    def _act(self, route: Route, name: str) -> Reply:
        request = self.request
        origin = f"http://{self.http.host}"
        call = Call(request.headers, request.query, origin, self.caller, name, request.body, self.upload)
        try:
            admit(self.airship, route, self.caller, request.headers)
            if len(request.body) > MAX_BODY_BYTES and not request.is_control:
                raise Refusal(413)
            reply = route.handler(self.airship, call)
        except Refusal as refusal:
            return Reply(refusal.status, refusal.envelope)
        request.applied = reply.status < 300
        if isinstance(reply.body, dict):
            request.operation_id = reply.body.get("operation_id")
        return reply

    async def _misbehave(self, moment: str) -> Reply | None:
        fault = self.fault
        if fault is NO_FAULT or fault.when != moment or fault.cuts_stream:
            return None
        await self._strike()
        return fault.reply()

    async def _strike(self) -> None:
        if self.fault.hook:
            await asyncio.to_thread(self.fault.hook, self.request)
        await asyncio.sleep(self.fault.delay)
        if self.fault.drop and not (self.fault.drop == "eof" and self.fault.cuts_stream):
            await self._drop(self.fault.drop)
            raise Dropped

    async def _drop(self, how: Drop) -> None:
        transport = self.http.transport
        while (
            transport and not transport.is_closing() and (how == "hang" or transport.get_write_buffer_size())
        ):
            await asyncio.sleep(0.01)
        if transport and not transport.is_closing():
            if how == "reset":  # Closing without lingering sends RST in place of FIN.
                linger = struct.pack("ii", 1, 0)
                transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            transport.abort()

    async def _send(self, reply: Reply) -> web.StreamResponse:
        self.request.status = reply.status
        body, headers = reply.body, reply.headers
        if self.airship.clock.skew:  # Otherwise aiohttp's own Date is right, and cheaper.
            headers.setdefault("Date", formatdate(self.airship.clock.now(), usegmt=True))
        if isinstance(body, dict):
            headers.setdefault("Content-Type", f"{JSON}; version=3")
            body = _encode(body)
        if isinstance(body, bytes):
            return web.Response(status=reply.status, body=body, headers=headers)
        return await self._stream(body, headers)

    async def _stream(self, chunks: AsyncIterator[bytes], headers: dict[str, str]) -> web.StreamResponse:
        fault, traffic = self.fault, self.airship.traffic
        if fault.after_lines is not None:
            chunks = first_lines(chunks, fault.after_lines)
        if "Content-Encoding" in headers:
            chunks = self.gzip.compress(chunks, will_end=fault.after_lines is not None)
        if fault.at_byte is not None:
            chunks = first_bytes(chunks, fault.at_byte)
        response = web.StreamResponse(headers=headers)
        traffic.open_streams += 1
        try:
            await response.prepare(self.http)
            async for chunk in chunks:
                await response.write(chunk)
            await self._strike()
        finally:
            traffic.open_streams -= 1
        return response
