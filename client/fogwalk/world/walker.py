"""Someone who walks, by direction or to a goal."""

import math
from collections import deque
from concurrent.futures import Executor, Future

from fogwalk_format.errors import expect
from fogwalk_format.geometry import Point, as_point

from .paths import find_path
from .walls import Walls


class Walker:
    """Paths are searched on the executor, and again whenever a barrier changes. Speed is in px a second."""

    def __init__(self, walls: Walls, position: Point, speed: float, executor: Executor) -> None:
        expect("executor", executor, Executor)
        self.position = as_point(position)
        self.speed = speed
        self.goal: Point | None = None
        self.path: deque[Point] = deque()
        self.walls = walls
        self._executor = executor
        self._search: Future[list[Point]] | None = None
        self._revision = walls.revision

    def walk_to(self, goal: Point) -> None:
        self.stop()
        self.goal, self._revision = as_point(goal), self.walls.revision
        self._search = self._executor.submit(find_path, self.walls, self.position, self.goal)

    def stop(self) -> None:
        if self._search:
            self._search.cancel()
        self.goal = self._search = None
        self.path.clear()

    def update(self, dt: float, heading: Point = (0, 0)) -> None:
        """Move for `dt` seconds: along the heading if there is one, and otherwise towards the goal."""
        if length := math.hypot(*heading):
            self.stop()
            scale = self.speed * dt / length
            self.position = self.walls.slide(self.position, (heading[0] * scale, heading[1] * scale))
        elif self.goal and self._revision != self.walls.revision:
            self.walk_to(self.goal)
        elif self._search is None:
            self._follow(self.speed * dt)
        elif self._search.done():
            self.path, self._search = deque(self._search.result()), None

    def _follow(self, distance: float) -> None:
        while self.path:
            (x, y), (to_x, to_y) = self.position, self.path[0]
            gap = math.hypot(to_x - x, to_y - y)
            if gap > distance:
                self.position = x + (to_x - x) * distance / gap, y + (to_y - y) * distance / gap
                return
            self.position = self.path.popleft()
            distance -= gap
        self.goal = None
