"""A loader for hosts whose main loop is not asyncio's."""

from .forecast import Outlook
from .settings import Streaming
from .streamer import Streamer
from .thread import LoopThread
from .visit import Visit

# Seconds. Frames upload two chunks each, so decoding faster shows nothing sooner, and a burst would starve
# the frame thread of the GIL.
DECODE_INTERVAL = 0.008


class BackgroundLoader:
    """No method waits for the network."""

    def __init__(self, url: str, settings: Streaming) -> None:
        self._thread = LoopThread(Streamer(url, settings), "fogwalk-loader")
        self.loader = self._thread.entered.result().loader
        self.loader.fetcher.decode_interval = DECODE_INTERVAL

    def open(self, map_id: str | None, outlook: Outlook | None) -> Visit:
        visit = self.loader.visit_for(map_id)
        self._thread.post(self.loader.open, visit, outlook)
        return visit

    def look(self, outlook: Outlook) -> None:
        self._thread.post(self.loader.look, outlook)

    def replan(self) -> None:
        self._thread.post(self.loader.replan)

    def close(self) -> None:
        self._thread.close()
