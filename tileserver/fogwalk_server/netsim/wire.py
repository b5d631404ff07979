"""A link in use: each way, senders take turns on it, a packet at a time, by the event loop's clock."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field

from .link import PACKET, Link

TURN_SECONDS = 0.002  # On a fast link a turn is several packets, since timers are no finer than this.
TIMER_SECONDS = 0.001  # The event loop rounds each wait up to this.
MAX_CREDIT = 0.1  # seconds of lateness that are made up for; more would come as a burst
IDLE_SECONDS = 0.0005  # A sender that takes longer to give its next piece did not have it ready.


@dataclass
class Lane:
    """One direction of a link."""

    link: Link | None = None
    used: float = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class Wire:
    def __init__(self) -> None:
        self.down, self.up = Lane(), Lane()
        self._plugged = True
        self._started: float | None = None
        self._changed = asyncio.Event()

    @property
    def link(self) -> Link | None:
        return self.down.link

    def set_link(self, link: Link | None) -> None:
        """A link's outages and trace count from the first request that meets it."""
        self.down.link, self.up.link = link, link and link.reversed()
        self.down.used = self.up.used = 0
        self._started = None
        self._announce()

    def set_plugged(self, plugged: bool) -> None:
        self._plugged = plugged
        for lane in (self.down, self.up):
            lane.used = lane.link.total_by(self._now()) if lane.link else 0
        self._announce()

    @property
    def is_idle(self) -> bool:
        """Whether it would change nothing."""
        return self.link is None and self._plugged

    async def until_up(self) -> None:
        await self._until(self.down, lambda link: link.up_at(self._now()))

    def sent_at(self, lane: Lane) -> float:
        """The loop time at which the packet just carried was due, which its timer will have missed by a little."""
        late = self._now() - lane.link.time_of(lane.used) if lane.link else 0
        return asyncio.get_running_loop().time() - min(late, TIMER_SECONDS)

    async def cross(self, sent_at: float, swing: float) -> None:
        """Wait until what was sent at a loop time is at the other end. `swing` is its share of the jitter."""

        def arrival(link: Link) -> float:
            left = sent_at + (link.round_trip + swing * link.jitter) / 2 - asyncio.get_running_loop().time()
            return link.up_at(self._now() + max(left, 0))

        await self._until(self.down, arrival)

    async def carry(self, lane: Lane, pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        """Yield packets at the lane's rate."""
        clock = asyncio.get_running_loop().time
        since = asked = clock()
        async for piece in pieces:
            if clock() - asked > IDLE_SECONDS:
                since = clock()
            rest = memoryview(piece)
            while rest:
                rate = lane.link.capacity.bytes_per_second if lane.link else 1e9
                step = PACKET * max(int(rate * TURN_SECONDS / PACKET), 1)
                packet, rest = bytes(rest[:step]), rest[step:]
                async with lane.turn:
                    await self._send(lane, len(packet), since)
                yield packet
            asked = clock()

    async def _send(self, lane: Lane, size: int, since: float) -> None:
        """The sender has had bytes ready `since` that loop time."""
        total = 0.0

        def arrival(link: Link) -> float:
            nonlocal total
            # Going by when the bytes were ready, and not by when a timer fired, keeps the rate exact.
            waited = min(asyncio.get_running_loop().time() - since, MAX_CREDIT)
            total = max(lane.used, link.total_by(max(self._now() - waited, 0))) + size
            return link.time_of(total)

        try:
            await self._until(lane, arrival)
            lane.used = total
        except asyncio.CancelledError:
            if lane.link:  # What was sent of the packet is spent; the rest of its turn is free.
                lane.used = max(lane.used, lane.link.total_by(self._now()))
            raise

    async def _until(self, lane: Lane, moment: Callable[[Link], float]) -> None:
        """Wait for a moment on the link's clock, and think again whenever the link changes."""
        while True:
            changed = self._changed
            delay = math.inf if not self._plugged else moment(lane.link) - self._now() if lane.link else 0
            if delay <= 0:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), delay if math.isfinite(delay) else None)
            if not changed.is_set():
                return

    def _now(self) -> float:
        now = asyncio.get_running_loop().time()
        self._started = now if self._started is None else self._started
        return now - self._started

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
