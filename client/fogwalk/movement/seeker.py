"""Runs one walker's searches, a slice at a time, in its own frames or on an executor."""

from collections.abc import Generator, Iterator
from concurrent.futures import Executor, Future
from itertools import islice
from typing import NamedTuple

from fogwalk_format.geometry import Point

from ..world import Walls
from ..world.lattice import width_of
from .areas import Areas, End
from .paths import Trail, last_leg, pull_straight, search, way_in

STEPS_A_FRAME = 12
STEPS_ON_EXECUTOR = 48  # Whatever is queued behind a slice, the exit included, waits no longer than this.


class Found(NamedTuple):
    path: list[Point]
    end: End | None
    revision: int
    """Of the walls that were searched."""


class Seeker:
    """The areas and the search belong to the slice that is running, if one is, and otherwise to the caller's thread."""

    def __init__(self, walls: Walls, radius: float, executor: Executor | None) -> None:
        self.walls, self.radius, self._executor = walls, radius, executor
        self._areas = Areas(walls, int(width_of(radius, walls.cells.tile[0])))
        self._slice: Future[Trail | None] | None = None

    def seek(self, start: Point, goal: Point) -> Iterator[Found | None]:
        """Take one value a frame, until a path comes whose end is sure. Drop it to give up."""
        while self._slice and not (self._slice.cancel() or self._slice.done()):
            yield None
        areas = self._areas = self._areas.updated(self.walls)
        if (node := way_in(self.walls, areas.lattice, start, self.radius)) is None:
            yield Found([start], None, areas.revision)
            return
        steps = search(areas, node, goal)
        while True:
            while (trail := (yield from self._run(steps))) is None:
                if not self._executor:
                    yield None
            points = [start, *trail.points, *last_leg(self.walls, trail, goal, self.radius)]
            path = []
            for point in pull_straight(self.walls, points, self.radius):
                path.append(point)
                if len(path) % STEPS_A_FRAME == 0:
                    yield None
            yield Found(path, trail.end, areas.revision)

    def _run(self, steps: Iterator[Trail | None]) -> Generator[None, None, Trail | None]:
        if not self._executor:
            return _advance(steps, STEPS_A_FRAME)
        self._slice = self._executor.submit(_advance, steps, STEPS_ON_EXECUTOR)
        yield
        while not self._slice.done():
            yield
        return self._slice.result()


def _advance(steps: Iterator[Trail | None], count: int) -> Trail | None:
    return next(filter(None, islice(steps, count)), None)
