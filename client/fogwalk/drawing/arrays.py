"""Many rectangles at once."""

from collections.abc import Collection
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Rect
from fogwalk_format.grids import Grid

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]
Boxes = Floats
"""Shaped (4, n): the left, top, right and bottom edges."""


def boxes_of(rects: Collection[Rect]) -> Boxes:
    boxes = np.fromiter(chain.from_iterable(rects), float, 4 * len(rects)).reshape(-1, 4).T.copy()
    boxes[2:] += boxes[:2]
    return boxes


def overlapping(boxes: Boxes, area: Rect) -> Grid:
    left, top, right, bottom = boxes
    overlap: Grid = (left < area.right) & (right > area.x) & (top < area.bottom) & (bottom > area.y)
    return overlap


def clipped(boxes: Boxes, area: Rect) -> Boxes:
    low, high = np.array([(area.x, area.y) * 2, (area.right, area.bottom) * 2])[..., None]
    inside: Boxes = np.minimum(np.maximum(boxes, low), high)
    return inside


def starts(counts: Indices) -> Indices:
    firsts: Indices = counts.cumsum() - counts
    return firsts


def counted(counts: Indices) -> tuple[Indices, Indices]:
    """Count up to each number in turn. Returns whose each step is, and the steps.

    >>> [each.tolist() for each in counted(np.array([2, 0, 3]))]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) - starts(counts)[owners]


def squares_under(boxes: Boxes, side: float) -> tuple[Indices, Indices, Indices]:
    """For each square of a lattice that each box touches: the box, and the square's column and row."""
    first = np.floor(boxes[:2] / side).astype(np.intp)
    across, down = np.maximum(np.ceil(boxes[2:] / side).astype(np.intp) - first, 0)
    owners, steps = counted(across * down)
    rows, cols = np.divmod(steps, across[owners])
    return owners, cols + first[0, owners], rows + first[1, owners]


def neighbours(these: Boxes, those: Boxes, side: float) -> tuple[Indices, Indices]:
    """The pairs of boxes that overlap, some more than once. Only those that share a square are compared."""
    owners, cols, rows = squares_under(these, side)
    others, other_cols, other_rows = squares_under(those, side)
    squares, other_squares = (rows << 20) + cols, (other_rows << 20) + other_cols
    order = squares.argsort()
    squares, owners = squares[order], owners[order]
    first, stop = squares.searchsorted(other_squares), squares.searchsorted(other_squares, "right")
    matches, steps = counted(stop - first)
    ours, theirs = owners[first[matches] + steps], others[matches]
    a, b = these.take(ours, axis=1), those.take(theirs, axis=1)
    overlap = (a[0] < b[2]) & (b[0] < a[2]) & (a[1] < b[3]) & (b[1] < a[3])
    return ours[overlap], theirs[overlap]
