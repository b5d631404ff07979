"""How well streaming is going."""

from dataclasses import dataclass, field

from .edition import Edition
from .forecast import Outlook


@dataclass
class Stats:
    """Since the map was opened. Times are in seconds, and None until they have come."""

    blur: float = 0
    """The share of the view that lacked its chunks, summed over time: 1 is a whole screen for a second."""
    time_to_first_picture: float | None = None
    time_to_sharp: float | None = None
    bytes: int = 0
    wasted_bytes: int = 0
    """Those that were cancelled or damaged, or belong to chunks that have not come into view."""
    requests: int = 0
    in_flight: int = 0
    bytes_per_second: float = 0
    """The link's rate, as measured while it was busy."""


@dataclass
class Tally:
    """Keeps the stats of one visit."""

    started: float
    stats: Stats = field(default_factory=Stats)
    blurred: float = 1
    """The share of the view that lacked its chunks when it was last observed."""
    _unseen: dict[str, int] = field(default_factory=dict)
    _elapsed: float = 0

    def received(self, size: int, *, in_vain: bool = False, chunk_path: str | None = None) -> None:
        self.stats.requests += 1
        self.stats.bytes += size
        if chunk_path and not in_vain:
            self._unseen[chunk_path] = size
        self.stats.wasted_bytes += size if in_vain or chunk_path else 0

    def observe(self, now: float, edition: Edition | None, outlook: Outlook | None) -> None:
        stats, elapsed = self.stats, now - self.started
        stats.blur += self.blurred * (elapsed - self._elapsed)
        self._elapsed = elapsed
        if edition is None or outlook is None:
            return
        pyramid, missing = edition.pyramid, 0.0
        for chunk in pyramid.shown(outlook.view, outlook.scale):
            if edition.get(edition.chunk(chunk)) is None:
                missing += pyramid.rect(chunk).clipped(outlook.view).area
            else:
                stats.wasted_bytes -= self._unseen.pop(chunk.path, 0)
        self.blurred = missing / outlook.view.area
        if stats.time_to_first_picture is None and edition.get(edition.mini) is not None:
            stats.time_to_first_picture = elapsed
        if stats.time_to_sharp is None and not missing:
            stats.time_to_sharp = elapsed
