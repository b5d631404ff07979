"""The painted ground: chunks, with the stretched minimap wherever one has yet to fade in.

Chunks lie side by side in one canvas a little larger than the view, wrapping round at its edges.
One rectangle then draws them all, and filtering runs across their borders, so there can be no seams.
"""

import math
from dataclasses import dataclass

import numpy as np

from fogwalk_server.format.geometry import Cell, Rect, Tiling
from fogwalk_server.format.pictures import Pixels

from ..streaming.visit import Visit
from ..world import Camera
from . import shaders
from .budget import Budget
from .gpu import Painter, Texture, clear

FADE_SECONDS = 0.2
MARGIN = 64  # px round the view in which chunks are uploaded before they show
BLEED = 0.49  # px: filtering reaches half a texel into whatever the next slot holds


@dataclass
class _Slot:
    chunk: Cell
    opacity: float


class Ground:
    def __init__(self, painter: Painter, visit: Visit, chunks: Tiling) -> None:
        self._painter, self._visit, self._chunks = painter, visit, chunks
        self._mini = Texture.of(np.array([[(0, 0, 0, 255)]], np.uint8))
        self._has_mini = False
        self._canvas = Texture(chunks.tile, repeat=True)
        self._shape = (1, 1)
        self._slots: dict[Cell, _Slot] = {}

    def opacity(self, chunk: Cell) -> float | None:
        """How far a chunk has faded in, or None if it is not on the canvas."""
        slot = self._slots.get(self._place(chunk))
        return slot.opacity if slot and slot.chunk == chunk else None

    def update(self, camera: Camera, dt: float, budget: Budget) -> None:
        if not self._has_mini and (mini := self._visit.mini) is not None and budget.spend(mini):
            self._mini.delete()
            self._mini, self._has_mini = Texture.of(mini), True
        for slot in self._slots.values():
            slot.opacity = min(slot.opacity + dt / FADE_SECONDS, 1)

        near = camera.view.grown(MARGIN)
        self._fit(near)
        absent = [chunk for chunk in self._chunks.under(near).cells() if self.opacity(chunk) is None]
        for chunk in sorted(absent, key=lambda chunk: self._chunks.rect(chunk).distance(near.centre)):
            if (pixels := self._visit.chunk(chunk)) is not None and budget.spend(pixels):
                self._upload(_Slot(chunk, 0 if self._chunks.rect(chunk).overlaps(camera.view) else 1), pixels)

    def draw(self, camera: Camera) -> None:
        bounds = self._chunks.bounds
        area = camera.view.clipped(bounds)
        if not bounds.grown(BLEED).holds(camera.view):
            clear()
        opacities = {chunk: self.opacity(chunk) for chunk in self._chunks.under(area.grown(BLEED)).cells()}
        if any(opacities.values()):
            self._draw_canvas(area, smooth=camera.density != 1)
        for chunk, opacity in opacities.items():
            if opacity is None:
                self.draw_mini(self._chunks.rect(chunk).grown(BLEED).clipped(area))
            elif opacity < 1:
                self.draw_mini(self._chunks.rect(chunk).clipped(area), 1 - opacity)

    def draw_mini(self, area: Rect, opacity: float = 1) -> None:
        self._painter.use(shaders.TINTED, blend=opacity < 1, tint=(opacity,) * 4)
        self._mini.bind(smooth=True)
        self._painter.draw(area, self._chunks.bounds)

    def delete(self) -> None:
        self._mini.delete()
        self._canvas.delete()

    def _draw_canvas(self, area: Rect, *, smooth: bool) -> None:
        width, height = self._canvas.size
        if smooth:  # Filtering must not reach past the map's edge.
            x, y, *_ = inner = self._chunks.bounds.grown(-0.5)
            limits = x / width, y / height, inner.right / width, inner.bottom / height
            self._painter.use(shaders.CLAMPED, blend=False, limits=limits)
        else:
            self._painter.use(shaders.COPY, blend=False)
        self._canvas.bind(smooth=smooth)
        self._painter.draw(area, Rect(0, 0, width, height))

    def _place(self, chunk: Cell) -> Cell:
        return chunk[0] % self._shape[0], chunk[1] % self._shape[1]

    def _upload(self, slot: _Slot, pixels: Pixels) -> None:
        row, col = self._place(slot.chunk)
        self._canvas.write(col * self._chunks.tile[0], row * self._chunks.tile[1], pixels)
        self._slots[row, col] = slot

    def _fit(self, near: Rect) -> None:
        """Size the canvas so that no two chunks near the view share a slot."""
        (width, height), (all_rows, all_cols) = self._chunks.tile, self._chunks.shape
        rows, cols = (
            min(math.ceil(near.height / height) + 1, all_rows),
            min(math.ceil(near.width / width) + 1, all_cols),
        )
        if (rows, cols) == self._shape:
            return
        kept, self._slots, self._shape = self._slots.values(), {}, (rows, cols)
        self._canvas.delete()
        self._canvas = Texture((cols * width, rows * height), repeat=True)
        for slot in kept:  # All at once and past the budget, or a resize would blur the view.
            if (
                self._chunks.rect(slot.chunk).overlaps(near)
                and (pixels := self._visit.chunk(slot.chunk)) is not None
            ):
                self._upload(slot, pixels)
