"""The class that a game embeds."""

import atexit
import logging
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from enum import StrEnum
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray
from pyglet.event import EventDispatcher
from pyglet.window import BaseWindow

from fogwalk_format.errors import Damaged, FogwalkError, InvalidValue, Refused, expect
from fogwalk_format.geometry import Block, Point, Rect, as_point
from fogwalk_format.grids import Grid
from fogwalk_format.layout import check_map_id
from fogwalk_format.pictures import Pixels
from fogwalk_format.pyramid import Chunk
from fogwalk_format.records import Manifest
from fogwalk_format.urls import public_name

from ..fog import Look, Terrain, Vision
from ..state.place import Place
from ..state.saves import Saves
from ..streaming.background import BackgroundLoader
from ..streaming.forecast import Outlook
from ..streaming.scheduler import ChunkState
from ..streaming.settings import Streaming
from ..streaming.stats import Stats
from ..styles import FogStyle, OccluderMode
from ..world import Rig, Screen, World
from .gpu import Painter, clear, read_pixels, scissored
from .occluders import Actor
from .scene import Scene

Choice = TypeVar("Choice", bound=StrEnum)


class MapView(EventDispatcher):
    """A streamed map under fog, in a window that the game owns.

    Each frame, set `focus` to the player's position and call `update`, then `draw`. Events come from
    within `update`:

    - `on_map_change(map_id)`: another map, or a new version of this one, starts to show.
    - `on_open(world)`: its walls are known, so play can start.
    - `on_progress(share)`: this share of its first view is sharp.
    - `on_ready()`: all of it is.
    - `on_error(error, vital)`: a file keeps failing, or a save does. The view goes on trying. `vital`
      says that the map cannot be played meanwhile.

    `at` is where the player starts, if not at the spawn. Exploration and terrain outlast the view only if
    it has a `save_dir`. The other options become attributes.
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
        viewport: tuple[float, float, float, float] | None = None,
        look: Look | None = None,
        streaming: Streaming | None = None,
        save_dir: str | PathLike[str] | None = None,
    ) -> None:
        expect("url", url, str)
        expect("look", look or Look(), Look)
        expect("streaming", streaming or Streaming(), Streaming)
        check_map_id(map_id)
        self.fog: str = _choose(FogStyle, fog)
        """Its style: "smooth", "tiles" or "off"."""
        self.occluders: str = _choose(OccluderMode, occluders)
        """Their mode: "solid", "fade" or "ghost"."""
        if not sight >= 0:
            raise InvalidValue(f"sight must be 0 or more, not {sight}")
        self.sight = sight
        """How far the player sees, in px, up to 128 cells. With 0, only the game's own viewers lift the fog."""
        self.team = 0
        """Whose fog is drawn."""
        self.viewport = viewport
        """The part of the window to draw in, as (left, bottom, width, height); by default all of it."""
        self.focus = None if at is None else as_point(at)
        """Where the player is. None stands for the spawn, until that is known."""
        self.path: Iterable[Point] | None = None
        """The waypoints ahead of the player, if the game knows them: chunks are then loaded along them."""
        self._window, self._look, self._streaming = window, look or Look(), streaming or Streaming()
        self._rig = Rig()
        self.camera = self._rig.aim(self.focus or (0, 0), None, self._screen(), 0)
        """What is in view, and the way between map and window coordinates."""
        self._saves = Saves(None if save_dir is None else Path(save_dir), self._streaming.home or public_name(url))
        self._painter = Painter()
        self._loader = BackgroundLoader(url, self._streaming)
        self._scene: Scene | None = None
        self._place: Place | None = None
        self._outlook: Outlook | None = None
        self._progress, self._most_awaited = 0.0, 1
        self._closed = False
        atexit.register(self._save_at_last)  # For a game that never closes the view.
        self.open(map_id, at)

    @property
    def map_id(self) -> str | None:
        return self._visit.map_id

    @property
    def manifest(self) -> Manifest | None:
        """The map's name, size, portals, doors and markers, from `on_map_change` on."""
        return self._scene.manifest if self._scene else None

    @property
    def world(self) -> World | None:
        """The map's walls and doors, from `on_open` on."""
        return self._place.world if self._place else None

    @property
    def vision(self) -> Vision | None:
        """What the fog is drawn from, from `on_open` on. The player is its viewer -1."""
        return self._place.vision if self._place else None

    @property
    def terrain(self) -> Terrain | None:
        """What is painted over the ground, from `on_open` on."""
        return self._place.terrain if self._place else None

    @property
    def is_sharp(self) -> bool:
        """Whether all in view is drawn in full, bar any picture that the server has lost or damaged."""
        return self._place is not None and not self._awaited()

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
        """Zoom smoothly, keeping still the map under a point of the window: by default, the middle."""
        middle = self.camera.screen.viewport.centre
        x, y = about or middle
        self._rig.zoom_by(factor, (x - middle[0], middle[1] - y))

    def chunk_states(self, reach: int = 10) -> dict[tuple[int, int], ChunkState]:
        """By row and column, for the chunks of the level in use that are within `reach` of the view's middle."""
        if self._scene is None:
            return {}
        pyramid = self._scene.edition.pyramid
        level = pyramid.level_for(self.camera.scale)
        near = Block.around(pyramid.levels[level].at(self.camera.view.centre), reach, pyramid.levels[level].shape)
        return {cell: self._loader.loader.state(self._visit, Chunk(*cell, level)) for cell in near.cells()}

    @overload
    def is_visible(self, where: Point) -> bool: ...
    @overload
    def is_visible(self, where: NDArray[Any] | list[Point]) -> Grid: ...
    def is_visible(self, where: Any) -> bool | Grid:
        """Whether the fog lets a creature be seen at a point, or at each of an array of them, shaped (n, 2)."""
        points = np.reshape(where, (-1, 2))
        seen = np.full(len(points), self.fog == FogStyle.OFF)
        if self._place and self.fog != FogStyle.OFF:
            seen = self._place.sees(points, self.team, lasting=self._look.lasting)
        return bool(seen[0]) if np.shape(where) == (2,) else seen

    def reveal(self, at: Point, radius: float) -> None:
        """Mark a circle of the map as explored, whatever stands in it."""
        if self._place is None:
            raise InvalidValue("nothing can be revealed before on_open")
        cell = self._place.world.manifest.cell
        self._place.vision.reveal((int(at[1] // cell), int(at[0] // cell)), radius / cell, self.team)

    def forget(self) -> None:
        """Start exploring over, on every map of this server. Painted terrain stays."""
        self._saves.forget()
        if self._scene and self._place:
            self._place.vision.forget(self.team)
            self._scene.drop_fog()

    def open(self, map_id: str | None, at: Point | None = None) -> None:
        """Change map. Exploration, doors and terrain are as they were left."""
        self._check_open()
        check_map_id(map_id)
        self._leave()
        self.focus, self.path = None if at is None else as_point(at), None
        self._rig.recentre()
        self._visit = self._loader.open(map_id, self._aim(self.focus, None, 0) if self.focus else None)

    def update(self, dt: float) -> None:
        """Take in what has arrived, and move the camera and the fog on by `dt` seconds."""
        while self._visit.news:
            self.dispatch_event("on_error", *self._visit.news.popleft())
        while self._saves.troubles:
            self.dispatch_event("on_error", self._saves.troubles.popleft(), False)
        visit, edition = self._visit, self._visit.edition
        if self._closed or edition is None or visit.map_id is None:
            return
        if self._scene and self._scene.edition is not edition and (edition.is_playable or not self._place):
            self._leave()
        edition = self._scene.edition if self._scene else edition
        self.focus = edition.manifest.spawn if self.focus is None else as_point(self.focus)
        if (outlook := self._aim(self.focus, edition.pyramid.bounds, dt)) != self._outlook:
            self._outlook = outlook
            self._loader.look(outlook)

        events: list[tuple[Any, ...]] = []
        with self._painter.painting(self.camera.whole):
            if self._scene is None:
                self._scene = Scene(self._painter, edition, self._look)
                events.append(("on_map_change", visit.map_id))
            self._scene.update_pictures(self.camera, dt, self._streaming.gpu_budget)
            if self._place is None and all(edition.get(grid) is not None for grid in edition.grids):
                self._place = Place(visit.map_id, edition, self._saves, self._look.terrain_tile)
                events.append(("on_open", self._place.world))
            if self._place:
                self._place.look_from(self.focus, self.sight, self.team)
                self._place.save_now_and_then(dt)
                self._scene.update_place(self._place, _choose(FogStyle, self.fog), self.team, dt)
        if events:
            self._loader.replan()  # The fog may be known now, and what is under it can wait.
        for event in events + self._progress_events():
            if self._visit is visit:  # A handler may have changed map.
                self.dispatch_event(*event)

    def draw(self, actors: Actor | Iterable[Actor] = ()) -> None:
        """Draw all the layers. To draw between them, call the next three in order instead."""
        self.draw_ground()
        self.draw_actors(actors)
        self.draw_fog()

    def draw_ground(self) -> None:
        """Draw the painting and the terrain. They cover the viewport, so the game need not clear it."""
        with self._drawing() as scene, self._painter.painting(self.camera.whole):
            if scene:
                scene.ground.draw(self.camera)
            if scene and scene.terrain:
                scene.terrain.draw(self.camera.view.clipped(scene.edition.pyramid.bounds))

    def draw_actors(self, actors: Actor | Iterable[Actor] = ()) -> None:
        """Draw the occluders, and those actors that the fog does not hide, from back to front."""
        with self._drawing() as scene:
            if scene:
                given = [actors] if isinstance(actors, Actor) else actors
                near = [actor for actor in given if actor.body.overlaps(self.camera.view)]
                seen = list(compress(near, self.is_visible([actor.feet for actor in near])))
                scene.occluders.draw(self.camera, seen, _choose(OccluderMode, self.occluders))

    def draw_fog(self) -> None:
        with self._drawing() as scene, self._painter.painting(self.camera.whole):
            if scene and scene.fog:
                scene.fog.draw(self.camera.view.clipped(scene.edition.pyramid.bounds))

    def draw_minimap(self, x: float, y: float, width: float, height: float) -> None:
        """Draw the whole map, fogged, into a rectangle of the window whose bottom left corner is (x, y)."""
        if scene := self._drawable():
            bounds, window = scene.edition.pyramid.bounds, self.camera.screen.size
            across, down = bounds.width / width, bounds.height / height
            with self._painter.painting(
                Rect(-x * across, (y + height - window[1]) * down, window[0] * across, window[1] * down)
            ):
                scene.ground.draw_mini(bounds)
                if scene.fog:
                    scene.fog.draw(bounds)

    def clipped(self) -> AbstractContextManager[None]:
        """Keep what the game draws in a `with` block inside the viewport."""
        viewport, _, density = self.camera.screen
        return scissored(Rect(*(each * density for each in viewport)) if self.viewport else None)

    def screenshot(self) -> Pixels:
        """All that has been drawn in the window this frame, as an RGB array."""
        return read_pixels(self._window.get_framebuffer_size())[..., :3]

    def close(self) -> None:
        """Save, stop loading and free the textures. Call it before the window closes."""
        if not self._closed:
            self._closed = True
            self._loader.close()
            atexit.unregister(self._save_at_last)
            self._leave()
            self._saves.close()
            self._painter.delete()

    def on_error(self, error: FogwalkError, vital: bool) -> None:
        """Runs unless a handler returns True, so that no failure goes unnoticed."""
        logging.getLogger("fogwalk").warning("%s", error)

    def _check_open(self) -> None:
        if self._closed:
            raise InvalidValue("this MapView has been closed")

    def _save_at_last(self) -> None:
        self._saves.close()
        if self._place:
            self._place.save()

    def _screen(self) -> Screen:
        pixels = [max(side, 1) for side in self._window.get_framebuffer_size()]
        density = pixels[0] / max(self._window.get_size()[0], 1)
        size = pixels[0] / density, pixels[1] / density
        return Screen(Rect(*(self.viewport or (0, 0, *size))), size, density)

    def _aim(self, focus: Point, bounds: Rect | None, dt: float) -> Outlook:
        self.camera = self._rig.aim(focus, bounds, self._screen(), dt)
        path = () if self.path is None else tuple(map(as_point, self.path))
        return Outlook(focus, self.camera.view, self.camera.scale, path)

    def _awaited(self) -> list[str]:
        paths = self._scene.awaited(self.camera) if self._scene else []
        hopeless = {path for path, error in self._visit.failing.copy().items() if isinstance(error, Refused | Damaged)}
        return [path for path in paths if path not in hopeless]

    def _progress_events(self) -> list[tuple[Any, ...]]:
        if self._progress == 1:
            return []
        awaited = len(self._awaited()) + (self._place is None)
        self._most_awaited = max(self._most_awaited, awaited)
        before, self._progress = self._progress, max(self._progress, 1 - awaited / self._most_awaited)
        return [("on_progress", self._progress)] * (self._progress > before) + [("on_ready",)] * (self._progress == 1)

    def _drawable(self) -> Scene | None:
        """The scene, unless its fog is still to come: no frame may show unexplored ground."""
        return self._scene if self._scene and (self._scene.fog or self.fog == FogStyle.OFF) else None

    @contextmanager
    def _drawing(self) -> Iterator[Scene | None]:
        """Keep within the viewport. With nothing to draw, black it out, and so what the game has drawn in it."""
        self._check_open()
        with self.clipped():
            if (scene := self._drawable()) is None:
                clear()
            yield scene

    def _leave(self) -> None:
        if self._place:
            self._place.save()
        if self._scene:
            self._scene.delete()
        self._scene = self._place = None
        self._outlook = None
        self._progress, self._most_awaited = 0, 1


for _event in ("on_map_change", "on_open", "on_progress", "on_ready", "on_error"):
    MapView.register_event_type(_event)


def _choose(kind: type[Choice], name: str) -> Choice:
    try:
        return kind(name)
    except ValueError:
        raise InvalidValue(f"{name!r} is not one of: {', '.join(kind)}") from None
