"""The occluders near the view, as arrays.

Each is drawn as quads, and lit at nodes. A small one is one quad with one node. A large one is cut along a lattice,
and has a node at each crossing. One whose foot line slopes is cut too, so that each quad sorts by the line below it.
"""

from typing import NamedTuple

import numpy as np

from fogwalk_format.geometry import Point, Rect
from fogwalk_format.grids import Grid
from fogwalk_format.occluders import Item, Occluder

from .arrays import Boxes, Floats, Indices, boxes_of, clipped, overlapping, squares_under, starts
from .outlines import ANY, Outlines
from .pictures import Picture

LARGE = 512  # px; anything longer is lit part by part
STEP = 64  # px between the lattice's lines, at the first two levels
APART = 2**20  # px; with each foot line moved on by this much, one interpolation serves them all


class Quads(NamedTuple):
    owners: Indices
    boxes: Boxes
    feet: Floats
    nodes: Indices
    """Shaped (4, n): those at the top left, bottom left, top right and bottom right corners."""


class Stage:
    """The occluders come from back to front, and there is at least one."""

    def __init__(self, occluders: list[Occluder], pictures: dict[Item, Picture], level: int, bounds: Rect) -> None:
        self.occluders, self.level = occluders, level
        numbers: dict[Item, int] = {}
        self.picture_numbers = np.array([numbers.setdefault(each.item, len(numbers)) for each in occluders])
        self.pictures = [pictures[item] for item in numbers]
        self.outlines = Outlines([picture.outline for picture in self.pictures])
        self.is_front: Grid = np.array([item.is_mask for item in numbers])[self.picture_numbers]

        self.boxes = boxes_of([each.rect for each in occluders])
        self.feet = np.array([each.foot for each in occluders], float)
        ranks = np.array([each.rank for each in occluders])
        self.things = np.cumsum((np.diff(self.feet, prepend=0) != 0) | (np.diff(ranks, prepend=0) != 0))
        """A number for each occluder, which the pieces of one thing share."""
        self.has_base = np.array([bool(each.base) for each in occluders])
        points = np.array([(number, *point) for number, each in enumerate(occluders) for point in _line(each)], float)
        owners, xs, self._line_ys = points.T
        self._line_xs = xs + owners * APART
        everyone = np.arange(len(occluders))
        self.line_ends = xs[[owners.searchsorted(everyone), owners.searchsorted(everyone, "right") - 1]]

        is_piece = self.line_ends[0] < self.boxes[0]
        self.is_large = is_piece | ((self.boxes[2:] - self.boxes[:2]).max(axis=0) > LARGE)
        self.step = STEP << max(level - 1, 0)
        self._first_nodes = np.floor(self.boxes[:2] / self.step).astype(np.intp)
        last_nodes = np.ceil(self.boxes[2:] / self.step).astype(np.intp)
        self.node_shapes = (last_nodes - self._first_nodes) * self.is_large + 1
        """Shaped (2, n): how many nodes each has across, and down."""
        self.node_counts = self.node_shapes.prod(axis=0)
        self.node_starts = starts(self.node_counts)
        self.quads = self._cut(bounds)

    def foot_at(self, owners: Indices, xs: Floats) -> Floats:
        """The y of these occluders' foot lines, each at an x."""
        left, right = self.line_ends[:, owners]
        ys: Floats = np.interp(xs.clip(left, right) + owners * APART, self._line_xs, self._line_ys)
        return ys

    def touch(self, owners: Indices, boxes: Boxes, kind: int) -> Grid:
        """Whether each of these occluders has pixels of a kind in a box of the map."""
        return self.outlines.touch(self.picture_numbers[owners], boxes - self.boxes[[0, 1, 0, 1]][:, owners], kind)

    def show_in(self, owners: Indices, boxes: Boxes) -> Grid:
        """Whether each may colour any of a box, once it is filtered."""
        return self.touch(owners, boxes + np.array([[-1], [-1], [1], [1]]) * 2**self.level, ANY)

    def nodes_round(self, owners: Indices, cols: Indices, rows: Indices) -> Indices:
        """These occluders' nearest nodes to the four corners of squares of the lattice."""
        (first_col, first_row), (across, down) = self._first_nodes[:, owners], self.node_shapes[:, owners]
        cols = (cols - first_col + [[0], [0], [1], [1]]).clip(0, across - 1)
        rows = (rows - first_row + [[0], [1], [0], [1]]).clip(0, down - 1)
        nodes: Indices = self.node_starts[owners] + rows * across + cols
        return nodes

    def _cut(self, bounds: Rect) -> Quads:
        is_cut = self.is_large | self.has_base
        one_square = np.array([[0], [0], [1], [1]])
        owners, cols, rows = squares_under(np.where(is_cut, self.boxes, one_square), self.step)
        boxes, squares = self.boxes[:, owners], (np.array([cols, rows, cols, rows]) + one_square) * self.step
        pieces = np.vstack([np.maximum(boxes[:2], squares[:2]), np.minimum(boxes[2:], squares[2:])])
        boxes = np.where(is_cut[owners], pieces, boxes)

        kept = overlapping(boxes, bounds) & self.show_in(owners, boxes)
        owners, boxes = owners[kept], clipped(boxes[:, kept], bounds)
        feet = self.foot_at(owners, (boxes[0] + boxes[2]) / 2)
        return Quads(owners, boxes, feet, self.nodes_round(owners, cols[kept], rows[kept]))


def _line(occluder: Occluder) -> tuple[Point, ...]:
    return occluder.base or ((occluder.rect.x, occluder.foot), (occluder.rect.right, occluder.foot))
