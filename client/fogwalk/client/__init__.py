"""A map as a game sees it: streamed, walked, explored and saved. No GL."""

from .client import MapClient
from .loading import load_world

__all__ = ["MapClient", "load_world"]
