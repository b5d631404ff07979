"""A grid that is kept as packed tiles, and unpacked only where it has changed and only when asked for."""

import numpy as np

from fogwalk_format.grids import Grid

from .bits import MARGIN, WIDTH, Indices, Words, padded_tiles, unpack


class Layer:
    def __init__(self, shape: tuple[int, ...]) -> None:
        rows, cols = padded_tiles(shape)
        self.tiles: Words = np.zeros((rows * cols, WIDTH), np.uint32)
        self._stale: Grid = np.zeros(rows * cols, bool)
        cells = np.zeros((rows * WIDTH, cols * WIDTH), bool)
        self._by_tile = cells.view(f"V{WIDTH}").reshape(rows, WIDTH, cols)  # One element per row of a tile.
        self._grid = cells[MARGIN : MARGIN + shape[0], MARGIN : MARGIN + shape[1]]
        self._grid.flags.writeable = False

    def write(self, where: Indices, tiles: Words) -> None:
        self.tiles[where] = tiles
        self._stale[where] = True

    def grid(self) -> Grid:
        if len(stale := np.flatnonzero(self._stale)):
            self._stale[stale] = False
            rows, cols = np.divmod(stale, self._by_tile.shape[2])
            self._by_tile[rows, :, cols] = unpack(self.tiles.take(stale, axis=0)).view(f"V{WIDTH}")[..., 0]
        return self._grid
