"""What both styles of fog show as lit. Game rules read the vision's grids, never this."""

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Block
from fogwalk_format.grids import blocks

from .vision import Vision

EXPLORED, VISIBLE = 1, 2
WALL_DEPTH = 150  # px that light reaches into what blocks it: about a house, or the edge of a wood
MAX_DEPTH = 24  # cells, which bounds the cost on a fine grid


class Light:
    """A team's explored and visible cells, spread into whatever blocks sight so that it is no black hole."""

    def __init__(self, vision: Vision, cell_size: int, team: int = 0, *, lasting: bool = False) -> None:
        self._vision, self.team = vision, team
        self._lasting = lasting
        self._depth = min(WALL_DEPTH // cell_size, MAX_DEPTH)
        self._changes = vision.watch(team)
        self.shape = vision.opaque.shape

    def take_changes(self) -> list[Block]:
        """The cells whose flags may have changed since the last call."""
        changes: list[Block] = []
        if self._changes:
            tiles = self._changes.take()
            top, left = first = tiles.min(axis=0).tolist()
            marked = np.zeros(tiles.max(axis=0) - first + 1, bool)
            marked[*(tiles - first).T] = True
            for rows, cols in blocks(marked):
                block = Block(slice(rows.start + top, rows.stop + top), slice(cols.start + left, cols.stop + left))
                changes = merged(changes, block.scaled(Vision.TILE).grown(self._depth, self.shape))
        return changes

    def flags(self, block: Block) -> NDArray[np.uint8]:
        """EXPLORED and VISIBLE, as bits per cell."""
        outer = block.grown(self._depth, self.shape)
        explored = self._vision.sees_block(outer, self.team, ever=True)
        bright = explored if self._lasting else self._vision.sees_block(outer, self.team)
        flags = bright * np.uint8(VISIBLE) | explored
        walls = self._vision.opaque[outer] * np.uint8(EXPLORED | VISIBLE)
        for step in range(self._depth if walls.any() else 0):
            beside = flags.copy()
            beside[1:] |= flags[:-1]
            beside[:-1] |= flags[1:]
            sideways = beside.copy() if step % 2 else flags  # Squares and crosses in turn spread in a rough circle.
            beside[:, 1:] |= sideways[:, :-1]
            beside[:, :-1] |= sideways[:, 1:]
            flags |= beside & walls
        lit: NDArray[np.uint8] = flags[block.within(outer)]
        return lit


def merged(blocks: list[Block], new: Block) -> list[Block]:
    """The blocks with one more, joined wherever they overlap."""
    while overlapped := next(filter(new.overlaps, blocks), None):
        blocks = [block for block in blocks if block is not overlapped]
        new = new.joined(overlapped)
    return [*blocks, new]
