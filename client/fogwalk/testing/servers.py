"""Servers on real sockets that a test steers. Each has its own thread, so plain and async tests are alike."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Self

from fogwalk_server.netsim.faults import Fault, matches
from fogwalk_server.netsim.link import Link
from fogwalk_server.netsim.network import Exchange, Network
from fogwalk_server.netsim.proxy import proxying
from fogwalk_server.netsim.sockets import simulating
from fogwalk_server.server import MapServer, listening

from ..streaming.thread import LoopThread
from .maps import make_map

POLL_SECONDS = 0.005


class _Steered:
    """A change takes effect before the call returns, on responses under way too."""

    def __init__(
        self, serving: Callable[[Network], AbstractAsyncContextManager[str]], link: str | Link | None, seed: int
    ) -> None:
        self.log: list[Exchange] = []
        """Every request so far, in order of arrival."""
        self._network = Network(link, seed=seed, log=self.log)
        self._thread = LoopThread(serving(self._network), "fogwalk-test-server")
        self.url = self._thread.entered.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._thread.close()

    @property
    def peak_in_flight(self) -> int:
        return max((exchange.in_flight for exchange in self.log), default=0)

    def requests(self, pattern: str = "*") -> list[Exchange]:
        """The log's entries whose path matches a shell pattern."""
        return [exchange for exchange in self.log if matches(exchange.path, pattern)]

    def set_link(self, link: str | Link | None) -> None:
        self._thread.call(self._network.set_link, link)

    def set_faults(self, *faults: Fault | str) -> None:
        """Replace the faults; with none, clear them."""
        self._thread.call(self._network.set_faults, faults)

    @contextmanager
    def unplugged(self) -> Iterator[None]:
        """Nothing gets through while the block lasts."""
        self._thread.call(self._network.wire.set_plugged, False)
        try:
            yield
        finally:
            self._thread.call(self._network.wire.set_plugged, True)

    @contextmanager
    def holding(self, pattern: str = "*") -> Iterator[None]:
        """Hold the responses whose path matches a shell pattern, and release them when the block ends."""
        released = asyncio.Event()
        self._thread.call(self._network.holds.update, {released: pattern})
        try:
            yield
        finally:
            self._thread.call(self._network.holds.pop, released)
            self._thread.call(released.set)


class TileServer(_Steered):
    """Serves a res folder. `add_map` takes the arguments of `make_map`, bar the first."""

    def __init__(self, res: str | PathLike[str], link: str | Link | None = None, *, seed: int = 0) -> None:
        self.res = Path(res)
        (self.res / "map").mkdir(parents=True, exist_ok=True)
        self.add_map = partial(make_map, res)
        super().__init__(lambda network: listening(simulating(MapServer(res).handle, network)), link, seed)


class Proxy(_Steered):
    """Stands in front of any HTTP or WebSocket server."""

    def __init__(self, url: str, link: str | Link | None = None, *, seed: int = 0) -> None:
        super().__init__(partial(proxying, url), link, seed)


def wait_until(condition: Callable[[], object], timeout: float = 10) -> None:
    """Poll a condition, and raise TimeoutError if it stays false."""
    for _ in _polls(condition, timeout):
        time.sleep(POLL_SECONDS)


async def until(condition: Callable[[], object], timeout: float = 10) -> None:
    """`wait_until` for async tests."""
    for _ in _polls(condition, timeout):
        await asyncio.sleep(POLL_SECONDS)


def _polls(condition: Callable[[], object], timeout: float) -> Iterable[None]:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the condition was still false after {timeout} seconds")
        yield
