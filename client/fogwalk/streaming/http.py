"""Files from a tile server."""

import ipaddress
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Self
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from fogwalk_format.errors import Damaged, NotFound, Refused, Unavailable
from fogwalk_format.layout import TABLE
from fogwalk_format.tls import system_trust
from fogwalk_format.urls import as_encoded, public_name, server_url

from .hosts import Body, Host, unreachable


class HttpHost:
    """Use it as an async context manager."""

    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        self._base, self._headers = server_url(url), dict(headers)
        self._witness = TABLE
        """A file that the host gives as long as the credentials hold."""

    def __str__(self) -> str:
        return public_name(str(self._base))

    async def __aenter__(self) -> Self:
        # The scheduler bounds requests and times them out. A second queue or clock here would fight it.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=60, ssl=system_trust() or True),
            timeout=aiohttp.ClientTimeout(),
            proxy=_proxy_for(self._base),
            middlewares=[self._authorise],
            requote_redirect_url=False,  # It may be signed.
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    @asynccontextmanager
    async def get(self, address: str, version: str | None, span: range | None) -> AsyncIterator[Body]:
        headers = {} if version else {"Cache-Control": "no-cache"}
        if span:
            headers["Range"] = f"bytes={span[0]}-{span[-1]}"
            headers["Accept-Encoding"] = "identity"  # Or the range would be one of the compressed file.
        try:
            async with self._session.get(self._url(address, version), headers=headers) as response:
                status = 404 if await self._is_missing_key(address, response) else response.status
                check_status(self, address, status, response.headers)
                if not version:
                    self._witness = address
                yield Body(response.status == 206, response.content.iter_any())
        except (aiohttp.ClientError, TimeoutError) as error:
            raise unreachable(self, _cause(error)) from None  # aiohttp's own errors show the headers.

    def _url(self, address: str, version: str | None = None) -> URL:
        """The version keeps any cache on the way from answering with an older file."""
        folder = str(self._base.with_query(None)).rstrip("/")
        query = "&".join(filter(None, [version and f"v={version}", self._base.raw_query_string]))
        return URL(f"{folder}/map/{quote(address)}?{query}", encoded=True)  # S3 would read a bare + as a space.

    async def _is_missing_key(self, address: str, response: aiohttp.ClientResponse) -> bool:
        """S3 and its like give one 403, in XML, both for a file that they lack and for bad credentials."""
        if response.status != 403 or not response.content_type.endswith("/xml") or address == self._witness:
            return False
        async with self._session.head(self._url(self._witness), allow_redirects=True) as witness:
            return witness.status == 200

    async def _authorise(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Runs for each hop of a redirect."""
        request.url = as_encoded(str(request.url))
        if request.url.origin() == self._base.origin():
            request.headers.update(self._headers)
        return await send(request)


def check_status(host: Host, address: str, status: int, headers: Mapping[str, str]) -> None:
    if status in (404, 410):
        raise NotFound(f"{host} has no map/{address}")
    answer = f"{host} answered {status} for map/{address}"
    if status in (401, 403):
        raise Refused(f"{answer}; check the address and the credentials")
    if status == 416:  # It may have been published anew since its first stage came.
        raise Damaged("it is shorter than its stamp says")
    if status in (408, 429) or status >= 500:
        raise Unavailable(answer, _seconds(headers.get("Retry-After", "0")), overloaded=status == 429)
    if status not in (200, 206):
        raise Refused(answer)


def _seconds(retry_after: str) -> float:
    with suppress(ValueError, OverflowError):
        return float(int(retry_after))
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0


def _proxy_for(url: URL) -> str | None:
    """The proxy that the usual variables name, looked up once. Loopback never has one."""
    host = url.host or ""
    with suppress(ValueError):
        host = "localhost" if ipaddress.ip_address(host).is_loopback else host
    proxies = {} if host == "localhost" or proxy_bypass(host) else getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return proxy and (proxy if "://" in proxy else f"http://{proxy}")


def _cause(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return f"its certificate is not trusted: {getattr(error.certificate_error, 'verify_message', '')}"
    if isinstance(error, aiohttp.ClientConnectorError):
        return "connection refused" if isinstance(error.os_error, ConnectionRefusedError) else str(error.strerror)
    if isinstance(error, aiohttp.TooManyRedirects):
        return "too many redirects"
    return "the connection broke"
