"""The open map's side of saving: putting progress into it, and taking snapshots of what has changed since."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from fogwalk_format.records import Door

from ..fog import Terrain, Vision
from ..world import World
from .layers import Bits, Lattice, pack
from .progress import Wipe
from .snapshots import DoorSnapshot, Explored, KindSnapshot, Restored, Snapshot, TeamSnapshot
from .tiles import blank_tiles


class Tracker:
    """It knows how much of the map the save has. Take its snapshots before any other call."""

    def __init__(self, world: World, vision: Vision, terrain: Terrain) -> None:
        self._world, self._vision, self._terrain = world, vision, terrain
        self._cells = Lattice(world.manifest.size, world.manifest.cell)
        self._corners = Lattice(world.manifest.size, int(terrain.tile), on_corners=True)
        self._teams: dict[int, _Exploration] = {}
        self._moved: set[Door] = set()
        self._painted: dict[str, Bits] = {}
        self._terrain_revision = 0

    def restore(self, saved: Restored) -> None:
        """Add to what the map has. After a slow read, that may include some play."""
        for door in saved.moved:
            self._world.set_door(door, closed=door.open)
        self._moved.update(saved.moved)
        for team, explored in saved.explored.items():
            self._team(team).restore(explored)
        for kind, (corners, bits) in saved.terrain.items():
            self._terrain.add(kind, corners)
            self._painted[kind] = self._painted.get(kind, bits) | bits
        self._terrain_revision = self._terrain.revision

    def wipe(self, wipe: Wipe) -> None:
        """Do to the map what is being done to its save."""
        if wipe.doors:  # Before the teams forget, since they keep what they can see.
            for door in self._moved:
                self._world.set_door(door, closed=not door.open)
            self._moved = set()
        for team in filter(wipe.takes, self._vision.teams):
            self._vision.forget(team)
            self._teams[team] = _Exploration(self._vision, team, self._cells, self._vision.forgettings(team))
        if wipe.terrain:
            self._terrain.clear()
            self._painted = {}

    def snapshots(self) -> Iterator[Snapshot]:
        """Each is taken only when asked for, so they can be spread over several frames."""
        for team in map(self._team, self._vision.teams):
            if team.has_changed:
                yield team.take()
        if (revision := self._terrain.revision) != self._terrain_revision:
            for kind in list(self._terrain.kinds):
                yield self._take_kind(kind)
            self._terrain_revision = revision
        moved = {door for door in self._world.manifest.doors if self._world.is_closed(door) == door.open}
        worked, self._moved = moved ^ self._moved, moved
        if worked:
            yield DoorSnapshot(tuple(replace(door, open=not self._world.is_closed(door)) for door in worked))

    def _team(self, team: int) -> "_Exploration":
        if team not in self._teams:
            self._teams[team] = _Exploration(self._vision, team, self._cells, forgettings=0)
        return self._teams[team]

    def _take_kind(self, kind: str) -> KindSnapshot:
        before = self._painted.get(kind)
        self._painted[kind] = pack(self._terrain.kinds[kind].vertices)
        return KindSnapshot(str(kind), self._corners, before, self._painted[kind])


class _Exploration:
    """One team's. A snapshot costs only as much as the tiles in which it has looked since the last."""

    def __init__(self, vision: Vision, team: int, lattice: Lattice, forgettings: int) -> None:
        self._vision, self._team, self._lattice = vision, team, lattice
        self._changes = vision.watch(team)
        self._saved = blank_tiles(lattice.shape)
        self._forgettings = self._first_forgettings = forgettings

    @property
    def has_changed(self) -> bool:
        return bool(self._changes) or self._vision.forgettings(self._team) != self._forgettings

    def restore(self, saved: Explored) -> None:
        if self._vision.forgettings(self._team) == self._first_forgettings:  # Or the save is out of date.
            had_changed = self.has_changed
            self._vision.explore_tiles(saved.places, saved.cells, self._team)
            self._saved[*saved.places.T] |= saved.bits
            if not had_changed:
                self._changes.take()

    def take(self) -> TeamSnapshot:
        has_forgotten = self._vision.forgettings(self._team) != self._forgettings
        if has_forgotten:
            self._forgettings = self._vision.forgettings(self._team)
            self._saved = blank_tiles(self._lattice.shape)
        places = self._changes.take()
        before = self._saved[*places.T]
        after = np.packbits(self._vision.sees_tiles(places, self._team, ever=True)).reshape(before.shape)
        self._saved[*places.T] = after
        return TeamSnapshot(self._team, self._lattice, has_forgotten, places, after & ~before)
