"""Draws a map client. It reads the client, and changes nothing in it."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import compress

from fogwalk_format.geometry import Rect

from ..client import MapClient
from ..styles import FogStyle, OccluderMode
from ..world import Screen
from .gpu import Painter, clear, scissored
from .occluders import Actor
from .scene import Scene


class Renderer:
    def __init__(self) -> None:
        self._painter = Painter()
        self._scene: Scene | None = None

    def update(self, client: MapClient, dt: float) -> None:
        """Upload what has arrived or changed, and move fades on by `dt` seconds."""
        if self._scene and self._scene.map is not client.map:
            self._scene.delete()
            self._scene = None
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
                scene.ground.draw(client.camera)
            if scene and scene.terrain:
                scene.terrain.draw(client.camera.view.clipped(scene.bounds))

    def draw_actors(self, client: MapClient, actors: Iterable[Actor], mode: OccluderMode) -> None:
        with self._drawing(client) as scene:
            if scene:
                near = [actor for actor in actors if actor.body.overlaps(client.camera.view)]
                seen = list(compress(near, client.is_visible([actor.feet for actor in near])))
                scene.occluders.draw(client.camera, seen, mode)

    def draw_fog(self, client: MapClient) -> None:
        with self._drawing(client) as scene, self._painter.painting(client.camera.whole):
            if scene and scene.fog:
                scene.fog.draw(client.camera.view.clipped(scene.bounds))

    def draw_minimap(self, client: MapClient, box: Rect) -> None:
        """The box is in window coordinates."""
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
        return scissored(Rect(*(each * screen.density for each in screen.viewport)))

    def delete(self) -> None:
        if self._scene:
            self._scene.delete()
            self._scene = None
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
