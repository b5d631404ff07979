"""Walk a route with the real loader, on a simulated link in virtual time."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from fogwalk_format.errors import NotFound
from fogwalk_format.geometry import Rect, Size
from fogwalk_server.netsim.faults import Fault, Hangup, Reply
from fogwalk_server.netsim.link import Link
from fogwalk_server.netsim.network import Exchange, Network
from fogwalk_server.netsim.virtual import run_virtually

from ..route import Route
from ..streaming.feed import Feed
from ..streaming.hosts import Body, Host, unreachable
from ..streaming.http import check_status
from ..streaming.loader import Loader
from ..streaming.messages import Interest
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

    host = VirtualHost(Path(res), Network(link, faults, seed, log))
    settings = replace(streaming or Streaming(), cache_dir=None)
    return replace(run_virtually(follow(host, map_id, Route(points), view, settings, seed)), log=log)


async def follow(host: Host, map_id: str, route: Route, size: Size, settings: Streaming, seed: int = 0) -> Walk:
    """Lead a loader along a route, in real or in virtual time."""
    clock, feed = asyncio.get_running_loop().time, Feed()
    loader = Loader(host, settings, feed.receive, seed)
    loader.decoder.skips_pictures = True
    start = route.at(0)
    interest = Interest(start, start, Rect(0, 0, *size).centred_on(start))
    try:
        loader.open(feed.open(map_id), map_id, interest)
        while feed.files is None:
            if troubles := feed.take_troubles():
                raise troubles[0].error
            await asyncio.sleep(FRAME_SECONDS / 2)
        started, before = clock(), None
        while (seconds := clock() - started) < route.seconds + FRAME_SECONDS:
            if (focus := route.at(seconds)) != before:
                loader.look(interest.arriving(focus, feed.files.pyramid.bounds))
            before = focus
            await asyncio.sleep(FRAME_SECONDS)
        last = interest.arriving(route.at(route.seconds), feed.files.pyramid.bounds)
        chunks = feed.files.pyramid.shown(last.view, last.scale)
        return Walk(loader.stats, all(map(feed.files.has, map(feed.files.chunk, chunks))), [])
    finally:
        await loader.close()


class VirtualHost:
    """A res folder behind a network, with connections kept alive as an HTTP client keeps them."""

    def __init__(self, res: Path, network: Network) -> None:
        self._res, self._network = res, network
        self._idle_connections = 0

    def __str__(self) -> str:
        return str(self._res)

    @asynccontextmanager
    async def get(self, address: str, version: str | None, span: range | None) -> AsyncIterator[Body]:
        async def answer() -> Reply:
            file = self._res / "map" / address
            if not file.is_file():
                return Reply.of(404, b"")
            content = file.read_bytes()
            return Reply.of(206, content[span.start : span.stop]) if span else Reply.of(200, content)

        new_connection = not self._idle_connections
        self._idle_connections -= not new_connection
        try:
            with self._network.exchange(f"/map/{address}") as exchange:
                reply = await self._network.reply(exchange, answer, new_connection=new_connection)
                if reply.status in (200, 206):
                    yield Body(reply.status == 206, reply.body)
                async for _ in reply.body:
                    pass
        except Hangup:
            raise unreachable(self, "the connection broke") from None
        self._idle_connections += 1
        check_status(self, address, reply.status, dict(reply.headers))
