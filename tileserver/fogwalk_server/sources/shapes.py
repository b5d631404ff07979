"""Lines and polygons as a grid of cells.

A walker steps from the middle of one cell to the middle of the next, so a shape matters only where it gets in the way
of that. A cell is marked if its middle is inside a shape. Where a shape is too thin to hold either end of a step that
it crosses, the nearer end is marked:

    +---+---+---+
    | . | #|| . |     The line is between two middles, and marks the nearer.
    +---+---+---+     The box grazes the middle cell of the row below, and leaves it free.
    |[#  ]. | . |
    +---+---+---+
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fogwalk_format.geometry import Rect, Tiling
from fogwalk_format.grids import Grid

OVERSHOOT = 0.25  # cells by which a line is lengthened at each end, to close the hairline gaps between walls
NUDGE = (1.41e-5, 1.73e-5)  # cells, so that no edge passes exactly through a middle

Points = NDArray[np.float64]
"""Shaped (n, 2)."""
_Indices = NDArray[np.intp]


class Outline(NamedTuple):
    points: Points
    filled: bool = True
    copies: Points = np.zeros((1, 2))
    """It is repeated at each of these offsets."""

    @classmethod
    def through(cls, points: ArrayLike, *, filled: bool) -> Self:
        return cls(np.reshape(np.asarray(points, float), (-1, 2)), filled)

    @classmethod
    def box(cls, x: float, y: float, width: float, height: float) -> Self:
        return cls.through([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], filled=True)

    @property
    def bounds(self) -> Rect:
        return Rect.around(self.points.tolist())


def rasterise(shapes: Iterable[Outline], cells: Tiling) -> Grid:
    rims, lines, specks = [np.empty((0, 2, 2))], [np.empty((0, 2, 2))], [np.empty((0, 2))]
    for points, filled, copies in shapes:
        if len(points) < 2:
            continue
        # From here on, the middles of the cells are at whole numbers.
        points, copies = points / cells.tile - 0.5 + NUDGE, copies / cells.tile
        if (np.ptp(points, axis=0) < 1).all():
            specks.append(points.mean(axis=0) + copies)
        edges = _rim(points) if filled else _line(points)
        (rims if filled else lines).append((edges + copies[:, None, None]).reshape(-1, 2, 2))

    all_rims, all_lines = (_to_the_edge(np.concatenate(edges), cells) for edges in (rims, lines))
    marked = _insides(all_rims, cells.shape)
    _block_steps(all_rims, marked)
    thin = marked.copy()
    _block_steps(all_lines, thin)
    marked |= _without_corner_gaps(thin & ~marked)
    cols, rows = np.floor(np.concatenate(specks) + 0.5).astype(np.intp).T
    on_grid = (rows >= 0) & (rows < marked.shape[0]) & (cols >= 0) & (cols < marked.shape[1])
    marked[rows[on_grid], cols[on_grid]] = True
    return marked


def _rim(points: Points) -> Points:
    """The edges of a polygon, always the same way round, so that overlapping polygons add up."""
    following = np.roll(points, -1, axis=0)
    area = np.sum(points[:, 0] * following[:, 1] - points[:, 1] * following[:, 0])
    return np.stack([points, following] if area < 0 else [following, points], axis=1)


def _line(points: Points) -> Points:
    edges = np.stack([points[:-1], points[1:]], axis=1)
    along = edges[:, 1] - edges[:, 0]
    along /= np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    edges[0, 0] -= OVERSHOOT * along[0]
    edges[-1, 1] += OVERSHOOT * along[-1]
    return edges


def _to_the_edge(edges: Points, cells: Tiling) -> Points:
    """The last cells may stick out of the map. What reaches the map's edge must reach theirs."""
    reaches = edges >= np.divide(cells.size, cells.tile) - 0.5
    return np.where(reaches, np.maximum(edges, np.subtract(cells.shape[::-1], 0.5)), edges)


def _crossings(edges: Points, rows: int) -> tuple[_Indices, Points, NDArray[np.bool_]]:
    """Where edges cross the lines through the middles of the rows: the row, the x, and whether on the way down."""
    first, stop = np.ceil(np.sort(edges[..., 1], axis=1)).clip(0, rows).astype(np.intp).T
    counts = stop - first
    row = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts - first, counts)
    (x, y), (to_x, to_y) = np.repeat(edges, counts, axis=0).transpose(1, 2, 0)
    return row, x + (row - y) * (to_x - x) / (to_y - y), to_y > y


def _insides(rims: Points, shape: tuple[int, int]) -> Grid:
    row, x, is_entry = _crossings(rims, shape[0])
    depth = np.zeros((shape[0], shape[1] + 1), np.int16)
    np.add.at(depth, (row, np.ceil(x).clip(0, shape[1]).astype(np.intp)), np.where(is_entry, 1, -1).astype(np.int16))
    inside: Grid = np.cumsum(depth[:, :-1], axis=1, dtype=np.int16) != 0
    return inside


def _block_steps(edges: Points, marked: Grid) -> None:
    """Mark one end of each step that an edge crosses, unless an end is marked already."""
    for grid, turned in ((marked, edges), (marked.T, edges[..., ::-1])):
        rows, cols = grid.shape
        row, x, _ = _crossings(turned, rows)
        left = np.ceil(x).clip(-1, cols).astype(np.intp) - 1
        is_step = (left >= 0) & (left < cols - 1)
        row, x, left = row[is_step], x[is_step], left[is_step]
        is_open = ~grid[row, left] & ~grid[row, left + 1]
        # A thin polygon crosses a step twice, and counts as being half way between.
        steps, which = np.unique((row * cols + left)[is_open], return_inverse=True)
        middles = np.bincount(which, x[is_open]) / np.bincount(which)
        grid[steps // cols, np.floor(middles + 0.5).astype(np.intp)] = True


def _without_corner_gaps(thin: Grid) -> Grid:
    """Join by their sides the cells of a slanted line, so that nothing can be seen between their corners."""
    top_left, top_right, bottom_left, bottom_right = thin[:-1, :-1], thin[:-1, 1:], thin[1:, :-1], thin[1:, 1:]
    falls = top_left & bottom_right & ~top_right & ~bottom_left
    rises = top_right & bottom_left & ~top_left & ~bottom_right
    bottom_left |= falls
    bottom_right |= rises
    return thin
