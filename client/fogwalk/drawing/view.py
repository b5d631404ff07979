"""The class that a game embeds."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import TypeVar

from pyglet.event import EventDispatcher
from pyglet.window import BaseWindow

from fogwalk_server.errors import Damaged, InvalidValue, Refused
from fogwalk_server.format.geometry import Point, Rect
from fogwalk_server.format.layout import check_map_id
from fogwalk_server.format.pyramid import Chunk
from fogwalk_server.format.records import Manifest

from ..fog import Vision
from ..streaming.background import BackgroundLoader
from ..streaming.forecast import Outlook
from ..streaming.scheduler import State
from ..streaming.settings import Streaming
from ..streaming.stats import Stats
from ..styles import FogStyle, OccluderMode
from ..world import Camera, Rig, World
from .gpu import Painter, clear
from .occluders import Actor
from .scene import Memory, Scene

Choice = TypeVar("Choice", bound=StrEnum)


class MapView(EventDispatcher):
    """A streamed map under fog, in a window that the game owns.

    Each frame, set `focus` to the player's position and call `update`, then `draw`. Events come
    from within `update`:

    - `on_open(world)`: the map's walls are known, so play can start.
    - `on_ready()`: its first view is sharp.
    - `on_error(error, vital)`: a file keeps failing. The view goes on asking for it. `vital` says
      that the map cannot be played without it.

    When the map is published anew, the view moves to the new version and the first two come again.
    `at` is where the player starts, if not at the spawn, and `sight` is how far they see, in px.
    """

    def __init__(
        self,
        window: BaseWindow,
        url: str,
        map_id: str | None = None,
        *,
        at: Point | None = None,
        fog: str = FogStyle.SMOOTH,
        occluders: str = OccluderMode.FADE,
        sight: float = 480,
        streaming: Streaming | None = None,
    ) -> None:
        self.fog: str = _choose(FogStyle, fog)
        self.occluders: str = _choose(OccluderMode, occluders)
        self.sight = sight
        self.focus = at
        """Where the player is. None stands for the spawn, until that is known."""
        self.path: Sequence[Point] = ()
        """The waypoints ahead of the player, if the game knows them: chunks are then loaded along them."""
        self.camera = Camera(Rect(0, 0, *window.get_size()))
        self._window, self._rig = window, Rig()
        self._streaming = streaming or Streaming()
        self._scene: Scene | None = None
        self._outlook: Outlook | None = None
        self._memories: dict[str | None, Memory] = {}
        self._was_ready = self._closed = False
        check_map_id(map_id)
        self._painter = Painter()
        self._loader = BackgroundLoader(url, self._streaming)
        self.open(map_id, at)

    @property
    def map_id(self) -> str | None:
        return self._visit.map_id

    @property
    def manifest(self) -> Manifest | None:
        """The map's name, size, portals, doors and markers, once they are known."""
        return self._scene.manifest if self._scene else None

    @property
    def world(self) -> World | None:
        """The map's walls and doors, from `on_open` on."""
        return self._scene.rules.world if self._scene and self._scene.rules else None

    @property
    def vision(self) -> Vision | None:
        """What the fog is drawn from, from `on_open` on. The player is viewer -1 of team 0."""
        return self._scene.rules.vision if self._scene and self._scene.rules else None

    @property
    def is_sharp(self) -> bool:
        """Whether all in view is drawn in full, bar any picture that the server has lost or damaged."""
        if not (self._scene and self._scene.rules):
            return False
        errors = map(self._visit.failing.get, self._scene.awaited(self.camera))
        return all(isinstance(error, Refused | Damaged) for error in errors)

    @property
    def stats(self) -> Stats:
        return self._loader.loader.stats

    @property
    def zoom(self) -> float:
        """Window units per map pixel, from what shows the whole map up to 4. Setting it is instant."""
        return self._rig.zoom

    @zoom.setter
    def zoom(self, zoom: float) -> None:
        self._rig.zoom_at_once(zoom)

    def zoom_by(self, factor: float, about: Point | None = None) -> None:
        """Zoom smoothly, keeping still the map under a point of the window: by default, its middle."""
        middle = self.camera.window.centre
        x, y = about or middle
        self._rig.zoom_by(factor, (x - middle[0], middle[1] - y))

    def chunk_state(self, row: int, col: int, level: int = 0) -> State:
        return self._loader.loader.state(self._visit, Chunk(row, col, level))

    def is_visible(self, point: Point) -> bool:
        """Whether a creature standing here would be drawn."""
        if self.fog == FogStyle.OFF:
            return True
        return bool(self.manifest and self.vision and self.vision.visible()[self.manifest.cells.at(point)])

    def open(self, map_id: str | None, at: Point | None = None) -> None:
        """Change map. Exploration and doors are as they were left, if it has been visited."""
        check_map_id(map_id)
        self._leave()
        self.focus, self.path = at, ()
        self._rig.recentre()
        self._visit = self._loader.open(map_id, None if at is None else self._aim(at, None, 0))

    def update(self, dt: float) -> None:
        while self._visit.news:
            self.dispatch_event("on_error", *self._visit.news.popleft())
        if (edition := self._visit.edition) is None or not all(self._window.get_framebuffer_size()):
            return
        if self._scene and self._scene.edition is not edition and edition.is_playable:
            self._leave()
        edition = self._scene.edition if self._scene else edition
        self.focus = focus = edition.manifest.spawn if self.focus is None else (self.focus[0], self.focus[1])
        if (outlook := self._aim(focus, edition.pyramid.bounds, dt)) != self._outlook:
            self._outlook = outlook
            self._loader.look(outlook)

        was_open = self.world is not None
        with self._painter.painting(self.camera.view):
            scene = self._scene = self._scene or Scene(
                self._painter, edition, self._memories.get(self.map_id)
            )
            scene.update_pictures(self.camera, dt, self._streaming.gpu_budget)
            scene.update_fog(focus, self.sight, _choose(FogStyle, self.fog), dt)
        edition.explored = scene.rules.vision.explored() if scene.rules and scene.fog else None
        if self.world and not was_open:
            self.dispatch_event("on_open", self.world)
        elif not self._was_ready and self.is_sharp:
            self._was_ready = True
            self.dispatch_event("on_ready")

    def draw(self, actors: Iterable[Actor] = ()) -> None:
        """Draw all the layers. To draw between them, call the next three in order instead."""
        self.draw_ground()
        self.draw_actors(actors)
        self.draw_fog()

    def draw_ground(self) -> None:
        """Cover the whole viewport, so that the game need not clear it."""
        if scene := self._drawable():
            with self._painter.painting(self.camera.view):
                scene.ground.draw(self.camera)
        else:
            clear()

    def draw_actors(self, actors: Iterable[Actor] = ()) -> None:
        """Draw occluders and the actors that the player can see, from back to front."""
        if scene := self._drawable():
            seen = [
                each for each in actors if each.body.overlaps(self.camera.view) and self.is_visible(each.feet)
            ]
            scene.occluders.draw(self.camera, seen, _choose(OccluderMode, self.occluders))

    def draw_fog(self) -> None:
        if not (scene := self._drawable()):
            clear()  # What the game drew between the layers must not show before its fog does.
        elif scene.fog:
            with self._painter.painting(self.camera.view):
                scene.fog.draw(self.camera.view.clipped(scene.manifest.cells.bounds))

    def draw_minimap(self, x: float, y: float, width: float, height: float) -> None:
        """Draw the whole map, fogged, into a rectangle of the window whose bottom left corner is (x, y)."""
        if scene := self._drawable():
            bounds, window = scene.manifest.cells.bounds, self.camera.window
            across, down = bounds.width / width, bounds.height / height
            view = Rect(
                -x * across, (y + height - window.height) * down, window.width * across, window.height * down
            )
            with self._painter.painting(view):
                scene.ground.draw_mini(bounds)
                if scene.fog:
                    scene.fog.draw(bounds)

    def close(self) -> None:
        """Stop loading and free the textures. Call it before the window closes."""
        if not self._closed:
            self._closed = True
            self._loader.close()
            self._leave()
            self._painter.delete()

    def _aim(self, focus: Point, bounds: Rect | None, dt: float) -> Outlook:
        width, height = (max(side, 1) for side in self._window.get_framebuffer_size())
        self.camera = self._rig.aim(
            focus, bounds, (width, height), width / max(self._window.get_size()[0], 1), dt
        )
        return Outlook(focus, self.camera.view, self.camera.scale, tuple(self.path))

    def _drawable(self) -> Scene | None:
        """The scene, unless its fog is still to come: no frame may show unexplored ground."""
        return self._scene if self._scene and (self._scene.fog or self.fog == FogStyle.OFF) else None

    def _leave(self) -> None:
        if self._scene:
            if self._scene.rules:
                self._memories[self.map_id] = self._scene.rules.remember()
            self._scene.delete()
        self._scene = self._outlook = None
        self._was_ready = False


for _event in ("on_open", "on_ready", "on_error"):
    MapView.register_event_type(_event)


def _choose(kind: type[Choice], name: str) -> Choice:
    try:
        return kind(name)
    except ValueError:
        raise InvalidValue(f"{name!r} is not one of: {', '.join(kind)}") from None
