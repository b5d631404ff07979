"""Grids of flags, such as the walk and sight grids."""

import numpy as np
from numpy.typing import NDArray

from ..errors import InvalidValue
from .geometry import Block, Cell

Grid = NDArray[np.bool_]
"""One flag per cell, indexed [row, col]."""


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
