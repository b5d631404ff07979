"""A loader on a thread of its own, for hosts whose main loop is not asyncio's."""

import asyncio
import threading

from .http import HttpSource
from .loader import Loader
from .visit import Visit
from .window import Outlook


class BackgroundLoader:
    """No method waits for the network."""

    def __init__(self, url: str, *, radius: int = 1, bound: int = 9) -> None:
        self.source = HttpSource(url)
        self.loader = Loader(self.source, radius=radius, bound=bound)
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="fogwalk-loader", daemon=True)
        self._thread.start()

    def open(self, map_id: str | None) -> Visit:
        visit = Visit(map_id)
        self._loop.call_soon_threadsafe(self.loader.open, visit)
        return visit

    def look(self, outlook: Outlook) -> None:
        self._loop.call_soon_threadsafe(self.loader.look, outlook)

    def close(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        async with self.source:
            await self._closing.wait()
            await self.loader.close()
