"""The view cut into squares, so that each pass covers only those where it has work to do."""

import math

import numpy as np

from fogwalk_format.geometry import Rect
from fogwalk_format.grids import Grid, any_in_spans

from ..world import Camera
from .arrays import Boxes, Indices, clipped, squares_under

SIDE = 32  # window units


class ScreenSquares:
    def __init__(self, camera: Camera) -> None:
        self.view = view = camera.view
        self.side = round(SIDE * camera.screen.density) / camera.scale
        """In map pixels."""
        self._xs = view.x + self.side * np.arange(math.ceil(view.width / self.side) + 1)
        self._ys = view.y + self.side * np.arange(math.ceil(view.height / self.side) + 1)
        self.shape = len(self._ys) - 1, len(self._xs) - 1

    def under(self, boxes: Boxes, among: Grid) -> tuple[Indices, Indices, Indices]:
        """For each of the marked squares that each box touches: the box, and the square's row and column."""
        corner = np.array([self.view[:2] * 2]).T
        owners, cols, rows = squares_under(clipped(boxes, self.view) - corner, self.side)
        rows, cols = np.minimum(rows, self.shape[0] - 1), np.minimum(cols, self.shape[1] - 1)
        kept = among[rows, cols]
        return owners[kept], rows[kept], cols[kept]

    def boxes(self, rows: Indices, cols: Indices) -> Boxes:
        return np.array([self._xs[cols], self._ys[rows], self._xs[cols + 1], self._ys[rows + 1]])

    def over(self, marked: Grid, first: Rect) -> Grid:
        """The squares that touch a marked cell of another grid, given where its first cell lies."""
        rows = any_in_spans(marked, (self._ys - first.y) / first.height, axis=0)
        return any_in_spans(rows, (self._xs - first.x) / first.width, axis=1)

    def strips(self, marked: Grid) -> Boxes:
        """A box for each run of marked squares along a row."""
        padded = np.zeros((self.shape[0], self.shape[1] + 2), bool)
        padded[:, 1:-1] = marked
        rows, cols = np.nonzero(padded[:, 1:] != padded[:, :-1])
        return np.array([self._xs[cols[::2]], self._ys[rows[::2]], self._xs[cols[1::2]], self._ys[rows[::2] + 1]])
