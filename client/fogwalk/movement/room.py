"""Where bodies of one width have room now, for many at a time. Nodes are flat indices here, or (row, col) pairs."""

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Block
from fogwalk_format.grids import Grid

from ..fog.arrays import Indices, distinct
from ..world import Walls
from ..world.barriers import Change
from ..world.bodies import Points

TILE = 64
UNKNOWN, BLOCKED, FREE = range(3)
_CORNERS = np.array([0, 1, 1j, 1 + 1j])[:, None]


class Room:
    """The lattice of the walls as they are. Its tiles are worked out when first looked at, and cost nothing before."""

    def __init__(self, walls: Walls, width: int) -> None:
        self.lattice, self._walls = walls.lattice(width), walls
        self._cell, (self._rows, self._cols) = self.lattice.cell, self.lattice.shape
        self._stride = self._cols + 2
        self._nodes = np.zeros((self._rows + 2, self._stride), np.uint8)
        """With a rim of nodes that are off the map."""
        self._square = np.array([0, 1, self._stride, self._stride + 1])[:, None]

    def notice(self, changes: list[Change]) -> None:
        self.lattice = self._walls.lattice(self.lattice.width)
        for block, _ in changes:
            self._nodes[block.grown(self.lattice.width + 1, self._nodes.shape)] = UNKNOWN

    def is_open(self, points: Points) -> Grid:
        """Whether each point is amid four free nodes, where a body is sure to be clear of walls."""
        is_open: Grid = np.logical_and.reduce(self._free(self._flat(self._scaled(points)) + self._square))
        return is_open

    def entries(self, points: Points) -> tuple[Indices, Grid]:
        """The nearest free node of the four round each point, and whether there is one."""
        scaled = self._scaled(points)
        within = scaled.real % 1 + 1j * (scaled.imag % 1)
        flat = self._flat(scaled) + self._square
        free = self._free(flat)
        nearest = np.where(free, np.abs(within - _CORNERS), np.inf).argmin(axis=0)
        each = np.arange(len(points))
        return np.stack(np.divmod(flat[nearest, each], self._stride), axis=-1) - 1, free[nearest, each]

    def points(self, nodes: Indices) -> Points:
        points: Points = (nodes[..., 1] + self.lattice.shift + 1j * (nodes[..., 0] + self.lattice.shift)) * self._cell
        return points

    def sees(self, starts: Indices, ends: Indices) -> Grid:
        """Whether the line between two nodes is hugged all along by free nodes that are joined by their sides."""
        if not len(starts):
            return np.zeros(0, bool)
        down, right = (ends - starts).T
        counts = np.abs(down) + np.abs(right) + 1
        firsts = counts.cumsum() - counts
        steps = np.arange(counts.sum(), dtype=np.float32) - firsts.astype(np.float32).repeat(counts)
        slopes = (np.abs(down) / np.maximum(counts - 1, 1)).astype(np.float32)
        downs = (steps * slopes.repeat(counts) + np.float32(0.5)).astype(np.intp)
        # Each step is to one side or, `downs` times so far, up or down instead.
        sideways, upright = np.sign(right), np.sign(down) * self._stride
        flat = ((starts[:, 0] + 1) * self._stride + starts[:, 1] + 1).repeat(counts)
        flat += steps.astype(np.intp) * sideways.repeat(counts) + downs * (upright - sideways).repeat(counts)
        sees: Grid = np.logical_and.reduceat(self._free(flat), firsts)
        return sees

    def _scaled(self, points: Points) -> Points:
        """In nodes from the rim's corner."""
        scaled = points * (1 / self._cell) + (1 - self.lattice.shift) * (1 + 1j)
        scaled.real, scaled.imag = scaled.real.clip(0, self._cols + 0.999), scaled.imag.clip(0, self._rows + 0.999)
        return scaled

    def _flat(self, scaled: Points) -> Indices:
        return scaled.imag.astype(np.intp) * self._stride + scaled.real.astype(np.intp)

    def _free(self, flat: Indices) -> Grid:
        states: NDArray[np.uint8] = self._nodes.take(flat)
        if not states.all():
            rows, cols = np.divmod(flat[states == UNKNOWN], self._stride)
            for corner in distinct(rows // TILE * TILE * self._stride + cols // TILE * TILE).tolist():
                self._fill(*divmod(corner, self._stride))
            states = self._nodes.take(flat)
        free: Grid = states == FREE
        return free

    def _fill(self, top: int, left: int) -> None:
        tile = self._nodes[top : top + TILE, left : left + TILE]
        rows, cols = tile.shape
        free = self.lattice.free(Block(slice(top - 1, top - 1 + rows), slice(left - 1, left - 1 + cols)))
        tile[:] = np.where(free, FREE, BLOCKED)
