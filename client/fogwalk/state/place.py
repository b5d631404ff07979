"""A map's world, vision and terrain, kept in step with each other and with their saves."""

from typing import Any

from msgspec.structs import replace
from numpy.typing import NDArray

from fogwalk_format.geometry import Block, Point
from fogwalk_format.grids import Grid

from ..fog import MAX_RADIUS, CornerGrid, Terrain, Vision
from ..streaming.edition import Edition
from ..world import World
from .records import VERSION, Exploration, Painting, squeeze
from .saves import Saves

SAVE_SECONDS = 3
PLAYER = -1  # A viewer id that leaves the natural numbers to the game.


class Place:
    """The edition's grids must have arrived. What is saved is the exploration of team 0."""

    def __init__(self, map_id: str, edition: Edition, saves: Saves, terrain_tile: int) -> None:
        manifest, walk, sight = edition.manifest, edition.get(edition.walk), edition.get(edition.sight)
        assert walk is not None and sight is not None
        self._map_id, self._saves = map_id, saves
        self.world = world = World(manifest, walk, sight)
        self.vision = Vision(world.opaque, height=edition.get(edition.height), brush=edition.get(edition.brush))
        self.terrain = Terrain(manifest.size, terrain_tile)
        world.sight_watchers.append(lambda block: self.vision.set_opaque(block, world.opaque[block]))
        self.vision.listeners.append(self._note_change)
        self._player: tuple[object, ...] | None = None
        self._has_changed, self._saved_revision = False, 0
        self._unsaved_seconds = 0.0

        if exploration := saves.load(map_id, Exploration, manifest.size, manifest.cell):
            self.vision.explore(exploration.cells())
            is_open = {door.area: door.open for door in exploration.doors}
            for door in manifest.doors:
                world.set_door(door, closed=not is_open.get(door.area, door.open))
        if painting := saves.load(map_id, Painting, manifest.size, terrain_tile):
            for kind, vertices in painting.cells().items():
                self.terrain.kinds[kind] = CornerGrid(self.terrain.shape)
                self.terrain.kinds[kind].vertices = vertices

    def look_from(self, focus: Point, sight: float, team: int) -> None:
        """Move the player's viewer. With no sight there is none."""
        manifest = self.world.manifest
        player = (manifest.cells.at(focus), min(sight / manifest.cell, MAX_RADIUS), team) if sight else None
        if player != self._player:
            if player:
                self.vision.place([PLAYER], [player[0]], *player[1:])
            else:
                self.vision.remove([PLAYER])
            self._player = player

    def sees(self, points: NDArray[Any], team: int, *, lasting: bool) -> Grid:
        cells = (points[:, ::-1] // self.world.manifest.cell).astype(int)
        return self.vision.sees(cells, team, ever=lasting)

    def save_now_and_then(self, dt: float) -> None:
        self._unsaved_seconds += dt
        if self._unsaved_seconds >= SAVE_SECONDS:
            self._unsaved_seconds = 0
            self.save()

    def save(self) -> None:
        manifest = self.world.manifest
        if self._has_changed:
            self._has_changed = False
            moved = tuple(
                replace(door, open=not door.open) for door in manifest.doors if self.world.is_closed(door) == door.open
            )
            explored = squeeze(self.vision.explored())
            self._saves.store(self._map_id, Exploration(VERSION, manifest.size, manifest.cell, explored, moved))
        if self._saved_revision != self.terrain.revision:
            self._saved_revision = self.terrain.revision
            kinds = {kind: squeeze(grid.vertices) for kind, grid in self.terrain.kinds.items()}
            self._saves.store(self._map_id, Painting(VERSION, manifest.size, self.terrain.tile, kinds))

    def _note_change(self, team: int, changed: list[Block]) -> None:
        self._has_changed |= team == 0
