"""The simulated network on real sockets, round an aiohttp handler."""

import asyncio
import socket
import struct
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from weakref import WeakSet

from aiohttp import web

from ..server.running import Handler
from .faults import Answer, Hangup, Reply
from .network import Network

NO_LINGER = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)


class _Sender:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._connections: WeakSet[asyncio.Task[None]] = WeakSet()  # aiohttp runs one task per connection.

    async def send(self, request: web.BaseRequest, answer: Answer) -> web.StreamResponse:
        new_connection = request.task not in self._connections
        self._connections.add(request.task)
        response = web.StreamResponse()
        try:
            with self._network.exchange(request.path) as exchange, suppress(ConnectionError):
                reply = await self._network.reply(exchange, answer, new_connection=new_connection)
                response = web.StreamResponse(status=reply.status, headers=reply.headers)
                if response.content_length is None and reply.status not in (204, 304):
                    response.content_length = reply.length
                await response.prepare(request)
                async for packet in reply.body:
                    await response.write(packet if request.method != "HEAD" else b"")
        except Hangup as hangup:
            if request.transport:
                hang_up(request.transport, hangup)
        return response


def simulating(handler: Callable[[web.BaseRequest], Awaitable[web.Response]], network: Network) -> Handler:
    """Put the network in front of a handler that answers with a whole body."""
    sender = _Sender(network)

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        async def answer() -> Reply:
            response = await handler(request)
            content = response.body if isinstance(response.body, bytes) else b""
            if request.method == "HEAD" and content:
                response.headers["Content-Length"], content = str(len(content)), b""
            return Reply.of(response.status, content, list(response.headers.items()))

        return await (handler(request) if network.is_idle else sender.send(request, answer))

    return handle


def hang_up(transport: asyncio.WriteTransport, hangup: Hangup) -> None:
    if str(hangup) != "reset" or transport.is_closing():
        transport.close()
        return
    # Closing with no time to linger is what sends a reset. Left to Windows' event loop, a clean close would go first.
    wrapper = transport.get_extra_info("socket")
    wrapper.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, NO_LINGER)
    transport.abort()
    wrapper._sock.close()
