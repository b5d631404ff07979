"""Arrays over a picture, indexed [y, x]: colours, noise, blurs and distances."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyvips
from numpy.typing import ArrayLike, NDArray
from PIL import Image

Array = NDArray[Any]
Point = tuple[int, int]
Box = tuple[int, int, int, int]

COARSE = 4  # distances vary slowly, so they are measured at every fourth pixel
REACH = 400  # and no farther than this


def rgb(colour: int) -> Array:
    return np.array([colour >> 16, colour >> 8 & 255, colour & 255], np.float32) / 255


def ramp(value: Array, stops: dict[float, int]) -> Array:
    """The colour of each value on a gradient, given as {value: colour} in rising order."""
    channels = np.array([rgb(colour) for colour in stops.values()]).T
    return np.stack([np.interp(value, list(stops), c).astype(np.float32) for c in channels], axis=-1)


def fade(value: Array, zero_at: float, one_at: float) -> Array:
    return np.asarray(np.clip((value - zero_at) / (one_at - zero_at), 0, 1), np.float32)


def unit(vectors: ArrayLike) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def blur(field: Array, sigma: float) -> Array:
    image = pyvips.Image.new_from_array(field.astype(np.float32))
    return np.asarray(image.gaussblur(sigma, precision="float", min_ampl=0.03).numpy())


def grow(mask: Array, pixels: int) -> Array:
    return blur(mask, pixels * 0.7) > 0.07


def resize(field: Array, width: int, height: int) -> Array:
    image = Image.fromarray(field.astype(np.float32))
    return np.array(image.resize((width, height), Image.Resampling.BICUBIC))


def picture(colours: Array) -> Image.Image:
    return Image.fromarray((colours.clip(0, 1) * 255 + 0.5).astype(np.uint8))


def spline(points: Sequence[Point], steps: int = 8) -> Array:
    """A Catmull-Rom curve through the points."""
    knots = np.array([points[0], *points, points[-1]], float)
    basis = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    weights = np.vander(np.arange(steps) / steps, 4, increasing=True) @ basis
    return np.vstack([*(weights @ knots[i : i + 4] for i in range(len(points) - 1)), knots[-1]])


class Fields:
    """Makes fields of one size from one seed."""

    def __init__(self, width: int, height: int, seed: int) -> None:
        self.width, self.height = width, height
        self.rng = np.random.default_rng(seed)
        self._x, self._y = np.meshgrid(*(np.arange(COARSE / 2, n, COARSE) for n in (width, height)))

    def noise(self, size: float, octaves: int = 1, stretch: float = 1.4) -> Array:
        """Smooth noise, mostly within -2..2. Its blobs are wider than tall, as the ground is seen aslant."""
        field = np.zeros((1, 1))
        for octave in range(octaves):
            columns, rows = (int(n * 2**octave / size) + 2 for n in (self.width / stretch, self.height))
            field = resize(field, columns, rows) + self.rng.normal(0, 0.5**octave, (rows, columns))
        return resize(field, self.width, self.height)

    def boxes(self, *boxes: Box) -> Array:
        mask = np.zeros((self.height, self.width), bool)
        for x, y, width, height in boxes:
            mask[y : y + height, x : x + width] = True
        return mask

    def to_curves(self, curves: Iterable[Sequence[Point]]) -> Array:
        """Distance to the nearest of some splines."""
        nearest = np.full(self._x.shape, float(REACH))
        for a, b in (segment for curve in curves for segment in pairwise(spline(curve))):
            left, top = ((np.minimum(a, b) - REACH).clip(0) // COARSE).astype(int)
            right, bottom = ((np.maximum(a, b) + REACH) // COARSE).astype(int)
            near = np.s_[top:bottom, left:right]
            x, y, (dx, dy) = self._x[near] - a[0], self._y[near] - a[1], b - a
            along = ((x * dx + y * dy) / (dx * dx + dy * dy)).clip(0, 1)
            nearest[near] = np.minimum(nearest[near], np.hypot(x - along * dx, y - along * dy))
        return resize(nearest, self.width, self.height)

    def to_ovals(self, ovals: Iterable[Box]) -> Array:
        """Rough distance to the nearest of some ovals (x, y, x radius, y radius); negative inside."""
        each = [(np.hypot((self._x - x) / a, (self._y - y) / b) - 1) * min(a, b) for x, y, a, b in ovals]
        return resize(np.min(each, axis=0), self.width, self.height)
