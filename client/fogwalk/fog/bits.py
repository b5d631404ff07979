"""Flags packed into 32-bit words, in the three layouts that sight passes through.

Take viewers A, B and C, and the square of cells round each. A box below is a word, and one operation
on it does the work of all its bits.

    Rows: a row of one square       Planes: one cell of all squares      Tiles: a row of 32x32 map cells
    [viewer, word, row]             [cell, group of viewers]             [tile, row]

    A  [a0 a1 a2]                   cell 0  [a0 b0 c0]                   [.. .. a0 a1] [a2 .. .. ..]
       [a3 a4 a5]    to_planes ->   cell 1  [a1 b1 c1]                   [.. .. a3 a4] [a5 .. .. ..]
    B  [b0 b1 b2]    <- to_rows     cell 2  [a2 b2 c2]                   [b0 b1 b2 ..] [.. .. .. ..]
       [b3 b4 b5]                   cell 3  [a3 b3 c3]                   [b3 b4 b5 ..] [.. .. .. ..]

Rows are cut from the map with a shift. Shadows are cast on planes, where "cell 1 hides cell 2" is one
OR for every viewer at once. Back in rows, `to_tiles` shifts each square to where it lies on the map.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from fogwalk_format.geometry import Block
from fogwalk_format.grids import Grid

from .arrays import Indices

Words = NDArray[np.uint32]
Planes = NDArray[np.unsignedinteger[Any]]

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
    flags = np.unpackbits(words.ravel().view(np.uint8), bitorder="little")
    return flags.view(bool).reshape(*words.shape, WIDTH)


def tiles_under(block: Block) -> Block:
    return block.scaled(1 / WIDTH)


def pack_tiles(flags: Grid) -> Words:
    """A grid as [row of tiles, column of tiles, row]. Tiles that stick out are filled with zeros."""
    rows, cols = (span.stop for span in tiles_under(Block.whole(flags.shape)))
    packed = np.packbits(flags, axis=1, bitorder="little")
    padded = np.zeros((rows * WIDTH, cols * WIDTH // 8), np.uint8)
    padded[Block.whole(packed.shape)] = packed
    return padded.view("<u4").reshape(rows, WIDTH, cols).swapaxes(1, 2)


def unpack_tiles(tiles: Words) -> Grid:
    """The reverse of `pack_tiles`."""
    rows, cols, _ = tiles.shape
    return unpack(tiles.swapaxes(1, 2)).reshape(rows * WIDTH, cols * WIDTH)


class PackedGrids:
    """A stack of grids, from which the squares round many viewers can be cut at once."""

    def __init__(self, count: int, shape: tuple[int, ...]) -> None:
        rows, cols = (side + 2 * MARGIN + WIDTH for side in shape)
        self._pairs = np.zeros((count, cols // WIDTH, rows), "<u8")
        """Each word with the one to its right, so that one shift cuts out any 32 cells. A column is contiguous."""
        self._windows: dict[int, NDArray[np.uint64]] = {}

    def write(self, index: int, block: Block, tiles: Words) -> None:
        """The tiles are as `pack_tiles` gives them, and the block is of their cells."""
        columns = tiles.swapaxes(0, 1).reshape(tiles.shape[1], -1)
        first, top = (block.cols.start + MARGIN) // WIDTH, block.rows.start + MARGIN
        halves = self._pairs[index, :, top : top + columns.shape[1]].view("<u4")
        halves[first : first + len(columns), ::2] = columns
        halves[first - 1 : first - 1 + len(columns), 1::2] = columns

    def rows(self, which: Indices | int, corners: Indices, side: int) -> Words:
        """The squares with these top left corners."""
        if side not in self._windows:
            words = -(-side // WIDTH)
            self._windows[side] = sliding_window_view(self._pairs, (words, side), (1, 2))
        padded = corners + MARGIN
        column, shift = np.divmod(padded[1], WIDTH)
        pairs: NDArray[np.uint64] = self._windows[side][which, column, padded[0]]
        pairs >>= shift.astype(np.uint64)[:, None, None]
        return pairs.astype(np.uint32)


def to_planes(rows: Words) -> Planes:
    """Cells come in the order [bit, word, row]."""
    lanes = 8 if rows.size <= FEW_WORDS else WIDTH
    groups = -(-len(rows) // lanes)
    padded = np.zeros((lanes, groups, rows[0].size), np.uint32)
    padded.reshape(-1, *rows.shape[1:])[: len(rows)] = rows
    if lanes == WIDTH:
        return _transpose(padded.swapaxes(1, 2).copy()).reshape(-1, groups)
    byte_per_cell = unpack(padded).reshape(lanes, -1)
    merged: NDArray[np.uint64] = _LANE_BITS @ byte_per_cell.view(np.uint64)  # Eight cells to a multiplication.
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
    span = words + 1
    offsets = corners % WIDTH
    shift = offsets[1].astype(np.uint32)[:, None, None]
    shifted = np.zeros((count, span, side), np.uint32)
    np.left_shift(rows, shift, out=shifted[:, :-1])
    shifted[:, 1:] |= rows >> WIDTH - shift

    # A view with one window for each distance from the top of a tile moves all squares down in one assignment.
    tiles = np.zeros((count, span, span * WIDTH), np.uint32)
    by_viewer, by_column, by_row = tiles.strides
    strides = by_viewer, by_row, by_column, by_row
    windows: Words = np.ndarray((count, WIDTH, span, side), np.uint32, tiles, 0, strides)
    windows[np.arange(count), offsets[0]] = shifted
    return tiles.reshape(count, span, span, WIDTH)


def any_set(tiles: Words) -> Grid:
    """Whether each tile has a flag set. This is ten times as fast as `any` along so short an axis."""
    halves = (tiles.view(np.uint64) != 0).view(np.uint64)
    marked: Grid = (halves[..., 0] | halves[..., 1]) != 0
    return marked


def put_tiles(tiles: Words, places: Indices, values: Words) -> None:
    """`tiles[places] = values`, but each tile moves as one element, which is several times as fast."""
    tile = f"V{tiles.strides[0]}"
    tiles.view(tile).put(places, values.view(tile))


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
