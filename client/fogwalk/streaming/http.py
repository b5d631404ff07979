"""Files from a tile server."""

import time
from collections import deque
from typing import Protocol, Self

import aiohttp
from yarl import URL

from fogwalk_server.errors import Damaged, InvalidValue, NotFound, Unavailable
from fogwalk_server.format.records import MAX_FILE_BYTES, Stamp

TIMEOUT = aiohttp.ClientTimeout(total=300, sock_connect=8, sock_read=10)
SPEED_WINDOW = 2  # seconds


class Source(Protocol):
    async def fetch(self, path: str, stamp: Stamp | None) -> bytes:
        """The content of a file under `map/`. Raises NotFound, Unavailable or Damaged."""


class HttpSource:
    """Use it as an async context manager. Its `str` is the server's URL, without any password."""

    def __init__(self, url: str) -> None:
        try:
            self._base = URL(url)
        except ValueError as error:
            raise InvalidValue(f"{url!r} is not a URL: {error}") from None
        if self._base.scheme not in ("http", "https") or not self._base.host:
            raise InvalidValue(f"{url!r} is not a server's URL, such as http://127.0.0.1:8000")
        self._arrivals: deque[tuple[float, int]] = deque(maxlen=4096)

    def __str__(self) -> str:
        return str(self._base.with_user(None).with_query(None)).rstrip("/")

    async def __aenter__(self) -> Self:
        # The scheduler bounds the requests. A second queue in the connector would undo its order.
        self._session = aiohttp.ClientSession(timeout=TIMEOUT, connector=aiohttp.TCPConnector(limit=0))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    @property
    def bytes_per_second(self) -> float:
        since = time.monotonic() - SPEED_WINDOW
        return sum(size for when, size in self._arrivals.copy() if when > since) / SPEED_WINDOW

    async def fetch(self, path: str, stamp: Stamp | None) -> bytes:
        # The hash in the query keeps any cache on the way from answering with an older file.
        url = (self._base / "map" / path).with_query({"v": stamp.hash} if stamp else None)
        try:
            async with self._session.get(url) as response:
                if response.status in (404, 410):
                    raise NotFound(f"{self} has no map/{path}")
                if response.status != 200:
                    raise Unavailable(f"{self} answered {response.status} {response.reason} for map/{path}")
                return await self._read(response, stamp.size if stamp else MAX_FILE_BYTES)
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = _cause(error)
            raise Unavailable(
                f"cannot reach {self} ({cause}); check the address and that the server runs"
            ) from error

    async def _read(self, response: aiohttp.ClientResponse, limit: int) -> bytes:
        body = bytearray()
        async for piece in response.content.iter_any():
            self._arrivals.append((time.monotonic(), len(piece)))
            body += piece
            if len(body) > limit:
                raise Damaged(f"it is longer than {limit} bytes")
        return bytes(body)


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, aiohttp.ClientConnectorError) and isinstance(error.os_error, ConnectionRefusedError):
        return "connection refused"
    return str(error).partition("\n")[0]
