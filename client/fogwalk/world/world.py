"""One map as a place: its walls, what blocks sight, its doors and its portals."""

import math
from weakref import WeakSet

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fogwalk_format.errors import InvalidValue, expect
from fogwalk_format.geometry import Point, Rect, Tiling, as_point
from fogwalk_format.grids import Grid, Levels, cells_along, cells_at
from fogwalk_format.records import Door, Manifest, Portal

from ..fog import Vision
from .barriers import Barriers, Cells
from .walls import Walls

NO_CELLS = slice(0, 0), slice(0, 0)


class World:
    """`walls` says where one can walk, and `opaque` is the grid of what blocks sight. Doors change both."""

    def __init__(
        self, manifest: Manifest, walk: Grid, sight: Grid, height: Levels | None = None, brush: Grid | None = None
    ) -> None:
        self.manifest = manifest
        self.walls = Walls(walk, manifest.cells)
        self._sight = Barriers(sight)
        self.opaque = self._sight.blocked
        self._height, self._brush = height, brush
        self._visions: WeakSet[Vision] = WeakSet()
        self._doors = frozenset(manifest.doors)
        self._closed: set[Door] = set()
        for door in manifest.doors:
            self.set_door(door, closed=not door.open)

    def new_vision(self) -> Vision:
        """Sight as every client of this map has it: with its height and brush, and following its doors."""
        vision = Vision(self.opaque, height=self._height, brush=self._brush)
        self._visions.add(vision)
        return vision

    def cells_at(self, points: ArrayLike) -> NDArray[np.intp]:
        """The (row, col) under each of some points, shaped (n, 2), as a `Vision` takes them."""
        return cells_at(points, self.manifest.cell)

    def is_closed(self, door: Door) -> bool:
        """The door must be one of this map's."""
        expect("a door, from manifest.doors,", door, Door)
        if door not in self._doors:
            raise InvalidValue(f"{door!r} is not among the doors of {self.manifest.name!r}")
        return door in self._closed

    def set_door(self, door: Door, *, closed: bool) -> None:
        """Close or open a door, to walking and, unless it is a window, to sight."""
        if closed == self.is_closed(door):
            return
        if closed:
            cells = door_cells(door, self.manifest.cells)
            self.walls.close_cells(door, cells)
            self._sight.add(door, NO_CELLS if door.window else cells)
            self._closed.add(door)
        else:
            self.walls.open(door)
            self._sight.remove(door)
            self._closed.remove(door)
        block = self.manifest.cells.under(door.rect)
        for vision in self._visions:
            vision.set_opaque(block, self.opaque[block])

    def portal_entered(self, start: Point, end: Point) -> Portal | None:
        """The first portal that a step goes into or across. One who arrives in a portal must leave it first."""
        start, end = as_point(start), as_point(end)
        first, soonest = None, math.inf
        for portal in self.manifest.portals:
            if not portal.rect.contains(start) and (share := _entry(portal.rect, start, end)) < soonest:
                first, soonest = portal, share
        return first


def _entry(rect: Rect, start: Point, end: Point) -> float:
    """The share of a step at which it enters a rectangle, or infinity if it does not."""
    enters, leaves = 0.0, 1.0
    for at, to, low, extent in zip(start, end, rect[:2], rect[2:], strict=True):
        if at != to:
            near, far = sorted([(low - at) / (to - at), (low + extent - at) / (to - at)])
            enters, leaves = max(enters, near), min(leaves, far)
        elif not low <= at < low + extent:
            return math.inf
    return enters if enters < leaves or rect.contains(end) else math.inf


def door_cells(door: Door, cells: Tiling) -> Cells:
    """What a door blocks while it is closed."""
    return cells_along(*door.line, cells) if door.line else cells.under(door.rect)
