"""Streaming with no GL, for asyncio programs such as bots and other engines."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from typing import Self, TypeVar

import numpy as np

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Point, Rect, as_point
from fogwalk_format.grids import Grid
from fogwalk_format.layout import check_map_id
from fogwalk_format.pictures import Pixels
from fogwalk_format.records import Manifest

from .edition import Edition
from .forecast import Outlook
from .http import HttpSource
from .loader import Loader
from .settings import Streaming
from .stats import Stats
from .visit import Visit

MAX_READ = 2**26  # px

T = TypeVar("T")


class Streamer:
    """An async context manager that loads one map at a time. Areas are (x, y, width, height) in map pixels.

    Whatever it awaits raises a FogwalkError if a file keeps failing. Asking again is safe.
    """

    def __init__(self, url: str, streaming: Streaming | None = None) -> None:
        settings = streaming or Streaming()
        self._source = HttpSource(url, settings.headers)
        self.loader = Loader(self._source, settings)
        self._visit: Visit | None = None
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        await self._stack.enter_async_context(self._source)
        self._stack.push_async_callback(self.loader.close)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def stats(self) -> Stats:
        return self.loader.stats

    async def open(self, map_id: str | None = None) -> Manifest:
        """Change to a map, by default the server's first, and cancel all that belongs to the old one."""
        check_map_id(map_id)
        self._visit = self.loader.visit_for(map_id)
        self.loader.open(self._visit)
        return await self._wait(lambda edition: edition.manifest if edition.is_playable else None)

    def look(
        self, view: tuple[float, float, float, float], focus: Point | None = None, path: Sequence[Point] = ()
    ) -> None:
        """Say what is on screen, where the player is and where they are going. Loading follows by itself."""
        rect = Rect(*view)
        if not (rect.width > 0 and rect.height > 0 and rect.area <= MAX_READ):
            raise InvalidValue(f"a view must have 1 to {MAX_READ} px, unlike {view}")
        self.loader.look(
            Outlook(as_point(rect.centre if focus is None else focus), rect, path=tuple(map(as_point, path)))
        )

    async def read(self, area: tuple[int, int, int, int]) -> Pixels:
        """Look at an area, and return it as an RGB array once it is sharp. Beyond the map it is black."""
        self.look(area)
        self.loader.replan()
        return await self._wait(lambda edition: _assemble(edition, Rect(*area)))

    async def grids(self) -> tuple[Grid, Grid]:
        """The cells that block walking, and those that block sight."""

        def both(edition: Edition) -> tuple[Grid, Grid] | None:
            walk, sight = edition.get(edition.walk), edition.get(edition.sight)
            return None if walk is None or sight is None else (walk.copy(), sight.copy())

        return await self._wait(both)

    async def _wait(self, result: Callable[[Edition], T | None]) -> T:
        visit = self._visit
        while visit and visit is self._visit:
            if visit.edition and (found := result(visit.edition)) is not None:
                return found
            if error := self.loader.obstacle():
                raise error
            await self.loader.progress()
        raise InvalidValue("another map has been opened meanwhile" if visit else "open a map first")


def _assemble(edition: Edition, area: Rect) -> Pixels | None:
    parts = {chunk: edition.get(edition.chunk(chunk)) for chunk in edition.pyramid.under(area, 0)}
    if any(pixels is None for pixels in parts.values()):
        return None
    whole = np.zeros((int(area.height), int(area.width), 3), np.uint8)
    for chunk, pixels in parts.items():
        assert pixels is not None
        rect = edition.pyramid.rect(chunk)
        whole[rect.clipped(area).pixels_in(area)] = pixels[*rect.clipped(area).pixels_in(rect), :3]
    return whole
