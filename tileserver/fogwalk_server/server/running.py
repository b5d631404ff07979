"""Listening on a port, and staying responsive however clients behave."""

import asyncio
import errno
import logging
import re
import sys
from collections import OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from typing import Any, TextIO

from aiohttp import web
from aiohttp.http import HttpProcessingError
from yarl import URL

from fogwalk_format.errors import FogwalkError

MAX_CONNECTIONS = 10_000
SPARE_FILES = 256  # for reading the disk, and for a burst of connections that have yet to be counted
KEEP_ALIVE_SECONDS = 75

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

_logger = logging.getLogger(__name__)
# A client's malformed request has had its 400, and is no news.
_logger.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))


class _Server(web.Server):
    """When it is full, the connection that has gone longest without a request makes way for a new one."""

    def __init__(self, handler: Handler, limit: int, **options: Any) -> None:
        self._limit = limit
        self._by_age: OrderedDict[Any, asyncio.Transport] = OrderedDict()

        def handle(request: web.BaseRequest) -> Awaitable[web.StreamResponse]:
            if request.protocol in self._by_age:
                self._by_age.move_to_end(request.protocol)
            return handler(request)

        super().__init__(handle, **options)

    def connection_made(self, handler: Any, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        self._by_age[handler] = transport
        if len(self._by_age) > self._limit:
            self._by_age.popitem(last=False)[1].abort()

    def connection_lost(self, handler: Any, exc: BaseException | None = None) -> None:
        super().connection_lost(handler, exc)
        self._by_age.pop(handler, None)


@asynccontextmanager
async def listening(
    served: Handler | web.Application,
    host: str = "127.0.0.1",
    port: int = 0,
    *,
    access_log: logging.Logger | None = None,
    max_connections: int = MAX_CONNECTIONS,
) -> AsyncIterator[str]:
    """Serve while the block lasts, and give the URL. Port 0 takes any free one."""
    options: dict[str, Any] = {
        "access_log": access_log,
        "logger": _logger,
        "handler_cancellation": True,
        "keepalive_timeout": KEEP_ALIVE_SECONDS,
    }
    runner: web.BaseRunner
    if isinstance(served, web.Application):
        runner = web.AppRunner(served, shutdown_timeout=0.5, **options)
    else:
        runner = web.ServerRunner(_Server(served, max_connections, **options), shutdown_timeout=0.5)
    await runner.setup()
    assert runner.server
    try:
        async with accepting(runner.server, host, port) as url:
            yield url
    finally:
        await runner.cleanup()


@asynccontextmanager
async def accepting(protocol: Callable[[], asyncio.Protocol], host: str, port: int) -> AsyncIterator[str]:
    """Accept connections while the block lasts, and give the URL."""
    try:
        server = await asyncio.get_running_loop().create_server(protocol, host, port, backlog=SPARE_FILES * 4)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or error).rpartition("): ")[2]  # asyncio puts the address first.
        if getattr(error, "errno", None) == errno.EADDRINUSE:  # Windows has obscure words for it.
            cause = "it is already in use"
        raise FogwalkError(f"cannot listen on {host} port {port} ({cause}); try another --host or --port") from None
    try:
        yield str(URL.build(scheme="http", host=host or "0.0.0.0", port=server.sockets[0].getsockname()[1]))
    finally:
        await _stop_accepting(server)


async def _stop_accepting(server: asyncio.Server) -> None:
    """asyncio leaks a connection that it has accepted and not yet set up. After a timer, there is none such."""
    with closing(server):
        await asyncio.sleep(0.001)
    await asyncio.sleep(0.001)  # So that their protocols know of them, and can close them.


def make_access_log(stream: TextIO) -> logging.Logger:
    """One that leaves out queries, where signed URLs have their tokens."""

    def hide_queries(record: logging.LogRecord) -> bool:
        record.msg = re.sub(r'\?\S*?(?="? )', "", record.msg)
        return True

    logger = logging.Logger("access")
    logger.addFilter(hide_queries)
    logger.addHandler(logging.StreamHandler(stream))
    return logger


def make_room() -> int:
    """Raise this process's limit of open files as far as is useful, and return how many connections fit."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MAX_CONNECTIONS if hard == resource.RLIM_INFINITY else min(2 * MAX_CONNECTIONS, hard)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
        soft = max(soft, wanted)
    return min(max(soft - SPARE_FILES, soft // 2), MAX_CONNECTIONS)


def fastest_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()
