"""Blocks that come and go on top of a grid."""

from collections.abc import Hashable

from fogwalk_server.errors import InvalidValue
from fogwalk_server.format.geometry import Block
from fogwalk_server.format.grids import Grid


class Barriers:
    """`blocked` is the ground plus every barrier. Barriers may overlap walls and each other."""

    def __init__(self, ground: Grid) -> None:
        self.blocked = ground.copy()
        self.revision = 0
        self.ground = ground
        self._barriers: dict[Hashable, Block] = {}

    def add(self, name: Hashable, block: Block) -> None:
        """Add a barrier, or move the one of this name."""
        if name in self._barriers:
            self.remove(name)
        self._barriers[name] = block
        self.blocked[block] = True
        self.revision += 1

    def remove(self, name: Hashable) -> None:
        if name not in self._barriers:
            raise InvalidValue(f"there is no closed barrier named {name!r}")
        block = self._barriers.pop(name)
        self.blocked[block] = self.ground[block]
        for other in filter(block.overlaps, self._barriers.values()):
            self.blocked[other] = True
        self.revision += 1
