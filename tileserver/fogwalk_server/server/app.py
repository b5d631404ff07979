"""The HTTP side of the tile server."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Middleware
from yarl import URL

from ..errors import FogwalkError
from ..format.layout import MAP_FILE, TABLE, is_map_id

CONTENT_TYPES = {
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".json": "application/json",
    ".bin": "application/octet-stream",
}


def make_app(res: str | os.PathLike[str], *middlewares: Middleware) -> web.Application:
    """An application that serves the published files under `res/map/`, and nothing else."""
    maps = Path(res, "map").resolve()
    if not maps.is_dir():
        raise FogwalkError(f"{res} has no map folder; publish a map with: fogwalk build PICTURE --out {res}")

    async def send_file(request: web.Request) -> web.Response:
        path = request.match_info["path"]
        content = await asyncio.to_thread(_read, maps, path) if _is_published(path) else None
        if content is None:
            raise web.HTTPNotFound
        return web.Response(body=content, content_type=CONTENT_TYPES[os.path.splitext(path)[1]])

    app = web.Application(middlewares=middlewares)
    app.router.add_get("/map/{path:.+}", send_file)
    return app


@asynccontextmanager
async def listening(app: web.Application, host: str = "127.0.0.1", port: int = 0) -> AsyncIterator[str]:
    """Run an application while the block lasts, and give its URL. Port 0 takes any free one."""
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, UnicodeError) as error:
            raise FogwalkError(f"cannot listen on {host} port {port}; try another --host or --port ({error})") from None
        yield str(URL.build(scheme="http", host=host or "0.0.0.0", port=runner.addresses[0][1]))
    finally:
        await runner.cleanup()


def _is_published(path: str) -> bool:
    map_id, _, file = path.partition("/")
    return path == TABLE or (is_map_id(map_id) and MAP_FILE.fullmatch(file) is not None)


def _read(maps: Path, path: str) -> bytes | None:
    file = Path(os.path.realpath(maps / path))
    try:
        return file.read_bytes() if file.is_relative_to(maps) else None  # A link may not lead outside.
    except OSError:
        return None
