"""The whole map in one small picture: black, then the manifest's thumbnail, then the minimap."""

import numpy as np

from fogwalk_format.geometry import Rect

from ..streaming.map_files import MapFiles
from . import shaders
from .fades import faded_in
from .gpu import Painter, Texture

BLACK = np.array([[(0, 0, 0, 255)]], np.uint8)


class Overview:
    def __init__(self, painter: Painter, files: MapFiles) -> None:
        self._painter, self._files = painter, files
        self._pixels = files.overview
        self._texture = Texture.of(BLACK if self._pixels is None else self._pixels)
        self._old: Texture | None = None
        """What it is fading in over."""
        self._opacity = 1.0

    def update(self, dt: float) -> None:
        if (best := self._files.overview) is not None and best is not self._pixels:
            self._drop_old()
            self._old, self._texture = self._texture, Texture.of(best)
            self._opacity, self._pixels = 1 if self._pixels is None else 0, best
        self._opacity = faded_in(self._opacity, dt)
        if self._opacity == 1:
            self._drop_old()

    def draw(self, area: Rect) -> None:
        self._painter.use(shaders.COPY, blend=False)
        if self._old:
            self._draw(self._old, area)
            self._painter.use(shaders.TINTED, blend=True, tint=(self._opacity,) * 4)
        self._draw(self._texture, area)

    def delete(self) -> None:
        self._drop_old()
        self._texture.delete()

    def _draw(self, texture: Texture, area: Rect) -> None:
        texture.bind(smooth=True)
        self._painter.draw(area, self._files.pyramid.bounds)

    def _drop_old(self) -> None:
        if self._old:
            self._old.delete()
            self._old = None
