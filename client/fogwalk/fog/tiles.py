"""Tile fog: each tile shows the frame of a 4x4 mask sheet that matches its four corners."""

import math

import numpy as np
from numpy.typing import NDArray

from fogwalk_server.format.geometry import Block
from fogwalk_server.format.grids import Grid, any_in_spans

from .light import EXPLORED, VISIBLE, Light

TILE = 32  # px
SHEET_FRAME = 64  # px

# A tile's mask sums its fogged corners: top left 1, top right 2, bottom left 4, bottom right 8.
FRAME_FOR_MASK = np.array([0, 7, 11, 3, 13, 5, 9, 1, 14, 6, 10, 2, 12, 4, 8, 15])


class TilePicture:
    """`shown[row, col]` holds 15 less a tile's frame, so that 0 is solid: once for each kind of fog."""

    def __init__(self, light: Light, cell_size: int) -> None:
        self._light = light
        self.texel = TILE
        self._cells_per_tile = TILE / cell_size
        rows, cols = (math.ceil(cells / self._cells_per_tile) for cells in light.shape)
        self.shown: NDArray[np.float32] = np.zeros((rows, cols, 2), np.float32)

    def update(self, changes: list[Block], dt: float) -> list[Block]:
        """Take in changed cells, and return the tiles that changed. Tiles do not ease."""
        return [self._redraw(cells) for cells in changes]

    def _redraw(self, changed: Block) -> Block:
        tiles = changed.scaled(1 / self._cells_per_tile).grown(1, self.shown.shape)
        cells = tiles.scaled(self._cells_per_tile).grown(math.ceil(self._cells_per_tile), self._light.shape)
        flags = self._light.flags(cells)
        for channel, flag in enumerate((EXPLORED, VISIBLE)):
            # A corner is fogged if any cell within half a tile is, so that no unexplored floor shows.
            fogged: Grid = flags & flag == 0
            for axis, (span, origin) in enumerate(zip(tiles, cells, strict=True)):
                edges = (np.arange(span.start, span.stop + 2) - 0.5) * self._cells_per_tile - origin.start
                fogged = any_in_spans(fogged, edges, axis)
            masks = fogged[:-1, :-1] + 2 * fogged[:-1, 1:] + 4 * fogged[1:, :-1] + 8 * fogged[1:, 1:]
            self.shown[*tiles, channel] = 15 - FRAME_FOR_MASK[masks]
        return tiles


def mask_sheet() -> NDArray[np.uint8]:
    """The opacity of a generated sheet, in which each fogged corner is a round cloud over its quarter."""
    y, x = np.mgrid[:SHEET_FRAME, :SHEET_FRAME] / (SHEET_FRAME - 1)
    distances = np.stack([np.hypot(x - corner % 2, y - corner // 2) for corner in range(4)])
    clouds = np.clip((0.95 - distances) / (0.95 - 0.73), 0, 1)
    frames = np.zeros((16, SHEET_FRAME, SHEET_FRAME))
    for mask, frame in enumerate(FRAME_FOR_MASK):
        frames[frame] = 1 - np.prod(1 - clouds[mask >> np.arange(4) & 1 == 1], axis=0)
    sheet = frames.reshape(4, 4, SHEET_FRAME, SHEET_FRAME).swapaxes(1, 2).reshape(4 * SHEET_FRAME, -1)
    return (sheet * 255).astype(np.uint8)
