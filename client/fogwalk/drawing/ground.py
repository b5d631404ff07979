"""The painted ground. Where a chunk has yet to fade in, another level or the stretched minimap stands in."""

import math

from fogwalk_format.geometry import Rect
from fogwalk_format.pyramid import Chunk

from ..streaming.map_files import MapFiles
from ..world import Camera
from .arrays import Boxes
from .budget import Budget
from .canvas import Canvas, Slot
from .fades import faded_in
from .gpu import Painter, clear
from .overview import Overview

MARGIN = 64  # texels round the view in which chunks are uploaded before they show
BLEED = 0.49  # texels that filtering reaches into the next slot, whatever that holds


class Ground:
    def __init__(self, painter: Painter, files: MapFiles) -> None:
        self._painter, self._files, self._pyramid = painter, files, files.pyramid
        self.overview = Overview(painter, files)
        self._canvases: dict[int, Canvas] = {}
        self._level: int | None = None

    @property
    def nbytes(self) -> int:
        return sum(canvas.texture.nbytes for canvas in self._canvases.values())

    def blurred(self, camera: Camera) -> list[Chunk]:
        """The chunks in view that are not drawn in full."""
        return [chunk for chunk in self._pyramid.shown(camera.view, camera.scale) if not self._is_sharp(chunk)]

    def update(self, camera: Camera, dt: float, budget: Budget, room: int) -> None:
        """Upload what has arrived. Other levels are kept while they fit in `room` bytes, or are on screen."""
        pyramid, first_frame = self._pyramid, self._level is None
        self._level = level = pyramid.level_for(camera.scale)
        near = camera.view.grown(MARGIN * 2**level)
        canvas = self._fitted(level, near)

        def urgency(chunk: Chunk) -> tuple[bool, float]:
            return canvas.slot(chunk) is not None, pyramid.rect(chunk).distance(near.centre)

        unfinished = [chunk for chunk in pyramid.under(near, level) if not canvas.has_whole(chunk)]
        for chunk in sorted(unfinished, key=urgency):
            fades = pyramid.rect(chunk).overlaps(camera.view) and not first_frame
            self._upload(canvas, canvas.slot(chunk) or Slot(chunk, 0, False, 0 if fades else 1), budget)

        self.overview.update(dt)
        for each in self._canvases.values():
            for slot in each.slots.values():
                if slot.opacity < 1:
                    slot.opacity = faded_in(slot.opacity, dt)
        while self.nbytes > room and len(self._canvases) > 1 and not self.blurred(camera):
            self._canvases.pop(self._stand_ins()[0].level).texture.delete()

    def draw(self, camera: Camera, parts: Boxes | None = None) -> None:
        """Cover the view, or at least some parts of it."""
        assert self._level is not None
        pyramid, canvas = self._pyramid, self._canvases[self._level]
        area, bleed = camera.view.clipped(pyramid.bounds), BLEED * 2**self._level
        if not pyramid.bounds.grown(0.01 / camera.scale).holds(camera.view):
            clear()
        slots = {chunk: canvas.slot(chunk) for chunk in pyramid.shown(area, camera.scale)}
        opacities = {chunk: slot.opacity if slot else None for chunk, slot in slots.items()}
        if any(opacity is not None for opacity in opacities.values()):
            if pyramid.is_exact(camera.scale * 2**self._level):
                canvas.draw_exactly(area, parts)
            else:
                canvas.draw(area, pyramid.bounds, parts=parts)
        for chunk, opacity in opacities.items():
            if opacity != 1:
                rect = pyramid.rect(chunk)
                self._stand_in(rect.grown(bleed if opacity is None else 0).clipped(area))
                if opacity:
                    canvas.draw(rect.clipped(area), rect, opacity)

    def delete(self) -> None:
        self.overview.delete()
        for canvas in self._canvases.values():
            canvas.texture.delete()

    def _is_sharp(self, chunk: Chunk) -> bool:
        slot = self._canvases[chunk.level].slot(chunk)
        return slot is not None and slot.is_whole and slot.opacity == 1

    def _upload(self, canvas: Canvas, slot: Slot, budget: Budget) -> None:
        """If more of the chunk has arrived than the slot holds."""
        file = self._files.chunk(slot.chunk)
        if (stage := self._files.stage(file)) > slot.stage and budget.spend(pixels := self._files.need(file)):
            canvas.put(Slot(slot.chunk, stage, self._files.has(file), slot.opacity), pixels)

    def _stand_ins(self) -> list[Canvas]:
        """The other levels, worst first. One that is much too fine would shimmer."""
        level = self._level or 0
        others = [canvas for canvas in self._canvases.values() if canvas.level != level]
        return sorted(others, key=lambda canvas: (-abs(canvas.level - level), -canvas.level))

    def _stand_in(self, area: Rect) -> None:
        self.overview.draw(area)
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
                if self._pyramid.rect(slot.chunk).overlaps(near):
                    self._upload(canvas, Slot(slot.chunk, 0, False, slot.opacity), Budget(math.inf))
        return canvas
