"""Which nodes are joined to which, so that no field is grown in search of a way that does not exist.

The map is cut into tiles, and each tile into parts that are joined within it. A flood from part to part is far
cheaper than a field. Two floods take turns, one from each end, so finding a room sealed costs only as much as the room.
"""

import heapq
import math
from collections.abc import Generator, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Block, Cell, Point, Rect
from fogwalk_format.grids import label

from ..fog.arrays import Indices, run_starts
from ..world import Walls

TILE = 128
CHEAP = 24  # parts that a flood takes in one step, if their tiles are labelled already

Part = tuple[Cell, int]
"""A tile, and a label in it."""

_NUMBERS = np.arange(TILE * TILE).reshape(TILE, TILE)
_EDGES = {(-1, 0): _NUMBERS[0], (1, 0): _NUMBERS[-1], (0, -1): _NUMBERS[:, 0], (0, 1): _NUMBERS[:, -1]}


class End(NamedTuple):
    """As near to a goal as one can get."""

    node: Cell
    parts: set[Part]
    """Some of those from which it can be reached."""
    seal: Rect | None
    """If it falls short, only an opening in here can bring one nearer."""
    is_sure: bool = True


class _Labels:
    """A tile's labels, kept as runs, since a flood may cross thousands of tiles."""

    def __init__(self, labels: NDArray[Any]) -> None:
        starts = run_starts(labels)
        self._starts, self._labels = starts.astype(np.uint16), labels[starts].astype(np.uint16)

    def at(self, numbers: Indices | int) -> NDArray[np.uint16]:
        return self._labels[self._starts.searchsorted(numbers, "right") - 1]

    def whole(self) -> NDArray[np.uint16]:
        return np.repeat(self._labels, np.diff(self._starts, append=TILE * TILE))


