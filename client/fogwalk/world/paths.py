"""Ways round walls: libtcod's A*, then pulled straight."""

import math
from itertools import product

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Block, Cell, Point
from fogwalk_format.grids import Grid, nearest

from .walls import Walls

STRAIGHT, DIAGONAL = 408, 577  # libtcod's costs are integers; this ratio is the root of 2 to six digits
DETOUR, MIN_WINDOW = 2, 40  # A first search looks this many times the distance, and so many cells, from the start.


def find_path(walls: Walls, start: Point, goal: Point) -> list[Point]:
    """Waypoints from start to goal, joined by clear straight lines.

    If the goal is in a wall or cut off, the path ends as near to it as one can get.
    A long search takes tens of milliseconds but frees the GIL, so call it from a thread.
    """
    if not walls.can_walk(start):
        return [start]
    target = walls.cells.at(goal)
    cells = search(~walls.blocked, walls.cells.at(start), target)
    points = np.vstack(
        [start, np.minimum((cells[:, ::-1] + 0.5) * walls.cells.tile, np.subtract(walls.cells.size, 0.5))]
    )
    if tuple(cells[-1]) == target and walls.can_walk(goal):
        points = np.vstack([points, goal])
    return _pull_straight(walls, [(x, y) for x, y in points.tolist()])


def search(free: Grid, start: Cell, goal: Cell) -> NDArray[np.intc]:
    """The cells of a shortest path to the goal, or to the nearest cell to it that can be reached.

    Steps go in eight directions, and never cut a corner.

    >>> search(np.array([[1, 0, 1], [1, 1, 1]], bool), (0, 0), (0, 2)).tolist()
    [[0, 0], [1, 0], [1, 1], [1, 2], [0, 2]]
    """
    # A way that leaves the window is longer than its radius, so one within it that is shorter is the best of all.
    end = nearest(free, goal)
    radius = DETOUR * round(math.dist(start, end)) + MIN_WINDOW
    near = Block.around(start, radius, free.shape)
    corner = np.array([near.rows.start, near.cols.start], np.intc)
    if free[near].size < free.size / 2:
        path = _a_star(np.ascontiguousarray(free[near]), tuple(start - corner), tuple(end - corner)) + corner
        if tuple(path[-1]) == end and np.hypot(*np.diff(path, axis=0).T).sum() <= radius:
            return path
    return _a_star(free, start, goal)


def _a_star(free: Grid, start: Cell, goal: Cell) -> NDArray[np.intc]:
    import tcod.path  # It takes a third of a second to import, which start-up need not wait for.

    graph = tcod.path.CustomGraph(free.shape)
    cost = free.view(np.int8)
    for down, right in product((-1, 0, 1), repeat=2):
        if down and right:
            # What np.roll wraps round belongs to steps off the grid, which libtcod never takes.
            both_sides_free = np.roll(cost, -down, axis=0) & np.roll(cost, -right, axis=1)
            graph.add_edge((down, right), DIAGONAL, cost=cost, condition=both_sides_free)
        elif down or right:
            graph.add_edge((down, right), STRAIGHT, cost=cost)
    graph.set_heuristic(cardinal=STRAIGHT, diagonal=DIAGONAL)

    finder = tcod.path.Pathfinder(graph)
    finder.add_root(start)
    end = nearest(free, goal)
    finder.resolve(end)
    unreached = np.iinfo(finder.distance.dtype).max
    if finder.distance[end] == unreached:  # Then the search has flooded all that can be reached.
        end = nearest(finder.distance != unreached, goal)
    return finder.path_to(end)


def _pull_straight(walls: Walls, points: list[Point]) -> list[Point]:
    """Keep only the points that are needed to get round walls."""
    kept, here = [points[0]], 0
    while here < len(points) - 1:
        # Gallop ahead, then halve the stride: a few tests per corner, however long the way.
        there, stride, growing = here + 1, 1, True
        while stride:
            if there + stride < len(points) and walls.is_clear(points[here], points[there + stride]):
                there += stride
            else:
                growing = False
            stride = stride * 2 if growing else stride // 2
        kept.append(points[there])
        here = there
    return kept
