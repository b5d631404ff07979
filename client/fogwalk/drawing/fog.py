"""Fog, as one pass over everything below it."""

import math

import numpy as np

from fogwalk_format.geometry import Block, Rect

from ..client.sight import Sight
from ..fog import Look
from ..fog.light import Light
from ..fog.smooth import SmoothPicture
from ..fog.tiles import TilePicture, mask_frames
from ..styles import FogStyle
from . import shaders
from .gpu import Painter, Texture


class FogLayer:
    """One team's fog in one style. Only the texels that change are uploaded."""

    def __init__(self, painter: Painter, sight: Sight, cell_size: int, look: Look, style: FogStyle, team: int) -> None:
        self._painter, self._colours = painter, look.fog_colours
        self.shows = sight, style, team, sight.vision.forgettings(team)
        self._corner = sight.origin[1] * cell_size, sight.origin[0] * cell_size
        self._light = light = Light(sight.vision, cell_size, team, lasting=look.lasting)
        tiled = style is FogStyle.TILES
        self._picture = (
            TilePicture(light, cell_size, look.fog_tile) if tiled else SmoothPicture(light, cell_size, self._colours)
        )
        self._sheet = Texture.of(np.vstack(list(mask_frames(look.fog_sheet)))) if tiled else None
        self._texture = Texture.of(
            np.broadcast_to(self._picture.pixels(Block.whole((1, 1))), (*self._picture.shape, 4))
        )
        self.update(math.inf)

    def update(self, dt: float) -> None:
        for block in self._picture.update(self._light.take_changes(), dt):
            self._texture.write(block.cols.start, block.rows.start, self._picture.pixels(block))

    def draw(self, area: Rect) -> None:
        extent = Rect(*self._corner, *(texels * self._picture.texel for texels in self._texture.size))
        self._texture.bind(smooth=not self._sheet)
        if self._sheet:
            self._painter.use(shaders.TILE_FOG, blend=True, unexplored=self._colours[0], unseen=self._colours[1])
            self._painter.draw_tiles(area, extent, self._sheet)
        else:
            self._painter.use(shaders.COPY, blend=True)
            self._painter.draw(area, extent)

    def delete(self) -> None:
        self._texture.delete()
        if self._sheet:
            self._sheet.delete()
