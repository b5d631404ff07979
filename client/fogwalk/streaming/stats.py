"""How well streaming is going."""

from collections import Counter
from dataclasses import dataclass


@dataclass(frozen=True)
class Stats:
    """Since the map was opened. Times are in seconds, and None until they have come."""

    blur: float = 0
    """The share of the view that lacked its chunks, summed over time: 1 is a whole screen for a second.

    A chunk that shows coarsely counts for the part of its detail that it lacks.
    """
    time_to_first_picture: float | None = None
    time_to_sharp: float | None = None
    bytes: int = 0
    wasted_bytes: int = 0
    """Those that were damaged, or belong to chunks that have not come into view."""
    requests: int = 0
    in_flight: int = 0
    bytes_per_second: float = 0
    """The link's rate, as measured while it was busy."""


class Tally:
    """Keeps the stats of one visit. Chunks are known by their addresses."""

    def __init__(self, now: float) -> None:
        self._started = self._now = now
        self._first_picture: float | None = None
        self._first_sharp: float | None = None
        self._bytes = self._wasted = self._requests = 0
        self._unseen: Counter[str] = Counter()
        self._shares: dict[str, float] = {}  # Of the view, for each chunk in it.
        self._hazes: dict[str, float] = {}  # For those of them that are not whole.
        self._blur, self._blur_rate = 0.0, 1.0

    def stats(self, now: float, in_flight: int, bytes_per_second: float) -> Stats:
        self._advance(now)
        times = self._first_picture, self._first_sharp
        return Stats(self._blur, *times, self._bytes, self._wasted, self._requests, in_flight, bytes_per_second)

    def received(self, size: int, *, damaged: bool, chunk: str | None) -> None:
        self._requests += 1
        self._bytes += size
        if damaged:
            self._wasted += size
        elif chunk and chunk not in self._shares:
            self._wasted += size
            self._unseen[chunk] += size

    def pictured(self, now: float) -> None:
        if self._first_picture is None:
            self._first_picture = now - self._started

    def viewed(self, now: float, shares: dict[str, float], hazes: dict[str, float]) -> None:
        """Note which chunks are in view now, and how far each is from whole."""
        self._advance(now)
        self._shares = shares
        self._hazes = {chunk: haze for chunk, haze in hazes.items() if haze}
        self._blur_rate = sum(shares[chunk] * haze for chunk, haze in self._hazes.items())
        for chunk in shares.keys() & self._unseen.keys():
            self._wasted -= self._unseen.pop(chunk)
        self._advance(now)

    def sharpened(self, now: float, chunk: str, haze: float) -> None:
        if chunk in self._hazes:
            self._advance(now)
            self._blur_rate -= self._shares[chunk] * (self._hazes.pop(chunk) - haze)
            if haze:
                self._hazes[chunk] = haze
            self._advance(now)

    def _advance(self, now: float) -> None:
        if self._hazes or not self._shares:
            self._blur += self._blur_rate * (now - self._now)
        elif self._first_sharp is None:
            self._first_sharp = now - self._started
        self._now = now
