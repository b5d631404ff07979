"""Turn art into a published map."""

from .build import Built, build

__all__ = ["Built", "build"]
