"""Where a body of some width can stand, as a grid of nodes that can be searched as if the body were a point.

A body's width is rounded up to whole cells. If that is odd, nodes lie in the middles of cells, and if it is even, on
their top left corners. So a corridor that is just wide enough always has a line of nodes down its middle.

    # # # # # # #        # # # # # # #
     . . . . . .          . . . . . .
     o o o o o o         o o o o o o o
     . . . . . .          . . . . . .
    # # # # # # #        # # # # # # #
       width 3              width 2

The body is clear of walls all the way between two free nodes that are side by side, and anywhere amid four.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Block, Cell, Point, Rect, Tiling
from fogwalk_format.grids import Grid

from .barriers import Snapshot

MAX_WIDTH = 64  # cells


def width_of(radius: Any, cell: int) -> Any:
    """In whole cells, for one radius or an array. A point's is 0."""
    return np.ceil(2 * radius / cell - 1e-9).astype(np.intp)


class Lattice:
    """It never changes, so any thread may read it. Nodes are (row, col), and there is one for each cell."""

    def __init__(self, walls: Snapshot, cells: Tiling, width: int) -> None:
        self.width, self.shape, self.cell = width, cells.shape, cells.tile[0]
        self.shift = 0.5 if width % 2 or not width else 0.0
        """How far a node lies from its cell's top left corner, in cells."""
        self._walls, self._size = walls, cells.size
        # Only a point can use the sliver of a cell at the map's far edges.
        self._usable = Block.whole((cells.size[1] // self.cell, cells.size[0] // self.cell) if width else self.shape)

    def node(self, point: Point) -> Cell:
        """The nearest node, free or not."""
        row, col = (math.floor(at / self.cell + 0.5 - self.shift) for at in point[::-1])
        return min(max(row, 0), self.shape[0] - 1), min(max(col, 0), self.shape[1] - 1)

    def point(self, node: Cell) -> Point:
        x, y = ((at + self.shift) * self.cell for at in node[::-1])
        return min(x, self._size[0] - 0.5), min(y, self._size[1] - 0.5)

    def area(self, nodes: Block) -> Rect:
        """The ground whose walls bear on these nodes, or the other way about."""
        height, width = nodes.shape
        rect = Rect(*(side * self.cell for side in (nodes.cols.start, nodes.rows.start, width, height)))
        return rect.grown((self.width // 2 + 1) * self.cell)

    def free(self, nodes: Block) -> Grid:
        """Which nodes of a block have room for the body. The block may reach off the map."""
        if self.width <= 1:
            return ~self._blocked(nodes)
        before = self.width // 2
        under = Block(*(slice(span.start - before, span.stop - before + self.width - 1) for span in nodes))
        walls_so_far = np.zeros((under.shape[0], under.shape[1] + 1), np.int32)
        np.cumsum(self._blocked(under), axis=1, out=walls_so_far[:, 1:])
        rows, cols = nodes.shape
        free = np.ones((rows, cols), bool)
        for row, inset in enumerate(_insets(self.width)):
            strip, end = walls_so_far[row : row + rows], self.width - inset
            free &= strip[:, inset : inset + cols] == strip[:, end : end + cols]
        return free

    def free_near(self, point: Point, reach: int) -> NDArray[np.intp]:
        """The free nodes within so many cells of a point, nearest first."""
        near = Block.around(self.node(point), reach, self.shape)
        nodes = np.argwhere(self.free(near)) + np.array([near.rows.start, near.cols.start])
        distances = np.hypot(*(nodes + self.shift - np.divide(point[::-1], self.cell)).T)
        order = np.argsort(distances, kind="stable")[: np.count_nonzero(distances <= reach)]
        nearest: NDArray[np.intp] = nodes[order]
        return nearest

    def nearest(self, point: Point) -> Cell | None:
        """The nearest free node, if there is any. The cost follows the distance, not the map's size."""
        x, y = (min(max(at, 0), side) for at, side in zip(point, self._size, strict=True))
        reach = 2
        while reach < 4 * max(self.shape):
            for row, col in self.free_near((x, y), reach)[:1].tolist():
                return row, col
            reach *= 2
        return None

    def _blocked(self, block: Block) -> Grid:
        blocked = np.ones(block.shape, bool)
        if block.overlaps(self._usable):
            on_map = block.clipped(self._usable)
            blocked[on_map.within(block)] = self._walls.read(on_map)
        return blocked


@cache
def _insets(width: int) -> list[int]:
    """For each row of the square round a body, how many cells at either end it does not touch.

    >>> _insets(4), _insets(8)
    ([0, 0, 0, 0], [1, 0, 0, 0, 0, 0, 0, 1])
    """
    radius = width / 2
    gaps = (max(abs(row + 0.5 - radius) - 0.5, 0) for row in range(width))
    return [math.floor(radius - math.sqrt(radius**2 - gap**2)) for gap in gaps]
