"""A map's chunks at every level of detail, and the index that gives each one's stamp."""

import math
import struct
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from .errors import Damaged
from .geometry import Rect, Size, Tiling
from .records import MAX_FILE_BYTES, Stamp

COARSEST_SIDE = 640  # px; halving stops once the whole map is this small

_ENTRY = struct.Struct("<8sI")


class Chunk(NamedTuple):
    row: int
    col: int
    level: int = 0
    """Each level has half the resolution of the one before."""

    @property
    def path(self) -> str:
        return f"z{self.level}/{self.row}/{self.col}.jpg" if self.level else f"{self.row}/{self.col}.jpg"


class Pyramid:
    """Chunks have the same size in pixels at every level, and so cover more of the map at each.

    >>> pyramid = Pyramid((5452, 4000), (500, 300))
    >>> [level.shape for level in pyramid.levels]
    [(14, 11), (7, 6), (4, 3), (2, 2), (1, 1)]
    >>> pyramid.rect(Chunk(3, 2, level=2)), pyramid.pixels(Chunk(3, 2, level=2))
    (Rect(x=4000, y=3600, width=1452, height=400), (363, 100))
    """

    def __init__(self, size: Size, chunk: Size) -> None:
        count = 1 + ((max(size) - 1) // COARSEST_SIDE).bit_length()
        self.levels = [Tiling(size, (chunk[0] << level, chunk[1] << level)) for level in range(count)]
        self.bounds = Rect(0, 0, *size)
        self._starts = list(accumulate((math.prod(level.shape) for level in self.levels), initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Chunk]:
        for level in range(len(self.levels)):
            yield from self.under(self.bounds, level)

    def number(self, chunk: Chunk) -> int:
        """Its place when chunks are listed level by level and row by row."""
        return self._starts[chunk.level] + chunk.row * self.levels[chunk.level].shape[1] + chunk.col

    def level_for(self, scale: float) -> int:
        """The level that best suits a screen with `scale` pixels per map pixel."""
        return min(max(round(-math.log2(scale)), 0), len(self.levels) - 1)

    def under(self, area: Rect, level: int) -> list[Chunk]:
        return [Chunk(row, col, level) for row, col in self.levels[level].under(area).cells()]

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


class ChunkIndex:
    """chunks.bin. It is read in place, so a large map takes no longer to open."""

    def __init__(self, content: bytes, pyramid: Pyramid) -> None:
        if len(content) != len(pyramid) * _ENTRY.size:
            raise Damaged(f"it should list {len(pyramid)} chunks")
        self._content, self._pyramid = content, pyramid

    def __getitem__(self, chunk: Chunk) -> Stamp:
        digest, size = _ENTRY.unpack_from(self._content, self._pyramid.number(chunk) * _ENTRY.size)
        return Stamp(digest.hex(), min(size, MAX_FILE_BYTES))

    @staticmethod
    def encode(stamps: Iterable[Stamp]) -> bytes:
        return b"".join(_ENTRY.pack(bytes.fromhex(stamp.hash), stamp.size) for stamp in stamps)
