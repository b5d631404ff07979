"""The simulated network in front of any HTTP server. Each client's connection has its own to the server."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from urllib.parse import unquote_to_bytes

from ..server.running import accepting
from .faults import Hangup, Reply
from .messages import MAX_HEAD, REQUEST_LINE, STATUS_LINE, Chunks, Head, Malformed, head_of, read_pieces
from .network import Exchange, Network
from .sockets import hang_up
from .tunnel import relay, stop
from .upstream import Upstream, target_of


@asynccontextmanager
async def proxying(url: str, network: Network, host: str = "127.0.0.1", port: int = 0) -> AsyncIterator[str]:
    """Stand in front of the server at `url` while the block lasts, and give the proxy's own URL."""
    upstream = Upstream(url)
    tasks: set[asyncio.Task[None]] = set()

    def accept() -> asyncio.Protocol:
        reader = _ClientReader(MAX_HEAD)

        def serve(_: object, writer: asyncio.StreamWriter) -> None:
            connection = _Connection(reader, writer, upstream, network)
            task = asyncio.create_task(connection.serve())
            reader.on_end = task.cancel
            tasks.add(task)
            task.add_done_callback(tasks.discard)
            task.add_done_callback(lambda _: connection.close())

        return asyncio.StreamReaderProtocol(reader, serve)

    try:
        async with accepting(accept, host, port) as own_url:
            yield own_url
    finally:
        await asyncio.gather(*map(stop, tasks))


class _ClientReader(asyncio.StreamReader):
    """Tells at once when the client leaves, so that its request stops using the link."""

    on_end: Callable[[], object] | None = None

    def feed_eof(self) -> None:
        super().feed_eof()
        if self.on_end:
            self.on_end()

    def set_exception(self, exc: object) -> None:
        self.feed_eof()  # What it sent before a reset is still to be delivered.


class _Connection:
    def __init__(
        self, reader: _ClientReader, writer: asyncio.StreamWriter, upstream: Upstream, network: Network
    ) -> None:
        self.reader, self.writer, self.upstream, self.network = reader, writer, upstream, network
        self.server: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self.is_new = True
        writer.transport.set_write_buffer_limits(0)  # After a drain, closing loses nothing.

    async def serve(self) -> None:
        with suppress(OSError, EOFError):
            try:
                while await _Call(self, await Head.read(self.reader, REQUEST_LINE)).run():
                    self.is_new = False
            except Malformed as error:
                text = f"fogwalk proxy cannot read the request: {error}\n".encode()
                self.writer.write(head_of(Reply.of(400, text), closing=True) + text)
                self.writer.write_eof()
                while await self.reader.read(MAX_HEAD):  # Closing on unread bytes would reset the answer away.
                    pass
            except Hangup as hangup:
                await self.writer.drain()
                hang_up(self.writer.transport, hangup)

    async def connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        if self.server is None or self.server[0].at_eof() or self.server[1].is_closing():
            self.drop_server()
            self.server = await self.upstream.connect()
        return self.server

    def drop_server(self) -> None:
        if self.server:
            self.server[1].transport.abort()
        self.server = None

    def close(self) -> None:
        self.drop_server()
        self.writer.transport.abort()


