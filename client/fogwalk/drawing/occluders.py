"""Actors and occluders, drawn together from back to front."""

import math
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import NamedTuple

from fogwalk_server.format.geometry import Point, Rect, Tiling
from fogwalk_server.format.occluders import Occluder

from ..streaming.visit import Visit
from ..styles import OccluderMode
from ..world import Camera
from . import shaders
from .budget import Budget
from .gpu import Painter, Texture

MARGIN = 100  # px round the view in which pictures are uploaded before they show
TRANSLUCENT = 0.45
FADE_RATE = 12  # per second
OPAQUE = 128  # of 255


class Actor(NamedTuple):
    """One of the game's own sprites, for one frame."""

    body: Rect
    """What it covers, in map pixels. It stands on the middle of the bottom edge."""
    draw: Callable[[float], None]
    """Draws it at an opacity from 0 to 1."""

    @property
    def feet(self) -> Point:
        return self.body.centre[0], self.body.bottom

    @property
    def foot(self) -> float:
        return self.body.bottom


class OccluderLayer:
    def __init__(self, painter: Painter, visit: Visit) -> None:
        self._painter, self._visit = painter, visit
        self._textures: dict[str, Texture] = {}
        self._opacities: dict[Occluder, float] = {}
        self._shown: list[Occluder] = []
        self._fade_share = 0.0
        self.missing: set[str] = set()
        """The items in view that cannot be drawn yet."""

    def update(self, camera: Camera, dt: float, budget: Budget) -> None:
        self._fade_share = 1 - math.exp(-FADE_RATE * dt)
        near = self._visit.occluders.within(camera.view.grown(MARGIN)) if self._visit.occluders else []
        names = {occluder.item for occluder in near}
        for name in self._textures.keys() - names:
            self._textures.pop(name).delete()
        for name in names - self._textures.keys():
            if (pixels := self._visit.item(name)) is not None and budget.spend(pixels):
                self._textures[name] = Texture.of(pixels)
        in_view = [occluder for occluder in near if occluder.rect.overlaps(camera.view)]
        self._shown = [occluder for occluder in in_view if occluder.item in self._textures]
        self.missing = {occluder.item for occluder in in_view} - self._textures.keys()

    def draw(self, camera: Camera, actors: list[Actor], mode: OccluderMode) -> None:
        pairs = [(each, actor) for each in self._shown for actor in actors if self._hides(each, actor)]
        self._fade({occluder for occluder, _ in pairs if mode is OccluderMode.FADE})

        # The sort is stable, so an actor exactly on a foot line is in front.
        ordered: list[Occluder | Actor] = sorted([*self._shown, *actors], key=lambda each: each.foot)
        run: list[Occluder] = []
        for each in ordered:
            if isinstance(each, Occluder):
                run.append(each)
            else:
                self._draw_run(camera, run)
                run = []
                each.draw(1)
        self._draw_run(camera, run)

        if mode is OccluderMode.GHOST:
            for actor in {id(actor): actor for _, actor in pairs}.values():
                actor.draw(TRANSLUCENT)

    def delete(self) -> None:
        for texture in self._textures.values():
            texture.delete()

    def _hides(self, occluder: Occluder, actor: Actor) -> bool:
        """Whether the actor is above the foot line and under opaque pixels."""
        if actor.foot >= occluder.foot or not occluder.rect.overlaps(actor.body):
            return False
        if (pixels := self._visit.item(occluder.item)) is None:
            return False
        body = actor.body._replace(x=actor.body.x - occluder.rect.x, y=actor.body.y - occluder.rect.y)
        under = Tiling((pixels.shape[1], pixels.shape[0]), (1, 1)).under(body)
        return bool((pixels[*under, 3] >= OPAQUE).any())

    def _fade(self, hiding: set[Occluder]) -> None:
        for occluder in hiding | self._opacities.keys():
            opacity = self._opacities.pop(occluder, 1)
            opacity += ((TRANSLUCENT if occluder in hiding else 1) - opacity) * self._fade_share
            if occluder in hiding or opacity < 0.99:
                self._opacities[occluder] = opacity

    def _draw_run(self, camera: Camera, run: Iterable[Occluder]) -> None:
        for opacity, alike in groupby(run, lambda occluder: self._opacities.get(occluder, 1)):
            with self._painter.painting(camera.view):
                self._painter.use(shaders.TINTED, blend=True, tint=(opacity,) * 4)
                for name, rect, _ in alike:
                    self._textures[name].bind(smooth=camera.density != 1)
                    self._painter.draw(rect, rect)
