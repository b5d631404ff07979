"""Grids of flags, such as the walk and sight grids."""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InvalidValue
from .geometry import Block, Cell, Point, Tiling

Grid = NDArray[np.bool_]
"""One flag per cell, indexed [row, col]."""

Levels = NDArray[np.uint8]
"""The height of the ground in each cell."""
MAX_LEVEL = 15

_Kind = TypeVar("_Kind", bound=np.generic)
_ROUND_ABOUT = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)]) * 0.005  # px


def read_only(array: NDArray[_Kind]) -> NDArray[_Kind]:
    """The same array, made safe to hand to another thread."""
    array.flags.writeable = False
    return array


def nearest(marked: Grid, cell: Cell) -> Cell:
    """The marked cell nearest to a cell. The cost follows the distance, not the grid's size.

    >>> nearest(np.eye(5, dtype=bool), (0, 4))
    (2, 2)
    """
    reach = 1
    while reach < 4 * max(marked.shape):
        block = Block.around(cell, reach, marked.shape)
        found = np.argwhere(marked[block]) + np.array([block.rows.start, block.cols.start])
        distances = np.hypot(*(found - cell).T)
        # One found in a corner of the block may be farther than one just outside it.
        if len(found) and distances.min() <= reach:
            row, col = found[distances.argmin()].tolist()
            return row, col
        reach *= 2
    raise InvalidValue("the grid has no marked cell")


def any_in_spans(marked: Grid, edges: NDArray[np.floating], axis: int) -> Grid:
    """Resample one axis: for each span between two edges, whether it overlaps a marked cell.

    >>> any_in_spans(np.array([False, True, False, False]), np.array([0, 1.5, 2, 4]), axis=0)
    array([ True,  True, False])
    """
    end = marked.shape[axis] - 1
    first = np.clip(np.floor(edges[:-1]), 0, end).astype(int)
    last = np.clip(np.ceil(edges[1:]) - 1, 0, end).astype(int)
    covered = marked[(slice(None),) * axis + (slice(last[-1] + 1),)]
    # A cell that straddles two spans is the last of one and the first of the next.
    result: Grid = np.logical_or.reduceat(covered, first, axis) | marked.take(last, axis)
    return result


def runs(flags: Grid) -> NDArray[np.intp]:
    """The start and stop of each run of marks along one row.

    >>> runs(np.array([True, True, False, True])).tolist()
    [[0, 2], [3, 4]]
    """
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def blocks(marked: Grid) -> list[Block]:
    """A few blocks that hold all the marked cells, cut apart along empty rows and then along empty columns."""
    bands = (slice(*rows) for rows in runs(np.any(marked, axis=1)).tolist())
    return [Block(band, slice(*cols)) for band in bands for cols in runs(np.any(marked[band], axis=0)).tolist()]


def label(marked: Grid) -> NDArray[np.int32]:
    """Give each area of marked cells that are joined by their sides a number of its own. The rest are 0.

    >>> label(np.array([[1, 0, 1], [1, 0, 1], [0, 1, 1]], bool)).tolist()
    [[1, 0, 2], [1, 0, 2], [0, 2, 2]]
    """
    starts = marked & np.diff(marked, axis=1, prepend=False)
    run = np.cumsum(starts, dtype=np.int32).reshape(marked.shape) * marked
    touching = marked[:-1] & marked[1:] & (starts[:-1] | starts[1:])
    above, below = run[:-1][touching], run[1:][touching]
    labels: NDArray[np.int32] = groups(int(np.count_nonzero(starts)) + 1, above, below)[run]
    return labels


def groups(count: int, these: NDArray[np.integer], those: NDArray[np.integer]) -> NDArray[np.int32]:
    """For each of so many things, the first that it is linked to, however indirectly, by some pairs.

    >>> groups(5, np.array([4, 3]), np.array([3, 1])).tolist()
    [0, 1, 2, 1, 1]
    """
    # Union-find, all at once: hang each root under a smaller one, and flatten the trees.
    root = np.arange(count, dtype=np.int32)
    while not np.array_equal(a := root[these], b := root[those]):
        np.minimum.at(root, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(flatter := root[root], root):
            root = flatter
    return root


def cells_at(points: ArrayLike, cell: int) -> NDArray[np.intp]:
    """The (row, col) under each (x, y), for cells of this side.

    >>> cells_at([(25, 5), (-1, 10)], 10).tolist()
    [[0, 2], [1, -1]]
    """
    cells: NDArray[np.intp] = (np.reshape(points, (-1, 2))[:, ::-1] // cell).astype(np.intp)
    return cells


def cells_along(start: Point, end: Point, cells: Tiling) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows and columns of the cells that a line passes through or grazes. They are joined by their sides."""
    a, b, (rows, cols) = np.divide(start, cells.tile), np.divide(end, cells.tile), cells.shape
    shares = [np.array([0.0, 1.0])]
    for begin, finish, count in zip(a, b, (cols, rows), strict=True):
        lines = np.arange(max(math.ceil(min(begin, finish)), 0), min(max(begin, finish), count + 1))
        shares.append((lines - begin) / (finish - begin))
    # A line enters a new cell only where it crosses the grid's lines, so look all round each crossing.
    points = a + np.concatenate(shares)[:, None, None] * (b - a) + _ROUND_ABOUT / cells.tile
    x, y = points.reshape(-1, 2).T
    on_grid = (x >= 0) & (x < cols) & (y >= 0) & (y < rows)
    return y[on_grid].astype(np.intp), x[on_grid].astype(np.intp)
