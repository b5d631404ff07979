"""What to ask for and what to give up, and when. It is told wishes, results and the time, and does no I/O.

Responses that share a link all arrive late, and an idle link wastes a round trip. So requests go out at
about the pace at which the link delivers, and only while the bytes on their way would not keep it busy for
much more than that round trip. While there is room to spare, one request takes several stages of a file.

Cancelling costs a connection, so a transfer that nobody wants any more is cancelled only if the rest of
it would hold up something on screen for longer than a round trip. Minor files get a third of the
slots at most, so that they can all hang without holding up the ground.

A silent request may be lost, or its host may be slow. It is asked for again soon, in case it is lost, and
one such request at a time is left open as a scout, to learn how long the host takes in case it is slow.
"""

import math
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from .meter import Meter
from .retries import Retries

HEADROOM = 1.15  # round trips of backlog; above 1, the measured rate can climb to the link's
PACE = 1.1  # times the measured rate, for the same reason
LEAST_LATENCY = 0.01  # seconds; a client cannot react much sooner
PROGRESS = 1000  # bytes; fewer do not count as a sign of life, or a dripping body would never time out
STALL_SECONDS = 3  # on top of the host's usual wait; it doubles for a file that has failed before
LEAST_RATE = 300  # bytes a second; a slower body drips
DRIP_SECONDS = 10  # how far a body may fall behind that rate, however long the host has kept us waiting before
SCOUT_SECONDS = 120


class Wish(NamedTuple):
    """For a file's bytes up to `stop`. A file's wishes come in the order of their stops."""

    key: str
    stop: int
    size: int
    """The bytes that must cross the link for it, beyond the file's earlier wishes: 0 if the file is cached."""
    on_screen: bool = False
    minor: bool = False


@dataclass(eq=False)
class Transfer:
    """It holds a slot from the order to start it until it has `ended`."""

    wish: Wish
    started: float
    alive_at: float
    answered_at: float | None = None
    received: int = 0
    patience: float = 0
    given_up: bool = False

    @property
    def remaining(self) -> int:
        return max(self.wish.size - self.received, 0)


@dataclass
class Orders:
    start: list[Transfer] = field(default_factory=list)
    cancel: list[Transfer] = field(default_factory=list)
    stalled: list[Transfer] = field(default_factory=list)
    """To be reported as failed. Each is in `cancel` too, unless it has become the scout."""
    wake_at: float = math.inf
    """When to ask again, if nothing happens before."""

    def wake_by(self, moment: float) -> None:
        self.wake_at = min(self.wake_at, moment)


