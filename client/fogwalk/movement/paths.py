"""One body's way round walls: where it can get to, the nodes that lead there, and then those pulled straight."""

import math
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fogwalk_format.geometry import Cell, Point, as_point

from ..world import Walls
from ..world.lattice import Lattice, width_of
from . import areas as tiles
from .areas import Areas, End
from .field import Field

PATIENCE = 24  # tiles to flood, and 4 more for each that lies between the ends, before settling for a first answer
STRIDE = 512  # nodes traced in one step
WAY_IN = 3  # cells to look for a free node


class Trail(NamedTuple):
    """The nodes of a way, as points."""

    points: list[Point]
    end: End


def find_path(walls: Walls, start: Point, goal: Point, radius: float = 0) -> list[Point]:
    """Waypoints from start to goal, joined by clear straight lines, all at once.

    If the goal is in a wall or cut off, the path ends as near to it as one can get.
    """
    start, goal, radius = as_point(start), as_point(goal), walls.checked_radius(radius)
    areas = Areas(walls, int(width_of(radius, walls.cells.tile[0])))
    if (node := way_in(walls, areas.lattice, start, radius)) is None:
        return [start]
    *_, trail = filter(None, search(areas, node, goal))
    points = [start, *trail.points, *last_leg(walls, trail, goal, radius)]
    return list(pull_straight(walls, points, radius))


def way_in(walls: Walls, lattice: Lattice, point: Point, radius: float) -> Cell | None:
    """The nearest free node that a body can walk straight to or, failing that, can slide to."""
    if not walls.can_walk(point):
        return None
    if not radius:
        return lattice.node(point)
    nodes = [(row, col) for row, col in lattice.free_near(point, WAY_IN).tolist()]
    ways = (node for body in (radius, 0) for node in nodes if walls.is_clear(point, lattice.point(node), body))
    return next(ways, None)


def search(areas: Areas, start: Cell, goal: Point) -> Iterator[Trail | None]:
    """The steps of a search, the last of which gives the trail.

    When it takes long to learn whether the goal can be reached at all, a trail to be going on with comes first.
    """
    patience = PATIENCE + 4 * math.dist(start, areas.lattice.node(goal)) / tiles.TILE
    end = yield from areas.end(start, goal, patience)
    if not end.is_sure:
        yield (yield from _trail(areas.lattice, start, end))
        end = yield from areas.end(start, goal)
    yield (yield from _trail(areas.lattice, start, end))


def last_leg(walls: Walls, trail: Trail, goal: Point, radius: float) -> list[Point]:
    """From the last node on to the goal itself or, if a wall is too close to that, to beside the wall."""
    if not walls.can_walk(goal) or math.dist(trail.points[-1], goal) > radius + 2 * walls.cells.tile[0]:
        return []
    place = walls.nearest_free(goal, radius)
    same_cell = not radius and walls.cells.at(place) == walls.cells.at(trail.points[-1])
    return [place] if same_cell or walls.is_clear(trail.points[-1], place, radius) else []


def pull_straight(walls: Walls, points: Sequence[Point], radius: float) -> Iterator[Point]:
    """Only those points that are needed to get round walls."""
    here = 0
    yield points[0]
    while here < len(points) - 1:
        # Gallop ahead, then halve the stride: a few tests per corner, however long the way.
        there, stride, growing = here + 1, 1, True
        while stride:
            if there + stride < len(points) and walls.is_clear(points[here], points[there + stride], radius):
                there += stride
            else:
                growing = False
            stride = stride * 2 if growing else stride // 2
        yield points[there]
        here = there


def _trail(lattice: Lattice, start: Cell, end: End) -> Generator[None, None, Trail]:
    field = Field(lattice, end.node)
    yield from field.reach(start)
    points, place = [lattice.point(start)], field.place(start)
    while field.distances(place):
        places = field.follow(place, STRIDE)
        place, nodes = places[-1], field.nodes(places[: np.argmin(field.distances(places)) + 1])
        points += map(lattice.point, nodes[1:].tolist())
        yield
    return Trail(points, end)
