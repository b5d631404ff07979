"""A map's doors, as arrays, so that thousands cost no more than a few."""

import numpy as np

from fogwalk_format.geometry import Point, Rect
from fogwalk_format.grids import Grid

from .. import Camera, Door, World
from .quads import CORNERS, TINY, draw_quads

LEAF = 14  # px thick, for a door that is only a line, at scale 1


class Doors:
    def __init__(self, world: World) -> None:
        self._world, self._doors = world, world.manifest.doors
        self._left, self._top, width, height = np.array([door.area for door in self._doors], float).reshape(-1, 4).T
        self._right, self._bottom, self._lengths = self._left + width, self._top + height, np.maximum(width, height)
        self._thickness = LEAF * world.manifest.scale
        start, along, across = (
            np.array([_leaf(door, self._thickness) for door in self._doors]).reshape(-1, 3, 1, 2).swapaxes(0, 1)
        )
        self._leaves = start + along * CORNERS[:, :1] + across * (CORNERS[:, 1:] - 0.5)
        self._middles = start + along / 2
        self._is_window = np.array([door.window for door in self._doors], bool)
        self._closed = np.zeros(len(self._doors), bool)
        self._revision: int | None = None

    def near(self, point: Point, reach: float) -> list[Door]:
        square = Rect(*point, 0, 0).grown(reach)
        found = (self._doors[number] for number in np.flatnonzero(self._overlap(square)).tolist())
        return [door for door in found if door.rect.distance(point) < reach]

    def draw(self, camera: Camera) -> None:
        """Each closed one in view."""
        if self._revision != self._world.walls.revision:
            self._revision = self._world.walls.revision
            self._closed[:] = [self._world.is_closed(door) for door in self._doors]
        shown = self._closed & self._overlap(camera.view.grown(self._thickness))
        tiny = self._lengths * camera.zoom < TINY
        for name, alike in ("door", shown & ~self._is_window), ("window", shown & self._is_window):
            draw_quads(name, camera, self._leaves[alike & ~tiny], CORNERS)
            draw_quads(name, camera, self._middles[alike & tiny], (0.5, 0.5))

    def _overlap(self, area: Rect) -> Grid:
        overlap: Grid = (self._left < area.right) & (self._right > area.x)
        overlap &= (self._top < area.bottom) & (self._bottom > area.y)
        return overlap


def _leaf(door: Door, thickness: float) -> tuple[Point, Point, Point]:
    """The middle of one end, the way to the other, and the way across."""
    x, y, width, height = door.area
    if door.line:
        (x, y), (to_x, to_y) = door.line
        scale = thickness / (np.hypot(to_x - x, to_y - y) or 1)
        return (x, y), (to_x - x, to_y - y), ((to_y - y) * scale, (x - to_x) * scale)
    if height > width:
        return (x + width / 2, y), (0, height), (width, 0)
    return (x, y + height / 2), (width, 0), (0, -height)
