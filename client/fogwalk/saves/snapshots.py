"""What passes between the open map and the saves thread. None is altered once made; the slow steps are here."""

import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.grids import Grid
from fogwalk_format.records import Door, Manifest

from .doors import moved_doors
from .layers import Bits, Lattice, Layer, pack
from .progress import Change, Progress, Wipe
from .tiles import blank_tiles, from_tiles, to_tiles


class Explored(NamedTuple):
    """The tiles in which a team has explored anything."""

    places: NDArray[np.intp]
    """Their rows and columns."""
    cells: Grid
    bits: Bits

    @classmethod
    def of(cls, flags: Grid) -> "Explored":
        tiles = to_tiles(flags)
        marked = tiles.any(axis=(2, 3))
        return cls(np.argwhere(marked), np.unpackbits(tiles[marked], axis=2).view(bool), tiles[marked])


class Restored(NamedTuple):
    """Progress, as it falls on the grids and doors of one version of a map. Each grid comes plain and packed."""

    progress: Progress
    explored: dict[int, Explored]
    moved: tuple[Door, ...]
    terrain: dict[str, tuple[Grid, Bits]]

    @classmethod
    def of(cls, progress: Progress, manifest: Manifest, terrain_tile: int) -> "Restored":
        cells, corners = Lattice(manifest.size, manifest.cell), Lattice(manifest.size, terrain_tile, on_corners=True)
        explored = {team: cells.flatten(stack) for team, stack in progress.explored.items()}
        terrain = {kind: corners.flatten(stack) for kind, stack in progress.terrain.items()}
        return cls(
            progress,
            {team: Explored.of(flags) for team, flags in explored.items()},
            moved_doors(progress.doors, manifest.doors),
            {kind: (flags, pack(flags)) for kind, flags in terrain.items()},
        )


class TeamSnapshot(NamedTuple):
    team: int
    lattice: Lattice
    has_forgotten: bool
    places: NDArray[np.intp]
    """The rows and columns of some tiles."""
    gained: Bits
    """The cells newly explored in each."""

    def change(self) -> Change:
        now, shape = time.time(), self.lattice.shape
        wipe = Wipe(frozenset([self.team]), time=now) if self.has_forgotten else Wipe()
        if not self.gained.any():
            return Change(wipe)
        tiles = blank_tiles(shape)
        tiles[*self.places.T] = self.gained
        layer = Layer.of(self.lattice.cell, shape, from_tiles(tiles, shape))
        return Change(wipe, Progress(explored={self.team: (layer,)}, time=now))


class KindSnapshot(NamedTuple):
    kind: str
    lattice: Lattice
    before: Bits | None
    after: Bits

    def change(self) -> Change:
        before = np.zeros_like(self.after) if self.before is None else self.before
        if np.array_equal(before, self.after):
            return Change()
        layer = Layer.of(self.lattice.cell, self.lattice.shape, on=self.after & ~before, off=before & ~self.after)
        return Change(gain=Progress(terrain={self.kind: (layer,)}, time=time.time()))


class DoorSnapshot(NamedTuple):
    worked: tuple[Door, ...]

    def change(self) -> Change:
        return Change(gain=Progress(doors=self.worked, time=time.time()))


Snapshot = TeamSnapshot | KindSnapshot | DoorSnapshot
