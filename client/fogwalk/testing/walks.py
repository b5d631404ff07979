"""Walk a route with the real loader, on a simulated link in virtual time."""

import asyncio
import os
from collections.abc import AsyncGenerator, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fogwalk_format.errors import NotFound
from fogwalk_format.geometry import Rect, Size
from fogwalk_server.netsim.faults import Fault, Hangup, Reply
from fogwalk_server.netsim.link import Link
from fogwalk_server.netsim.network import Exchange, Network
from fogwalk_server.netsim.virtual import run_virtually

from ..route import Route
from ..streaming.forecast import Outlook
from ..streaming.http import check_status, unreachable
from ..streaming.loader import Loader
from ..streaming.settings import Streaming
from ..streaming.stats import Stats

FRAME_SECONDS = 1 / 30

Points = Sequence[tuple[float, float, float]]


@dataclass(frozen=True)
class Walk:
    """How a simulated walk went."""

    stats: Stats
    is_sharp: bool
    """Whether the last view had all its chunks."""
    log: list[Exchange]


def simulate_walk(
    res: str | os.PathLike[str],
    map_id: str,
    points: Points,
    link: str | Link | None,
    *,
    faults: Iterable[Fault] = (),
    seed: int = 0,
    view: Size = (1280, 720),
    streaming: Streaming | None = None,
) -> Walk:
    """Follow (seconds, x, y) points as `--route` does. The same arguments always give the same walk.

    Files are checked against their hashes, but pictures are not decoded, and there is no disk cache.
    """
    if not Path(res, "map").is_dir():
        raise NotFound(f"{res} has no map folder; make_map and fogwalk.build make one")
    log: list[Exchange] = []

    async def run() -> Walk:
        source = VirtualSource(Path(res), Network(link, faults, seed, log))
        loader = Loader(source, replace(streaming or Streaming(), cache_dir=None), seed, decode_pictures=False)
        try:
            return replace(await follow(loader, map_id, Route(points), view), log=log)
        finally:
            await loader.close()

    return run_virtually(run())


async def follow(loader: Loader, map_id: str, route: Route, size: Size) -> Walk:
    """Lead a loader along a route, in real or in virtual time."""
    clock, screen = asyncio.get_running_loop().time, Rect(0, 0, *size)
    visit = loader.visit_for(map_id)
    loader.open(visit, Outlook(route.at(0), screen.centred_on(route.at(0))))
    while (edition := visit.edition) is None:
        if visit.news:
            raise visit.news[0].error
        await asyncio.sleep(FRAME_SECONDS / 2)
    started, outlook = clock(), None
    while (seconds := clock() - started) < route.seconds + FRAME_SECONDS:
        focus = route.at(seconds)
        if outlook is None or focus != outlook.focus:
            outlook = Outlook(focus, screen.centred_on(focus).slid_into(edition.pyramid.bounds))
            loader.look(outlook)
        await asyncio.sleep(FRAME_SECONDS)
    loader.tally.observe(clock(), visit.edition, outlook)
    return Walk(loader.stats, not loader.tally.blurred, [])


class VirtualSource:
    """A res folder behind a network, with connections kept alive as an HTTP client keeps them."""

    def __init__(self, res: Path, network: Network) -> None:
        self._res, self._network = res, network
        self._idle_connections = 0

    def __str__(self) -> str:
        return str(self._res)

    async def stream(self, address: str, version: str | None) -> AsyncGenerator[bytes]:
        async def answer() -> Reply:
            file = self._res / "map" / address
            return Reply.of(200, file.read_bytes()) if file.is_file() else Reply.of(404, b"")

        new_connection = not self._idle_connections
        self._idle_connections -= not new_connection
        try:
            with self._network.exchange(f"/map/{address}") as exchange:
                reply = await self._network.reply(exchange, answer, new_connection=new_connection)
                if reply.status == 200:
                    yield b""
                async for piece in reply.body:
                    if reply.status == 200:
                        yield piece
        except Hangup:
            raise unreachable(self, "the connection broke") from None
        self._idle_connections += 1
        check_status(self, address, reply.status, dict(reply.headers))
