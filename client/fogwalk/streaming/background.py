"""A loader on a thread of its own, for a game whose main loop is not asyncio's."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from queue import SimpleQueue

from .feed import Feed
from .hosts import Source, connect
from .loader import Loader
from .messages import Interest, Message
from .settings import Streaming
from .thread import LoopThread

# Pixels a second. Frames upload two chunks each, so decoding faster shows nothing sooner, and a burst would
# starve the frame thread of the GIL.
DECODE_PACE = 25_000_000


@asynccontextmanager
async def loading(source: Source, settings: Streaming, send: Callable[[Message], None]) -> AsyncIterator[Loader]:
    async with connect(source, settings.headers) as host:
        loader = Loader(host, settings, send)
        try:
            yield loader
        finally:
            await loader.close()


class BackgroundFeed(Feed):
    """No method waits for the network."""

    def __init__(self, source: Source, settings: Streaming) -> None:
        super().__init__()
        self._messages: SimpleQueue[Message] = SimpleQueue()
        self._thread = LoopThread(loading(source, settings, self._messages.put), "fogwalk-loader")
        self._loader = self._thread.entered.result()
        self._thread.post(self._loader.decoder.pace, DECODE_PACE)

    def visit(self, map_id: str | None, interest: Interest) -> None:
        self._thread.post(self._loader.open, self.open(map_id), map_id, interest)

    def look(self, interest: Interest) -> None:
        self._thread.post(self._loader.look, interest)

    def refresh(self) -> None:
        self._thread.post(self._loader.refresh)

    def update(self) -> None:
        """Take in what the loader has sent."""
        for _ in range(self._messages.qsize()):
            self.receive(self._messages.get())

    def close(self) -> None:
        self._thread.close()
        self.update()
        self._store.clear()
