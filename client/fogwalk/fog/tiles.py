"""Tile fog: each tile shows the frame of a mask sheet that matches its four corners."""

import math

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Block, Rect
from fogwalk_format.grids import Grid, any_in_spans
from fogwalk_format.pictures import Pixels

from .corners import tile_numbers
from .known import Known
from .lattice import Lattice, Patches, Squares, all_round, rounded
from .levels import FULL, Shares
from .light import raised
from .sheets import Sheet
from .spreading import EXPLORED, VISIBLE

SOLID = 15
CLOUD = 1.5  # tiles that fog may reach from an unexplored cell: half to a corner, and one from there


class TilePicture:
    """Tiles alone would bury a door, a thin wall or a pillar in the fog of what lies behind it.

    So only red holds the tiles, one to a texel from the top left: the number for its unexplored corners, plus 16 times
    that for its unseen ones. The rest are exact, texel by texel. Green is 0 just behind a wall, where the tiles leave
    the fog out. Blue and alpha mark the free-standing blockers that are explored, and those that are visible.
    A tile must be two texels across at least.
    """

    def __init__(self, known: Known, lattice: Lattice, tile: int) -> None:
        self.lattice = lattice
        self._cells_per_tile = tile / max(lattice.texel, known.cell_size)
        (rows, cols), scale = lattice.block, lattice.texel / tile
        self._tiles = Block(slice(rows.start, rows.stop - 1), slice(cols.start, cols.stop - 1)).scaled(scale)
        self.corner = Rect(self._tiles.cols.start * tile, self._tiles.rows.start * tile, tile, tile)
        """The first tile."""
        self._margin = math.ceil(CLOUD / scale)
        self._squares = Squares(known, lattice, self._margin, CLOUD * tile)

    def update(self, dt: float) -> bool:
        """Whether the pixels have changed. Tiles do not ease."""
        return self._squares.light.has_changed

    def pixels(self) -> Pixels:
        explored, visible, behind, standing = self._squares.light.read()
        unexplored = self._numbers(raised(explored, behind, EXPLORED) <= FULL // 2)
        unseen = self._numbers(raised(visible, behind, VISIBLE) <= FULL // 2)
        pixels = np.zeros((*self.lattice.block.shape, 4), np.uint8)
        pixels[*Block.whole(self._tiles.shape), 0] = unexplored + 16 * unseen
        for channel, cells in enumerate((behind == 0, standing > 0, standing >= VISIBLE), 1):
            pixels[..., channel] = self._exactly(cells)
        return pixels

    def patches(self, pixels: Pixels) -> Patches:
        numbers, first = pixels[*Block.whole(self._tiles.shape), 0], self.lattice.first_square
        fogged, see_through = numbers > 0, numbers % 16 != SOLID
        for axis, count in ((0, len(pixels)), (1, pixels.shape[1])):
            edges = (first[1 - axis] + np.arange(count) * first.width - self.corner[1 - axis]) / self.corner.width
            fogged, see_through = any_in_spans(fogged, edges, axis), any_in_spans(see_through, edges, axis)
        is_behind_wall, is_blocker = ~all_round(pixels[..., 1] == FULL), ~all_round(pixels[..., 2] == 0)
        return Patches(first, fogged | is_behind_wall, see_through | is_blocker)

    def _exactly(self, cells: Grid) -> Shares:
        edge = slice(self._margin - 1, 1 - self._margin)
        return (rounded(all_round(self._squares.of(cells)[edge, edge])) * FULL + 0.5).astype(np.uint8)

    def _numbers(self, fogged: Grid) -> NDArray[np.uint8]:
        """A corner is fogged if any cell within half a tile is, so that no unexplored floor shows."""
        for axis, (span, cells) in enumerate(zip(self._tiles, self._squares.block, strict=True)):
            edges = (np.arange(span.start, span.stop + 2) - 0.5) * self._cells_per_tile - cells.start
            fogged = any_in_spans(fogged, edges, axis)
        return tile_numbers(fogged)


def mask_frames(sheet: Sheet | None) -> NDArray[np.uint8]:
    """Frames whose alpha is fog. By default each fogged corner is a cloud just large enough for its quarter."""
    frames = (sheet or Sheet.blobs((0, 0, 0), 0.73, 0.95)).frames()
    if (frames[..., 3] == 255).all():
        frames[..., 3] = 255 - frames[..., :3].max(axis=3)
    frames[0], frames[SOLID] = 0, 255  # Many sheets leave out the two plain frames.
    return frames
