"""A map's world, for a program that shows no picture."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from ..streaming.hosts import Source
from ..streaming.settings import Streaming
from ..streaming.streamer import load_grids
from ..world import World
from .open_map import new_world


def load_world(source: Source, map_id: str | None = None, *, streaming: Streaming | None = None) -> World:
    """Wait for a map's walls, doors, height and brush, from a server's URL or a res folder. No picture is fetched.

    `world.new_vision()` then sees exactly what the map's clients do. Raises a FogwalkError if a file keeps failing.
    """
    with ThreadPoolExecutor(1, "fogwalk-loader") as thread:  # The caller's own may be running an event loop.
        return new_world(thread.submit(asyncio.run, load_grids(source, map_id, streaming)).result())
