"""Blocks that come and go on top of a grid."""

from collections import deque
from collections.abc import Hashable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Block, Cell
from fogwalk_format.grids import Grid, read_only

Cells = tuple[Any, Any]
"""Rows and columns, as slices or as arrays."""

PATCH = 128  # cells a side
HISTORY = 1024  # changes; whoever has missed more is told that everything changed


class Change(NamedTuple):
    """Some cells of this block have opened, or some have closed."""

    block: Block
    opened: bool


class Snapshot(NamedTuple):
    """A grid as it was at one moment, which any thread may read: the ground, and the patches that differ from it."""

    ground: Grid
    patches: dict[Cell, Grid]

    def read(self, block: Block) -> Grid:
        grid = self.ground[block].copy()
        if self.patches:
            for place in block.scaled(1 / PATCH).cells():
                if place in self.patches:
                    patch = _patch(place)
                    shared = patch.clipped(block)
                    grid[shared.within(block)] = self.patches[place][shared.within(patch)]
        return grid


class Barriers:
    """`blocked` is the ground plus every barrier. Barriers may overlap walls and each other."""

    def __init__(self, ground: Grid) -> None:
        self.ground, self.blocked = ground, ground.copy()
        self.revision = 0
        self._barriers: dict[Hashable, Cells] = {}
        self._depth = np.zeros(ground.shape, np.uint32)
        self._history: deque[Change] = deque(maxlen=HISTORY)
        self._snapshot = Snapshot(ground, {})
        self._outdated: set[Cell] = set()

    def add(self, name: Hashable, cells: Cells) -> None:
        """Add a barrier, or move the one of this name."""
        self._depth[cells] += 1
        self._refresh(cells, opened=False)
        if name in self._barriers:
            self.remove(name)
        self._barriers[name] = cells

    def remove(self, name: Hashable) -> None:
        if name not in self._barriers:
            raise InvalidValue(f"there is no closed barrier named {name!r}")
        cells = self._barriers.pop(name)
        self._depth[cells] -= 1
        self._refresh(cells, opened=True)

    def changes_since(self, revision: int) -> list[Change]:
        missed = self.revision - revision
        if missed > len(self._history):
            return [Change(Block.whole(self.blocked.shape), opened) for opened in (False, True)]
        return list(islice(reversed(self._history), missed))

    def snapshot(self) -> Snapshot:
        """It costs only the patches that have changed since the last one."""
        if self._outdated:
            fresh = {place: read_only(self.blocked[_patch(place)].copy()) for place in self._outdated}
            self._snapshot = Snapshot(self.ground, self._snapshot.patches | fresh)
            self._outdated.clear()
        return self._snapshot

    def _refresh(self, cells: Cells, *, opened: bool) -> None:
        blocked = self.ground[cells] | (self._depth[cells] > 0)
        if np.array_equal(blocked, self.blocked[cells]):
            return
        self.blocked[cells] = blocked
        block = Block(*(_extent(axis, side) for axis, side in zip(cells, self.blocked.shape, strict=True)))
        self._history.append(Change(block, opened))
        self._outdated.update(block.scaled(1 / PATCH).cells())
        self.revision += 1


def _patch(place: Cell) -> Block:
    return Block(*(slice(index * PATCH, (index + 1) * PATCH) for index in place))


def _extent(indices: Any, side: int) -> slice:
    if isinstance(indices, slice):
        return slice(*indices.indices(side)[:2])
    return slice(int(np.min(indices)), int(np.max(indices)) + 1)
