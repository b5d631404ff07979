"""A link in use: responses take turns on it, a packet at a time, by the event loop's clock."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from .link import PACKET, Link

TURN_SECONDS = 0.002  # On a fast link a turn is several packets, since timers are no finer than this.
MAX_CREDIT = 0.1  # seconds of lateness that are made up for; more would come as a burst


class Wire:
    def __init__(self) -> None:
        self.link: Link | None = None
        self._plugged = True
        self._started: float | None = None
        self._used = 0.0
        self._turn = asyncio.Lock()
        self._changed = asyncio.Event()

    def set_link(self, link: Link | None) -> None:
        """A link's outages and trace count from the first request that meets it."""
        self.link, self._started, self._used = link, None, 0
        self._announce()

    def set_plugged(self, plugged: bool) -> None:
        self._plugged, self._used = plugged, self.link.total_by(self._now()) if self.link else 0
        self._announce()

    @property
    def is_idle(self) -> bool:
        """Whether it would change nothing."""
        return self.link is None and self._plugged

    async def until_up(self) -> None:
        await self._until(lambda link: link.up_at(self._now()))

    async def carry(self, piece: bytes, since: float) -> AsyncIterator[bytes]:
        """Yield a piece as it arrives. Its response has had bytes to send `since` that loop time."""
        rate = self.link.capacity.bytes_per_second if self.link else 1e9
        step = PACKET * max(int(rate * TURN_SECONDS / PACKET), 1)
        for start in range(0, len(piece), step):
            packet = piece[start : start + step]
            async with self._turn:
                await self._send(len(packet), since)
            yield packet

    async def _send(self, size: int, since: float) -> None:
        total = 0.0

        def arrival(link: Link) -> float:
            nonlocal total
            # Going by when the bytes were ready, and not by when a timer fired, keeps the rate exact.
            waited = min(asyncio.get_running_loop().time() - since, MAX_CREDIT)
            total = max(self._used, link.total_by(max(self._now() - waited, 0))) + size
            return link.time_of(total)

        try:
            await self._until(arrival)
            self._used = total
        except asyncio.CancelledError:
            if self.link:  # What was sent of the packet is spent; the rest of its turn is free.
                self._used = max(self._used, self.link.total_by(self._now()))
            raise

    async def _until(self, moment: Callable[[Link], float]) -> None:
        """Wait for a moment on the link's clock, and think again whenever the link changes."""
        while True:
            changed = self._changed
            delay = math.inf if not self._plugged else moment(self.link) - self._now() if self.link else 0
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
