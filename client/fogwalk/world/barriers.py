"""Blocks that come and go on top of a grid."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from fogwalk_format.errors import InvalidValue
from fogwalk_format.grids import Grid

Cells = tuple[Any, Any]
"""Rows and columns, as slices or as arrays."""


class Barriers:
    """`blocked` is the ground plus every barrier. Barriers may overlap walls and each other."""

    def __init__(self, ground: Grid) -> None:
        self.ground, self.blocked = ground, ground.copy()
        self.revision = 0
        self._barriers: dict[Hashable, Cells] = {}
        self._depth = np.zeros(ground.shape, np.uint32)

    def add(self, name: Hashable, cells: Cells) -> None:
        """Add a barrier, or move the one of this name."""
        if name in self._barriers:
            self.remove(name)
        self._barriers[name] = cells
        self._depth[cells] += 1
        self._refresh(cells)

    def remove(self, name: Hashable) -> None:
        if name not in self._barriers:
            raise InvalidValue(f"there is no closed barrier named {name!r}")
        cells = self._barriers.pop(name)
        self._depth[cells] -= 1
        self._refresh(cells)

    def _refresh(self, cells: Cells) -> None:
        self.blocked[cells] = self.ground[cells] | (self._depth[cells] > 0)
        self.revision += 1
