"""Fog for a game that draws it last, over its own batches, though occluders and actors must have none of it.

The fog is drawn in two halves. That within their silhouettes goes under them, and the rest goes over everything.
The window may have no stencil or alpha to mark them with, so they are drawn once more, off screen. All this is
confined to the busy squares, which have both fog and silhouettes. The others take their fog in the usual way.
"""

import numpy as np

from fogwalk_format.grids import Grid

from ..world import Camera
from . import shaders
from .fog import FogLayer
from .gpu import Offscreen, Painter, second_texture
from .occluders import OccluderLayer, Plan


class LateFog:
    def __init__(self, painter: Painter) -> None:
        self._painter = painter
        self._fog, self._silhouettes = Offscreen(), Offscreen()
        self._busy: Grid = np.zeros((0, 0), bool)

    def draw_under(self, camera: Camera, fog: FogLayer, occluders: OccluderLayer, plan: Plan) -> None:
        self._busy, silhouettes = occluders.plan_silhouettes(camera, plan, fog.cover.squares, fog.cover.fogged)
        if not self._busy.any():
            return
        with self._silhouettes.drawn_into():
            occluders.draw(camera, silhouettes, as_silhouettes=True)
        with self._painter.painting(camera.whole):
            with self._fog.drawn_into():
                fog.draw(self._busy)
            self._draw_busy(fog, shaders.WITHIN_SHEET)

    def draw_over(self, fog: FogLayer) -> None:
        fog.draw(~self._busy)
        if self._busy.any():
            self._draw_busy(fog, shaders.BESIDE_SHEET)

    def delete(self) -> None:
        self._fog.delete()
        self._silhouettes.delete()

    def _draw_busy(self, fog: FogLayer, shader: str) -> None:
        assert self._fog.texture
        squares = fog.cover.squares
        self._painter.use(shader, blend=True)
        self._fog.texture.bind(smooth=False)
        with second_texture(self._silhouettes.texture):
            self._painter.draw(squares.view, squares.view, squares.strips(self._busy))
