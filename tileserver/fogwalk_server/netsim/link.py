"""The model of a link. Times are seconds since the link was set up; there is no clock or socket here.

A link's capacity is a running total: how many bytes it could have carried by a given time. Sending
uses up the next bytes of that total, and whatever goes unused while the link idles is lost.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from fogwalk_format.errors import InvalidValue

PACKET = 1500  # bytes, as Mahimahi counts them
MAX_KBIT = 1e9


@dataclass(frozen=True)
class Steady:
    """A constant rate, in kbit a second."""

    kbit: float

    def __post_init__(self) -> None:
        if not 0.001 <= self.kbit <= MAX_KBIT:
            raise InvalidValue(f"a rate must be from 1 bit to 1,000 Gbit a second, not {self.kbit} kbit")

    @property
    def bytes_per_second(self) -> float:
        return self.kbit * 125

    def total_by(self, time: float) -> float:
        return time * self.bytes_per_second

    def time_of(self, total: float) -> float:
        return total / self.bytes_per_second


@dataclass(frozen=True, repr=False)
class Trace:
    """One packet can pass at each of these milliseconds. After the last, the trace starts again."""

    times: tuple[int, ...]

    @property
    def bytes_per_second(self) -> float:
        return len(self.times) * PACKET * 1000 / self.times[-1]

    def total_by(self, time: float) -> float:
        laps, rest = divmod(time * 1000, self.times[-1])
        return (laps * len(self.times) + bisect_left(self.times, rest)) * PACKET

    def time_of(self, total: float) -> float:
        laps, index = divmod(max(math.ceil(total / PACKET) - 1, 0), len(self.times))
        return (laps * self.times[-1] + self.times[index]) / 1000


class Outage(NamedTuple):
    """A time in which nothing passes, counted from the link's first request."""

    start: float
    seconds: float


@dataclass(frozen=True)
class Link:
    """A downlink and an uplink that all connections share. Each round trip is up to `jitter` longer or shorter.

    >>> link = Link(Steady(kbit=8), outages=(Outage(start=1, seconds=10),))
    >>> link.time_of(500), link.time_of(1500), link.total_by(5)
    (0.5, 11.5, 1000)
    """

    capacity: Steady | Trace
    round_trip: float = 0
    jitter: float = 0
    outages: tuple[Outage, ...] = ()
    up: Steady | Trace | None = None
    """The uplink's capacity, if it has a limit."""

    def __post_init__(self) -> None:
        for earlier, later in pairwise(self.outages):
            if earlier.start + earlier.seconds > later.start:
                raise InvalidValue(f"outages must be in order and apart, unlike {earlier} and {later}")

    def reversed(self) -> "Link":
        """The link as the server sees it, with the uplink's capacity."""
        return replace(self, capacity=self.up or Steady(MAX_KBIT), up=self.capacity)

    def total_by(self, time: float) -> float:
        down = sum(min(max(time - start, 0), seconds) for start, seconds in self.outages)
        return self.capacity.total_by(time - down)

    def time_of(self, total: float) -> float:
        time = self.capacity.time_of(total)
        for start, seconds in self.outages:
            time += seconds if time > start else 0
        return time

    def up_at(self, time: float) -> float:
        """The first moment, from this one on, at which the link works."""
        for start, seconds in self.outages:
            if start <= time < start + seconds:
                time = start + seconds
        return time
