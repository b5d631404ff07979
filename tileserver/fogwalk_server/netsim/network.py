"""One request's way through the simulated network, whether it came by a socket or in virtual time."""

import asyncio
import math
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from fogwalk_format.errors import expect

from .faults import Answer, Fault, Hangup, Reply, matches
from .link import Link
from .spec import Conditions, parse_fault, parse_link
from .wire import Wire


@dataclass
class Exchange:
    """A line of the log. Times are the event loop's, which on real sockets is `time.monotonic()`."""

    path: str
    start: float
    in_flight: int
    """How many requests were open once this one had started."""
    end: float | None = None
    status: int | None = None
    bytes: int = 0
    outcome: str = "open"
    """Then "done", "cancelled" by the client, or "reset" or "cut" by a fault."""
    faults: tuple[str, ...] = ()
    bytes_up: int = 0
    """Of the request's body, or all that the client of a WebSocket has sent."""


class Network:
    """Call its methods on the thread of the event loop. The log is kept only if one is given."""

    def __init__(
        self,
        link: str | Link | None = None,
        faults: Iterable[Fault] = (),
        seed: int = 0,
        log: list[Exchange] | None = None,
    ) -> None:
        self.wire = Wire()
        self.holds: dict[asyncio.Event, str] = {}
        """Requests whose path matches a pattern wait for its event."""
        self._seed, self._log = seed, log
        self._jitter = Random(seed)
        self._in_flight = 0
        self.set_link(link)
        self.set_faults(faults)

    @property
    def is_idle(self) -> bool:
        return self.wire.is_idle and not self._faults and not self._link_faults and self._log is None

    def set_link(self, link: str | Link | None) -> None:
        expect("a link", "off" if link is None else link, str, Link)
        conditions = parse_link(link) if isinstance(link, str) else Conditions(link)
        self.wire.set_link(conditions.link)
        self._link_faults = conditions.faults

    def set_faults(self, faults: Iterable[Fault | str]) -> None:
        """Attempts are counted afresh from here."""
        parsed = tuple(parse_fault(each) if isinstance(each, str) else each for each in faults)
        for fault in parsed:
            expect("each fault, such as Reset(),", fault, Fault)
        self._faults = parsed
        self._attempts: Counter[str] = Counter()

    @contextmanager
    def exchange(self, path: str) -> Iterator[Exchange]:
        """Spans one request, from its arrival to its last byte."""
        self._in_flight += 1
        exchange = Exchange(path, asyncio.get_running_loop().time(), self._in_flight)
        if self._log is not None:
            self._log.append(exchange)
        try:
            yield exchange
        except Hangup as hangup:
            self._finish(exchange, str(hangup))
            raise
        finally:
            self._finish(exchange, "cancelled")

    async def reply(self, exchange: Exchange, answer: Answer, *, new_connection: bool, upgrade: bool = False) -> Reply:
        """The answer as the client gets it: late and perhaps spoilt. It or its body may raise Hangup.

        An `upgrade` that succeeds has yet to `cross` back, together with whatever the server sends next.
        """
        answer = self._spoilt(exchange, answer)
        await self.wire.until_up()
        handshakes = 1 if new_connection else 0
        await self.round_trips(handshakes + (0.5 if upgrade else 1))
        for released, pattern in list(self.holds.items()):
            if matches(exchange.path, pattern):
                await released.wait()
        reply = await answer()
        if upgrade and reply.status != 101:
            await self.round_trips(0.5)
        await self.wire.until_up()
        exchange.status = reply.status
        if reply.length == 0:
            self._finish(exchange, "done")
        return replace(reply, body=self._paced(exchange, reply))

    async def upload(self, exchange: Exchange, pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        async for packet in self.wire.carry(self.wire.up, pieces):
            exchange.bytes_up += len(packet)
            yield packet

    async def round_trips(self, count: float) -> None:
        if link := self.wire.link:
            trips = [link.round_trip + self._jitter.uniform(-link.jitter, link.jitter) for _ in range(math.ceil(count))]
            await asyncio.sleep(sum(trips) * (count / len(trips)))

    async def cross(self, sent_at: float) -> None:
        """Wait until what was sent at a loop time has made half a round trip."""
        await self.wire.cross(sent_at, self._jitter.uniform(-1, 1))

    def _spoilt(self, exchange: Exchange, answer: Answer) -> Answer:
        faults = self._faults + self._link_faults
        if faults:  # Otherwise a long run would remember every path for nothing.
            self._attempts[exchange.path] += 1
        for index, fault in enumerate(faults):
            attempt = self._attempts[exchange.path]
            # Each decision has dice of its own, so the order in which requests arrive changes nothing.
            random = Random(f"{self._seed} {index} {attempt} {exchange.path!a}")
            if fault.strikes(exchange.path, attempt, random):
                answer = partial(fault.spoil, answer, random)
                exchange.faults += (type(fault).__name__.lower(),)
        return answer

    async def _paced(self, exchange: Exchange, reply: Reply) -> AsyncIterator[bytes]:
        async for packet in self.wire.carry(self.wire.down, reply.body):
            exchange.bytes += len(packet)
            if exchange.bytes == reply.length:  # The log must be complete before the client is.
                self._finish(exchange, "done")
            yield packet
        self._finish(exchange, "done")

    def _finish(self, exchange: Exchange, outcome: str) -> None:
        if exchange.end is None:
            exchange.end, exchange.outcome = asyncio.get_running_loop().time(), outcome
            self._in_flight -= 1
