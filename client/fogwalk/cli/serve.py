"""fogwalk serve and fogwalk proxy"""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from .net import fault_options, link_option

if TYPE_CHECKING:
    from fogwalk_server.netsim.faults import Fault

host_option = click.option("--host", default="127.0.0.1", help="Use 0.0.0.0 to let other machines in.")
PORT = click.IntRange(0, 65535)


@click.command(context_settings={"show_default": True})
@click.argument("res", type=Path, default="res")
@host_option
@click.option("--port", type=PORT, default=8000, help="0 takes any free port.")
@click.option("--cache", type=click.FloatRange(0, 2**20), default=256, metavar="MIB", help="Memory for cached files.")
@click.option(
    "--access-log", type=click.File("a", "utf-8", lazy=False), metavar="FILE", help="Log each request; - is stdout."
)
@link_option
@fault_options
def serve(
    res: Path,
    host: str,
    port: int,
    cache: float,
    access_log: TextIO | None,
    net: str | None,
    faults: Sequence["Fault"],
    seed: int,
) -> None:
    """Serve the maps of a res folder over HTTP."""
    from fogwalk_server.netsim.network import Network
    from fogwalk_server.netsim.sockets import simulating
    from fogwalk_server.server import MapServer
    from fogwalk_server.server.running import listening, make_access_log, make_room

    logger = make_access_log(access_log) if access_log else None
    handle = MapServer(res, cache_bytes=int(cache * 2**20)).handle
    simulated = simulating(handle, Network(net, faults, seed)) if net or faults else None
    serving = listening(simulated or handle, host, port, access_log=logger, max_connections=make_room())
    _run(serving, f"Serving {res} at", exact_timers=bool(simulated))


@click.command(context_settings={"show_default": True})
@click.argument("url")
@host_option
@click.option("--port", type=PORT, default=8001, help="0 takes any free port.")
@link_option
@fault_options
def proxy(url: str, host: str, port: int, net: str | None, faults: Sequence["Fault"], seed: int) -> None:
    """Put a simulated link in front of any HTTP or WebSocket server."""
    from fogwalk_server.netsim.network import Network
    from fogwalk_server.netsim.proxy import proxying
    from fogwalk_server.server.running import make_room

    make_room()
    _run(proxying(url, Network(net, faults, seed), host, port), "The proxy is at", exact_timers=True)


def _run(serving: AbstractAsyncContextManager[str], greeting: str, *, exact_timers: bool) -> None:
    import asyncio

    from fogwalk_server.server.running import fastest_loop

    async def run() -> None:
        async with serving as url:
            click.echo(f"{greeting} {url}")
            await asyncio.Event().wait()

    # uvloop's clock counts whole milliseconds, which is too coarse for a simulated link.
    with suppress(KeyboardInterrupt), asyncio.Runner(loop_factory=None if exact_timers else fastest_loop) as runner:
        runner.run(run())
