"""What to ask for and what to give up, and when. It is told wishes, results and the time, and does no I/O.

Responses that share a link all arrive late, and an idle link wastes a round trip. So the next request
goes out when the bytes still on their way would keep the link busy for just that round trip.

Cancelling costs a connection, so a transfer that nobody wants any more is cancelled only if the rest of
it would hold up something on screen for longer than a round trip. Minor files get a third of the
slots at most, so that they can all hang without holding up the ground.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from fogwalk_format.errors import FogwalkError

from .meter import Meter
from .retries import Retries

HEADROOM = 1.3  # round trips of backlog; above 1, the measured rate can climb to the link's
PROGRESS = 1000  # bytes; fewer do not count as a sign of life, or a dripping body would never time out
STALL_SECONDS = 3  # on top of four round trips; it doubles for a file that has failed before


class ChunkState(Enum):
    """How far a file has come."""

    ABSENT = "absent"
    QUEUED = "queued"
    LOADING = "loading"
    WAITING = "waiting to retry"
    LOADED = "loaded"


class Wish(NamedTuple):
    key: str
    size: int
    """The bytes that must cross the link: 0 if the file is at hand."""
    on_screen: bool = False
    minor: bool = False


@dataclass
class _Transfer:
    wish: Wish
    started: float
    alive_at: float
    answered_at: float | None = None
    received: int = 0
    given_up: bool = False

    @property
    def remaining(self) -> int:
        return max(self.wish.size - self.received, 0)


class Orders(NamedTuple):
    start: list[str]
    cancel: list[str]
    stalled: list[str]
    """To be cancelled, and then reported as failed."""
    wake_at: float
    """When to ask again, if nothing happens before."""


class Scheduler:
    """A key holds a slot from its order to start until `succeeded`, `failed` or `cancelled`."""

    def __init__(self, bound: int, seed: int | None = None) -> None:
        self.meter = Meter()
        self.retries = Retries(seed)
        self._bound = bound
        self._wishes: dict[str, Wish] = {}
        self._transfers: dict[str, _Transfer] = {}

    @property
    def in_flight(self) -> int:
        return len(self._transfers)

    def state(self, key: str) -> ChunkState:
        if key in self._transfers:
            return ChunkState.LOADING
        if key not in self._wishes:
            return ChunkState.ABSENT
        return ChunkState.WAITING if self.retries.tries(key) else ChunkState.QUEUED

    def wish(self, wishes: Iterable[Wish]) -> None:
        """Replace the list of what is missing, most urgent first. It includes what is already on its way."""
        self._wishes = {wish.key: wish for wish in wishes}
        for key, transfer in self._transfers.items():
            transfer.wish = self._wishes.get(key, transfer.wish)

    def orders(self, now: float) -> Orders:
        latency = self.meter.latency
        pipe = self.meter.rate * latency
        queued = [wish for key, wish in self._wishes.items() if key not in self._transfers]
        start, cancel, stalled, alarms = [], [], [], [math.inf]

        backlog = 0
        for key, transfer in self._transfers.items():
            if transfer.given_up:
                continue
            overdue = transfer.alive_at + 0.5 + 3 * latency
            timeout = transfer.alive_at + (STALL_SECONDS + 4 * latency) * (2 if self.retries.tries(key) else 1)
            if now >= timeout:
                transfer.given_up = True
                stalled.append(key)
            elif key not in self._wishes and transfer.remaining > pipe and any(wish.on_screen for wish in queued):
                transfer.given_up = True
                cancel.append(key)
            elif now >= overdue:  # It is not using the link, so the others need not wait for it.
                alarms.append(timeout)
            else:
                backlog += transfer.remaining
                alarms.append(overdue)

        for wish in queued:
            if self.in_flight == self._bound:
                break
            if (wish.size and backlog > HEADROOM * pipe) or (wish.minor and self._minors_are_full()):
                continue
            if (wish.size or self.retries.tries(wish.key)) and (due := self.retries.due(wish.key)) > now:
                alarms.append(due)
                continue
            self._transfers[wish.key] = _Transfer(wish, now, now)
            backlog += wish.size
            start.append(wish.key)
            alarms.append(now + 0.5 + 3 * latency)
        return Orders(start, cancel, stalled, min(alarms))

    def heard(self, key: str, size: int, now: float) -> None:
        """Note that headers, or so many bytes of a body, have arrived."""
        transfer = self._transfers[key]
        if transfer.answered_at is None:
            transfer.answered_at = transfer.alive_at = now
            self.meter.answered(now - transfer.started)
        if size:
            self.meter.received(size, now, transfer.answered_at)
        if (transfer.received + size) // PROGRESS > transfer.received // PROGRESS:
            transfer.alive_at = now
        transfer.received += size

    def succeeded(self, key: str) -> None:
        self._wishes.pop(key, None)
        if self._transfers.pop(key).answered_at is not None:
            self.retries.succeeded(key)

    def failed(self, key: str, error: FogwalkError, now: float) -> bool:
        """Return whether the trouble has lasted long enough to tell the player."""
        return self.retries.failed(key, error, self._transfers.pop(key).started, now)

    def cancelled(self, key: str) -> None:
        del self._transfers[key]

    def _minors_are_full(self) -> bool:
        return sum(transfer.wish.minor for transfer in self._transfers.values()) >= max(self._bound // 3, 1)
