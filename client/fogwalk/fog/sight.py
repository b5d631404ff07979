"""What can be seen from a cell.

A cell is in range if dx² + dy² < radius². It is hidden if the line between the two centres passes
through the inside of another opaque cell. The rule is the same in all eight octants, so one octant's
blockers are tabulated per radius, and a viewer's eight octants are tested at once, one to a bit.
"""

from functools import lru_cache
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fogwalk_server.errors import InvalidValue
from fogwalk_server.format.geometry import Block, Cell
from fogwalk_server.format.grids import Grid

MAX_RADIUS = 128  # cells; a table grows as the cube of its radius


def field_of_view(
    opaque: ArrayLike, cell: Cell, radius: float, *, light_walls: bool = True, seal_corners: bool = True
) -> Grid:
    """The cells visible from (row, col), as a bool array shaped like `opaque`.

    `seal_corners` stops sight between two opaque cells that touch at a corner. `light_walls` shows
    the opaque cells that touch visible floor on the viewer's side, so that a room's walls are whole.

    >>> field_of_view([[0, 0, 1, 0, 0]], (0, 0), 9).astype(int)
    array([[1, 1, 1, 0, 0]])
    """
    grid = as_grid(opaque)
    check_viewers(grid, np.array([cell]), radius)
    visible = np.zeros(grid.shape, bool)
    block, seen = footprint(grid, cell, radius, light_walls=light_walls, seal_corners=seal_corners)
    visible[block] = seen
    return visible


def as_grid(opaque: ArrayLike) -> Grid:
    grid = np.asarray(opaque, bool)
    if grid.ndim != 2:
        raise InvalidValue(f"opaque must have two axes, not the shape {grid.shape}")
    return grid


def check_viewers(opaque: Grid, cells: NDArray[Any], radius: float) -> None:
    if not 0 < radius <= MAX_RADIUS:
        raise InvalidValue(f"the radius must be above 0 and at most {MAX_RADIUS} cells, not {radius}")
    if cells.shape[1:] != (2,) or cells.dtype.kind not in "iu":
        raise InvalidValue(
            f"cells must be integers of shape (n, 2), not {cells.dtype} of shape {cells.shape}"
        )
    if len(outside := cells[((cells < 0) | (cells >= opaque.shape)).any(axis=1)]):
        raise InvalidValue(f"the cell {tuple(outside[0].tolist())} is off the grid of shape {opaque.shape}")


def footprint(
    opaque: Grid, cell: Cell, radius: float, *, light_walls: bool, seal_corners: bool
) -> tuple[Block, Grid]:
    """The block of cells in range, and which of them are visible."""
    octant = _tabulate(radius)
    reach, (row, col) = octant.reach, cell
    square = Block(slice(row - reach, row + reach + 1), slice(col - reach, col + reach + 1))
    block = square.grown(0, opaque.shape)
    surroundings = np.zeros((2 * reach + 1, 2 * reach + 1), bool)
    surroundings[block.within(square)] = opaque[block]

    walls = octant.fold(surroundings)
    corners = walls[octant.ahead] & walls[octant.aside] if seal_corners else np.zeros_like(walls)
    hidden = np.bitwise_or.reduceat(
        np.concatenate([walls, corners]).take(octant.blockers), octant.first_blocker
    )
    seen = ~hidden
    if light_walls:
        seen |= walls & np.bitwise_or.reduce((seen & ~walls)[octant.nearer])
    return block, octant.unfold(seen)[block.within(square)]


class _Octant:
    """The cells with 0 <= y <= x out to a radius, with those just past the diagonal that seal its corners."""

    def __init__(self, radius: float) -> None:
        self.reach = reach = ceil(radius)
        xs, ys = np.nonzero(np.tri(reach + 1, k=1))
        index = np.zeros((reach + 2, reach + 2), int)
        index[xs, ys] = np.arange(len(xs))
        self.ahead, self.aside = index[xs + 1, ys], index[xs, ys + 1]
        back_x, back_y = np.maximum(xs - 1, 0), np.maximum(ys - 1, 0)
        self.nearer = np.stack(
            [index[back_x, np.minimum(ys, back_x)], index[xs, back_y], index[back_x, back_y]]
        )
        self.nearer[:, 0] = 0

        side = 2 * reach + 1
        turns = [
            (a * down, b * right) for down, right in ((ys, xs), (xs, ys)) for a in (1, -1) for b in (1, -1)
        ]
        self._in_square = np.stack([(reach + down) * side + reach + right for down, right in turns])
        in_range = (ys <= xs) & (xs * xs + ys * ys < radius * radius)
        self._cell_at, self._bits_at = np.zeros((side, side), int), np.zeros((side, side), np.uint8)
        for bit, places in enumerate(self._in_square[:, in_range]):
            self._cell_at.flat[places] = np.flatnonzero(in_range)
            self._bits_at.flat[places] |= 1 << bit

        # In each column between viewer and target, the line meets two cells at most.
        target, column = np.nonzero(np.arange(reach) < np.where(in_range, xs, 0)[:, None])
        x, y = xs[target], ys[target]
        entering = ((2 * column - 1) * y + x) // (2 * x)
        leaving, past_corner = np.divmod((2 * column + 1) * y + x, 2 * x)
        at_corner = past_corner == 0
        leaving -= at_corner
        pairs = [
            (np.arange(len(xs)), np.zeros_like(xs)),  # Every target needs an entry, and cell 0 never blocks.
            (target[column > 0], index[column, entering][column > 0]),
            (target[entering != leaving], index[column, leaving][entering != leaving]),
            (target[at_corner], len(xs) + index[column, leaving][at_corner]),
        ]
        targets, blockers = map(np.concatenate, zip(*pairs, strict=True))
        order = np.argsort(targets, kind="stable")
        self.blockers = blockers[order]
        self.first_blocker = np.searchsorted(targets[order], np.arange(len(xs)))

    def fold(self, square: Grid) -> NDArray[np.uint8]:
        """One byte per cell of the octant, with one bit per octant. The viewer's own cell is cleared."""
        bits: NDArray[np.uint8] = np.packbits(square.take(self._in_square), axis=0, bitorder="little")[0]
        bits[0] = 0
        return bits

    def unfold(self, bits: NDArray[np.uint8]) -> Grid:
        square: Grid = bits.take(self._cell_at) & self._bits_at != 0
        return square


_tabulate = lru_cache(maxsize=16)(_Octant)
