"""Fog, as one pass over everything below it."""

import math
from contextlib import nullcontext

from fogwalk_server.format.geometry import Rect

from ..fog.light import Light
from ..fog.smooth import SmoothPicture
from ..fog.tiles import TilePicture, mask_sheet
from ..styles import FogStyle
from . import shaders
from .gpu import Painter, Texture

UNEXPLORED = (0.0, 0.0, 0.0, 1.0)
UNSEEN = (0.01, 0.015, 0.04, 0.58)


class FogLayer:
    """The picture of one style. Only the texels that change are uploaded."""

    def __init__(self, painter: Painter, light: Light, cell_size: int, style: FogStyle) -> None:
        self.style = style
        self._painter, self._light = painter, light
        tiled = style is FogStyle.TILES
        self._picture = TilePicture(light, cell_size) if tiled else SmoothPicture(light, cell_size)
        self._sheet = Texture.of(mask_sheet()[..., None]) if tiled else None
        light.take_changes()
        self._picture.update(light.touched, math.inf)
        self._texture = Texture.of(self._picture.shown)

    def update(self, dt: float) -> None:
        for block in self._picture.update(self._light.take_changes(), dt):
            self._texture.write(block.cols.start, block.rows.start, self._picture.shown[block])

    def draw(self, area: Rect) -> None:
        extent = Rect(0, 0, *(texels * self._picture.texel for texels in self._texture.size))
        shader = shaders.TILE_FOG if self._sheet else shaders.SMOOTH_FOG
        self._painter.use(shader, blend=True, unexplored=UNEXPLORED, unseen=UNSEEN)
        self._texture.bind(smooth=not self._sheet)
        with self._painter.sheet(self._sheet) if self._sheet else nullcontext():
            self._painter.draw(area, extent)

    def delete(self) -> None:
        self._texture.delete()
        if self._sheet:
            self._sheet.delete()
