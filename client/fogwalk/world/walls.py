"""Where one can walk, and how one moves along walls. Whoever walks is a point, or has a radius."""

import math
from collections.abc import Hashable
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Point, Rect, Tiling, as_point
from fogwalk_format.grids import Grid, cells_along

from .barriers import Barriers, Cells, Change
from .bodies import Bodies
from .lattice import MAX_WIDTH, Lattice, width_of

SKIN = 0.01  # px kept from a wall, so that rounding never puts a walker inside it
SIDESTEP = 2  # cells to look aside for a way round a corner, or along a slanted wall


class Walls:
    """The walk grid with its barriers. Everything outside the map is a wall.

    >>> walls = Walls(np.array([[False, True], [False, True]]), Tiling((20, 20), (10, 10)))
    >>> walls.can_walk((5, 5)), walls.can_walk(np.array([(5, 15), (15, 5), (-1, 5)]))
    (True, array([ True, False, False]))
    >>> walls.slide((5, 5), (1000, 0))
    (9.99, 5.0)
    """

    def __init__(self, blocked: Grid, cells: Tiling) -> None:
        if blocked.shape != cells.shape:
            raise InvalidValue(f"the grid has shape {blocked.shape}, and the map needs {cells.shape}")
        self.cells = cells
        self._barriers = Barriers(blocked)
        self._cell = cells.tile[0]
        self.blocked = self._barriers.blocked
        self.bodies = Bodies(self.blocked, cells)

    @property
    def revision(self) -> int:
        """Grows whenever cells open or close."""
        return self._barriers.revision

    def changes_since(self, revision: int) -> list[Change]:
        return self._barriers.changes_since(revision)

    def lattice(self, width: int) -> Lattice:
        """Where a body so many cells wide can stand now. Later barriers do not change it."""
        return Lattice(self._barriers.snapshot(), self.cells, width)

    def checked_radius(self, radius: float) -> float:
        """The radius that walls allow for: 0 for a point, and otherwise that of the smallest body or more."""
        largest = MAX_WIDTH * self._cell / 2
        if not (isinstance(radius, int | float | np.number) and 0 <= radius <= largest):
            raise InvalidValue(f"a radius must be 0 to {largest:g} px on this map, not {radius!r}")
        return max(float(radius), self.bodies.smallest) if radius else 0

    def unbarred(self) -> "Walls":
        """A copy with no barriers."""
        return Walls(self._barriers.ground, self.cells)

    def close(self, name: Hashable, area: tuple[float, float, float, float]) -> None:
        """Put a barrier on every cell that an area (x, y, width, height) overlaps."""
        self.close_cells(name, self.cells.under(Rect(*area)))

    def close_cells(self, name: Hashable, cells: Cells) -> None:
        """Put a barrier on `blocked[rows, cols]`."""
        self._barriers.add(name, cells)

    def open(self, name: Hashable) -> None:
        """Take a barrier away, and restore what was under it."""
        self._barriers.remove(name)

    @overload
    def can_walk(self, where: Point) -> bool: ...
    @overload
    def can_walk(self, where: NDArray[Any] | list[Point]) -> Grid: ...
    def can_walk(self, where: Any) -> bool | Grid:
        """Whether a point (x, y) is free, or which of an array of points, shaped (..., 2), are."""
        if isinstance(where, tuple) and len(where) == 2 and np.isscalar(where[0]):
            return self._is_free(*where)  # For one point, numpy would take ten times as long.
        points = np.asarray(where, float)
        if points.shape[-1:] != (2,):
            raise InvalidValue(f"points must have shape (..., 2), not {points.shape}")
        x, y = points[..., 0], points[..., 1]
        inside = (x >= 0) & (x < self.cells.size[0]) & (y >= 0) & (y < self.cells.size[1])
        rows, cols = (np.where(inside, axis, 0).astype(int) // self._cell for axis in (y, x))
        free: Grid = inside & ~self.blocked[rows, cols]
        return free

    def nearest_free(self, point: Point, radius: float = 0) -> Point:
        """The point itself if there is room to stand there, and otherwise the nearest place that has room."""
        point, radius = as_point(point), self.checked_radius(radius)
        if self.can_walk(point):
            if not radius:
                return point
            [pushed], [fits] = self.bodies.push_out(np.array([complex(*point)]), np.array([radius]))
            if fits:
                return as_point((pushed.real, pushed.imag))
        lattice = self.lattice(int(width_of(radius, self._cell)))
        if (node := lattice.nearest(point)) is None:
            return point
        return lattice.point(node) if radius else self.cells.rect(node).centre

    def is_clear(self, start: Point, end: Point, radius: float = 0) -> bool:
        """Whether the straight way between two points touches no wall, not even at a corner."""
        on_map = self.cells.bounds.contains(start) and self.cells.bounds.contains(end)
        if not on_map or self.blocked[cells_along(start, end, self.cells)].any():
            return False
        return not radius or self.bodies.can_pass(complex(*start), complex(*end), self.checked_radius(radius))

    def slide(self, start: Point, offset: Point, radius: float = 0) -> Point:
        """Where a move ends if it slides along the walls in its way. No move is long enough to jump one."""
        length = math.hypot(*offset)
        if not math.isfinite(length):
            raise InvalidValue(f"the offset must be finite, not {offset}")
        if radius := self.checked_radius(radius):
            way = complex(*offset) * min(1, 2 * sum(self.cells.size) / length) if length else 0j
            starts = np.array([complex(*self.nearest_free(start, radius))])
            [end] = self.bodies.slide(starts, np.array([way]), np.array([radius])).tolist()
            return end.real, end.imag
        steps = math.ceil(2 * length / self._cell)
        at = [float(start[0]), float(start[1])]
        for _ in range(min(steps, 4 * sum(self.blocked.shape))):  # That many cross the whole map.
            before = at.copy()
            for axis in (0, 1):
                step = offset[axis] / steps
                if step and not self._advance(at, axis, step) and not offset[1 - axis]:
                    self._sidestep(at, axis, step)
            if at == before:
                break
        return at[0], at[1]

    def _is_free(self, x: float, y: float) -> bool:
        width, height = self.cells.size
        return 0 <= x < width and 0 <= y < height and not self.blocked[int(y) // self._cell, int(x) // self._cell]

    def _advance(self, at: list[float], axis: int, step: float) -> bool:
        """Move less than a cell along one axis, or else right up to the wall."""
        cell_start = at[axis] // self._cell * self._cell
        at[axis] += step
        if self._is_free(*at):
            return True
        cell_end = min(cell_start + self._cell, self.cells.size[axis])
        at[axis] = min(max(at[axis], cell_start + SKIN), cell_end - SKIN)
        return False

    def _sidestep(self, at: list[float], axis: int, step: float) -> None:
        """Having met a wall head on, move towards the nearest gap in it."""
        sides = [1, -1] if at[1 - axis] % self._cell > self._cell / 2 else [-1, 1]
        for reach in range(1, SIDESTEP + 1):
            for side in sides.copy():
                probe = at.copy()
                probe[1 - axis] += side * reach * self._cell
                if not self._is_free(*probe):
                    sides.remove(side)
                    continue
                probe[axis] += math.copysign(2 * SKIN, step)
                if self._is_free(*probe):
                    self._advance(at, 1 - axis, side * abs(step))
                    return
