"""Actors and occluders, drawn together from back to front."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby

from fogwalk_format.errors import expect
from fogwalk_format.geometry import Point, Rect
from fogwalk_format.occluders import Occluder

from ..streaming.edition import Edition
from ..styles import OccluderMode
from ..world import Camera
from . import shaders
from .budget import Budget
from .gpu import Painter, Texture

MARGIN = 100  # px round the view in which pictures are uploaded before they show
TRANSLUCENT = 0.45
FADE_RATE = 12  # per second
OPAQUE = 128  # of 255


@dataclass(frozen=True)
class Actor:
    """One of the game's own sprites, for one frame."""

    body: Rect
    """What it covers, in map pixels. It stands on the middle of the bottom edge."""
    draw: Callable[[float], None]
    """Draws it at an opacity from 0 to 1."""

    def __post_init__(self) -> None:
        expect("an actor's body", self.body, Rect)

    @classmethod
    def at(cls, feet: Point, size: tuple[float, float], draw: Callable[[float], None]) -> "Actor":
        """One of this width and height, standing on a point."""
        return cls(Rect(feet[0] - size[0] / 2, feet[1] - size[1], *size), draw)

    @property
    def feet(self) -> Point:
        return self.body.centre[0], self.body.bottom

    @property
    def foot(self) -> float:
        return self.body.bottom


class OccluderLayer:
    def __init__(self, painter: Painter, edition: Edition) -> None:
        self._painter, self._edition = painter, edition
        self._textures: dict[str, Texture] = {}  # Least recently near the view first.
        self._opacities: dict[Occluder, float] = {}
        self._shown: list[Occluder] = []
        self._fade_share = 0.0
        self.missing: set[str] = set()
        """The items in view that cannot be drawn yet."""

    @property
    def nbytes(self) -> int:
        return sum(texture.nbytes for texture in self._textures.values())

    def update(self, camera: Camera, dt: float, budget: Budget, room: int) -> None:
        """Upload what nears the view, and keep what has left it while that fits in `room` bytes."""
        edition, self._fade_share = self._edition, 1 - math.exp(-FADE_RATE * dt)
        occluders = edition.get(edition.occluders)
        near = occluders.within(camera.view.grown(MARGIN), camera.scale) if occluders else []
        names = {occluder.item for occluder in near}
        for name in names:
            if name in self._textures:
                self._textures[name] = self._textures.pop(name)
            elif (pixels := edition.get(edition.item(name))) is not None and budget.spend(pixels):
                self._textures[name] = Texture.of(pixels)
        while self._textures and (oldest := next(iter(self._textures))) not in names and self.nbytes > room:
            self._textures.pop(oldest).delete()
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
        if (pixels := self._edition.get(self._edition.item(occluder.item))) is None:
            return False
        return bool((pixels[*actor.body.pixels_in(occluder.rect), 3] >= OPAQUE).any())

    def _fade(self, hiding: set[Occluder]) -> None:
        for occluder in hiding | self._opacities.keys():
            opacity = self._opacities.pop(occluder, 1)
            opacity += ((TRANSLUCENT if occluder in hiding else 1) - opacity) * self._fade_share
            if occluder in hiding or opacity < 0.99:
                self._opacities[occluder] = opacity

    def _draw_run(self, camera: Camera, run: Iterable[Occluder]) -> None:
        for opacity, alike in groupby(run, lambda occluder: self._opacities.get(occluder, 1)):
            with self._painter.painting(camera.whole):
                self._painter.use(shaders.COPY if opacity == 1 else shaders.TINTED, blend=True, tint=(opacity,) * 4)
                for name, rect, _ in alike:
                    self._textures[name].bind(smooth=camera.scale != 1, shrunk=camera.scale < 0.7)
                    self._painter.draw(rect.clipped(camera.view), rect)
