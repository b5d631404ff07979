"""Roughly where a picture has pixels."""

import math

import numpy as np

from fogwalk_format.geometry import Size
from fogwalk_format.grids import Grid
from fogwalk_format.pictures import Pixels

from .arrays import Boxes, Floats, Indices, counted, starts

GRAIN = 4  # px
MAX_GRAINS = 128  # along a side
OPAQUE = 128  # of 255
ANY, SOLID = 0, 1


class Outline:
    """Of a picture, or of a swatch, that is shown at `size`."""

    def __init__(self, pixels: Pixels, size: Size) -> None:
        step = max(max(GRAIN, math.ceil(max(size) / MAX_GRAINS)) * len(pixels) // size[1], 1)
        alpha = np.maximum.reduceat(pixels[..., 3], range(0, pixels.shape[0], step), axis=0)
        alpha = np.maximum.reduceat(alpha, range(0, pixels.shape[1], step), axis=1)
        rows, cols = alpha.shape
        self.grain = step * size[0] / pixels.shape[1], step * size[1] / pixels.shape[0]
        self.sums = np.zeros((rows + 1, cols + 1, 2), np.int16)
        """How many grains above and to the left have ANY pixel, and how many a SOLID one."""
        self.sums[1:, 1:] = np.dstack([alpha > 0, alpha >= OPAQUE]).cumsum(axis=0).cumsum(axis=1)
        body = alpha >= min(OPAQUE, alpha.max())  # Glass too stands on something.
        self.bottoms = np.minimum((rows - body[::-1].argmax(axis=0)) * self.grain[1], size[1]) * body.any(axis=0)
        """How far down each column reaches, in px."""


class Outlines:
    """Several, to be asked together. Coordinates count from each picture's corner."""

    def __init__(self, outlines: list[Outline]) -> None:
        self._grains = np.array([each.grain * 2 for each in outlines]).T
        self._counts = np.array([each.sums.shape[1::-1] * 2 for each in outlines]).T - 1
        self._sums = np.concatenate([each.sums.reshape(-1, 2) for each in outlines])
        self._sum_starts = starts((self._counts[0] + 1) * (self._counts[1] + 1))
        self._bottoms = np.concatenate([each.bottoms for each in outlines])
        self.lowest: Floats = np.array([each.bottoms.max() for each in outlines])

    def touch(self, numbers: Indices, boxes: Boxes, kind: int) -> Grid:
        """Whether each box has pixels of a kind in it."""
        grains, counts = boxes / self._grains[:, numbers], self._counts[:, numbers]
        grains[2:] = np.ceil(grains[2:])
        left, top, right, bottom = np.minimum(np.maximum(grains, 0), counts).astype(np.intp)
        above, below = self._sum_starts[numbers] + (top, bottom) * (counts[0] + 1)
        sums = self._sums[:, kind]
        found: Grid = sums[below + right] - sums[below + left] > sums[above + right] - sums[above + left]
        return found

    def columns(self, numbers: Indices) -> tuple[Indices, Floats, Floats]:
        """For each column of each: whose it is, its middle, and how far down it reaches."""
        owners, steps = counted(self._counts[0, numbers])
        number = numbers[owners]
        return owners, (steps + 0.5) * self._grains[0, number], self._bottoms[starts(self._counts[0])[number] + steps]
