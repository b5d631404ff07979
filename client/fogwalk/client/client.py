"""The map client: everything that `MapView` does but draw."""

import atexit
import logging
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.errors import Damaged, FogwalkError, InvalidValue, Refused, expect
from fogwalk_format.geometry import Block, Point, Rect, as_point
from fogwalk_format.grids import Grid
from fogwalk_format.layout import check_map_id, item_path
from fogwalk_format.pyramid import Chunk
from fogwalk_format.records import Manifest
from fogwalk_format.urls import public_name

from ..fog import MAX_RADIUS, Look, Terrain, Vision
from ..saves import Saves, read_export
from ..streaming.background import BackgroundLoader
from ..streaming.edition import Edition
from ..streaming.forecast import Outlook
from ..streaming.scheduler import ChunkState
from ..streaming.settings import Streaming
from ..streaming.stats import Stats
from ..styles import FogStyle, choose
from ..world import Rig, Screen, World
from .events import Events

PLAYER = -1  # A viewer id that leaves the natural numbers to the game.


class MapClient(Events):
    """A streamed map under fog, with no window and no GL: for a bot, a test or an engine of your own.

    Each frame, set `focus` to the player's position and call `update`. Events come from within `update`:

    - `on_map_change(map_id)`: another map, or a new version of this one, starts to show.
    - `on_open(world)`: its walls are known, so play can start.
    - `on_progress(share)`: this share of its first view is sharp.
    - `on_ready()`: all of it is.
    - `on_error(error, vital)`: a file keeps failing, or a save does. The client goes on trying. `vital`
      says that the map cannot be played meanwhile.

    `source` is a server's URL or a res folder. `at` is where the player starts, if not at the spawn. Progress
    outlasts the client only if it has a `save_dir`. The other options become attributes.
    """

    def __init__(
        self,
        source: str | PathLike[str],
        map_id: str | None = None,
        *,
        size: tuple[float, float] = (1280, 720),
        at: Point | None = None,
        fog: str = FogStyle.SMOOTH,
        sight: float = 480,
        look: Look | None = None,
        streaming: Streaming | None = None,
        save_dir: str | PathLike[str] | None = None,
    ) -> None:
        super().__init__()
        self.look, self.streaming = look or Look(), streaming or Streaming()
        expect("look", self.look, Look)
        expect("streaming", self.streaming, Streaming)
        check_map_id(map_id)
        if not sight >= 0:
            raise InvalidValue(f"sight must be 0 or more, not {sight}")
        self.size = size
        """The width and height of what shows, in window units."""
        self.fog: str = choose(FogStyle, fog)
        """Its style: "smooth", "tiles" or "off"."""
        self.sight = sight
        """How far the player sees, in px, up to 128 cells. With 0, only the game's own viewers lift the fog."""
        self.team = 0
        """The player's team, whose fog shows."""
        self.focus = None if at is None else as_point(at)
        """Where the player is. None stands for the spawn, until that is known."""
        self.camera_at: Point | None = None
        """Where the camera looks. With None it follows the player."""
        self.path: Iterable[Point] | None = None
        """The waypoints ahead of the player, if the game knows them: chunks are then loaded along them."""
        self._rig = Rig()
        self.camera = self._rig.aim(self.focus or (0, 0), None, self._screen(), 0)
        """What is in view, and the way between map and window coordinates."""
        self.edition: Edition | None = None
        self._loader = BackgroundLoader(str(source), self.streaming)
        self._saves = Saves(
            None if save_dir is None else Path(save_dir), self.streaming.home or public_name(str(source))
        )
        self._world: World | None = None
        self._vision: Vision | None = None
        self._terrain: Terrain | None = None
        self._player: tuple[object, ...] | None = None
        self._outlook: Outlook | None = None
        self._progress, self._most_awaited = 0.0, 1
        self._closed = False
        atexit.register(self._save_at_last)  # For a game that never closes it.
        self.open(map_id, at)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def map_id(self) -> str | None:
        return self._visit.map_id

    @property
    def manifest(self) -> Manifest | None:
        """The map's name, size, portals, doors and markers, from `on_map_change` on."""
        return self.edition.manifest if self.edition else None

    @property
    def world(self) -> World | None:
        """The map's walls and doors, from `on_open` on."""
        return self._world

    @property
    def vision(self) -> Vision | None:
        """What the fog is drawn from, from `on_open` on. The player is its viewer -1."""
        return self._vision

    @property
    def terrain(self) -> Terrain | None:
        """What is painted over the ground, from `on_open` on."""
        return self._terrain

    @property
    def is_sharp(self) -> bool:
        """Whether all in view is there in full, bar any picture that the server has lost or damaged."""
        return self._world is not None and not self._awaited()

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
        if self.edition is None:
            return {}
        pyramid = self.edition.pyramid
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
        if self.world and self.vision and self.fog != FogStyle.OFF:
            seen = self.vision.sees(self.world.cells_at(points), self.team, ever=self.look.lasting)
        return bool(seen[0]) if np.shape(where) == (2,) else seen

    def reveal(self, at: Point, radius: float) -> None:
        """Mark a circle of the map as explored, whatever stands in it."""
        if not (self.world and self.vision):
            raise InvalidValue("nothing can be revealed before on_open")
        cell = self.world.manifest.cell
        self.vision.reveal((int(at[1] // cell), int(at[0] // cell)), radius / cell, self.team)

    def save(self) -> None:
        """Write all progress to the `save_dir` now, if there is one. Raises FogwalkError if that fails."""
        self._check_open()
        self._saves.save()

    def export_progress(self) -> bytes:
        """Every team's exploration, the doors and the terrain, on every map of this source."""
        self._check_open()
        return self._saves.export()

    def import_progress(self, data: bytes) -> None:
        """Replace all progress with what `export_progress` gave. Bytes that cannot be used change nothing."""
        self._check_open()
        saves = read_export(data)
        if self._vision and self._player:  # Until the next update, so that the game can move the player first.
            self._vision.remove([PLAYER])
            self._player = None
        self._saves.replace(saves)

    def forget(self, *, every_team: bool = False) -> None:
        """Start the team's exploring over and reset the doors, on every map of this source. Terrain stays."""
        self._check_open()
        self._saves.forget(None if every_team else self.team)

    def open(self, map_id: str | None, at: Point | None = None) -> None:
        """Change map. Exploration, doors and terrain are as they were left, and the camera follows the player."""
        self._check_open()
        check_map_id(map_id)
        start = None if at is None else as_point(at)
        self._leave()
        self.focus, self.camera_at, self.path = start, None, None
        self._rig.recentre()
        self._visit = self._loader.open(map_id, self._aim(start, None, 0) if start else None)

    def update(self, dt: float) -> None:
        """Take in what has arrived, and move the camera and the player's sight on by `dt` seconds."""
        while self._visit.news:
            self._announce("on_error", *self._visit.news.popleft())
        if self._closed:
            return
        for trouble in self._saves.update(dt):
            self._announce("on_error", trouble, False)
        if self._closed:
            return
        self._enter_map()
        self._enter_world()
        if self.edition:
            self._follow_player(self.edition, dt)
            self._show(dt)
            self._report_progress()

    def close(self) -> None:
        """Save and stop loading. No thread is left behind."""
        if not self._closed:
            self._closed = True
            self._loader.close()
            atexit.unregister(self._save_at_last)
            self._leave()
            self._save_at_last()

    def on_error(self, error: FogwalkError, vital: bool) -> None:
        """Runs unless a handler returns True, so that no failure goes unnoticed."""
        logging.getLogger("fogwalk").warning("%s", error)

    def _screen(self) -> Screen:
        return Screen(Rect(0, 0, *self.size), self.size)

    def _show(self, dt: float) -> None:
        """Where a subclass brings its picture up to date."""

    def _lacking(self, edition: Edition) -> list[str]:
        """The paths of the pictures that the view still lacks."""
        view, scale = self.camera.view, self.camera.scale
        chunks = [each.path for each in edition.pyramid.shown(view, scale) if edition.get(edition.chunk(each)) is None]
        occluders = edition.get(edition.occluders)
        items = {each.item for each in occluders.within(view, scale)} if occluders else set()
        return chunks + [item_path(name) for name in items if edition.get(edition.item(name)) is None]

    def _check_open(self) -> None:
        if self._closed:
            raise InvalidValue(f"this {type(self).__name__} has been closed")

    def _save_at_last(self) -> None:
        for trouble in self._saves.close():
            self._announce("on_error", trouble, False)

    def _enter_map(self) -> None:
        """Show a map as soon as it is known, but change to a new version of it only once that can be played."""
        latest = self._visit.edition
        if latest and self.map_id and latest is not self.edition and (latest.is_playable or not self._world):
            self._leave()
            self.edition = latest
            self._saves.request(self.map_id, latest.manifest, self.look.terrain_tile)
            self.focus = latest.manifest.spawn if self.focus is None else self.focus
            self._aim(as_point(self.focus), latest.pyramid.bounds, 0)
            self._announce("on_map_change", self.map_id)

    def _enter_world(self) -> None:
        edition = self.edition
        if self._world or not edition or any(edition.get(grid) is None for grid in edition.grids):
            return
        walk, sight = edition.get(edition.walk), edition.get(edition.sight)
        if walk is not None and sight is not None and self._saves.is_ready:
            self._world = World(edition.manifest, walk, sight, edition.get(edition.height), edition.get(edition.brush))
            self._vision = self._world.new_vision()
            self._terrain = Terrain(edition.manifest.size, self.look.terrain_tile)
            self._saves.attach(self._world, self._vision, self._terrain)
            self._announce("on_open", self._world)

    def _follow_player(self, edition: Edition, dt: float) -> None:
        self.focus = edition.manifest.spawn if self.focus is None else as_point(self.focus)
        if self._vision:
            self._place_player(self._vision, edition.manifest, self.focus)
            had_fog = edition.explored is not None
            edition.explored = None if self.fog == FogStyle.OFF else self._vision.explored(self.team)
            if not had_fog and edition.explored is not None:
                self._loader.replan()
        if (outlook := self._aim(self.focus, edition.pyramid.bounds, dt)) != self._outlook:
            self._outlook = outlook
            self._loader.look(outlook)

    def _place_player(self, vision: Vision, manifest: Manifest, focus: Point) -> None:
        cell, radius = manifest.cells.at(focus), min(self.sight / manifest.cell, MAX_RADIUS)
        player = (cell, radius, self.team) if radius else None
        if player and player != self._player:
            vision.place([PLAYER], [cell], radius, self.team)
        elif self._player and not player:
            vision.remove([PLAYER])
        self._player = player

    def _aim(self, focus: Point, bounds: Rect | None, dt: float) -> Outlook:
        target = focus if self.camera_at is None else as_point(self.camera_at)
        self.camera = self._rig.aim(target, bounds, self._screen(), dt)
        path = () if self.path is None else tuple(map(as_point, self.path))
        return Outlook(target, self.camera.view, self.camera.scale, path)

    def _awaited(self) -> list[str]:
        if self.edition is None:
            return []
        vital = [file.path for file in self.edition.vital if self.edition.get(file) is None]
        hopeless = {path for path, error in self._visit.failing.copy().items() if isinstance(error, Refused | Damaged)}
        return [path for path in vital + self._lacking(self.edition) if path not in hopeless]

    def _report_progress(self) -> None:
        if self._progress == 1:
            return
        awaited = len(self._awaited()) + (self._world is None)
        self._most_awaited = max(self._most_awaited, awaited)
        progress = 1 - awaited / self._most_awaited
        if progress > self._progress:
            self._progress = progress
            self._announce("on_progress", progress)
        if self._progress == 1:
            self._announce("on_ready")

    def _leave(self) -> None:
        self._saves.detach()
        self.edition = self._world = self._vision = self._terrain = self._player = self._outlook = None
        self._progress, self._most_awaited = 0, 1
