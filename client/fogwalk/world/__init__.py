"""The rules of a map: walls, doors, portals and the camera. No I/O, clock or GL."""

from .camera import Camera, Minimap, Rig, Screen
from .walls import Walls
from .world import World

__all__ = ["Camera", "Minimap", "Rig", "Screen", "Walls", "World"]
