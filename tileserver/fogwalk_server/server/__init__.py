"""Serve a res folder over HTTP, stand-alone or inside another aiohttp application."""

from .running import listening
from .tiles import Tiles, mount

__all__ = ["Tiles", "listening", "mount"]
