"""Serve a res folder over HTTP, stand-alone or inside another aiohttp application."""

from .handler import MapServer, mount
from .running import listening

__all__ = ["MapServer", "listening", "mount"]
