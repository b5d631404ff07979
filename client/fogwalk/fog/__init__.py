"""Line of sight, fog of war and corner tiles. It needs no GL or network, so a game server can use it alone."""

from .corners import GIDS, MASK_SHEET, WARCRAFT, Convention, CornerGrid
from .ghosts import Ghosts
from .look import Look
from .sheets import Sheet
from .sight import field_of_view
from .terrain import Terrain
from .viewers import MAX_RADIUS
from .vision import Vision

__all__ = [
    "GIDS",
    "MASK_SHEET",
    "MAX_RADIUS",
    "WARCRAFT",
    "Convention",
    "CornerGrid",
    "Ghosts",
    "Look",
    "Sheet",
    "Terrain",
    "Vision",
    "field_of_view",
]
