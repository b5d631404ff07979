"""The rules of a map: walls, doors, portals, paths and the camera. No I/O, clock or GL."""

from .camera import Camera, Rig, Screen
from .paths import find_path
from .walker import Walker
from .walls import Walls
from .world import World

__all__ = ["Camera", "Rig", "Screen", "Walker", "Walls", "World", "find_path"]
