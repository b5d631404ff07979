"""Walls to walk among, and slow, obvious answers to check movement against."""

import heapq
import math
from itertools import pairwise, product

import numpy as np

from fogwalk import Walls
from fogwalk_format.geometry import Tiling


def walls_from(blocked, cell=10):
    return Walls(blocked, Tiling((cell * blocked.shape[1], cell * blocked.shape[0]), (cell, cell)))


def open_ground():
    return walls_from(np.zeros((60, 100), bool))


def corridor(rows):
    """Two rooms, joined from x = 350 to 650 along y = 300."""
    blocked = np.zeros((60, 100), bool)
    blocked[: 30 - rows // 2, 35:65] = blocked[30 + rows // 2 :, 35:65] = True
    return walls_from(blocked)


def divided(gaps=(), shape=(60, 100)):
    """Two rooms, parted by a wall from x = 500 to 520. A gap is its first row and its number of rows."""
    blocked = np.zeros(shape, bool)
    blocked[:, 50:52] = True
    for row, count in gaps:
        blocked[row : row + count] = False
    return walls_from(blocked)


def boulders(dice, shape, count, largest=6):
    blocked = np.zeros(shape, bool)
    for row, col, height, width in dice.integers((0, 0, 1, 1), (*shape, largest, largest), (count, 4)).tolist():
        blocked[row : row + height, col : col + width] = True
    return blocked


def maze(dice, rooms, width=1):
    """A perfect maze with so many rooms a side, dug depth first. Corridors and walls are `width` cells wide."""
    blocked, stack = np.ones((2 * rooms + 1,) * 2, bool), [(1, 1)]
    blocked[1, 1] = False
    while stack:
        row, col = stack[-1]
        near = [(row - 2, col), (row + 2, col), (row, col - 2), (row, col + 2)]
        if fresh := [each for each in near if min(each) > 0 and max(each) < 2 * rooms and blocked[each]]:
            stack.append(room := fresh[dice.integers(len(fresh))])
            blocked[room] = blocked[(row + room[0]) // 2, (col + room[1]) // 2] = False
        else:
            stack.pop()
    return blocked.repeat(width, 0).repeat(width, 1)


def seal(blocked, row, col, reach):
    """Wall in an empty room round a cell."""
    blocked[row - reach : row + reach + 1, col - reach : col + reach + 1] = True
    blocked[row - reach + 1 : row + reach, col - reach + 1 : col + reach] = False


def read_grid(file):
    """The walls of a Moving AI map, and its scenarios as (x, y, to x, to y, shortest length)."""
    blocked = ~np.isin(np.array(list(map(list, file.read_text().splitlines()[4:]))), list(".GS"))
    lines = file.with_suffix(".map.scen").read_text().splitlines()[1:]
    return blocked, np.array([line.split()[-5:] for line in lines if line], float)


def length(points):
    return sum(math.dist(a, b) for a, b in pairwise(points))


def clearance(walls, points):
    """How far each point is from the nearest wall or edge, by measuring to every blocked cell."""
    points, cell = np.reshape(points, (-1, 2)), walls.cells.tile[0]
    middles = (np.argwhere(walls.blocked)[:, ::-1] + 0.5) * cell
    gaps = np.maximum(np.abs(points[:, None] - middles) - cell / 2, 0)
    to_edges = np.minimum(points, walls.cells.size - points).min(axis=1)
    return np.minimum(np.hypot(gaps[..., 0], gaps[..., 1]).min(axis=1, initial=np.inf), to_edges)


def distances(free, start):
    """Dijkstra in eight directions, cutting no corner."""
    cells, best, queue = set(map(tuple, np.argwhere(free).tolist())), {}, [(0, start)]
    while queue:
        distance, (row, col) = heapq.heappop(queue)
        if (row, col) not in best:
            best[row, col] = distance
            for down, right in product((-1, 0, 1), repeat=2):
                if {(row + down, col), (row, col + right), (row + down, col + right)} <= cells:
                    heapq.heappush(queue, (distance + math.hypot(down, right), (row + down, col + right)))
    return best
