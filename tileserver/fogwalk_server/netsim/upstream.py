"""The server behind a proxy, and all that must change in a message on its way there or back."""

import asyncio
import re
import ssl
from base64 import b64encode

from fogwalk_format.tls import system_trust
from fogwalk_format.urls import server_url

from .messages import MAX_HEAD, Head

CONNECT_SECONDS = 10


class Upstream:
    def __init__(self, url: str) -> None:
        self._url = server_url(url)
        self._prefix = self._url.raw_path.rstrip("/").encode()
        self._query = self._url.raw_query_string.encode()
        self._tls = (system_trust() or ssl.create_default_context()) if self._url.scheme == "https" else None

    def __str__(self) -> str:
        return str(self._url.origin())

    async def connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        async with asyncio.timeout(CONNECT_SECONDS):
            return await asyncio.open_connection(self._url.raw_host, self._url.port, ssl=self._tls, limit=MAX_HEAD)

    def address(self, request: Head) -> bytes:
        """A request's head, with the host, path, query and password of the server's URL."""
        own_origins = [b"http://" + host for host in request.words(b"host")]  # Servers compare the two headers.
        request.change(b"origin", lambda origin: str(self).encode() if origin.lower() in own_origins else origin)
        request.change(b"host", lambda _: str(self._url.host_port_subcomponent).encode())
        if (self._url.user or self._url.password) and not request.words(b"authorization"):
            login = f"{self._url.user or ''}:{self._url.password or ''}".encode()
            request.lines.insert(-1, b"Authorization: Basic %s\r\n" % b64encode(login))
        target = target_of(request)
        if target.startswith(b"/"):
            target = self._prefix + target
            if self._query not in target.partition(b"?")[2]:  # A redirect may have put it there.
                target += (b"&" if b"?" in target else b"?") + self._query
        start, stop = request.start.span("target")
        head = bytes(request)
        return head[:start] + target + head[stop:]

    def behind_proxy(self, location: bytes) -> bytes:
        """A redirect within the server must not lead the client round the link."""
        for start in (str(self).encode() + self._prefix, self._prefix):
            if location.startswith(start + b"/"):
                return location.removeprefix(start)
        return location


def target_of(request: Head) -> bytes:
    """The path and query. A client that knows of the proxy sends a whole URL."""
    return re.sub(rb"^https?://[^/?]*/?", b"/", request.start["target"])
