"""A server in a process of its own, so that it never competes with a frame for the GIL.

The parent changes the simulated link through the child's standard input. Nothing on the network can.
"""

import asyncio
import json
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from fogwalk_format.errors import FogwalkError
from fogwalk_format.urls import without_secrets

from .netsim.network import Network
from .netsim.proxy import proxying
from .netsim.sockets import simulating
from .netsim.spec import PRESETS
from .server import MapServer, listening


class ChildServer:
    """Serves a res folder, or stands in front of a URL, on loopback until it is closed."""

    presets: Sequence[str] = tuple(PRESETS)

    def __init__(self, source: Path | str, link: str = "off") -> None:
        command = [sys.executable, "-P", "-m", __name__]
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
        self.link, self.plugged = link, True
        self._tell("res" if isinstance(source, Path) else "url", str(source), link)
        self._source = source

    @cached_property
    def url(self) -> str:
        """Waits for the server to start, so ask as late as possible."""
        assert self._child.stdout
        if not (url := self._child.stdout.readline().strip()):
            raise FogwalkError(f"the tile server for {without_secrets(str(self._source))} did not start")
        return url

    def change(self, link: str, *, plugged: bool) -> None:
        self.link, self.plugged = link, plugged
        self._tell(link, plugged)

    def close(self) -> None:
        self._child.communicate()

    def _tell(self, *words: object) -> None:
        # A dead server shows itself in the next request. Windows calls its closed pipe an invalid argument.
        with suppress(OSError):
            print(json.dumps(words), file=self._child.stdin)


async def _serve(kind: str, source: str, link: str) -> None:
    network = Network(link)
    serving = listening(simulating(MapServer(source).handle, network)) if kind == "res" else proxying(source, network)
    async with serving as url:
        print(url, flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):  # The pipe closes however the parent ends.
            link, plugged = json.loads(line)
            network.set_link(link)
            network.wire.set_plugged(plugged)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    asyncio.run(_serve(*json.loads(sys.stdin.readline())))