class Scheduler:
    def __init__(self, bound: int, seed: int | None = None) -> None:
        self.meter = Meter()
        self.retries = Retries(seed)
        self.transfers: dict[str, Transfer] = {}
        self.scout: Transfer | None = None
        self._bound = bound
        self._queue: OrderedDict[Wish, int] = OrderedDict()  # With the bytes that are wished for ahead of each.
        self._by_key: dict[str, list[Wish]] = {}
        self._next_start = -math.inf

    @property
    def in_flight(self) -> int:
        return len(self.transfers) + bool(self.scout)

    def wish(self, wishes: Iterable[Wish]) -> None:
        """Replace the list of what is missing, most urgent first. It includes what is already on its way."""
        self._queue, self._by_key, ahead = OrderedDict(), defaultdict(list), 0
        for wish in wishes:
            self._queue[wish] = ahead
            self._by_key[wish.key].append(wish)
            ahead += wish.size

    def orders(self, now: float) -> Orders:
        orders = Orders()
        self._watch_scout(now, orders)
        backlog = sum(self._watch(transfer, now, orders) for transfer in list(self.transfers.values()))
        room, stuck = HEADROOM * self._pipe - backlog, []
        for wish in self._queue:
            if self.in_flight >= self._bound:
                return orders
            if wish.key in self.transfers or (wish.minor and self._minors_are_full()):
                continue
            if wish.size and (due := self.retries.due(wish.key)) > now:
                orders.wake_by(due)
            elif wish.size and self.retries.is_stuck(wish.key):
                stuck.append(wish.key)
            elif wish.size and (room < 0 or now < self._next_start):
                orders.wake_by(self._next_start if room >= 0 else math.inf)
                break
            else:
                room -= self._start(wish, room, now, orders)
        if stuck and self.in_flight < self._bound:
            key = self.retries.take_turn(stuck, now)
            self._start(self._by_key[key][0], 0, now, orders)
            orders.wake_by(self.retries.due(key))
        return orders

    def heard(self, transfer: Transfer, size: int, now: float) -> None:
        """Note that headers, or so many bytes of a body, have arrived."""
        if transfer.answered_at is None:
            transfer.answered_at = transfer.alive_at = now
            self.meter.answered(now - transfer.started)
        if size:
            self.meter.received(size, now, transfer.answered_at)
        if (transfer.received + size) // PROGRESS > transfer.received // PROGRESS:
            transfer.alive_at = now
        transfer.received += size

    def reached(self, key: str, stop: float) -> None:
        """Note that a file is at hand up to this byte."""
        wishes = self._by_key.get(key, [])
        while wishes and wishes[0].stop <= stop:
            del self._queue[wishes.pop(0)]

    def ended(self, transfer: Transfer) -> None:
        if transfer is self.scout:
            self.scout = None
        else:
            del self.transfers[transfer.wish.key]

    @property
    def _pipe(self) -> float:
        """The bytes that the link delivers in a round trip."""
        return self.meter.rate * max(self.meter.latency, LEAST_LATENCY)

    def _start(self, wish: Wish, room: float, now: float, orders: Orders) -> int:
        """Take along the file's later stages, if all that ranks before them fits in `room`. Return the bytes."""
        ahead = self._queue[wish]
        for later in self._by_key[wish.key][1:]:
            if self._queue[later] + later.size - ahead <= room:
                wish = wish._replace(stop=later.stop, size=wish.size + later.size)
        self.transfers[wish.key] = transfer = Transfer(wish, now, now)
        pause = min(wish.size / (PACE * self.meter.rate), self.meter.latency)  # After that, the backlog tells.
        self._next_start = max(self._next_start, now - LEAST_LATENCY) + pause
        orders.start.append(transfer)
        return self._watch(transfer, now, orders)

    def _watch(self, transfer: Transfer, now: float, orders: Orders) -> int:
        """Give up on a transfer if it is time to. Return the bytes of it that the link is busy with."""
        if transfer.given_up:
            return 0
        transfer.patience = max(transfer.patience, self._patience(transfer.wish.key))
        timeout = min(transfer.alive_at + transfer.patience, self._drip_deadline(transfer))
        overdue = transfer.alive_at + 0.5 + 3 * self.meter.latency
        if now >= timeout:
            orders.stalled.append(transfer)
            if transfer.answered_at is None and self.scout is None and self._bound > 1:
                self.scout = self.transfers.pop(transfer.wish.key)
                orders.wake_by(now)
            else:
                self._give_up(transfer, orders)
        elif self._is_in_the_way(transfer):
            self._give_up(transfer, orders)
        elif now >= overdue:  # It is not using the link, so the others need not wait for it.
            orders.wake_by(timeout)
        else:
            orders.wake_by(min(overdue, timeout))
            return transfer.remaining
        return 0

    def _watch_scout(self, now: float, orders: Orders) -> None:
        if (scout := self.scout) and not scout.given_up:
            deadline = scout.started + SCOUT_SECONDS
            if scout.answered_at is not None or now >= deadline or not self._by_key.get(scout.wish.key):
                self._give_up(scout, orders)
            else:
                orders.wake_by(deadline)

    def _give_up(self, transfer: Transfer, orders: Orders) -> None:
        transfer.given_up = True
        orders.cancel.append(transfer)

    def _patience(self, key: str) -> float:
        """The seconds of silence after which a transfer has stalled."""
        return (STALL_SECONDS + 2 * self.meter.latency + 2 * self.meter.longest_wait) * self._leniency(key)

    def _drip_deadline(self, transfer: Transfer) -> float:
        if transfer.answered_at is None:
            return math.inf
        grace = (DRIP_SECONDS + 2 * self.meter.latency) * self._leniency(transfer.wish.key)
        return transfer.answered_at + transfer.received / LEAST_RATE + grace

    def _leniency(self, key: str) -> int:
        return 1 << min(self.retries.tries(key), 1 if self._bound > 1 else 5)  # One slot leaves none for a scout.

    def _is_in_the_way(self, transfer: Transfer) -> bool:
        if self._by_key.get(transfer.wish.key) or transfer.remaining <= self._pipe:
            return False
        return any(wish.on_screen and wish.key not in self.transfers for wish in self._queue)

    def _minors_are_full(self) -> bool:
        return sum(transfer.wish.minor for transfer in self.transfers.values()) >= max(self._bound // 3, 1)
