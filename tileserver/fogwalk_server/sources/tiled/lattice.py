r"""Where a map's cells and objects are on its picture, in each of Tiled's orientations.

A cell is placed by the top left corner of its box, which has the size of the map's tiles. An oblique map is an
orthogonal one, sheared. Its boxes stay upright, each on the bottom left corner of its cell.

    orthogonal    oblique     isometric     staggered     hexagonal
     +--+--+       +--+--+       /\          /\/\          /\ /\
     |00|10|      /00/10/       /00\         \/\/\        |00|10|
     +--+--+     +--+--+       /\  /\         \/\/         \/ \/ \
     |01|11|    /01/11/       /01\/10\                      |01|11|
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Point, Rect
from fogwalk_format.grids import Grid
from fogwalk_format.records import MAX_SIDE

from ..shapes import Outline, Points
from .cells import Cells, Integers
from .records import Map

CHUNK = 16  # cells; Tiled grows an infinite map by squares of this side


class Lattice:
    def __init__(self, tiled: Map, layers: Sequence[Cells], offsets: Sequence[Point]) -> None:
        if tiled.orientation not in ("orthogonal", "oblique", "isometric", "staggered", "hexagonal"):
            raise BuildError(f"the map's orientation is {tiled.orientation}, which is not supported")
        self._tiled = tiled
        self.is_isometric, self.is_hexagonal = tiled.orientation == "isometric", tiled.orientation == "hexagonal"
        self._is_staggered = tiled.orientation in ("staggered", "hexagonal")
        self._is_square = tiled.orientation in ("orthogonal", "oblique")
        self._skew = (tiled.skewx, tiled.skewy) if tiled.orientation == "oblique" else (0, 0)
        self.is_orthogonal = self._is_square and not any(self._skew)
        width, height = tiled.tilewidth, tiled.tileheight
        self.tile = (max(width & ~1, 2), max(height & ~1, 2)) if self._is_staggered else (width, height)
        self._axis = "xy".index(tiled.staggeraxis)
        self._side = tiled.hexsidelength if self.is_hexagonal else 0
        self._slope = (self.tile[self._axis] - self._side) // 2  # px that a hexagon's point takes up

        self.cols, self.rows = _extent(layers) if tiled.infinite else (range(tiled.width), range(tiled.height))
        if not (self.cols and self.rows):
            raise BuildError(f"the map is {tiled.width}x{tiled.height} tiles, and needs at least one")
        bounds = self._bounds()
        if not self.is_orthogonal:  # Upper storeys are often layers that are moved up, and Tiled makes room for them.
            low, high = np.floor(np.min([(0, 0), *offsets], axis=0)), np.ceil(np.max([(0, 0), *offsets], axis=0))
            bounds = Rect(*(bounds[:2] + low), *(bounds[2:] + high - low))
        self._origin = np.array(bounds[:2], float)
        self.size = int(bounds.width), int(bounds.height)
        if not 0 < min(self.size) <= max(self.size) <= MAX_SIDE:
            raise BuildError(f"the map is {self.size[0]}x{self.size[1]} px, and a side must be 1 to {MAX_SIDE}")

    def corners(self, cols: ArrayLike, rows: ArrayLike) -> Points:
        corners: Points = self._corners(np.array([cols, rows], float).T) - self._origin
        return corners

    def middles(self, cols: ArrayLike, rows: ArrayLike) -> Points:
        middles: Points = self.corners(cols, rows) + self._in_box(np.divide([self.tile], 2))
        return middles

    def floor(self, cols: ArrayLike, rows: ArrayLike) -> Outline:
        """The ground that some cells cover."""
        if self._is_square:
            shape = Outline(self._in_box(Outline.box(0, 0, *self.tile).points))
        else:
            along, across = self.tile[self._axis], self.tile[1 - self._axis]
            near, far = (along - self._side) / 2, (along + self._side) / 2
            points = [(0, across / 2), (near, 0), (far, 0), (along, across / 2), (far, across), (near, across)]
            shape = Outline.through(np.fliplr(points) if self._axis else points, filled=True)
        return shape._replace(copies=self.corners(cols, rows))

    def indices(self, cells: Cells) -> tuple[Integers, Integers]:
        """Of some cells, in an array of all the map's rows and columns."""
        rows, cols = cells.rows - self.rows.start, cells.cols - self.cols.start
        return rows.clip(0, len(self.rows) - 1), cols.clip(0, len(self.cols) - 1)

    def floor_where(self, chosen: Grid) -> Outline:
        """The ground of the cells that are set in such an array."""
        rows, cols = np.nonzero(chosen)
        return self.floor(cols + self.cols.start, rows + self.rows.start)

    def project(self, points: Points) -> Points:
        """From the coordinates in which objects are saved."""
        if self.is_isometric:
            points = isometric(points, self.tile) + np.array([self._tiled.height * self.tile[0] // 2, 0])
        projected: Points = self._sheared(points) - self._origin
        return projected

    def from_screen(self, point: Point) -> Point:
        """From the coordinates in which image layers are placed."""
        x, y = (point - self._origin).tolist()
        return x, y

    def draw_order(self, cells: Cells) -> Integers:
        if not self._is_square:
            return np.lexsort(self.corners(cells.cols, cells.rows).T)
        across, down = (-1 if word in self._tiled.renderorder else 1 for word in ("left", "up"))
        return np.lexsort((cells.cols * across, cells.rows * down))

    def _corners(self, cells: Points) -> Points:
        if self._is_square:
            return self._sheared((cells + np.array([0, 1])) * self.tile) - (0, self.tile[1])
        if self.is_isometric:
            corners: Points = isometric(cells * self.tile[1], self.tile)
            corners[:, 0] += self._tiled.height * self.tile[0] // 2 - self.tile[0] / 2
            return corners
        along, across = self._axis, 1 - self._axis
        is_shifted = (cells[:, along] + (self._tiled.staggerindex == "even")) % 2
        corners = np.empty_like(cells)
        corners[:, along] = cells[:, along] * (self._slope + self._side)
        corners[:, across] = (cells[:, across] + is_shifted / 2) * self.tile[across]
        return corners

    def _sheared(self, points: Points) -> Points:
        """Each row is `skewx` further right than the last, and each column `skewy` further down."""
        sheared: Points = points + (points / self.tile)[:, ::-1] * self._skew
        return sheared

    def _in_box(self, points: Points) -> Points:
        """From places in a cell to places in its box."""
        bottom_left = np.array([0, self.tile[1]])
        placed: Points = self._sheared(points - bottom_left) + bottom_left
        return placed

    def _bounds(self) -> Rect:
        (width, height), cols, rows = self.tile, self.cols, self.rows
        if self._is_square:
            grid = Outline.box(cols.start * width, rows.start * height, len(cols) * width, len(rows) * height)
            return Outline(self._sheared(grid.points)).bounds
        if self.is_isometric:
            left = int((cols.start - rows.stop) * width / 2) + self._tiled.height * width // 2
            side = len(cols) + len(rows)
            return Rect(left, int((cols.start + rows.start) * height / 2), side * width // 2, side * height // 2)
        lines, line = (rows, cols) if self._axis else (cols, rows)
        step, pitch = self._slope + self._side, self.tile[1 - self._axis]
        along = lines.start * step, len(lines) * step + self._slope
        across = line.start * pitch, len(line) * pitch + (pitch // 2 if len(lines) > 1 else 0)
        (x, width), (y, height) = (across, along) if self._axis else (along, across)
        return Rect(x, y, width, height)


def isometric(points: Points, tile: tuple[int, int]) -> Points:
    """Along both slanted axes, Tiled counts a tile's height for each tile. The top corner stays at 0, 0."""
    x, y = points.T
    return np.column_stack([(x - y) * tile[0] / tile[1] / 2, (x + y) / 2])


def _extent(layers: Sequence[Cells]) -> tuple[range, range]:
    """The columns and rows of an infinite map."""
    used = [np.array([each.cols, each.rows]) // CHUNK for each in layers if len(each.gids)]
    if not used:
        return range(1), range(1)
    cols, rows = (range(axis.min() * CHUNK, (axis.max() + 1) * CHUNK) for axis in np.hstack(used))
    return cols, rows
