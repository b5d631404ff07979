"""The ways to one node from as much of the map as is asked for: A* over tiles, with libtcod's Dijkstra inside each.

Neighbouring tiles share the nodes on their border, so every step lies within one tile. Once a tile is solved, what it
has learnt about its borders is copied next door, and those tiles wait their turn. Steps go in eight directions, and
never cut a corner.
"""

import heapq
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import tcod.path
from numpy.typing import NDArray

from fogwalk_format.geometry import Block, Cell
from fogwalk_format.grids import Grid

from ..fog.arrays import Indices, grown
from ..world.lattice import Lattice

STRAIGHT, DIAGONAL = 29, 41  # The root of 2 to four digits, and small enough for a way through every cell of a map.
UNREACHED = np.iinfo(np.int32).max
TILE = 32
SIDE = TILE + 1
AREA = SIDE * SIDE

GREED = 1.03  # A way may be this many times the shortest, which spares A* from trying all those that are as good.
HASTE, MOST_GREED = 1 / 2000, 1.4  # Each tile solved for one way adds to the greed, which tells only on huge maps.
RESORT = 64  # tiles solved between rises

_NUMBERS = np.arange(AREA, dtype=np.int32).reshape(SIDE, SIDE)
_INSIDE = np.pad(np.ones((SIDE - 2, SIDE - 2), bool), 1)
_SIDES = (-1, 0), (1, 0), (0, -1), (0, 1)
_BORDERS = np.array([_NUMBERS[0], _NUMBERS[-1], _NUMBERS[:, 0], _NUMBERS[:, -1]], np.intp)
_FACING = _BORDERS[[1, 0, 3, 2]]
"""The same nodes, as the neighbour on each side numbers them."""
_BORDER_ROWS, _BORDER_COLS = np.divmod(_BORDERS, SIDE)


