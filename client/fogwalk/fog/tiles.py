"""Tile fog: each tile shows the frame of a mask sheet that matches its four corners."""

import math

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Block
from fogwalk_format.grids import Grid, any_in_spans

from .corners import tile_numbers
from .light import EXPLORED, VISIBLE, Light
from .sheets import Sheet

SOLID = 15


class TilePicture:
    """A texel holds its tile's number twice: for the unexplored corners, and for the unseen ones."""

    def __init__(self, light: Light, cell_size: int, tile_size: int) -> None:
        self._light = light
        self.texel = tile_size
        self._cells_per_tile = tile_size / cell_size
        self.shape = tuple(math.ceil(cells / self._cells_per_tile) for cells in light.shape)
        self._numbers = np.full((*self.shape, 4), SOLID, np.uint8)

    def pixels(self, block: Block) -> NDArray[np.uint8]:
        return self._numbers[block]

    def update(self, changes: list[Block], dt: float) -> list[Block]:
        """Take in changed cells, and return the tiles that changed. Tiles do not ease."""
        return [self._redraw(cells) for cells in changes]

    def _redraw(self, changed: Block) -> Block:
        tiles = changed.scaled(1 / self._cells_per_tile).grown(1, self.shape)
        cells = tiles.scaled(self._cells_per_tile).grown(math.ceil(self._cells_per_tile), self._light.shape)
        flags = self._light.flags(cells)
        for channel, flag in enumerate((EXPLORED, VISIBLE)):
            # A corner is fogged if any cell within half a tile is, so that no unexplored floor shows.
            fogged: Grid = flags & flag == 0
            for axis, (span, origin) in enumerate(zip(tiles, cells, strict=True)):
                edges = (np.arange(span.start, span.stop + 2) - 0.5) * self._cells_per_tile - origin.start
                fogged = any_in_spans(fogged, edges, axis)
            self._numbers[*tiles, channel] = tile_numbers(fogged)
        return tiles


def mask_frames(sheet: Sheet | None) -> NDArray[np.uint8]:
    """Frames whose alpha is fog. By default each fogged corner is a cloud just large enough for its quarter."""
    frames = (sheet or Sheet.blobs((0, 0, 0), 0.73, 0.95)).frames()
    if (frames[..., 3] == 255).all():
        frames[..., 3] = 255 - frames[..., :3].max(axis=3)
    frames[0], frames[SOLID] = 0, 255  # Many sheets leave out the two plain frames.
    return frames
