"""The texels of a picture of fog, which covers little more than the view, as finely as the zoom calls for.

A texel is centred on a corner of the cells, and is lit only if all four cells round it are. Filtering
then brings the light to nothing exactly at the edge of an unlit cell, at any zoom:

    cells     |  floor  |  door   | hidden  |
    texels    1    1    1    1    0    0    0

Each level's texels lie on those of the finer ones, and none depends on where the view is.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Block, Rect
from fogwalk_format.grids import Grid

from .known import Known
from .levels import COARSEST, shape_at
from .light import Light

FINEST = 5  # px a texel, though a cell has two at least
HALF = 0.5 + 1 / 512  # of a texel. Filters round their weights down, which would let a trace of light past an edge.
SLACK = 12  # texels round the view, so that a picture lasts for many frames of panning


def level_for(cell_size: int, least: float) -> int:
    """The finest level whose texels are `least` px or more, if there is one. Below 0, a cell has several."""
    finest = min(math.ceil(math.log2(FINEST / cell_size)), -1)
    return min(max(math.ceil(math.log2(least / cell_size)), finest), COARSEST)


class Lattice(NamedTuple):
    level: int
    texel: float
    """Its side in px."""
    block: Block
    """Texel (0, 0) is centred on the map's top left corner."""

    @classmethod
    def over(cls, area: Rect, known: Known, level: int) -> Self:
        texel = known.cell_size * 2.0**level
        rows = slice(int(area.y / texel), math.ceil(area.bottom / texel) + 1)
        cols = slice(int(area.x / texel), math.ceil(area.right / texel) + 1)
        height, width = shape_at(level, known.shape)
        return cls(level, texel, Block(rows, cols).grown(SLACK, (height + 1, width + 1)))

    @property
    def extent(self) -> Rect:
        """Where its texture lies on the map."""
        (rows, cols), (height, width) = self.block, self.block.shape
        return Rect(*(each * self.texel for each in (cols.start - HALF, rows.start - HALF, width, height)))

    @property
    def first_square(self) -> Rect:
        """The square between its first four texels."""
        rows, cols = self.block
        return Rect(cols.start * self.texel, rows.start * self.texel, self.texel, self.texel)

    def covers(self, area: Rect) -> bool:
        return self.extent.grown(-0.49 * self.texel).holds(area)


class Patches(NamedTuple):
    """What a picture shows on each patch of a grid, erring towards both."""

    first: Rect
    fogged: Grid
    see_through: Grid


class Squares:
    """The light on the squares between a lattice's texels, and on `margin` more all round."""

    def __init__(self, known: Known, lattice: Lattice, margin: int, softness: float) -> None:
        level, finer = max(lattice.level, 0), max(-lattice.level, 0)
        spans = (slice(span.start - 1 - margin, span.stop + margin) for span in lattice.block)
        squares, self._repeats = Block(*spans), 2**finer
        cells = Block(*(slice(span.start >> finer, (span.stop - 1 >> finer) + 1) for span in squares))
        self.block = cells.grown(0, shape_at(level, known.shape))
        """The cells that the light is of."""
        self.light = Light(known, level, self.block, softness)
        self._off_map = [(a.start - b.start, b.stop - a.stop) for a, b in zip(self.block, cells, strict=True)]
        self._wanted = squares.within(Block(*(slice(span.start << finer, span.stop << finer) for span in cells)))

    def of(self, cells: NDArray[Any]) -> NDArray[Any]:
        """One of the light's arrays, square by square. The map's edge is repeated beyond it."""
        if any(map(any, self._off_map)):
            cells = np.pad(cells, self._off_map, "edge")
        if self._repeats > 1:
            cells = cells.repeat(self._repeats, axis=1).repeat(self._repeats, axis=0)
        return cells[self._wanted]


def all_round(squares: Grid) -> Grid:
    """For each corner between squares, whether all four are marked."""
    pairs = squares[:-1] & squares[1:]
    return pairs[:, :-1] & pairs[:, 1:]


def rounded(lit: Grid) -> NDArray[np.float32]:
    """1 where lit, but less on outer corners, to take the steps out of a slant. It is 1 smaller all round."""
    flags = lit.view(np.uint8)
    sums = flags[:-2] + flags[1:-1] + flags[2:]
    sums = (sums[:, :-2] + sums[:, 1:-1] + sums[:, 2:]).clip(0, 6) * flags[1:-1, 1:-1]
    shares: NDArray[np.float32] = sums * sums * sums * np.float32(6**-3)
    return shares
