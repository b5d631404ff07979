"""The whole map in one small picture: black, then the manifest's thumbnail, then the minimap."""

import numpy as np

from fogwalk_format.geometry import Rect

from ..streaming.map_files import MapFiles
from . import shaders
from .fades import Fading
from .gpu import Painter

BLACK = np.array([[(0, 0, 0, 255)]], np.uint8)


class Overview:
    def __init__(self, painter: Painter, files: MapFiles) -> None:
        self._painter, self._files = painter, files
        self._pixels = files.overview
        self._picture = Fading(BLACK if self._pixels is None else self._pixels)

    def update(self, dt: float) -> None:
        if (best := self._files.overview) is not None and best is not self._pixels:
            self._picture.change_to(best, at_once=self._pixels is None)
            self._pixels = best
        self._picture.update(dt)

    def draw(self, area: Rect) -> None:
        for place, (texture, opacity) in enumerate(self._picture.layers()):
            if place == 0:
                self._painter.use(shaders.COPY, blend=False)
            else:
                self._painter.use(shaders.TINTED, blend=True, tint=(opacity,) * 4)
            texture.bind(smooth=True)
            self._painter.draw(area, self._files.pyramid.bounds)

    def delete(self) -> None:
        self._picture.delete()
