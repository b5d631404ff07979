"""The map client: everything that `MapView` does but draw."""

import atexit
import logging
import time
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.errors import FogwalkError, InvalidValue, Unavailable, expect
from fogwalk_format.geometry import Point, Rect, as_point
from fogwalk_format.grids import Grid, cells_at
from fogwalk_format.layout import check_map_id
from fogwalk_format.records import Manifest, Portal

from ..fog import Look, Terrain, Vision
from ..saves import Saves, read_export
from ..streaming.background import BackgroundFeed
from ..streaming.feed import ChunkState
from ..streaming.hosts import Source, name_of
from ..streaming.messages import Interest
from ..streaming.settings import Streaming
from ..streaming.stats import Stats
from ..styles import FogStyle, choose
from ..world import Rig, Screen, World
from ..world.camera import zoom_for
from .events import Events
from .handover import Handover
from .open_map import OpenMap
from .progress import Progress

SIGHT = 480  # px, at scale 1


class MapClient(Events):
    """A streamed map under fog, with no window and no GL: for a bot, a test or an engine of your own.

    Each frame, set `focus` to the player's position and call `update`. Events come from within `update`:

    - `on_map_change(map_id)`: another map, or a new version of this one, starts to show.
    - `on_open(world)`: its walls are known, so play can start.
    - `on_progress(share)`: this share of its first view is sharp.
    - `on_ready()`: all of it is, bar any picture that the source has lost or damaged.
    - `on_error(error, vital)`: a file keeps failing, or a save does. The client goes on trying. `vital`
      says that the map cannot be played meanwhile.

    `source` is a server's URL or a res folder. `at` is where the player starts, if not at the spawn. Progress
    outlasts the client only if it has a `save_dir`. A `sight` or `zoom` of None suits each map's
    scale. The other options become attributes.
    """

    def __init__(
        self,
        source: Source,
        map_id: str | None = None,
        *,
        size: tuple[float, float] = (1280, 720),
        at: Point | None = None,
        fog: str = FogStyle.SMOOTH,
        sight: float | None = SIGHT,
        zoom: float | None = 1,
        look: Look | None = None,
        streaming: Streaming | None = None,
        save_dir: str | PathLike[str] | None = None,
    ) -> None:
        super().__init__()
        self.look, self.streaming = look or Look(), streaming or Streaming()
        expect("look", self.look, Look)
        expect("streaming", self.streaming, Streaming)
        home = name_of(source)
        check_map_id(map_id)
        if not (sight is None or sight >= 0):
            raise InvalidValue(f"sight must be 0 or more, not {sight}")
        self.size = size
        """The width and height of what shows, in window units."""
        self.fog: str = choose(FogStyle, fog)
        """Its style: "smooth", "tiles" or "off"."""
        self.sight = sight
        """How far the player sees, in px, up to 128 cells. With 0, only the game's own viewers lift the fog.

        With None it follows the map's scale.
        """
        self.team = 0
        """The player's team, whose fog shows."""
        self.focus = None if at is None else as_point(at)
        """Where the player is. None stands for the spawn, until that is known."""
        self.camera_at: Point | None = None
        """Where the camera looks. With None it follows the player."""
        self.path: Iterable[Point] | None = None
        """The waypoints ahead of the player, if the game knows them: chunks are then loaded along them."""
        self._rig = Rig()
        self._rig.zoom_at_once(1 if zoom is None else zoom)
        self._zoomed_for = 1.0 if zoom is None else None
        """The scale that the zoom was last set to suit, if it follows the map's."""
        self.camera = self._rig.aim(self.focus or (0, 0), None, self._screen(), 0)
        """What is in view, and the way between map and window coordinates."""
        self.map: OpenMap | None = None
        """What a renderer reads, from `on_map_change` on."""
        self._saves = Saves(None if save_dir is None else Path(save_dir), self.streaming.home or home)
        self._feed = BackgroundFeed(source, self.streaming)
        self._interest: Interest | None = None
        self._progress = Progress()
        self._opened_at = 0.0
        self._handover = Handover()
        self._way_back: tuple[str | None, Point] | None = None
        """Where the player was before a portal, until the map beyond it can be played."""
        self._refusal: FogwalkError | None = None
        """Why `enter` has just refused a portal."""
        self._first_picture: float | None = None
        self._closed = False
        atexit.register(self._save_at_last)  # For a game that never closes it.
        self.open(map_id, at)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def map_id(self) -> str | None:
        """Which map is open. If none was named, it is None until the source has said which is its first."""
        return self._feed.map_id

    @property
    def manifest(self) -> Manifest | None:
        """The map's name, size, portals, doors and markers, from `on_map_change` on."""
        return self.map.files.manifest if self.map else None

    @property
    def scale(self) -> float:
        """How large things are on this map: at 1 a tile is 32 px. It is 1 until `on_map_change`."""
        return self.map.files.manifest.scale if self.map else 1

    @property
    def sight_range(self) -> float:
        """What `sight` comes to on this map, in px."""
        return SIGHT * self.scale if self.sight is None else self.sight

    @property
    def world(self) -> World | None:
        """The map's walls and doors, from `on_open` on."""
        return self.map.world if self.map else None

    @property
    def vision(self) -> Vision | None:
        """What the fog is drawn from, from `on_open` on. The player is its viewer -1."""
        return self.map.vision if self.map else None

    @property
    def terrain(self) -> Terrain | None:
        """What is painted over the ground, from `on_open` on."""
        return self.map.terrain if self.map else None

    @property
    def is_sharp(self) -> bool:
        """Whether the map can be played, and all in view is there in full."""
        return bool(self.map and self.map.world) and not self._lacking()

    @property
    def stats(self) -> Stats:
        """As of the last `update`."""
        return replace(self._feed.status.stats, time_to_first_picture=self._first_picture)

    @property
    def zoom(self) -> float:
        """Window units per map pixel, from what shows the whole map up to 4. Setting it is instant."""
        return self._rig.zoom

    @zoom.setter
    def zoom(self, zoom: float) -> None:
        self._rig.zoom_at_once(zoom)

    def zoom_by(self, factor: float, about: Point | None = None) -> None:
        """Zoom smoothly, keeping still the map under a point of the window: by default, the middle."""
        screen = self.camera.screen
        middle = screen.viewport.centre
        x, y = middle if about is None else as_point(about)
        self._rig.zoom_by(factor, (x - middle[0], y - middle[1] if screen.y_down else middle[1] - y))

    def chunk_states(self, reach: int = 10) -> dict[tuple[int, int], ChunkState]:
        """By row and column, for the chunks of the level in use that are within `reach` of the view's middle."""
        if self.map is None:
            return {}
        return self._feed.chunk_states(self.map.files, self.camera.view.centre, self.camera.scale, reach)

    @overload
    def is_visible(self, where: Point) -> bool: ...
    @overload
    def is_visible(self, where: NDArray[Any] | list[Point]) -> Grid: ...
    def is_visible(self, where: Any) -> bool | Grid:
        """Whether the fog lets a creature be seen at a point, or at each of an array of them, shaped (n, 2)."""
        points = np.reshape(where, (-1, 2))
        seen = np.full(len(points), self.fog == FogStyle.OFF)
        if self.map and self.map.sight and self.fog != FogStyle.OFF:
            cells = cells_at(points, self.map.files.manifest.cell)
            seen = self.map.sight.sees(cells, self.team, ever=self.look.lasting)
        return bool(seen[0]) if np.shape(where) == (2,) else seen

    def reveal(self, at: Point, radius: float) -> None:
        """Mark a circle of the map as explored, whatever stands in it."""
        if not (self.world and self.vision):
            raise InvalidValue("nothing can be revealed before on_open")
        (x, y), cell = as_point(at), self.world.manifest.cell
        self.vision.reveal((int(y // cell), int(x // cell)), radius / cell, self.team)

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
        if self.map:
            self.map.remove_player()  # Until the next update, so that the game can move the player first.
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
        self.focus, self.camera_at, self.path, self._way_back = start, None, None, None
        self._rig.recentre()
        self._opened_at, self._first_picture = time.monotonic(), None
        self._interest = self._aim(0)
        self._feed.visit(map_id, self._interest)

    def enter(self, portal: Portal) -> bool:
        """Open the map beyond a portal, and return True. If that is missing or broken, `on_error` says so.

        Where that is known already, as it usually is, nothing changes and this returns False. Otherwise the
        player comes back once it is known.
        """
        expect("a portal, from manifest.portals,", portal, Portal)
        if error := self._feed.status.dead_ends.get(portal.to):
            self._refusal = error
            return False
        way_back = (self.map_id, self._interest.focus) if self.world and self._interest else self._way_back
        self.open(portal.to, portal.arrive)
        self._way_back = way_back
        return True

    def refresh(self) -> None:
        """Look now for a new version of the map, which then takes over in a later `update`."""
        self._check_open()
        self._feed.refresh()

    def update(self, dt: float) -> None:
        """Take in what has arrived, and move the camera and the player's sight on by `dt` seconds."""
        expect("dt, in seconds,", dt, float, int, np.number)
        # A handler may change map or close the client, so each step looks afresh at what there is.
        if not self._closed:
            self._feed.update()
            self._report_troubles(dt)
        if not self._closed:
            self._enter_map()
            self._enter_world()
        if not self._closed:
            self._follow_player(dt)
            self._show(dt)
            self._report_progress()

    def close(self) -> None:
        """Save and stop loading. No thread is left behind."""
        if not self._closed:
            self._closed = True
            self._feed.close()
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

    def _lacking(self) -> set[str]:
        """The paths of the files that the view still lacks."""
        return self.map.files.lacking(self.camera.view, self.camera.scale) if self.map else set()

    def _check_open(self) -> None:
        if self._closed:
            raise InvalidValue(f"this {type(self).__name__} has been closed")

    def _save_at_last(self) -> None:
        for trouble in self._saves.close():
            self._announce("on_error", trouble, False)

    def _report_troubles(self, dt: float) -> None:
        errors = [(self._refusal, False)] if self._refusal else []
        self._refusal = None
        for error, vital in self._feed.take_troubles():
            errors.append((error, vital and self.world is None and not self._turn_back(error)))
        errors += [(error, False) for error in self._saves.update(dt)]
        for error, vital in errors:
            self._announce("on_error", error, vital)

    def _turn_back(self, error: FogwalkError) -> bool:
        """Return whether the player has. A host that is only out of reach is waited for."""
        if self._way_back is None or isinstance(error, Unavailable):
            return False
        self.open(*self._way_back)
        return True

    def _enter_map(self) -> None:
        """Show a map as soon as it is known, but change to a new version of it only once no frame would show a gap."""
        latest = self._feed.files
        if latest is None or (self.map and self.map.files is latest):
            return
        if self.world is None:
            self._leave()
            self._saves.request(latest.map_id, latest.manifest, self.look.terrain_tile)
        elif self._handover.is_due(self._feed, latest, self.camera) and self._saves.prepare(latest.manifest):
            self._saves.hand_over()
        else:
            return
        self.map, self._progress, self._handover = OpenMap(latest, self.look), Progress(), Handover()
        if self._zoomed_for not in (None, self.scale):
            self.zoom, self._zoomed_for = zoom_for(self.scale), self.scale
        self._aim(0)
        self._announce("on_map_change", latest.map_id)

    def _enter_world(self) -> None:
        if self.map and self.map.world is None and self.map.files.is_playable and self._saves.is_ready:
            self._saves.attach(*self.map.enter_world())
            self._way_back = None
            self._announce("on_open", self.map.world)

    def _follow_player(self, dt: float) -> None:
        interest = self._aim(dt)
        if self.map:
            self.map.place_player(interest.focus, self.sight_range, self.team)
            if self.fog != FogStyle.OFF:
                interest = interest._replace(lit=self.map.lit_chunks(self.camera, self.team))
        if interest != self._interest:
            self._interest = interest
            self._feed.look(interest)

    def _aim(self, dt: float) -> Interest:
        """Move the camera, and return what the loader should know of it."""
        if self.focus is not None:
            self.focus = as_point(self.focus, "focus")
        elif self.map:
            self.focus = self.map.files.manifest.spawn
        focus = self.focus or (0, 0)
        target = focus if self.camera_at is None else as_point(self.camera_at, "camera_at")
        waypoints = self.path if self.camera_at is None and self.path is not None else ()
        path = tuple(as_point(each, "each of path") for each in waypoints)
        self.camera = self._rig.aim(target, self.map.files.pyramid.bounds if self.map else None, self._screen(), dt)
        return Interest(focus, target, self.camera.view, self.camera.scale, path, at_spawn=self.focus is None)

    def _report_progress(self) -> None:
        if (shown := self.map) is None:
            return
        is_lit = self.fog == FogStyle.OFF or shown.sight is not None
        if self._first_picture is None and is_lit and shown.files.overview is not None:
            self._first_picture = time.monotonic() - self._opened_at
        progress = self._progress
        if progress.share == 1:
            return
        if progress.advance(len(self._feed.awaited(shown.files, self._lacking())) + (shown.world is None)):
            self._announce("on_progress", progress.share)
            if progress.share == 1 and self.map is shown:
                self._announce("on_ready")

    def _leave(self) -> None:
        self._saves.detach()
        self.map, self._progress = None, Progress()
