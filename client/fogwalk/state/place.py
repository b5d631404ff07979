"""A map's world, vision and terrain, kept in step with each other and with their saves."""

from msgspec.structs import replace

from ..fog import CornerGrid, Terrain
from ..streaming.edition import Edition
from ..world import World
from .records import VERSION, Exploration, Painting, squeeze
from .saves import Saves

SAVE_SECONDS = 3


class Place:
    """The edition's grids must have arrived. What is saved is the exploration of team 0."""

    def __init__(self, map_id: str, edition: Edition, saves: Saves, terrain_tile: int) -> None:
        manifest, walk, sight = edition.manifest, edition.get(edition.walk), edition.get(edition.sight)
        assert walk is not None and sight is not None
        self._map_id, self._saves = map_id, saves
        self.world = world = World(manifest, walk, sight, edition.get(edition.height), edition.get(edition.brush))
        self.vision = world.new_vision()
        self.terrain = Terrain(manifest.size, terrain_tile)
        self.vision.listen(0, self._note_change)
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

    def _note_change(self, tiles: object) -> None:
        self._has_changed = True
