"""The chunks of one level on the GPU.

They lie side by side in one texture a little larger than the view, wrapping round at its edges. They
are then drawn as one picture, and filtering runs across their borders, so there can be no seams.
"""

import math
from dataclasses import dataclass

from fogwalk_format.geometry import Cell, Rect, Tiling
from fogwalk_format.pictures import Pixels
from fogwalk_format.pyramid import Chunk, Pyramid

from . import shaders
from .arrays import Boxes
from .gpu import Painter, Texture


@dataclass
class Slot:
    chunk: Chunk
    stage: int
    is_whole: bool
    opacity: float


class Canvas:
    def __init__(self, painter: Painter, pyramid: Pyramid, level: int, shape: tuple[int, int]) -> None:
        self._painter, self._pyramid = painter, pyramid
        self.level, self.shape = level, shape
        self.slots: dict[Cell, Slot] = {}
        self._chunk_size = width, height = pyramid.levels[0].tile
        self.texture = Texture((shape[1] * width, shape[0] * height), repeat=True)
        self._extent = Rect(0, 0, *(side * 2**level for side in self.texture.size))
        self._laps = Tiling(pyramid.levels[0].size, (int(self._extent.width), int(self._extent.height)))

    @staticmethod
    def shape_for(pyramid: Pyramid, level: int, area: Rect) -> tuple[int, int]:
        """Enough rows and columns that no two chunks under such an area share a slot."""
        (width, height), (rows, cols) = pyramid.levels[level].tile, pyramid.levels[level].shape
        return min(math.ceil(area.height / height) + 1, rows), min(math.ceil(area.width / width) + 1, cols)

    def slot(self, chunk: Chunk) -> Slot | None:
        slot = self.slots.get(self._place(chunk))
        return slot if slot and slot.chunk == chunk else None

    def has_whole(self, chunk: Chunk) -> bool:
        slot = self.slot(chunk)
        return slot is not None and slot.is_whole

    def put(self, slot: Slot, pixels: Pixels) -> None:
        row, col = self._place(slot.chunk)
        self.texture.write(col * self._chunk_size[0], row * self._chunk_size[1], pixels)
        self.slots[row, col] = slot

    def draw_exactly(self, area: Rect, parts: Boxes | None) -> None:
        """For when no screen pixel lies across texels. Software GL is slow at wrapping, so each lap is drawn apart."""
        self._painter.use(shaders.COPY, blend=False)
        self.texture.bind(smooth=False)
        for lap in map(self._laps.rect, self._laps.under(area).cells()):
            self._painter.draw(area.clipped(lap), self._extent._replace(x=lap.x, y=lap.y), parts)

    def draw(self, area: Rect, valid: Rect, opacity: float = 1, parts: Boxes | None = None) -> None:
        """Filtering reads nothing outside `valid`, where the texture may hold anything."""
        texel, (_, _, width, height) = 2**self.level, self._extent
        right, bottom = ((math.ceil(edge / texel) - 0.5) * texel for edge in (valid.right, valid.bottom))
        limits = (valid.x + texel / 2) / width, (valid.y + texel / 2) / height, right / width, bottom / height
        shader = shaders.SQUARE_PIXELS + shaders.CLAMPED if self._pyramid.pixel_art else shaders.CLAMPED
        self._painter.use(shader, blend=opacity < 1, limits=limits, tint=(opacity,) * 4)
        self.texture.bind(smooth=True)
        self._painter.draw(area, self._extent, parts)

    def _place(self, chunk: Chunk) -> Cell:
        return chunk.row % self.shape[0], chunk.col % self.shape[1]
