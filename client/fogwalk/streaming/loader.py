"""The loader pool: runs the scheduler's requests as asyncio tasks."""

import asyncio
from contextlib import suppress
from typing import Any

from fogwalk_server.errors import Damaged, FogwalkError, InvalidValue, NotFound
from fogwalk_server.format import layout
from fogwalk_server.format.records import Stamp, Table, parse

from .http import Source
from .scheduler import Scheduler, Wish
from .visit import Asset, Trouble, Visit
from .window import Outlook

MEMORY_BUDGET = 192 * 2**20  # bytes of decoded pictures: twice the usual map


class Loader:
    """Keeps one visit supplied. Call its methods on the thread of the event loop."""

    def __init__(self, source: Source, *, radius: int = 1, bound: int = 9) -> None:
        if radius < 0 or bound < 1:
            raise InvalidValue(
                f"the radius must be 0 or more and the bound 1 or more, not {radius} and {bound}"
            )
        self._source, self._radius, self._bound = source, radius, bound
        self.scheduler = Scheduler(bound)
        self._visit: Visit | None = None
        self._outlook: Outlook | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._sizes: dict[str, int] = {}  # Least recently wanted first.

    def open(self, visit: Visit | None) -> None:
        """Change map, and cancel all that is queued, in flight or decoding for the old one."""
        for task in self._tasks:
            task.cancel()
        self._visit, self._outlook, self._sizes = visit, None, {}
        self.scheduler = Scheduler(self._bound)
        self._pump()

    def look(self, outlook: Outlook) -> None:
        self._outlook = outlook
        self._pump()

    async def close(self) -> None:
        self.open(None)
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _pump(self) -> None:
        if self._timer:
            self._timer.cancel()
        # Cancelled requests keep their slots until they have let go of their sockets.
        if self._visit is None or any(task.cancelling() and not task.done() for task in self._tasks):
            return
        loop = asyncio.get_running_loop()
        now = loop.time()
        wanted = {asset.path: asset for asset in self._visit.wanted(self._outlook, self._radius)}
        self._evict(self._visit, wanted)
        self.scheduler.wish(Wish(asset.path, asset.minor) for asset in wanted.values())
        for path in self.scheduler.start(now):
            task = loop.create_task(self._load(self._visit, wanted[path]))
            task.add_done_callback(self._finished)
            self._tasks.add(task)
        if retry := self.scheduler.next_retry(now):
            self._timer = loop.call_at(retry, self._pump)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        self._pump()

    async def _load(self, visit: Visit, asset: Asset) -> None:
        try:
            content = await self._fetch(visit, asset)
        except FogwalkError as error:
            missing, damaged = isinstance(error, NotFound), isinstance(error, Damaged)
            lasting = self.scheduler.failed(
                asset.path, asyncio.get_running_loop().time(), missing=missing, damaged=damaged
            )
            if lasting and asset.path not in visit.failing:
                visit.failing[asset.path] = error
                visit.news.append(Trouble(error, asset.vital))
        else:
            visit.content[asset.path] = content
            visit.failing.pop(asset.path, None)
            self._sizes[asset.path] = getattr(content, "nbytes", 0)
            self.scheduler.succeeded(asset.path)

    async def _fetch(self, visit: Visit, asset: Asset) -> Any:
        path = asset.path if asset.path == layout.TABLE else f"{visit.map_id}/{asset.path}"
        try:
            return await asyncio.to_thread(_decode, asset, await self._source.fetch(path, asset.stamp))
        except Damaged as error:
            raise Damaged(f"map/{path} at {self._source} is broken: {error}") from error
        except NotFound as error:
            if asset.path == layout.MANIFEST:
                raise NotFound(
                    f"there is no map {visit.map_id!r} at {self._source}{await self._hint()}"
                ) from error
            if asset.path == layout.TABLE:
                raise NotFound(f"{error}; check the address, or name a map") from error
            raise

    async def _hint(self) -> str:
        with suppress(FogwalkError):
            table = parse(await self._source.fetch(layout.TABLE, None), Table)
            return "; it has: " + ", ".join(listing.id for listing in table.maps[:20])
        return ""

    def _evict(self, visit: Visit, wanted: dict[str, Asset]) -> None:
        for path in wanted.keys() & self._sizes.keys():
            self._sizes[path] = self._sizes.pop(path)
        excess = sum(self._sizes.values()) - MEMORY_BUDGET
        for path, size in list(self._sizes.items()) if excess > 0 else ():
            if excess > 0 and size and path not in wanted:
                excess -= size
                del self._sizes[path], visit.content[path]
                self.scheduler.forget(path)


def _decode(asset: Asset, content: bytes) -> Any:
    if asset.stamp and Stamp.of(content) != asset.stamp:
        raise Damaged("it does not match its hash")
    return asset.decode(content)
