"""The painted ground. Where a chunk has yet to fade in, another level or the stretched minimap stands in."""

import numpy as np

from fogwalk_format.geometry import Rect
from fogwalk_format.pyramid import Chunk

from ..streaming.edition import Edition
from ..world import Camera
from . import shaders
from .budget import Budget
from .canvas import Canvas, Slot
from .gpu import Painter, Texture, clear

FADE_SECONDS = 0.2
MARGIN = 64  # texels round the view in which chunks are uploaded before they show
BLEED = 0.49  # texels that filtering reaches into the next slot, whatever that holds


class Ground:
    def __init__(self, painter: Painter, edition: Edition) -> None:
        self._painter, self._edition, self._pyramid = painter, edition, edition.pyramid
        self._mini = Texture.of(np.array([[(0, 0, 0, 255)]], np.uint8))
        self._has_mini = False
        self._canvases: dict[int, Canvas] = {}
        self._level: int | None = None

    @property
    def nbytes(self) -> int:
        return self._mini.nbytes + sum(canvas.texture.nbytes for canvas in self._canvases.values())

    def blurred(self, camera: Camera) -> list[Chunk]:
        """The chunks in view that are not drawn in full."""
        shown = self._pyramid.shown(camera.view, camera.scale)
        return [chunk for chunk in shown if self._canvases[chunk.level].opacity(chunk) != 1]

    def update(self, camera: Camera, dt: float, budget: Budget, room: int) -> None:
        """Upload what has arrived. Other levels are kept while they fit in `room` bytes, or are on screen."""
        edition, pyramid, first_frame = self._edition, self._pyramid, self._level is None
        if not self._has_mini and (mini := edition.get(edition.mini)) is not None:
            self._mini.delete()
            self._mini, self._has_mini = Texture.of(mini), True
        for canvas in self._canvases.values():
            for slot in canvas.slots.values():
                slot.opacity = min(slot.opacity + dt / FADE_SECONDS, 1)

        self._level = level = pyramid.level_for(camera.scale)
        near = camera.view.grown(MARGIN * 2**level)
        canvas = self._fitted(level, near)
        absent = [chunk for chunk in pyramid.under(near, level) if canvas.opacity(chunk) is None]
        for chunk in sorted(absent, key=lambda chunk: pyramid.rect(chunk).distance(near.centre)):
            if (pixels := edition.get(edition.chunk(chunk))) is not None and budget.spend(pixels):
                fades = pyramid.rect(chunk).overlaps(camera.view) and not first_frame
                canvas.put(Slot(chunk, 0 if fades else 1), pixels)

        while self.nbytes > room and len(self._canvases) > 1 and not self.blurred(camera):
            self._canvases.pop(self._stand_ins()[0].level).texture.delete()

    def draw(self, camera: Camera) -> None:
        assert self._level is not None
        pyramid, canvas = self._pyramid, self._canvases[self._level]
        area, bleed = camera.view.clipped(pyramid.bounds), BLEED * 2**self._level
        if not pyramid.bounds.grown(0.01 / camera.scale).holds(camera.view):
            clear()
        opacities = {chunk: canvas.opacity(chunk) for chunk in pyramid.shown(area, camera.scale)}
        if any(opacity is not None for opacity in opacities.values()):
            if camera.scale * 2**self._level == 1:
                canvas.draw_exactly(area)
            else:
                canvas.draw(area, pyramid.bounds)
        for chunk, opacity in opacities.items():
            if opacity != 1:
                rect = pyramid.rect(chunk)
                self._stand_in(rect.grown(bleed if opacity is None else 0).clipped(area))
                if opacity:
                    canvas.draw(rect.clipped(area), rect, opacity)

    def draw_mini(self, area: Rect) -> None:
        self._painter.use(shaders.COPY, blend=False)
        self._mini.bind(smooth=True)
        self._painter.draw(area, self._pyramid.bounds)

    def delete(self) -> None:
        self._mini.delete()
        for canvas in self._canvases.values():
            canvas.texture.delete()

    def _stand_ins(self) -> list[Canvas]:
        """The other levels, worst first. One that is much too fine would shimmer."""
        level = self._level or 0
        others = [canvas for canvas in self._canvases.values() if canvas.level != level]
        return sorted(others, key=lambda canvas: (-abs(canvas.level - level), -canvas.level))

    def _stand_in(self, area: Rect) -> None:
        self.draw_mini(area)
        for canvas in self._stand_ins():
            for slot in canvas.slots.values():
                if (rect := self._pyramid.rect(slot.chunk)).overlaps(area):
                    canvas.draw(rect.clipped(area), rect, slot.opacity)

    def _fitted(self, level: int, near: Rect) -> Canvas:
        """The level's canvas, made anew if the view has outgrown it."""
        old, shape = self._canvases.get(level), Canvas.shape_for(self._pyramid, level, near)
        if old and old.shape[0] >= shape[0] and old.shape[1] >= shape[1]:
            return old
        canvas = self._canvases[level] = Canvas(self._painter, self._pyramid, level, shape)
        if old:
            old.texture.delete()
            for slot in old.slots.values():  # All at once and past the budget, or the view would blur.
                pixels = self._edition.get(self._edition.chunk(slot.chunk))
                if pixels is not None and self._pyramid.rect(slot.chunk).overlaps(near):
                    canvas.put(slot, pixels)
        return canvas
