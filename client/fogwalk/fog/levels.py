"""What is known of a part of the map, at a level of detail. A cell of level n is 2**n cells of the map a side."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Block
from fogwalk_format.grids import Grid

from .bits import WIDTH, Words, unpack_tiles
from .known import Known
from .spreading import where

COARSEST = 5  # A cell is then a tile.
STRICT = 2  # Up to this level, one cell of a hidden room keeps a whole cell black. Above it, streets would vanish.
FULL = 255

Shares = NDArray[np.uint8]
"""From 0 to FULL."""


class Summary(NamedTuple):
    solid: Grid
    explored: Shares
    visible: Shares
    """As a share of what is explored."""


def shape_at(level: int, shape: tuple[int, int]) -> tuple[int, int]:
    return Block.whole(shape).scaled(2**-level).shape


class Level:
    """A block of one level's cells. Only the tiles that have changed are summed up again."""

    def __init__(self, known: Known, level: int, block: Block) -> None:
        self._known, self._level = known, level
        across = WIDTH >> level
        self._tiles = block.scaled(1 / across)
        self._wanted = block.within(self._tiles.scaled(across))
        rows, cols = self._tiles.shape
        self._cells = np.zeros((3, rows * across, cols * across), np.uint8)
        self._cells[0] = True
        self._by_tile = self._cells.view(f"V{across}").reshape(3, rows, across, cols)
        """A tile's row is one element, and so moves far faster."""
        self._revision = -1

    @property
    def has_changed(self) -> bool:
        if self._revision < self._known.revision and not self._known.changed_since(self._revision, self._tiles).any():
            self._revision = self._known.revision
        return self._revision < self._known.revision

    def read(self) -> Summary:
        known, (top, left) = self._known, (span.start for span in self._tiles)
        stale = known.changed_since(max(self._revision, 0), self._tiles)
        self._revision = known.revision
        if self._level == 0:
            layers = map(unpack_tiles, known.words(*np.ogrid[self._tiles]))
            floor, explored, visible = (layer[self._wanted] for layer in layers)
            return Summary(~floor, where(explored, FULL), where(visible, FULL))

        rows, cols = stale.nonzero()
        for kept, layer in zip(
            self._by_tile, _summed_up(known.words(rows + top, cols + left), self._level), strict=True
        ):
            kept[rows, :, cols] = np.stack(list(layer), axis=2).view(kept.dtype)[..., 0]
        solid, explored, visible = self._cells[:, *self._wanted]
        return Summary(solid.view(bool), explored, visible)


def _summed_up(words: Words, level: int) -> Summary:
    """Of some tiles, each as [column, tile, row]."""
    floor, explored, visible = words
    hidden = floor & ~explored
    unknown, ever, now = (_counts(layer, level) for layer in (hidden, explored, visible))
    shares = ever * np.float32(FULL) / np.maximum(ever + unknown, 1)
    if level <= STRICT:
        # Hidden floor that joins explored floor is only the fog's edge. Any other may be a room.
        in_the_open = floor & explored
        for _ in range(2 * (2**level - 1)):  # From corner to corner of a cell.
            in_the_open |= hidden & _beside(in_the_open)
        shares *= _counts(hidden & ~in_the_open, level) == 0
    in_sight = now * np.float32(FULL) / np.maximum(ever, 1)
    return Summary(_counts(floor, level) == 0, shares.astype(np.uint8), in_sight.astype(np.uint8))


def _beside(tiles: Words) -> Words:
    """The cells that share a side with a marked one of the same tile."""
    beside: Words = np.left_shift(tiles, 1)
    beside |= np.right_shift(tiles, 1)
    beside[:, 1:] |= tiles[:, :-1]
    beside[:, :-1] |= tiles[:, 1:]
    return beside


def _counts(tiles: Words, level: int) -> NDArray[np.uint16]:
    """How many flags are set in each cell of a level, as [column, tile, row]."""
    two_rows = tiles.view(np.uint64).ravel()
    counts: NDArray[np.uint16] = np.bitwise_count(two_rows & _column_masks(level)).ravel().astype(np.uint16)
    for _ in range(level - 1):
        counts = counts[::2] + counts[1::2]
    return counts.reshape(WIDTH >> level, len(tiles), WIDTH >> level)


@cache
def _column_masks(level: int) -> NDArray[np.uint64]:
    side = 2**level
    return np.array([[(2**side - 1 << left) * (1 + 2**WIDTH)] for left in range(0, WIDTH, side)], np.uint64)
