"""Fog for a game that draws it last, over its own batches, though occluders and actors must have none of it.

The fog is drawn in two halves. That within their silhouettes goes under them, and the rest goes over everything.
The window may have no stencil or alpha to mark them with, so they are drawn once more, off screen.
"""

import math
from collections.abc import Callable

import numpy as np

from fogwalk_format.geometry import Rect
from fogwalk_format.grids import Grid, runs

from ..world import Camera
from . import shaders
from .arrays import Boxes, clipped, squares_under
from .fog import FogLayer
from .gpu import Offscreen, Painter, second_texture

SQUARE = 64  # screen pixels; those with no silhouette in them take the fog in the usual way, which costs less


class LateFog:
    def __init__(self, painter: Painter) -> None:
        self._painter = painter
        self._fog, self._silhouettes = Offscreen(), Offscreen()
        self._busy: list[Rect] = []
        self._bare: list[Rect] = []

    def draw_under(
        self, camera: Camera, fog: FogLayer, bounds: Rect, boxes: Boxes, draw_silhouettes: Callable[[], None]
    ) -> None:
        """The silhouettes lie within the boxes."""
        view, side = camera.view, SQUARE / camera.scale
        _, cols, rows = squares_under(clipped(boxes, view) - np.array([view[:2] * 2]).T, side)
        is_busy = np.zeros((math.ceil(view.height / side) + 1, math.ceil(view.width / side) + 1), bool)
        is_busy[rows, cols] = True
        self._busy, self._bare = (_strips(marked, view, side, bounds) for marked in (is_busy, ~is_busy))
        if not self._busy:
            return
        with self._silhouettes.drawn_into():
            draw_silhouettes()
        with self._painter.painting(camera.whole):
            with self._fog.drawn_into():
                for area in self._busy:
                    fog.draw(area)
            self._draw_busy(shaders.WITHIN_SHEET)

    def draw_over(self, fog: FogLayer) -> None:
        for area in self._bare:
            fog.draw(area)
        if self._busy:
            self._draw_busy(shaders.BESIDE_SHEET)

    def delete(self) -> None:
        self._fog.delete()
        self._silhouettes.delete()

    def _draw_busy(self, shader: str) -> None:
        assert self._fog.texture
        self._painter.use(shader, blend=True)
        self._fog.texture.bind(smooth=False)
        with second_texture(self._silhouettes.texture):
            for area in self._busy:
                self._painter.draw(area, area)


def _strips(marked: Grid, view: Rect, side: float, bounds: Rect) -> list[Rect]:
    """What the marked squares of the view cover of the map."""
    shown, strips = view.clipped(bounds), []
    for row, flags in enumerate(marked):
        for start, stop in runs(flags).tolist():
            strips.append(Rect(view.x + start * side, view.y + row * side, (stop - start) * side, side).clipped(shown))
    return [strip for strip in strips if strip.area]
