"""Someone who walks, by direction or to a goal."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import pairwise

from fogwalk_format.errors import expect
from fogwalk_format.geometry import Point, Rect, as_point

from ..world import Walls
from ..world.barriers import Change
from .checks import check_amount
from .seeker import Found, Seeker

DRIFT = 0.1  # of the way left: how far a goal may move before the path is sought again
JUMP = 0.25  # of its distance: how far a goal may move before the search for it is given up
SLOW = 10  # frames; a search that has taken longer is also given up if the goal jumps past a wall
SHORTCUTS = 16  # waypoints of a new path to try joining it at


@dataclass
class _Search:
    goal: Point
    frames: Iterator[Found | None]
    crumbs: list[Point]
    """Where the walker has turned since the search began."""
    latest_goal: Point
    age: int = 0


class Walker:
    """A point, or a round body with a radius in px. Speed is in px a second.

    It keeps to its path while a new one is sought, so `walk_to` may be called every frame. A search takes a few
    milliseconds of each `update` until it is done, or runs on the executor if there is one.
    """

    def __init__(
        self, walls: Walls, position: Point, speed: float, executor: Executor | None = None, radius: float = 0
    ) -> None:
        expect("walls", walls, Walls)
        if executor is not None:
            expect("executor", executor, Executor)
        check_amount("speed", speed)
        self.walls, self.speed, self.radius = walls, speed, radius
        self.position = as_point(position)
        self.goal: Point | None = None
        """None once it has arrived, or come as near as it can."""
        self.path: deque[Point] = deque()
        self._executor = executor
        self._seeker = Seeker(walls, walls.checked_radius(radius), executor)
        self._search: _Search | None = None
        self._planned_for: Point | None = None
        """The goal for which the path is good."""
        self._searched_for = self.position
        self._seal: Rect | None = None
        self._is_blocked = False
        self._revision = walls.revision
        self._left_at: Point | None = None

    def walk_to(self, goal: Point) -> None:
        self.goal = as_point(goal)

    def stop(self) -> None:
        self.goal = self._planned_for = self._search = None
        self.path.clear()

    def update(self, dt: float, heading: Point = (0, 0)) -> None:
        """Move for `dt` seconds: along the heading if there is one, and otherwise towards the goal."""
        check_amount("dt", dt)
        self._look_round()
        if length := math.hypot(*heading):
            self.stop()
            scale = self.speed * dt / length
            self.position = self.walls.slide(self.position, (heading[0] * scale, heading[1] * scale), self.radius)
        elif self.goal:
            self._plan(self.goal)
            self._follow(self.speed * dt)
            if not (self.path or self._search) and self._planned_for == self.goal:
                self.goal = None  # The plan stays, so that a held click on a wall is not sought again.
        self._left_at = self.position

    def _look_round(self) -> None:
        """Take in what the game has changed since the last update."""
        radius = self.walls.checked_radius(self.radius)
        if self._seeker.walls is not self.walls or self._seeker.radius != radius:
            self._seeker, self._left_at = Seeker(self.walls, radius, self._executor), None
        self.position = as_point(self.position)
        was_moved = self.position != self._left_at
        is_trapped = self.goal is not None and not self.walls.can_walk(self.position)
        if is_trapped or (radius and (was_moved or self._revision != self.walls.revision)):
            self.position = self.walls.nearest_free(self.position, radius)
        if was_moved or self.position != self._left_at:
            self._planned_for, self._search, self._is_blocked = None, None, True
        elif self._revision != self.walls.revision:
            self._notice(self.walls.changes_since(self._revision))
            if not (self.path or self._search):
                self._planned_for = None
        self._revision = self.walls.revision

    def _notice(self, changes: list[Change]) -> None:
        """Doubt the path if a change blocks it, or opens ground through which a shorter one could lead."""
        if not (self.path and changes):
            return
        cell, legs = self.walls.cells.tile[0], list(pairwise([self.position, *self.path]))
        length = self._way_left()
        for block, opened in changes:
            area = Rect(*(side * cell for side in (block.cols.start, block.rows.start, *block.shape[::-1])))
            area = area.grown(self.radius + 1)
            if opened:
                is_shortcut = len(legs) > 1 and area.distance(self.position) + area.distance(self.path[-1]) < length
                if is_shortcut or (self._seal and self._seal.overlaps(area)):
                    self._planned_for = None
            elif area.distance(self.position) <= length:
                near = (leg for leg in legs if area.overlaps(Rect.around(leg)))
                if not all(self.walls.is_clear(*leg, self.radius) for leg in near):
                    self._planned_for, self._is_blocked = None, True

    def _plan(self, goal: Point) -> None:
        if self._search is None and self._planned_for == goal:
            return
        if self.walls.is_clear(self.position, goal, self.radius):
            self._take([goal], goal, None)
            self._search = None
            return
        if self._search and self._is_outdated(self._search, goal):
            self._search = None
        if self._search is None and not self._bend_to(goal):
            self._search = _Search(goal, self._seeker.seek(self.position, goal), [], goal)
        if search := self._search:
            search.latest_goal, search.age = goal, search.age + 1
            if found := next(search.frames):
                self._take(self._joined(found.path, search.crumbs), search.goal, found.end and found.end.seal)
                self._notice(self.walls.changes_since(found.revision))
                if found.end is None or found.end.is_sure:
                    self._search = None

    def _is_outdated(self, search: _Search, goal: Point) -> bool:
        cell = self.walls.cells.tile[0]
        if math.dist(goal, search.goal) > JUMP * math.dist(goal, self.position) + cell and search.age > 1:
            return True
        has_jumped = math.dist(goal, search.latest_goal) > cell
        return search.age > SLOW and has_jumped and not self.walls.is_clear(search.latest_goal, goal)

    def _bend_to(self, goal: Point) -> bool:
        """Make the path serve for a goal that has moved a little, if it can."""
        if self._planned_for is None:
            return False
        if self._seal and self.walls.cells.at(goal) == self.walls.cells.at(self._searched_for):
            self._planned_for = goal
        elif (
            len(self.path) > 1
            and math.dist(goal, self._searched_for) < DRIFT * self._way_left()
            and self.walls.is_clear(self.path[-2], goal, self.radius)
        ):
            self.path[-1] = self._planned_for = goal
        return self._planned_for == goal

    def _take(self, path: list[Point], goal: Point, seal: Rect | None) -> None:
        self.path, self._seal, self._is_blocked = deque(path), seal, False
        self._planned_for = self._searched_for = goal

    def _joined(self, path: list[Point], crumbs: list[Point]) -> list[Point]:
        """A path from where the search began, made to lead on from where the walker is now."""
        if self.position == path[0]:
            return path[1:]
        for index in reversed(range(min(len(path), len(crumbs) + 3, SHORTCUTS))):
            if self.walls.is_clear(self.position, path[index], self.radius):
                return path[index:]
        return crumbs[::-1] + path

    def _way_left(self) -> float:
        return sum(math.dist(*leg) for leg in pairwise([self.position, *self.path]))

    def _follow(self, distance: float) -> None:
        while self.path and distance > 0:
            (x, y), waypoint = self.position, self.path[0]
            gap = math.dist(self.position, waypoint)
            share = distance / gap if gap > distance else 1
            ahead = waypoint if share == 1 else (x + (waypoint[0] - x) * share, y + (waypoint[1] - y) * share)
            if self._is_blocked and not self.walls.is_clear(self.position, ahead, self.radius):
                return
            self.position, distance = ahead, distance - gap
            if share == 1:
                self.path.popleft()
                if self._search:
                    self._search.crumbs.append(ahead)
