"""Painted terrain: one pass for each kind, over just the part of the view that has any."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fogwalk_format.geometry import Block, Rect, Tiling
from fogwalk_format.grids import blocks
from fogwalk_format.pictures import Pixels

from ..fog import Sheet, Terrain
from ..fog.corners import tile_numbers
from . import corner_tiles
from .gpu import Painter, Texture


class _Kind(NamedTuple):
    numbers: Texture
    sheet: Texture


class TerrainLayer:
    def __init__(self, painter: Painter, terrain: Terrain, sheets: Mapping[str, Sheet]) -> None:
        self._painter, self._terrain, self._sheets = painter, terrain, sheets
        self._tiles = Tiling((terrain.shape[1] * terrain.tile, terrain.shape[0] * terrain.tile), (terrain.tile,) * 2)
        self._kinds: dict[str, _Kind] = {}

    def update(self) -> None:
        changes = self._terrain.take_changes()
        for name in self._sheets.keys() & self._terrain.kinds.keys():
            if name not in self._kinds:
                numbers = self._numbers(name, Block.whole(self._terrain.shape))
                self._kinds[name] = _Kind(Texture.of(numbers), Texture.of(_premultiplied(self._sheets[name])))
            for block in changes:
                self._kinds[name].numbers.write(block.cols.start, block.rows.start, self._numbers(name, block))

    def draw(self, area: Rect) -> None:
        shown, tile = self._tiles.under(area), self._terrain.tile
        limits = corner_tiles.limits(self._tiles.bounds, self._tiles.rect((0, 0)))
        for name in filter(self._kinds.__contains__, self._sheets):
            self._painter.use(corner_tiles.TERRAIN, blend=True, limits=limits)
            self._kinds[name].numbers.bind(smooth=False)
            for rows, cols in blocks(self._numbers(name, shown)[..., 0] > 0):
                x, y = shown.cols.start + cols.start, shown.rows.start + rows.start
                painted = Rect(x * tile, y * tile, (cols.stop - cols.start) * tile, (rows.stop - rows.start) * tile)
                self._painter.draw_tiles(painted.clipped(area), self._tiles.bounds, self._kinds[name].sheet)

    def delete(self) -> None:
        for kind in self._kinds.values():
            kind.numbers.delete()
            kind.sheet.delete()

    def _numbers(self, name: str, tiles: Block) -> Pixels:
        vertices = self._terrain.kinds[name].vertices[
            tiles.rows.start : tiles.rows.stop + 1, tiles.cols.start : tiles.cols.stop + 1
        ]
        return tile_numbers(vertices)[..., None].repeat(4, axis=2)


def _premultiplied(sheet: Sheet) -> Pixels:
    frames = sheet.frames()
    frames[0] = 0  # A Warcraft III sheet keeps a variant of the full tile there.
    frames[..., :3] = frames[..., :3] * (frames[..., 3:] / 255)
    return np.vstack(list(frames))
