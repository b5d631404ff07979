"""A tile server in a process of its own, so that it never competes with a frame for the GIL."""

import asyncio
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import FogwalkError
from .app import listening, make_app


@contextmanager
def child_server(res: Path) -> Iterator[str]:
    """Serve a res folder on loopback while the block lasts, and give its URL."""
    command = [sys.executable, "-P", "-m", __name__, str(res.absolute())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        if not (url := child.stdout.readline().strip()):
            raise FogwalkError(f"the tile server for {res} did not start")
        yield url


async def _serve(res: str) -> None:
    async with listening(make_app(res)) as url:
        print(url, flush=True)
        await asyncio.to_thread(sys.stdin.read)  # The pipe closes however the parent ends.


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    asyncio.run(_serve(sys.argv[1]))
