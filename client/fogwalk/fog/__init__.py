"""Line of sight and fog of war, on numpy alone, so that a game server can use it too."""

from .sight import MAX_RADIUS, field_of_view
from .vision import Vision

__all__ = ["MAX_RADIUS", "Vision", "field_of_view"]
