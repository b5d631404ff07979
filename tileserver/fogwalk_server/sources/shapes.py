"""Lines and polygons as a grid of cells."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from fogwalk_format.geometry import Point, Rect, Tiling
from fogwalk_format.grids import Grid, cells_along


class Outline(NamedTuple):
    points: Sequence[Point]
    filled: bool = False


def rasterise(shapes: Iterable[Rect | Outline], cells: Tiling) -> Grid:
    """Mark every cell that a shape touches. A slanted line leaves no gap between its cells' corners."""
    marked, cell = np.zeros(cells.shape, bool), cells.tile[0]
    insides = Image.new("1", cells.shape[::-1])
    for shape in shapes:
        if isinstance(shape, Rect):
            marked[cells.under(shape)] = True
            continue
        points = [*shape.points, *shape.points[: shape.filled]]
        for start, end in pairwise(points):
            marked[cells_along(start, end, cells)] = True
        if shape.filled and len(points) > 3:
            ImageDraw.Draw(insides).polygon([(x / cell, y / cell) for x, y in points], 1)
    marked |= np.asarray(insides)
    return marked
