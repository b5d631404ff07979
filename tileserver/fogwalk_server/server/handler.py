"""The tile server's one handler."""

import asyncio
import os
from collections import defaultdict
from pathlib import Path

from aiohttp import web

from fogwalk_format.errors import Damaged, FogwalkError
from fogwalk_format.layout import MANIFEST, TABLE
from fogwalk_format.records import TABLE_VERSION, Table, parse

from ..swaps import recover
from . import page
from .responses import Responder
from .store import Store

CACHE_BYTES = 256 * 2**20
METHODS = "GET, HEAD, OPTIONS"
_MANIFESTS = MANIFEST, TABLE


class MapServer:
    """Serves the published files under `res/map/`, a page that lists the maps, /health and /metrics."""

    def __init__(self, res: str | os.PathLike[str], *, cache_bytes: int = CACHE_BYTES, private: bool = False) -> None:
        self._maps = Path(res, "map").absolute()
        if not self._maps.is_dir():
            raise FogwalkError(f"{res} has no map folder; publish a map with: fogwalk build PICTURE --out {res}")
        recover(self._maps)
        self._store = Store(str(self._maps), cache_bytes)
        self._respond = Responder(private=private)
        self._statuses = defaultdict[int, int](int)
        self._sent = 0

    async def handle(self, request: web.BaseRequest, path: str | None = None) -> web.Response:
        """`path` is the part of the request's that is below where the server is mounted."""
        path, method = request.path if path is None else path, request.method
        if method not in ("GET", "HEAD"):
            response = self._other_method(request)
        elif path.startswith("/map/"):
            path = path.removeprefix("/map/")
            is_manifest = path.endswith(_MANIFESTS)  # These are always compared with the disk.
            version = None if is_manifest else _version(request.rel_url.raw_query_string)
            stored = self._store.fresh(path)
            if stored is None or is_manifest or version not in (None, stored.hash):
                stored = await self._store.load(path)
            response = self._respond.file(request, path, stored, version) if stored else self._respond.error(404)
        else:
            response = await self._other_path(request, path)
        self._statuses[response.status] += 1
        if method == "GET" and isinstance(body := response.body, bytes):
            self._sent += len(body)
        return response

    def _other_method(self, request: web.BaseRequest) -> web.Response:
        if request.method != "OPTIONS":
            return self._respond.error(405, {"Allow": METHODS})
        allowed = {"Access-Control-Allow-Methods": METHODS, "Access-Control-Allow-Headers": "*, Authorization"}
        return web.Response(status=204, headers={"Allow": METHODS, **self._respond.cors, **allowed})

    async def _other_path(self, request: web.BaseRequest, path: str) -> web.Response:
        match path:
            case "/":
                return await self._page(request)
            case "/health":
                is_well = await asyncio.to_thread(self._maps.is_dir)
                return self._respond.text("ok\n") if is_well else self._respond.error(503)
            case "/metrics":
                return self._respond.text(self._metrics())
            case _:
                return self._respond.error(404)

    async def _page(self, request: web.BaseRequest) -> web.Response:
        stored = await self._store.load(TABLE)
        try:
            maps = parse(stored.content, Table, TABLE_VERSION).maps if stored else []
        except Damaged:
            maps = []
        scheme = "https" if request.headers.get("X-Forwarded-Proto") == "https" else request.scheme
        url = f"{scheme}://{request.headers.get('Host', 'localhost')}{request.rel_url.raw_path}".rstrip("/")
        html = page.render(maps, url.encode(errors="replace").decode())
        return self._respond.text(html, "text/html", headers={"Content-Security-Policy": page.POLICY})

    def _metrics(self) -> str:
        """In Prometheus's text format."""
        statuses = {f'{{status="{status}"}}': count for status, count in sorted(self._statuses.items())}
        families = [
            ("responses_total", "counter", "Responses, by status.", statuses),
            ("sent_bytes_total", "counter", "Bytes of response bodies.", {"": self._sent}),
            ("disk_reads_total", "counter", "Files read from disk, being in no cache.", {"": self._store.reads}),
            ("cache_bytes", "gauge", "Bytes in the memory cache.", {"": self._store.used}),
        ]
        lines = []
        for name, kind, meaning, samples in families:
            lines += [f"# HELP fogwalk_{name} {meaning}", f"# TYPE fogwalk_{name} {kind}"]
            lines += [f"fogwalk_{name}{labels} {value}" for labels, value in samples.items()]
        return "\n".join(lines) + "\n"


def _version(query: str) -> str | None:
    """The value of `v`. Parsing the whole query would cost a tenth of the request."""
    _, found, rest = f"&{query}".partition("&v=")
    return rest.partition("&")[0] if found else None


def mount(
    app: web.Application,
    prefix: str,
    res: str | os.PathLike[str],
    *,
    cache_bytes: int = CACHE_BYTES,
    private: bool = True,
) -> None:
    """Serve a res folder under a prefix of an aiohttp application, behind that application's middlewares.

    Unless `private` is turned off, responses are kept from shared caches and from other origins.
    """
    server = MapServer(res, cache_bytes=cache_bytes, private=private)

    async def handle(request: web.Request) -> web.Response:
        return await server.handle(request, "/" + request.match_info["fogwalk_path"])

    app.router.add_route("*", f"/{prefix.strip('/')}".rstrip("/") + "/{fogwalk_path:.*}", handle)
