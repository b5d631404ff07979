"""The open map's side of saving: putting progress into it, and taking snapshots of what has changed since."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from fogwalk_format.grids import Grid
from fogwalk_format.records import Door, Manifest

from ..fog import Terrain, Vision
from ..world import World
from .doors import moved_doors
from .layers import Bits, Lattice, Layer, pack, packed_shape
from .progress import Change, Progress, Wipe


class Restored(NamedTuple):
    """Progress, as it falls on the grids and doors of one version of a map."""

    explored: dict[int, tuple[Grid, Bits]]
    moved: tuple[Door, ...]
    terrain: dict[str, tuple[Grid, Bits]]

    @classmethod
    def of(cls, progress: Progress, manifest: Manifest, terrain_tile: int) -> "Restored":
        cells, corners = Lattice(manifest.size, manifest.cell), Lattice(manifest.size, terrain_tile, on_corners=True)
        return cls(
            {team: _with_bits(cells.flatten(stack)) for team, stack in progress.explored.items()},
            moved_doors(progress.doors, manifest.doors),
            {kind: _with_bits(corners.flatten(stack)) for kind, stack in progress.terrain.items()},
        )


class TeamSnapshot(NamedTuple):
    team: int
    lattice: Lattice
    before: Bits | None
    after: Bits
    has_forgotten: bool

    def change(self) -> Change:
        now, layer = time.time(), _difference(self.lattice, self.before, self.after)
        wipe = Wipe(frozenset([self.team]), time=now) if self.has_forgotten else Wipe()
        return Change(wipe, Progress(explored={self.team: (layer,)}, time=now) if layer else Progress())


class KindSnapshot(NamedTuple):
    kind: str
    lattice: Lattice
    before: Bits | None
    after: Bits

    def change(self) -> Change:
        layer = _difference(self.lattice, self.before, self.after)
        return Change(gain=Progress(terrain={self.kind: (layer,)}, time=time.time())) if layer else Change()


class DoorSnapshot(NamedTuple):
    worked: tuple[Door, ...]

    def change(self) -> Change:
        return Change(gain=Progress(doors=self.worked, time=time.time()))


Snapshot = TeamSnapshot | KindSnapshot | DoorSnapshot
"""Cheap to take, and never altered. `change` does the rest of the work, on any thread."""


class Tracker:
    """It holds how each part of the map was when it was last restored or taken."""

    def __init__(self, world: World, vision: Vision, terrain: Terrain) -> None:
        self._world, self._vision, self._terrain = world, vision, terrain
        self._cells = Lattice(world.manifest.size, world.manifest.cell)
        self._corners = Lattice(world.manifest.size, terrain.tile, on_corners=True)
        self._explored: dict[int, Bits] = {}
        self._revisions: dict[int, int] = {}
        self._forgettings: dict[int, int] = {}
        self._forgettings_at_wipe: dict[int, int] = {}
        self._moved: set[Door] = set()
        self._painted: dict[str, Bits] = {}
        self._terrain_revision = 0

    def restore(self, saved: Restored) -> None:
        """Add to what the map has. After a slow read, that may include some play."""
        for door in saved.moved:
            self._world.set_door(door, closed=door.open)
        self._moved.update(saved.moved)
        for team, (cells, bits) in saved.explored.items():
            if self._vision.forgettings(team) == self._forgettings_at_wipe.get(team, 0):
                self._vision.explore(cells, team)
                self._explored[team] = self._explored.get(team, bits) | bits
        for kind, (corners, bits) in saved.terrain.items():
            self._terrain.add(kind, corners)
            self._painted[kind] = self._painted.get(kind, bits) | bits

    def wipe(self, wipe: Wipe) -> None:
        """Do to the map what is being done to its save. Take the snapshots first."""
        if wipe.doors:  # Before the teams forget, since they keep what they can see.
            for door in self._moved_doors():
                self._world.set_door(door, closed=not door.open)
            self._moved = set()
        for team in filter(wipe.takes, self._vision.teams):
            self._vision.forget(team)
            self._explored.pop(team, None)
            self._revisions.pop(team, None)
            self._forgettings[team] = self._vision.forgettings(team)
        self._forgettings_at_wipe = self._forgettings.copy()
        if wipe.terrain:
            self._terrain.clear()
            self._painted = {}

    def snapshots(self) -> Iterator[Snapshot]:
        """Each is taken only when asked for, so they can be spread over several frames."""
        for team in self._vision.teams:
            if self._vision.revision(team) != self._revisions.get(team, 0):
                yield self._take_team(team)
        if self._terrain.revision != self._terrain_revision:
            revision = self._terrain.revision
            for kind in list(self._terrain.kinds):
                yield self._take_kind(kind)
            self._terrain_revision = revision
        moved = self._moved_doors()
        worked, self._moved = moved ^ self._moved, moved
        if worked:
            yield DoorSnapshot(tuple(replace(door, open=not self._world.is_closed(door)) for door in worked))

    def _take_team(self, team: int) -> TeamSnapshot:
        has_forgotten = self._vision.forgettings(team) != self._forgettings.get(team, 0)
        before = None if has_forgotten else self._explored.get(team)
        self._explored[team] = pack(self._vision.explored(team))
        self._revisions[team], self._forgettings[team] = self._vision.revision(team), self._vision.forgettings(team)
        return TeamSnapshot(int(team), self._cells, before, self._explored[team], has_forgotten)

    def _take_kind(self, kind: str) -> KindSnapshot:
        before = self._painted.get(kind)
        self._painted[kind] = pack(self._terrain.kinds[kind].vertices)
        return KindSnapshot(str(kind), self._corners, before, self._painted[kind])

    def _moved_doors(self) -> set[Door]:
        return {door for door in self._world.manifest.doors if self._world.is_closed(door) == door.open}


def _with_bits(flags: Grid) -> tuple[Grid, Bits]:
    return flags, pack(flags)


def _difference(lattice: Lattice, before: Bits | None, after: Bits) -> Layer | None:
    if before is None:
        before = np.zeros(packed_shape(lattice.shape), np.uint8)
    if np.array_equal(before, after):
        return None
    return Layer.of(lattice.cell, lattice.shape, on=after & ~before, off=before & ~after)