class _Call:
    """One request and its reply."""

    def __init__(self, connection: _Connection, request: Head) -> None:
        self._connection, self._network, self._request = connection, connection.network, request
        self._response: Head | None = None  # There is none if a fault answers in the server's place.
        self._chunks: Chunks | None = None
        self._uploading: asyncio.Task[None] | None = None

    async def run(self) -> bool:
        """Return whether the connection can take another request."""
        path = unquote_to_bytes(target_of(self._request).partition(b"?")[0]).decode(errors="replace")
        try:
            with self._network.exchange(path) as exchange:
                reply = await self._network.reply(
                    exchange,
                    lambda: self._ask(exchange),
                    new_connection=self._connection.is_new,
                    upgrade=bool(self._request.words(b"upgrade")),
                )
                if reply.status == 101:
                    await self._tunnel(exchange, reply)
                    return False
                return await self._respond(exchange, reply)
        finally:
            if self._uploading:
                await stop(self._uploading)

    async def _ask(self, exchange: Exchange) -> Reply:
        connection, upstream = self._connection, self._connection.upstream
        try:
            reader, writer = await connection.connect()
        except (OSError, UnicodeError) as error:
            return Reply.of(502, f"fogwalk proxy cannot reach {upstream}: {str(error) or 'timed out'}\n".encode())
        writer.write(upstream.address(self._request))
        self._uploading = asyncio.create_task(self._upload(exchange, writer))
        try:
            while True:
                response = await Head.read(reader, STATUS_LINE)
                status = int(response.start["status"])
                if status >= 200 or status == 101:
                    break
                connection.writer.write(bytes(response))
                await connection.writer.drain()
        except Malformed as error:
            connection.drop_server()
            return Reply.of(502, f"fogwalk proxy cannot read the reply of {upstream}: {error}\n".encode())
        except (OSError, EOFError) as error:
            raise Hangup("reset" if isinstance(error, ConnectionResetError) else "cut") from None

        response.change(b"location", upstream.behind_proxy)
        self._response = response
        if status in (204, 304) or self._request.start["method"] == b"HEAD":
            return Reply.of(status, b"")
        if response.is_chunked and status != 101:
            self._chunks = Chunks(reader, connection.writer.write)
            return Reply(status, self._chunks.pieces(), None)
        length = None if status == 101 else response.length
        return Reply(status, read_pieces(reader, length), length)

    async def _upload(self, exchange: Exchange, server: asyncio.StreamWriter | None) -> None:
        """A body is read to its end even if no server takes it, since a client may not listen until then."""

        def write(content: bytes) -> None:
            if server and not server.is_closing():
                server.write(content)

        request, reader = self._request, self._connection.reader
        if request.words(b"expect"):  # The client had to wait for "100 Continue".
            await self._network.round_trips(1)
        chunks = Chunks(reader, write)
        pieces = chunks.pieces() if request.is_chunked else read_pieces(reader, request.length or 0)
        try:
            async for packet in self._network.upload(exchange, pieces):
                write(packet)
                if server:
                    with suppress(OSError):
                        await server.drain()
        except Hangup:
            self._connection.drop_server()  # Or it would wait for the rest for ever.
            raise
        write(chunks.ending)

    async def _respond(self, exchange: Exchange, reply: Reply) -> bool:
        request, response, writer = self._request, self._response, self._connection.writer
        if response:
            has_an_end = reply.length is not None or response.is_chunked
            keeps_alive = request.keeps_alive and response.keeps_alive and has_an_end
            writer.write(bytes(response))
        else:
            keeps_alive = request.keeps_alive and not request.words(b"expect")
            writer.write(head_of(reply, closing=not keeps_alive))
        async for packet in reply.body:
            if request.start["method"] != b"HEAD":
                writer.write(packet)
                await writer.drain()
        if self._chunks:
            writer.write(self._chunks.ending)
        await writer.drain()
        if not keeps_alive:
            writer.write_eof()
        await (self._uploading or self._upload(exchange, None))
        return keeps_alive

    async def _tunnel(self, exchange: Exchange, reply: Reply) -> None:
        connection, network, response = self._connection, self._network, self._response
        assert connection.server and response and self._uploading
        await self._uploading
        connection.reader.on_end = None  # From here, the client's leaving is news that travels like any other.

        async def down() -> AsyncIterator[bytes]:
            yield bytes(response)
            async for packet in reply.body:
                yield packet

        up = network.upload(exchange, read_pieces(connection.reader, None))
        self._uploading = asyncio.create_task(relay(up, network.wire.up, connection.server[1], network))
        await relay(down(), network.wire.down, connection.writer, network)
        await self._uploading
