"""Stream a huge painted 2D map onto the screen, under fog of war."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fogwalk_server.errors import BuildError, Damaged, FogwalkError, InvalidValue, NotFound, Refused, Unavailable

if TYPE_CHECKING:
    from fogwalk_server.builder import build
    from fogwalk_server.format.geometry import Rect
    from fogwalk_server.server import mount

    from .drawing.occluders import Actor
    from .drawing.view import MapView
    from .fog import Look
    from .streaming.settings import Streaming
    from .streaming.streamer import Streamer
    from .world import Walker

__all__ = [
    "Actor",
    "BuildError",
    "Damaged",
    "FogwalkError",
    "InvalidValue",
    "Look",
    "MapView",
    "NotFound",
    "Rect",
    "Refused",
    "Streamer",
    "Streaming",
    "Unavailable",
    "Walker",
    "build",
    "mount",
]

# Imported on first use, so that whoever needs no GL, libvips or aiohttp never loads them.
_HOMES = {
    "Actor": ".drawing.occluders",
    "Look": ".fog",
    "MapView": ".drawing.view",
    "Rect": "fogwalk_server.format.geometry",
    "Streamer": ".streaming.streamer",
    "Streaming": ".streaming.settings",
    "Walker": ".world",
    "build": "fogwalk_server.builder",
    "mount": "fogwalk_server.server",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
