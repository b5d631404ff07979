"""Which standing tiles make one thing, and so share a foot.

.###.      A small patch of tiles whose art touches is one thing, such as a tree, if no column of it has a gap.
.###.
..#..

###a###    In any other patch, such as a fence round a yard or a wood, each run down a column stands on its
b.....c    lowest tile. Runs that end side by side are joined, so that a long house is whole.
b##d##c
"""

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.grids import Grid, groups

from .cells import Cells, Integers

SMALL = 8  # cells a side
HIGHEST = 12  # cells; a longer run is a wall that leads away
LONGEST = 16  # cells of a row that is one tile high, such as a fence, that fade together


def fringe_things(cells: Cells, boxes: Integers, is_tall: Grid) -> Integers:
    """For each tile, the index of the first of its thing. A tile that is higher than its cell bears no other."""
    cols, rows, count = cells.cols, cells.rows, len(boxes)
    left, right = _touching(cells, boxes, 1, 0)
    upper, lower = _touching(cells, boxes, 0, 1)
    upper, lower = upper[~is_tall[lower]], lower[~is_tall[lower]]
    patches, runs = groups(count, np.append(left, upper), np.append(right, lower)), groups(count, upper, lower)

    width, height = (_most(axis, patches) + _most(-axis, patches) + 1 for axis in (cols, rows))
    run_count = np.bincount(patches[runs == np.arange(count)], minlength=count)[patches]
    is_one_thing = (np.maximum(width, height) <= SMALL) & (run_count == width)

    storey = (_most(rows, runs) - rows) // HIGHEST
    is_borne = is_one_thing[upper] | (storey[upper] == storey[lower])
    runs = groups(count, upper[is_borne], lower[is_borne])
    foot_row = _most(rows, runs)
    is_break = (np.bincount(runs, minlength=count)[runs[right]] == 1) & (cols[right] % LONGEST == 0)
    is_joined = is_one_thing[left] | ((foot_row[left] == foot_row[right]) & ~is_break)
    these, those = np.append(upper[is_borne], left[is_joined]), np.append(lower[is_borne], right[is_joined])
    return groups(count, these, those).astype(np.int64)


def _touching(cells: Cells, boxes: Integers, across: int, down: int) -> tuple[Integers, Integers]:
    """The pairs of tiles that are this far apart, and whose art meets."""
    places = cells.rows * 2**32 + cells.cols
    _, those, these = np.intersect1d(places, places + down * 2**32 + across, return_indices=True)
    meet = (boxes[these, :2] <= boxes[those, 2:]).all(axis=1) & (boxes[those, :2] <= boxes[these, 2:]).all(axis=1)
    return these[meet], those[meet]


def _most(values: Integers, group: NDArray[np.integer]) -> Integers:
    """For each value, the largest in its group."""
    most = values.copy()
    np.maximum.at(most, group, values)
    return most.take(group)
