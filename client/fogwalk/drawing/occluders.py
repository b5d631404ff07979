"""Actors and occluders, drawn together from back to front."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from fogwalk_format.errors import expect
from fogwalk_format.geometry import Point, Rect
from fogwalk_format.occluders import Item, Occluder

from ..streaming.map_files import MapFiles
from ..styles import OccluderMode
from ..world import Camera
from . import shaders
from .budget import Budget
from .fades import Fading
from .gpu import Painter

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
    """Until an item's picture has arrived its swatch stands in, so that an occluder is never a hole."""

    def __init__(self, painter: Painter, files: MapFiles) -> None:
        self._painter, self._files = painter, files
        self._pictures: dict[Item, Fading] = {}  # Least recently near the view first.
        self._whole: set[Item] = set()
        self._opacities: dict[Occluder, float] = {}
        self._shown: list[Occluder] = []
        self._fade_share = 0.0
        self.lacking: set[str] = set()
        """The paths of the items in view that are not drawn in full."""

    @property
    def nbytes(self) -> int:
        return sum(picture.nbytes for picture in self._pictures.values())

    def update(self, camera: Camera, dt: float, budget: Budget, room: int) -> None:
        """Upload what nears the view, and keep what has left it while that fits in `room` bytes."""
        files, self._fade_share = self._files, 1 - math.exp(-FADE_RATE * dt)
        near = files.occluders(camera.view.grown(MARGIN), camera.scale)
        items = {occluder.item for occluder in near}
        for item in items:
            self._pictures[item] = picture = self._pictures.pop(item, None) or Fading(item.swatch)
            if item not in self._whole and (pixels := files.get(files.item(item))) is not None and budget.spend(pixels):
                picture.change_to(pixels, at_once=budget.is_unlimited)
                self._whole.add(item)
            picture.update(dt)
        while self._pictures and (oldest := next(iter(self._pictures))) not in items and self.nbytes > room:
            self._pictures.pop(oldest).delete()
            self._whole.discard(oldest)

        in_view = [occluder for occluder in near if occluder.rect.overlaps(camera.view)]
        blurred = {each.item for each in in_view if each.item not in self._whole or self._pictures[each.item].is_fading}
        self.lacking = {item.path for item in blurred}
        is_drawn_in = files.manifest.overviews_show_occluders and files.pyramid.level_for(camera.scale) > 0
        self._shown = [each for each in in_view if not (is_drawn_in and each.item in blurred)]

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
        for picture in self._pictures.values():
            picture.delete()

    def _hides(self, occluder: Occluder, actor: Actor) -> bool:
        """Whether the actor is above the foot line and under opaque pixels."""
        if actor.foot >= occluder.foot or not occluder.rect.overlaps(actor.body):
            return False
        if (pixels := self._files.get(self._files.item(occluder.item))) is None:
            return False
        return bool((pixels[*actor.body.pixels_in(occluder.rect), 3] >= OPAQUE).any())

    def _fade(self, hiding: set[Occluder]) -> None:
        for occluder in hiding | self._opacities.keys():
            opacity = self._opacities.pop(occluder, 1)
            opacity += ((TRANSLUCENT if occluder in hiding else 1) - opacity) * self._fade_share
            if occluder in hiding or opacity < 0.99:
                self._opacities[occluder] = opacity

    def _draw_run(self, camera: Camera, run: list[Occluder]) -> None:
        if not run:
            return
        with self._painter.painting(camera.whole):
            for occluder in run:
                picture = self._pictures[occluder.item]
                for texture, share in picture.layers():
                    opacity = share * self._opacities.get(occluder, 1)
                    is_whole = texture.size == occluder.item.size
                    self._painter.use(shaders.COPY if opacity == 1 else shaders.TINTED, blend=True, tint=(opacity,) * 4)
                    texture.bind(smooth=camera.scale != 1 or not is_whole, shrunk=camera.scale < 0.7 and is_whole)
                    self._painter.draw(occluder.rect.clipped(camera.view), occluder.rect)
