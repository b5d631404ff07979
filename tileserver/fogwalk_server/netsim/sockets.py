"""The simulated network on real sockets: round an aiohttp handler, or as a proxy for any server."""

import asyncio
import socket
import struct
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, suppress
from weakref import WeakSet

import aiohttp
from aiohttp import web
from yarl import URL

from fogwalk_format.urls import server_url

from ..server.running import Handler
from .faults import Answer, Hangup, Reply
from .network import Network

# These describe one connection, and must not be passed on to the next.
HOP_BY_HOP = {"connection", "keep-alive", "proxy-authorization", "te", "trailer", "transfer-encoding", "upgrade"}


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
            if transport := request.transport:
                if str(hangup) == "reset":  # Closing with no time to linger is what sends a reset.
                    transport.get_extra_info("socket").setsockopt(
                        socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                    )
                transport.close()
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


def make_proxy(url: str, network: Network) -> web.Application:
    """An application that passes every request to the server at `url`, and its answer through the network."""
    upstream = server_url(url)
    sender = _Sender(network)
    client = web.AppKey("client", aiohttp.ClientSession)

    async def connect(app: web.Application) -> AsyncIterator[None]:
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=10),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        ) as app[client]:
            yield

    async def forward(request: web.Request) -> web.StreamResponse:
        async def answer() -> Reply:
            if request.headers.get("Upgrade", "").lower() == "websocket":
                return Reply.of(501, b"fogwalk proxy does not carry WebSockets\n")
            try:
                asking = request.app[client].request(
                    request.method,
                    URL(str(upstream).rstrip("/") + request.rel_url.raw_path_qs, encoded=True),
                    headers=_passed_on(request.headers, "host", "expect"),
                    data=request.content if request.body_exists else None,
                    allow_redirects=False,
                )
                response = await stack.enter_async_context(asking)
            except (aiohttp.ClientError, TimeoutError) as error:
                return Reply.of(502, f"fogwalk proxy cannot reach {upstream.origin()}: {error}\n".encode())
            headers = _passed_on(response.headers, "location")
            if location := response.headers.get("Location"):
                headers.append(("Location", _behind_proxy(location, upstream)))
            length = 0 if request.method == "HEAD" else response.content_length
            return Reply(response.status, _body(response), length, headers)

        async with AsyncExitStack() as stack:
            return await sender.send(request, answer)

    app = web.Application(handler_args={"auto_decompress": False})
    app.cleanup_ctx.append(connect)
    app.router.add_route("*", "/{path:(?s:.*)}", forward)
    return app


async def _body(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    try:
        async for piece in response.content.iter_any():
            yield piece
    except aiohttp.ClientError:
        raise Hangup("cut") from None


def _passed_on(headers: Mapping[str, str], *dropped: str) -> list[tuple[str, str]]:
    unwanted = HOP_BY_HOP.union(dropped, headers.get("Connection", "").lower().replace(",", " ").split())
    return [(name, value) for name, value in headers.items() if name.lower() not in unwanted]


def _behind_proxy(location: str, upstream: URL) -> str:
    """A redirect within the server must not lead the client round the link."""
    prefix = upstream.raw_path.rstrip("/") + "/"
    for start in (f"{upstream.origin()}{prefix}", prefix):
        if location.startswith(start):
            return "/" + location.removeprefix(start)
    return location
