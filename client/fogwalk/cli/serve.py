"""fogwalk serve and fogwalk proxy"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .net import fault_options, link_option

if TYPE_CHECKING:
    from aiohttp import web

    from fogwalk_server.netsim.faults import Fault

host_option = click.option("--host", default="127.0.0.1", help="Use 0.0.0.0 to let other machines in.")
PORT = click.IntRange(0, 65535)


@click.command(context_settings={"show_default": True})
@click.argument("res", type=Path, default="res")
@host_option
@click.option("--port", type=PORT, default=8000, help="0 takes any free port.")
@link_option
@fault_options
def serve(res: Path, host: str, port: int, net: str | None, faults: Sequence["Fault"], seed: int) -> None:
    """Serve the maps of a res folder over HTTP."""
    from fogwalk_server.netsim.network import Network
    from fogwalk_server.netsim.sockets import simulating
    from fogwalk_server.server import make_app

    app = make_app(res, *([simulating(Network(net, faults, seed))] if net or faults else []))
    _run(app, host, port, f"Serving {res} at")


@click.command(context_settings={"show_default": True})
@click.argument("url")
@host_option
@click.option("--port", type=PORT, default=8001, help="0 takes any free port.")
@link_option
@fault_options
def proxy(url: str, host: str, port: int, net: str | None, faults: Sequence["Fault"], seed: int) -> None:
    """Put a simulated link in front of any HTTP server."""
    from fogwalk_server.netsim.network import Network
    from fogwalk_server.netsim.sockets import make_proxy

    _run(make_proxy(url, Network(net, faults, seed)), host, port, "The proxy is at")


def _run(app: "web.Application", host: str, port: int, greeting: str) -> None:
    import asyncio

    from fogwalk_server.server import listening

    async def run() -> None:
        async with listening(app, host, port) as url:
            click.echo(f"{greeting} {url}")
            await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        asyncio.run(run())
