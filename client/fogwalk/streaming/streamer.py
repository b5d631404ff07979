"""Streaming with no GL, for asyncio programs such as bots and other engines."""

import asyncio
from collections.abc import Callable, Container, Sequence
from contextlib import AsyncExitStack
from copy import copy
from typing import Self

import numpy as np

from fogwalk_format.errors import FogwalkError, InvalidValue
from fogwalk_format.geometry import Point, Rect, as_point
from fogwalk_format.grids import Grid
from fogwalk_format.layout import check_map_id
from fogwalk_format.pictures import Pixels
from fogwalk_format.pyramid import Chunk
from fogwalk_format.records import Manifest

from .background import loading
from .feed import Feed
from .hosts import Source, name_of
from .loader import Loader
from .map_files import MapFiles
from .messages import Interest, Message
from .settings import Streaming
from .stats import Stats

MAX_READ = 2**26  # px


class Streamer:
    """An async context manager that loads one map at a time. Areas are (x, y, width, height) in map pixels.

    `url` is a server's URL or a res folder. Whatever it awaits raises a FogwalkError if a file keeps failing.
    Asking again waits for the next try.
    """

    def __init__(self, url: Source, streaming: Streaming | None = None) -> None:
        name_of(url)  # A bad one is refused where it is given.
        self._source, self._settings = url, streaming or Streaming()
        self._feed = Feed()
        self._entered: Loader | None = None
        self._reading: list[Rect] = []
        self._changed = asyncio.Event()
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._entered = await self._stack.enter_async_context(loading(self._source, self._settings, self._receive))
        return self

    async def __aexit__(self, *_: object) -> None:
        self._entered = None
        await self._stack.aclose()

    @property
    def stats(self) -> Stats:
        return self._entered.stats if self._entered else self._feed.status.stats

    async def open(self, map_id: str | None = None) -> Manifest:
        """Change to a map, by default the source's first, and cancel all that belongs to the old one."""
        return (await self._open(map_id)).manifest

    def look(
        self, view: tuple[float, float, float, float], focus: Point | None = None, path: Sequence[Point] = ()
    ) -> None:
        """Say what is on screen, where the player is and where they are going. Loading follows by itself."""
        rect = Rect(*view)
        if not (rect.width > 0 and rect.height > 0 and rect.area <= MAX_READ):
            raise InvalidValue(f"a view must have 1 to {MAX_READ} px, unlike {view}")
        player = as_point(rect.centre if focus is None else focus)
        self._loader.look(Interest(player, player, rect, path=tuple(map(as_point, path)), minimap=False))

    async def read(self, area: tuple[int, int, int, int]) -> Pixels:
        """Look at an area, and return it as an RGB array once it is sharp. Beyond the map it is black.

        Any number of reads may be under way at once.
        """
        rect, reading = Rect(*area), self._reading
        self._loader.hold((*reading, rect))
        try:
            reading.append(rect)
            self.look(area)
            while True:
                files = await self._wait(lambda files: True)
                if await self._wait_for_chunks(files, files.pyramid.under(rect, 0)):
                    return _assemble(files, rect)
        finally:
            reading.remove(rect)
            if self._entered:
                self._entered.hold(tuple(self._reading))

    async def grids(self) -> tuple[Grid, Grid]:
        """The cells that block walking, and those that block sight."""
        files = await self._wait(lambda files: files.is_playable)
        return files.need(files.walk).copy(), files.need(files.sight).copy()

    @property
    def _loader(self) -> Loader:
        if self._entered is None:
            raise InvalidValue("a Streamer works only within `async with`")
        return self._entered

    def _receive(self, message: Message) -> None:
        self._feed.receive(message)
        self._changed.set()
        self._changed.clear()

    async def _open(self, map_id: str | None) -> MapFiles:
        check_map_id(map_id)
        self._reading = []
        self._loader.open(self._feed.open(map_id), map_id, None)
        return await self._wait(lambda files: files.is_playable)

    async def _wait_for_chunks(self, files: MapFiles, chunks: list[Chunk]) -> bool:
        """Return False if the map has been published anew meanwhile."""
        paths = [*map(files.pyramid.path, chunks), *(files.listing(chunk).path for chunk in chunks)]
        needed = set(map(files.address, paths))

        def is_done(latest: MapFiles) -> bool:
            while chunks and files.has(files.chunk(chunks[-1])):
                chunks.pop()
            return latest is not files or not chunks

        return await self._wait(is_done, needed) is files

    async def _wait(self, is_done: Callable[[MapFiles], bool], needed: Container[str] = ()) -> MapFiles:
        """Raise only what fails from now on. An older error may be over, and a retry loop would spin on it."""
        feed, visit = self._feed, self._feed.status.visit
        if not visit:
            raise InvalidValue("open a map first")
        if earlier := self._obstacles(needed):
            self._loader.hurry(earlier)
        while feed.status.visit == visit:
            if feed.files and is_done(feed.files):
                return feed.files
            for address, error in self._obstacles(needed).items():
                if error is not earlier.get(address):
                    raise copy(error)
            if self._entered is None:
                raise InvalidValue("the Streamer has been closed meanwhile")
            await self._changed.wait()
        raise InvalidValue("another map has been opened meanwhile")

    def _obstacles(self, needed: Container[str]) -> dict[str, FogwalkError]:
        """The latest error of each failing file that is `needed`, or without which the map cannot be played."""
        files, failing = self._feed.files, self._feed.status.failing
        if files is None:
            return dict(failing)
        grids = [files.address(grid.path) for grid in files.grids]
        return {address: error for address, error in failing.items() if address in needed or address in grids}


async def load_grids(source: Source, map_id: str | None, streaming: Streaming | None) -> MapFiles:
    """A map's manifest and grids, and no picture."""
    async with Streamer(source, streaming) as streamer:
        return await streamer._open(map_id)


def _assemble(files: MapFiles, area: Rect) -> Pixels:
    whole = np.zeros((int(area.height), int(area.width), 3), np.uint8)
    for chunk in files.pyramid.under(area, 0):
        rect = files.pyramid.rect(chunk)
        part = rect.clipped(area)
        whole[part.pixels_in(area)] = files.need(files.chunk(chunk))[*part.pixels_in(rect), :3]
    return whole
