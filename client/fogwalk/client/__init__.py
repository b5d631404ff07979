"""A map as a game sees it: streamed, walked, explored and saved. No GL."""

from .client import MapClient

__all__ = ["MapClient"]
