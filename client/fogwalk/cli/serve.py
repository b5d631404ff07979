"""fogwalk serve"""

from contextlib import suppress
from pathlib import Path

import click


@click.command()
@click.argument("res", type=Path, default="res")
@click.option("--host", default="127.0.0.1", show_default=True, help="Use 0.0.0.0 to let other machines in.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port."
)
def serve(res: Path, host: str, port: int) -> None:
    """Serve the maps of a res folder over HTTP."""
    import asyncio

    from fogwalk_server.server import listening, make_app

    async def run() -> None:
        async with listening(make_app(res), host, port) as url:
            click.echo(f"Serving {res} at {url}\nWalk it with: fogwalk play {url}")
            await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        asyncio.run(run())