class Areas:
    """For one width of body, and the walls as they were when it was made. It labels tiles as they are needed."""

    def __init__(self, walls: Walls, width: int) -> None:
        self.lattice, self.revision = walls.lattice(width), walls.revision
        self._labels: dict[Cell, _Labels] = {}
        self._links: dict[Cell, dict[int, list[Part]]] = {}

    def updated(self, walls: Walls) -> "Areas":
        """For the walls as they are now, keeping what is known of the tiles that have not changed."""
        if walls.revision == self.revision:
            return self
        areas = Areas(walls, self.lattice.width)
        areas._labels, areas._links = self._labels.copy(), self._links.copy()
        for block, _ in walls.changes_since(self.revision):
            tiles = block.grown(self.lattice.width, self.lattice.shape).scaled(1 / TILE)
            for tile in tiles.cells():
                areas._labels.pop(tile, None)
            for tile in tiles.grown(1, self.lattice.shape).cells():
                areas._links.pop(tile, None)
        return areas

    def part(self, node: Cell) -> Part:
        """The label is 0 if the node is not free."""
        (down, row), (right, col) = divmod(node[0], TILE), divmod(node[1], TILE)
        return (down, right), int(self._labels_of((down, right)).at(row * TILE + col))

    def end(self, start: Cell, goal: Point, patience: float = math.inf) -> Generator[None, None, End]:
        """The nearest node to a goal that is joined to a free one. After `patience` tiles, the nearest so far."""
        target = self.lattice.node(goal)
        home, cut_off = _Flood(self.part(start), target), set[Part]()
        for found in self._by_distance(goal):
            if found is None:
                yield
                continue
            node, part = found
            if part in cut_off:
                continue
            away = _Flood(part, start)
            met = part in home.parts
            while not met and home.queue and away.queue and len(home.tiles) < patience:
                met = yield from self._spread(away, home)
                met = met or (yield from self._spread(home, away))
            if met:
                seal = self._area(tile for tile, _ in cut_off | {part, self.part(target)})
                return End(node, home.parts | away.parts, None if node == target else seal)
            if away.queue:
                break
            cut_off |= away.parts

        for found in self._by_distance(goal, home.tiles):
            if found is None:
                yield
            elif found[1] in home.parts:
                return End(found[0], home.parts, self._area(home.tiles), is_sure=not home.queue)
        raise AssertionError("the start itself is always found")

    def _spread(self, flood: "_Flood", other: "_Flood") -> Generator[None, None, bool]:
        """Flood on from one more part, and say whether that meets the other flood."""
        _, (tile, number) = heapq.heappop(flood.queue)
        if tile not in self._links:
            yield from self._link(tile)
        elif flood.tick():
            yield
        neighbours = self._links[tile].get(number, [])
        for part in neighbours:
            flood.add(part)
        return not other.parts.isdisjoint(neighbours)

    def _link(self, tile: Cell) -> Iterator[None]:
        links: dict[int, list[Part]] = {}
        for (down, right), edge in _EDGES.items():
            neighbour, ours = (tile[0] + down, tile[1] + right), self._labels_of(tile).at(edge)
            if not (ours.any() and self._is_on_map(neighbour)):
                continue
            if neighbour not in self._labels:
                yield
            theirs = self._labels_of(neighbour).at(_EDGES[-down, -right])
            for here, there in sorted(set(zip(ours.tolist(), theirs.tolist(), strict=True))):
                if here and there:
                    links.setdefault(here, []).append((neighbour, there))
        self._links[tile] = links

    def _by_distance(self, goal: Point, tiles: set[Cell] | None = None) -> Iterator[tuple[Cell, Part] | None]:
        """Each part with its nearest node to a goal, nearest first, from some tiles or from all. None ends a step."""
        target = self.lattice.node(goal)
        if tiles is None and (part := self.part(target))[1]:
            yield target, part
        x, y = (
            min(max(at / self.lattice.cell - self.lattice.shift, -1), side)
            for at, side in zip(goal, self.lattice.shape[::-1], strict=True)
        )

        def entry(tile: Cell) -> tuple[float, Part, Cell]:
            """Label 0 stands for a tile that has not been looked into."""
            return Rect(tile[1] * TILE, tile[0] * TILE, TILE - 1, TILE - 1).distance((x, y)), (tile, 0), target

        seen = set(tiles or [self.part(target)[0]])
        queue = sorted(map(entry, seen))
        while queue:
            _, (tile, number), node = heapq.heappop(queue)
            if number:
                yield node, (tile, number)
                continue
            for distance, number, node in self._nearest_of_each(tile, x, y):
                heapq.heappush(queue, (distance, (tile, number), node))
            for down, right in _EDGES if tiles is None else ():
                if (neighbour := (tile[0] + down, tile[1] + right)) not in seen and self._is_on_map(neighbour):
                    seen.add(neighbour)
                    heapq.heappush(queue, entry(neighbour))
            yield None

    def _nearest_of_each(self, tile: Cell, x: float, y: float) -> Iterator[tuple[float, int, Cell]]:
        labels, (top, left) = self._labels_of(tile).whole(), (tile[0] * TILE, tile[1] * TILE)
        squares = np.add.outer((np.arange(TILE) + top - y) ** 2, (np.arange(TILE) + left - x) ** 2).ravel()
        least = np.full(int(labels.max()) + 1, np.inf)
        np.minimum.at(least, labels, squares)
        for number in np.flatnonzero((squares == least[labels]) & (labels > 0)).tolist():
            yield math.sqrt(squares[number]), int(labels[number]), (top + number // TILE, left + number % TILE)

    def _labels_of(self, tile: Cell) -> _Labels:
        if tile not in self._labels:
            self._labels[tile] = _Labels(label(self.lattice.free(_block(tile))).ravel())
        return self._labels[tile]

    def _is_on_map(self, tile: Cell) -> bool:
        return all(0 <= index * TILE < side for index, side in zip(tile, self.lattice.shape, strict=True))

    def _area(self, tiles: Iterable[Cell]) -> Rect:
        rows, cols = zip(*tiles, strict=True)
        return self.lattice.area(_block((min(rows), min(cols))).joined(_block((max(rows), max(cols)))))


class _Flood:
    """The parts that are known to be joined to one. It spreads first from those nearest to a node."""

    def __init__(self, part: Part, towards: Cell) -> None:
        self.parts: set[Part] = set()
        self.tiles: set[Cell] = set()
        self.queue: list[tuple[float, Part]] = []
        self._towards, self._spread = (towards[0] // TILE, towards[1] // TILE), 0
        self.add(part)

    def add(self, part: Part) -> None:
        if part not in self.parts:
            self.parts.add(part)
            self.tiles.add(part[0])
            heapq.heappush(self.queue, (math.dist(part[0], self._towards), part))

    def tick(self) -> bool:
        """Count one part, and say whether a step's worth are done."""
        self._spread += 1
        return self._spread % CHEAP == 0


def _block(tile: Cell) -> Block:
    return Block(*(slice(index * TILE, (index + 1) * TILE) for index in tile))
