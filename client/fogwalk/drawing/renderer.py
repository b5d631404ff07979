"""Draws a map client. It reads the client, and changes nothing in it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from enum import Enum, auto
from typing import TYPE_CHECKING

import numpy as np

from fogwalk_format.geometry import Rect

from ..client import MapClient
from ..styles import FogStyle, OccluderMode
from ..world import Screen
from .actors import Actor
from .arrays import Boxes, boxes_of, overlapping
from .gpu import Painter, clear, flush, scissored
from .scene import Scene

if TYPE_CHECKING:
    from .surfaces import SurfaceLayer


class Fog(Enum):
    """How much of this frame's has been drawn."""

    NONE = auto()
    UNDER_ACTORS = auto()
    ALL = auto()


class Renderer:
    def __init__(self) -> None:
        self._painter = Painter()
        self._scene: Scene | None = None
        self._surfaces: SurfaceLayer | None = None
        self._fog = Fog.NONE
        self._expects_fog = False
        """Whether fog was drawn over the last ground. It then will be again, and what it hides need not be drawn."""

    @property
    def surfaces(self) -> "SurfaceLayer":
        from .surfaces import SurfaceLayer  # Only a game with Surfaces has pygame.

        self._surfaces = self._surfaces or SurfaceLayer(self._painter)
        return self._surfaces

    def update(self, client: MapClient, dt: float) -> None:
        """Upload what has arrived or changed, and move fades on by `dt` seconds."""
        if self._scene and self._scene.map is not client.map:
            self._scene.delete()
            self._scene = None
        self._fog = Fog.NONE
        if self._surfaces:
            self._surfaces.pictures.next_frame()
        if client.map:
            with self._painter.painting(client.camera.whole):
                self._scene = self._scene or Scene(self._painter, client.map)
                self._scene.update(client, dt)

    def lacking(self, client: MapClient) -> set[str]:
        """The paths of the pictures in view that are not drawn in full."""
        return self._scene.lacking(client.camera) if self._scene else set()

    def draw_ground(self, client: MapClient) -> None:
        with self._drawing(client) as scene, self._painter.painting(client.camera.whole):
            if scene:
                scene.ground.draw(client.camera, scene.fog.openings() if scene.fog and self._expects_fog else None)
            if scene and scene.terrain:
                scene.terrain.draw(client.camera.view.clipped(scene.bounds))
        self._fog, self._expects_fog = Fog.NONE, False
        flush()

    def draw_actors(self, client: MapClient, actors: list[Actor], mode: OccluderMode) -> None:
        with self._drawing(client) as scene:
            if scene:
                camera = client.camera
                seen, bodies = _seen(client, actors)
                plan = scene.occluders.plan(camera, seen, bodies, mode)
                if any(actor.surface for actor in seen):
                    pixel_art = scene.map.files.pyramid.pixel_art
                    plan = plan._replace(steps=self.surfaces.batched(camera, plan.steps, pixel_art=pixel_art))
                if scene.fog and self._fog is not Fog.ALL:
                    scene.late_fog.draw_under(camera, scene.fog, scene.occluders, plan)
                    self._fog = Fog.UNDER_ACTORS
                scene.occluders.draw(camera, plan.steps)

    def draw_fog(self, client: MapClient) -> None:
        with self._drawing(client) as scene, self._painter.painting(client.camera.whole):
            if scene and scene.fog:
                if self._fog is Fog.UNDER_ACTORS:
                    scene.late_fog.draw_over(scene.fog)
                else:
                    scene.fog.draw()
        self._fog, self._expects_fog = Fog.ALL, True
        flush()

    def draw_minimap(self, client: MapClient, box: Rect) -> None:
        """The box is in window coordinates."""
        box = client.camera.screen.from_bottom(box)
        if scene := self._drawable(client):
            across, down = scene.bounds.width / box.width, scene.bounds.height / box.height
            width, height = client.camera.screen.size
            window_on_map = Rect(-box.x * across, (box.bottom - height) * down, width * across, height * down)
            with self._painter.painting(window_on_map):
                scene.ground.overview.draw(scene.bounds)
                if scene.fog:
                    scene.fog.draw_minimap(1 / min(across, down))
        else:
            with scissored(Rect(*(each * client.camera.screen.density for each in box))):
                clear()

    def clipped(self, screen: Screen) -> AbstractContextManager[None]:
        if screen.viewport == (0, 0, *screen.size):
            return scissored(None)
        return scissored(Rect(*(each * screen.density for each in screen.from_bottom(screen.viewport))))

    def delete(self) -> None:
        if self._scene:
            self._scene.delete()
            self._scene = None
        if self._surfaces:
            self._surfaces.delete()
            self._surfaces = None
        self._painter.delete()

    def _drawable(self, client: MapClient) -> Scene | None:
        """The scene, if it is the client's map and has its fog: no frame may show unexplored ground."""
        scene = self._scene
        if not (scene and scene.map is client.map):
            return None
        if scene.fog_is_stale(client):  # The game has changed something since `update`.
            with self._painter.painting(client.camera.whole):
                scene.update_fog(client, 0)
        return scene if scene.fog or client.fog == FogStyle.OFF else None

    @contextmanager
    def _drawing(self, client: MapClient) -> Iterator[Scene | None]:
        """Keep within the viewport. With nothing to draw, black it out, and so what the game has drawn in it."""
        with self.clipped(client.camera.screen):
            if (scene := self._drawable(client)) is None:
                clear()
            yield scene


def _seen(client: MapClient, actors: list[Actor]) -> tuple[list[Actor], Boxes]:
    """Those that are in view and not hidden by the fog, and their bodies."""
    bodies = boxes_of([actor.body for actor in actors])
    near = np.flatnonzero(overlapping(bodies, client.camera.view))
    left, _, right, bottom = bodies[:, near]
    seen = near[client.is_visible(np.stack([(left + right) / 2, bottom], axis=1))]
    return [actors[number] for number in seen.tolist()], bodies[:, seen]
