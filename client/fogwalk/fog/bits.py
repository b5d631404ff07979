"""Flags packed into 32-bit words, in the three layouts that sight passes through.

- Rows, [viewer, word, row]: the square round each viewer, with a row's cells side by side in its words.
- Planes, [cell, group]: one cell of every viewer's square, with viewers side by side in each word.
- Tiles, [tile, row]: the map in squares of 32 by 32 cells.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from fogwalk_format.geometry import Block
from fogwalk_format.grids import Grid

Words = NDArray[np.uint32]
Indices = NDArray[np.intp]

WIDTH = 32
MARGIN = 160  # cells of padding round a grid: whole words, and more than any viewer's square sticks out
FEW_WORDS = 8000  # Up to this, planes are bytes made by unpacking: more work than `_transpose`, but fewer calls.

_LANE_BITS = np.uint64(1) << np.arange(8, dtype=np.uint64)
_LANE_MASKS = _LANE_BITS[:, None] * np.uint64(0x0101010101010101)
_SWAPS = [(step, np.uint32(step), np.uint32(0xFFFFFFFF // (2**step + 1))) for step in (16, 8, 4, 2, 1)]


def pack(flags: Grid) -> Words:
    """Pack a last axis of 32 flags into one word."""
    return np.packbits(flags.reshape(-1), bitorder="little").view("<u4").reshape(flags.shape[:-1])


def unpack(words: Words) -> Grid:
    return np.unpackbits(words.reshape(-1).view(np.uint8), bitorder="little").view(bool).reshape(*words.shape, WIDTH)


def padded_tiles(shape: tuple[int, ...]) -> tuple[int, int]:
    """The rows and columns of tiles that hold a grid with its margin."""
    return -(-(shape[0] + 2 * MARGIN) // WIDTH), -(-(shape[1] + 2 * MARGIN) // WIDTH)


class PackedGrids:
    """A stack of grids, from which the squares round many viewers can be cut at once."""

    def __init__(self, count: int, shape: tuple[int, ...]) -> None:
        rows, cols = padded_tiles(shape)
        self._words: Words = np.zeros((count, cols, rows * WIDTH), np.uint32)  # A column of words is contiguous.
        self._windows: dict[tuple[int, int], Words] = {}

    @staticmethod
    def aligned(block: Block, shape: tuple[int, ...]) -> Block:
        """The block, widened to whole words."""
        start, stop = block.cols.start // WIDTH * WIDTH, -(-block.cols.stop // WIDTH) * WIDTH
        return Block(block.rows, slice(start, min(stop, shape[1])))

    def write(self, index: int, block: Block, flags: Grid) -> None:
        """The block must be aligned."""
        words = pack(np.pad(flags, [(0, 0), (0, -flags.shape[1] % WIDTH)]).reshape(len(flags), -1, WIDTH)).T
        first, top = (block.cols.start + MARGIN) // WIDTH, block.rows.start + MARGIN
        self._words[index, first : first + len(words), top : top + len(flags)] = words

    def tiles(self, index: int) -> Words:
        words: Words = self._words[index]
        return words.reshape(len(words), -1, WIDTH).swapaxes(0, 1).reshape(-1, WIDTH)

    def rows(self, which: Indices | int, corners: Indices, words: int, side: int) -> Words:
        """The squares with these top left corners, which count from the margin's."""
        if (words, side) not in self._windows:
            self._windows[words, side] = sliding_window_view(self._words, (words + 1, side), (1, 2))
        cut: Words = self._windows[words, side][which, corners[1] // WIDTH, corners[0]]
        shift = _shifts(corners)
        return cut[:, :-1] >> shift | cut[:, 1:] << WIDTH - shift


def to_planes(rows: Words) -> NDArray[Any]:
    """Cells come in the order [bit, word, row]."""
    lanes = 8 if rows.size <= FEW_WORDS else WIDTH
    groups = -(-len(rows) // lanes)
    padded = np.zeros((lanes, groups, rows[0].size), np.uint32)
    padded.reshape(-1, *rows.shape[1:])[: len(rows)] = rows
    if lanes == WIDTH:
        return _transpose(padded.swapaxes(1, 2).copy()).reshape(-1, groups)
    merged: NDArray[np.uint64] = _LANE_BITS @ unpack(padded).reshape(lanes, -1).view(np.uint64)
    return merged.view(np.uint8).reshape(groups, -1, WIDTH).T.reshape(-1, groups)


def to_rows(planes: NDArray[Any], shape: tuple[int, ...]) -> Words:
    by_bit = planes.reshape(WIDTH, -1, planes.shape[1])
    if planes.dtype == np.uint32:
        lanes = _transpose(by_bit).swapaxes(1, 2)
    else:
        split = by_bit.T.ravel().view(np.uint64) & _LANE_MASKS
        lanes = np.packbits(split.view(np.uint8), bitorder="little").view(np.uint32)
    return lanes.reshape(-1, *shape[1:])[: shape[0]]


def to_tiles(rows: Words, corners: Indices) -> Words:
    """Shift each square onto the tiles that it covers, as [viewer, column of tiles, row of tiles, row]."""
    count, words, side = rows.shape
    shift = _shifts(corners)
    shifted = np.zeros((count, words + 1, side), np.uint32)
    np.left_shift(rows, shift, out=shifted[:, :-1])
    shifted[:, 1:] |= rows >> WIDTH - shift
    tiles = np.zeros((count, words + 1, (words + 1) * WIDTH), np.uint32)
    by_viewer, by_column, by_row = tiles.strides
    by_offset: Words = np.ndarray(
        (count, WIDTH, words + 1, side), np.uint32, tiles, 0, (by_viewer, by_row, by_column, by_row)
    )
    by_offset[np.arange(count), corners[0] % WIDTH] = shifted
    return tiles.reshape(count, words + 1, words + 1, WIDTH)


def any_set(tiles: Words) -> Grid:
    """Whether each tile has a flag set. This is ten times as fast as `any` along so short an axis."""
    halves = (tiles.view(np.uint64) != 0).view(np.uint64)
    marked: Grid = (halves[..., 0] | halves[..., 1]) != 0
    return marked


def _shifts(corners: Indices) -> Words:
    return (corners[1, :, None, None] % WIDTH).astype(np.uint32)


def _transpose(words: Words) -> Words:
    """Exchange the first axis, of 32, with the bits of the words: swap halves, then quarters, and so on."""
    for step, shift, mask in _SWAPS:
        pairs = words.reshape(WIDTH // (2 * step), 2, -1)
        low, high = pairs[:, 0], pairs[:, 1]
        swapped = low >> shift
        swapped ^= high
        swapped &= mask
        high ^= swapped
        swapped <<= shift
        low ^= swapped
    return words
