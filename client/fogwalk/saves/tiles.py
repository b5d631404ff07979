"""Cells as bits, in the tiles by which a Vision tells of changes: [row of tiles, column of tiles, row, byte]."""

import numpy as np

from fogwalk_format.grids import Grid

from ..fog import Vision
from .layers import Bits, pack, packed_shape

SIDE = Vision.TILE


def blank_tiles(shape: tuple[int, int]) -> Bits:
    return np.zeros((-(-shape[0] // SIDE), -(-shape[1] // SIDE), SIDE, SIDE // 8), np.uint8)


def to_tiles(flags: Grid) -> Bits:
    bits = pack(flags)
    padded = np.pad(bits, [(0, -bits.shape[0] % SIDE), (0, -bits.shape[1] % (SIDE // 8))])
    return padded.reshape(len(padded) // SIDE, SIDE, -1, SIDE // 8).swapaxes(1, 2).copy()


def from_tiles(tiles: Bits, shape: tuple[int, int]) -> Bits:
    """Packed rows, without the cells that lie off the grid: a wider version of the map would show them."""
    rows, width = packed_shape(shape)
    on_grid = np.packbits(np.ones(shape[1], bool))
    bits: Bits = tiles.swapaxes(1, 2).reshape(len(tiles) * SIDE, -1)[:rows, :width] & on_grid
    return bits