class Field:
    """A place is a node of a tile, numbered so that it indexes the field's arrays when they are flat.

    Slot 0 stands for every tile that the field lacks.
    """

    def __init__(self, lattice: Lattice, root: Cell) -> None:
        self.lattice, self.root = lattice, root
        self._origin = root[0] - TILE // 2, root[1] - TILE // 2  # A short way then needs only one tile.
        self._slots: dict[Cell, int] = {}
        self._index: Indices | None = None
        """The same in sorted arrays, for looking up many."""
        self._corners = np.zeros((4, 2), np.intp)
        self._distances = np.full((4, SIDE, SIDE), UNREACHED, np.int32)
        self._next = np.zeros((4, SIDE, SIDE), np.int32)
        self._solver = _Solver()
        self._waiting: dict[Cell, tuple[int, int, int]] = {(0, 0): (0, *root)}
        """The tiles that have news, each with the most promising distance in it, and that one's row and column."""
        self._queue: list[tuple[float, Cell]] = []
        self._target, self._greed = root, 0.0

        self._add((0, 0))
        start = self.place(root)
        self._distances.flat[start], self._next.flat[start] = 0, start

    def __len__(self) -> int:
        """How many tiles it has."""
        return len(self._slots)

    @property
    def bounds(self) -> Block:
        """It holds every tile."""
        corners = self._corners[1 : len(self) + 1]
        (top, left), (bottom, right) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        return Block(slice(top, bottom + SIDE), slice(left, right + SIDE))

    def reach(self, node: Cell) -> Iterator[None]:
        """Grow until the way from a node is known, or there is nowhere left to look. Several may take turns."""
        solved = 0
        while True:
            self._aim(node, min(GREED + solved // RESORT * RESORT * HASTE, MOST_GREED))
            if not self._queue or self._queue[0][0] >= self._distances.flat[self.place(node)]:
                return
            _, tile = heapq.heappop(self._queue)
            if self._waiting.pop(tile, None):
                self._solve(tile)
                solved += 1
                yield

    def place(self, node: Cell) -> int:
        down, row = divmod(node[0] - self._origin[0], TILE)
        right, col = divmod(node[1] - self._origin[1], TILE)
        return self._slots.get((down, right), 0) * AREA + row * SIDE + col

    def places(self, nodes: Indices) -> Indices:
        tiles, within = np.divmod(nodes - self._origin, TILE)
        keys = tiles[:, 0] * 2**32 + tiles[:, 1]
        if self._index is None:
            self._index = np.array(
                sorted((down * 2**32 + right, slot) for (down, right), slot in self._slots.items())
            ).T
        known, slots = self._index.take(self._index[0].searchsorted(keys), axis=1, mode="clip")
        places: Indices = slots * (known == keys) * AREA + within[:, 0] * SIDE + within[:, 1]
        return places

    def nodes(self, places: Indices) -> Indices:
        slots, within = np.divmod(places, AREA)
        nodes: Indices = self._corners[slots] + np.stack(np.divmod(within, SIDE), axis=-1)
        return nodes

    def distances(self, places: Any) -> NDArray[np.float64]:
        """In cells. It is infinite where the field has not come."""
        distances = self._distances.take(places)
        return np.where(distances == UNREACHED, np.inf, distances / STRAIGHT)

    def follow(self, places: Any, steps: int) -> Indices:
        """Row n is where each of some reached places leads in n steps. The root leads to itself."""
        trail, onward = [places], self._next.reshape(-1)
        for _ in range(steps):
            trail.append(onward.take(trail[-1]))
        return np.array(trail, np.intp)

    def _aim(self, target: Cell, greed: float) -> None:
        if (target, greed) != (self._target, self._greed):
            self._target, self._greed = target, greed
            promises = self._promise(*np.reshape(list(self._waiting.values()), (-1, 3)).T)
            self._queue = sorted(zip(promises.tolist(), self._waiting, strict=True))

    def _promise(self, distances: Any, rows: Any, cols: Any) -> Any:
        """How long a way to the target through each node may be hoped to be."""
        down, right = abs(rows - self._target[0]), abs(cols - self._target[1])
        octile = STRAIGHT * (down + right) + (DIAGONAL - 2 * STRAIGHT) * np.minimum(down, right)
        return distances + self._greed * octile

    def _block(self, tile: Cell) -> Block:
        row, col = self._origin[0] + tile[0] * TILE, self._origin[1] + tile[1] * TILE
        return Block(slice(row, row + SIDE), slice(col, col + SIDE))

    def _add(self, tile: Cell) -> int:
        slot = self._slots[tile] = len(self._slots) + 1
        self._index = None
        if slot == len(self._corners):
            self._corners, self._distances = grown(self._corners, 2 * slot), grown(self._distances, 2 * slot)
            self._next = grown(self._next, 2 * slot)
        block = self._block(tile)
        self._corners[slot], self._distances[slot] = (block.rows.start, block.cols.start), UNREACHED
        return slot

    def _solve(self, tile: Cell) -> None:
        slot = self._slots[tile]
        distances, onward = self._solver.solve(self.lattice.free(self._block(tile)), self._distances[slot])
        np.copyto(self._next[slot], onward + slot * AREA, where=distances < self._distances[slot])
        self._distances[slot] = distances
        self._tell_neighbours(tile)

    def _tell_neighbours(self, tile: Cell) -> None:
        """Give each the distances on its border that beat its own by enough to be worth solving it again."""
        slot, neighbours = self._slots[tile], [(tile[0] + down, tile[1] + right) for down, right in _SIDES]
        others = np.array([self._slots.get(each, 0) for each in neighbours])
        ours = self._distances[slot].take(_BORDERS)
        is_better = ours < self._distances.take(others[:, None] * AREA + _FACING) - STRAIGHT // 2
        rows, cols = _BORDER_ROWS + self._corners[slot, 0], _BORDER_COLS + self._corners[slot, 1]
        promises = np.where(is_better, self._promise(ours, rows, cols), np.inf)
        for side, best in enumerate(promises.argmin(axis=1).tolist()):
            if not is_better[side, best]:
                continue
            neighbour, promise = neighbours[side], promises.item(side, best)
            others[side] = others[side] or self._add(neighbour)
            if neighbour not in self._waiting or promise < self._promise(*self._waiting[neighbour]):
                self._waiting[neighbour] = ours.item(side, best), rows.item(side, best), cols.item(side, best)
                heapq.heappush(self._queue, (promise, neighbour))
        places = (others[:, None] * AREA + _FACING)[is_better]
        self._distances.put(places, ours[is_better])
        self._next.put(places, self._next[slot].take(_BORDERS[is_better]))


class _Solver:
    """A libtcod graph the size of a tile, whose arrays are filled afresh for each."""

    def __init__(self) -> None:
        self._free = np.zeros((SIDE, SIDE), bool)
        self._squares = np.zeros((SIDE + 1, SIDE + 1), bool)
        """Whether the four nodes above and to the left are all free."""
        graph, cost = tcod.path.CustomGraph((SIDE, SIDE)), self._free.view(np.int8)
        for down, right in _SIDES:
            graph.add_edge((down, right), STRAIGHT, cost=cost)
        for down, right in product((0, 1), repeat=2):
            crossed = self._squares[down : down + SIDE, right : right + SIDE].view(np.int8)
            graph.add_edge((2 * down - 1, 2 * right - 1), DIAGONAL, cost=cost, condition=crossed)
        self._finder = tcod.path.Pathfinder(graph)

    def solve(self, free: Grid, known: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Spread the distances on the border, or the root's. Also give the number of the node that each came from."""
        finder, pairs = self._finder, free[:-1] & free[1:]
        self._free[:], self._squares[1:-1, 1:-1] = free, pairs[:, :-1] & pairs[:, 1:]
        finder.distance[:] = np.where(_INSIDE & (known > 0), UNREACHED, known)
        finder.rebuild_frontier()
        finder.distance[:] = known
        finder.resolve()
        return finder.distance, finder.traversal[..., 0] * SIDE + finder.traversal[..., 1]
