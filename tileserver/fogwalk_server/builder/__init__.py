"""Turn art into a published map."""

from .build import build

__all__ = ["build"]
