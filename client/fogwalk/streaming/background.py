"""A loader for hosts whose main loop is not asyncio's."""

from .forecast import Outlook
from .settings import Streaming
from .streamer import Streamer
from .thread import LoopThread
from .visit import Visit


class BackgroundLoader:
    """No method waits for the network."""

    def __init__(self, url: str, settings: Streaming) -> None:
        self._thread = LoopThread(Streamer(url, settings), "fogwalk-loader")
        self.loader = self._thread.entered.result().loader

    def open(self, map_id: str | None, outlook: Outlook | None) -> Visit:
        visit = self.loader.visit_for(map_id)
        self._thread.post(self.loader.open, visit, outlook)
        return visit

    def look(self, outlook: Outlook) -> None:
        self._thread.post(self.loader.look, outlook)

    def close(self) -> None:
        self._thread.close()
