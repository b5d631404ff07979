"""A map's chunks at every level of detail."""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from .geometry import Rect, Size, Tiling

COARSEST_SIDE = 640  # px; halving stops once the whole map is this small


class Chunk(NamedTuple):
    row: int
    col: int
    level: int = 0
    """Each level has half the resolution of the one before."""


class Pyramid:
    """Chunks have the same size in pixels at every level, and so cover more of the map at each.

    >>> pyramid = Pyramid((5452, 4000), (500, 300))
    >>> [level.shape for level in pyramid.levels]
    [(14, 11), (7, 6), (4, 3), (2, 2), (1, 1)]
    >>> pyramid.rect(Chunk(3, 2, level=2)), pyramid.pixels(Chunk(3, 2, level=2))
    (Rect(x=4000, y=3600, width=1452, height=400), (363, 100))
    """

    def __init__(self, size: Size, chunk: Size, *, pixel_art: bool = False) -> None:
        self.pixel_art = pixel_art
        count = 1 + ((max(size) - 1) // COARSEST_SIDE).bit_length()
        self.levels = [Tiling(size, (chunk[0] << level, chunk[1] << level)) for level in range(count)]
        self.bounds = Rect(0, 0, *size)
        self._starts = list(accumulate((math.prod(level.shape) for level in self.levels), initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Chunk]:
        for level in range(len(self.levels)):
            yield from self.under(self.bounds, level)

    def __contains__(self, chunk: Chunk) -> bool:
        if not 0 <= chunk.level < len(self.levels):
            return False
        rows, cols = self.levels[chunk.level].shape
        return 0 <= chunk.row < rows and 0 <= chunk.col < cols

    def path(self, chunk: Chunk) -> str:
        folder = f"z{chunk.level}/{chunk.row}" if chunk.level else chunk.row
        return f"{folder}/{chunk.col}.{'webp' if self.pixel_art else 'jpg'}"

    def number(self, chunk: Chunk) -> int:
        """Its place when chunks are listed level by level and row by row."""
        return self._starts[chunk.level] + chunk.row * self.levels[chunk.level].shape[1] + chunk.col

    def level_for(self, scale: float) -> int:
        """The level that best suits a screen with `scale` pixels per map pixel."""
        return min(max(round(-math.log2(scale)), 0), len(self.levels) - 1)

    def is_exact(self, enlargement: float) -> bool:
        """Whether pictures need no filtering, with so many screen pixels to each of their own."""
        return enlargement == 1 or (self.pixel_art and enlargement % 1 == 0)

    def under(self, area: Rect, level: int) -> list[Chunk]:
        return [Chunk(row, col, level) for row, col in self.levels[level].under(area).cells()]

    def starting_in(self, area: Rect) -> list[Chunk]:
        """The chunks whose top left corners lie in a part of the map, level by level and row by row."""
        chunks = []
        for level, (_, (width, height)) in enumerate(self.levels):
            rows = range(math.ceil(area.y / height), math.ceil(area.bottom / height))
            cols = range(math.ceil(area.x / width), math.ceil(area.right / width))
            chunks += [Chunk(row, col, level) for row in rows for col in cols]
        return chunks

    def shown(self, view: Rect, scale: float) -> list[Chunk]:
        """The chunks that a view is drawn from. When enlarging, filtering reaches a little beyond it."""
        level = self.level_for(scale)
        return self.under(view.grown(max(2**level - 1 / scale, 0) / 2), level)

    def rect(self, chunk: Chunk) -> Rect:
        """What it covers, in map pixels."""
        return self.levels[chunk.level].rect((chunk.row, chunk.col))

    def pixels(self, chunk: Chunk) -> Size:
        _, _, width, height = self.rect(chunk)
        return math.ceil(width / 2**chunk.level), math.ceil(height / 2**chunk.level)
