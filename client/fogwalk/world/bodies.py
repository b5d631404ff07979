"""Round bodies against square walls, many at a time. Points are complex numbers here: x + yj."""

import math

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Tiling
from fogwalk_format.grids import Grid

Points = NDArray[np.complex128]
Numbers = NDArray[np.float64]

SKIN = 0.01  # px by which a body may sink into a wall, so that it fits a gap of exactly its own width
PUSHES = 3  # A body in a corner needs one from each wall.


class Bodies:
    """Keeps bodies out of the blocked cells of a grid, and on the map."""

    def __init__(self, blocked: Grid, cells: Tiling) -> None:
        self._blocked, self._size, self._cell = blocked, cells.size, cells.tile[0]
        self.smallest = min(1, self._cell / 4)
        """The least radius. A body moves by less than its radius at a time, so a mere speck would take for ever."""

    def push_out(self, points: Points, radii: Numbers) -> tuple[Points, Grid]:
        """Each body moved clear of the walls that it overlaps, and whether that worked."""
        width, height = self._size
        points = _within(points.real, radii, width) + 1j * _within(points.imag, radii, height)
        fits = np.zeros(len(points), bool)
        left = np.flatnonzero(2 * radii <= min(width, height))
        for _ in range(PUSHES + 1):
            if not len(left):
                break
            away, distance = self._from_nearest_wall(points[left], radii[left].max())
            fits[left] = distance >= radii[left] - SKIN
            pushed = ~fits[left] & (distance > 0)
            left, away, distance = left[pushed], away[pushed], distance[pushed]
            points[left] += away * ((radii[left] - SKIN / 2) / distance - 1)
        return points, fits & self._on_map(points, radii)

    def slide(self, points: Points, offsets: Points, radii: Numbers, stride: float = 0.5) -> Points:
        """Where each move ends, sliding along the walls in its way. It goes by `stride` radii at a time, below 1."""
        points = points.copy()
        steps = np.ceil(np.abs(offsets) / (stride * radii))
        left, taken = np.flatnonzero(steps), 0
        while len(left):
            before = points[left]
            after, fits = self.push_out(before + offsets[left] / steps[left], radii[left])
            points[left] = np.where(fits, after, before)
            taken += 1
            left = left[fits & (taken < steps[left]) & (np.abs(after - before) > SKIN)]
        return points

    def can_pass(self, start: complex, end: complex, radius: float) -> bool:
        """Whether a body stays clear of walls along a line, given that the line itself does."""
        ends, radii = np.array([start, end]), np.full(2, radius)
        if not self._on_map(ends, radii).all() or self._from_nearest_wall(ends, radius)[1].min() < radius - SKIN:
            return False
        if start == end:
            return True
        # Between its ends, a line is nearest to a wall at one of the wall's corners.
        corners = self._walls_beside(start, end, radius)[:, None] + np.array([0, 1, 1j, 1 + 1j]) * self._cell
        shares = np.clip(((corners - start) / (end - start)).real, 0, 1)
        return bool(np.all(np.abs(start + shares * (end - start) - corners) >= radius - SKIN))

    def _on_map(self, points: Points, radii: Numbers) -> Grid:
        x, y, (width, height) = points.real, points.imag, self._size
        on_map: Grid = np.minimum(np.minimum(x, width - x), np.minimum(y, height - y)) >= radii - SKIN
        return on_map

    def _from_nearest_wall(self, points: Points, reach: float) -> tuple[Points, Numbers]:
        """The way from the nearest wall to each point, and its length, which is infinite with no wall in reach."""
        span = math.ceil(reach / self._cell)
        around = np.arange(-span, span + 1)[:, None]
        rows, down = self._strips(points.imag, around, self._blocked.shape[0])
        cols, right = self._strips(points.real, around, self._blocked.shape[1])
        is_wall = self._blocked[rows[:, None], cols]
        squares = np.where(is_wall, (down**2)[:, None] + right**2, np.inf).reshape(-1, len(points))
        each, nearest = np.arange(len(points)), squares.argmin(axis=0)
        row, col = np.divmod(nearest, len(around))
        return right[col, each] + 1j * down[row, each], np.sqrt(squares[nearest, each])

    def _strips(self, at: Numbers, around: NDArray[np.intp], count: int) -> tuple[NDArray[np.intp], Numbers]:
        """Along one axis: the cells round each place, and how far the place lies beyond each."""
        cells = (at / self._cell).astype(np.intp) + around
        beyond = at - cells * self._cell
        return np.minimum(np.maximum(cells, 0), count - 1), beyond - np.minimum(np.maximum(beyond, 0), self._cell)

    def _walls_beside(self, start: complex, end: complex, reach: float) -> Points:
        """The top left corners of the blocked cells in a band that holds all that are in reach of a line."""
        line, span = end - start, math.ceil(1.5 * reach / self._cell) + 2
        across = 1j if abs(line.real) > abs(line.imag) else 1
        cell_long = line / max(abs(line.real), abs(line.imag))
        along = np.arange(-span, math.ceil(abs(line / cell_long) / self._cell) + span + 1)
        band = start / self._cell + along[:, None] * cell_long + np.arange(-span, span + 1) * across
        rows = np.clip(band.imag.astype(np.intp), 0, self._blocked.shape[0] - 1)
        cols = np.clip(band.real.astype(np.intp), 0, self._blocked.shape[1] - 1)
        is_wall = self._blocked[rows, cols]
        corners: Points = (cols[is_wall] + 1j * rows[is_wall]) * self._cell
        return corners


def _within(at: Numbers, margin: Numbers, side: float) -> Numbers:
    return np.minimum(np.maximum(at, margin), side - margin)
