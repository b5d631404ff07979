"""Stream a huge painted 2D map onto the screen, under fog of war. docs/embedding.md is the manual."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fogwalk_format.errors import BuildError as BuildError
    from fogwalk_format.errors import Damaged as Damaged
    from fogwalk_format.errors import FogwalkError as FogwalkError
    from fogwalk_format.errors import InvalidValue as InvalidValue
    from fogwalk_format.errors import NotFound as NotFound
    from fogwalk_format.errors import Refused as Refused
    from fogwalk_format.errors import Unavailable as Unavailable
    from fogwalk_format.geometry import Rect as Rect
    from fogwalk_format.records import Door as Door
    from fogwalk_format.records import Manifest as Manifest
    from fogwalk_format.records import Marker as Marker
    from fogwalk_format.records import Portal as Portal
    from fogwalk_server.builder import build as build
    from fogwalk_server.server import mount as mount

    from .client import MapClient as MapClient
    from .client import load_world as load_world
    from .drawing.actors import Actor as Actor
    from .drawing.view import MapView as MapView
    from .fog import Look as Look
    from .movement import Crowd as Crowd
    from .movement import Walker as Walker
    from .streaming.feed import ChunkState as ChunkState
    from .streaming.settings import Streaming as Streaming
    from .streaming.streamer import Streamer as Streamer
    from .styles import FogStyle as FogStyle
    from .styles import OccluderMode as OccluderMode
    from .world import Camera as Camera
    from .world import Minimap as Minimap
    from .world import Walls as Walls
    from .world import World as World

# Each is imported on first use, so that whoever needs no GL, libvips or aiohttp never loads them.
_NAMES = {
    "fogwalk_server.builder": "build",
    "fogwalk_format.errors": "BuildError Damaged FogwalkError InvalidValue NotFound Refused Unavailable",
    "fogwalk_format.geometry": "Rect",
    "fogwalk_format.records": "Door Manifest Marker Portal",
    "fogwalk_server.server": "mount",
    ".client": "MapClient load_world",
    ".drawing.actors": "Actor",
    ".drawing.view": "MapView",
    ".fog": "Look",
    ".movement": "Crowd Walker",
    ".streaming.feed": "ChunkState",
    ".streaming.settings": "Streaming",
    ".streaming.streamer": "Streamer",
    ".styles": "FogStyle OccluderMode",
    ".world": "Camera Minimap Walls World",
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
