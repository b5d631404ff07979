"""The fields that a crowd's units share, and the searches that grow them."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from fogwalk_format.geometry import Cell, Rect

from ..fog.arrays import Indices
from ..world import Walls
from ..world.barriers import Change
from .areas import Areas, End
from .field import TILE, Field
from .units import Units, groups

SERVINGS = 4  # groups of units that count as one step
TURN = 4  # steps that a search takes before the next has its turn


@dataclass
class Route:
    """The ways to as near a goal as can be reached."""

    number: int
    goal: complex
    field: Field
    end: End
    revision: int
    made_at: float
    is_outdated: bool = False
    """Whether walls have changed where it matters."""

    def notice(self, changes: list[Change]) -> None:
        if self.is_outdated or not changes:
            return
        lattice, seal = self.field.lattice, self.end.seal
        covered = lattice.area(self.field.bounds)
        for block, opened in changes:
            area: Rect = lattice.area(block)
            self.is_outdated |= area.overlaps(covered) or (opened and seal is not None and area.overlaps(seal))


class Routes:
    def __init__(self, walls: Walls, units: Units) -> None:
        self.of: dict[int, Route] = {}
        self._finder = _Finder(walls, units, self.of)
        self._units = units
        self._numbers = count(1)
        self._searches: deque[tuple[int, Iterator[None]]] = deque()

    def request(self, who: Indices, nodes: Indices, now: float) -> None:
        """Seek ways from some nodes for units of one width. Those that share a goal share a search."""
        units = self._units
        for group in groups(units.goal[who]):
            number, first = next(self._numbers), who[group[0]]
            units.request[who[group]] = number
            asked = _Request(number, complex(units.goal[first]), int(units.width[first]), now)
            self._searches.appendleft((number, self._finder.search(asked, units.id[who[group]], nodes[group])))

    def work(self, steps: int) -> None:
        """Searches take turns, the newest first, so that a long one holds up no other."""
        while self._searches and steps > 0:
            number, search = self._searches.popleft()
            for _ in range(TURN):
                steps -= 1
                if next(search, True):
                    break
            else:
                self._searches.append((number, search))

    def notice(self, changes: list[Change]) -> None:
        for route in self.of.values():
            route.notice(changes)

    def prune(self) -> None:
        """Drop the searches that nobody waits for, and the routes that nobody follows."""
        if self._searches:
            awaited = set(self._units.request.tolist())
            self._searches = deque(each for each in self._searches if each[0] in awaited)
        if self.of:
            for number in self.of.keys() - set(self._units.route.tolist()):
                del self.of[number]


@dataclass
class _Request:
    number: int
    goal: complex
    width: int
    made_at: float


class _Finder:
    """Apart from `Routes`, which holds its generators, so that the two make no cycle."""

    def __init__(self, walls: Walls, units: Units, routes: dict[int, Route]) -> None:
        self._walls, self._units, self._routes = walls, units, routes
        self._areas: dict[int, Areas] = {}
        self._numbers = count(1)

    def search(self, asked: _Request, ids: Indices, nodes: Indices) -> Iterator[None]:
        """Serve units a few at a time, nearest first."""
        areas = self._areas.get(asked.width) or Areas(self._walls, asked.width)
        areas = self._areas[asked.width] = areas.updated(self._walls)
        goal = asked.goal.real, asked.goal.imag
        target = areas.lattice.node(goal)
        routes = [each for each in self._routes.values() if each.goal == asked.goal]
        routes = [each for each in routes if each.field.lattice is areas.lattice]

        neighbours = groups((nodes - target + TILE // 2) // TILE @ (1j, 1))
        neighbours.sort(key=lambda group: math.dist(nodes[group[0]], target))
        for number, group in enumerate(neighbours, 1):
            while len(group):
                node: Cell = int(nodes[group[0], 0]), int(nodes[group[0], 1])
                part = areas.part(node)
                if not part[1]:  # A barrier has come down on it since it asked.
                    self._serve(asked, ids[group[:1]], None)
                    group = group[1:]
                    continue
                route = next((each for each in routes if part in each.end.parts), None)
                if route is None:
                    end = yield from areas.end(node, goal)
                    route = self._route_to(end, routes, asked, areas)
                yield from route.field.reach(node)
                places = [route.field.place(each) for each in nodes[group].tolist()]
                is_served = route.field.distances(places) < np.inf
                self._serve(asked, ids[group[is_served]], route)
                group = group[~is_served]
            if number % SERVINGS == 0:
                yield

    def _route_to(self, end: End, routes: list[Route], asked: _Request, areas: Areas) -> Route:
        for route in routes:
            if route.end.node == end.node:
                route.end.parts.update(end.parts)
                return route
        field = Field(areas.lattice, end.node)
        routes.append(Route(next(self._numbers), asked.goal, field, end, areas.revision, asked.made_at))
        return routes[-1]

    def _serve(self, asked: _Request, ids: Indices, route: Route | None) -> None:
        units = self._units
        who, _ = units.lookup(ids)
        who = who[units.request[who] == asked.number]
        units.request[who] = 0
        if route:
            route.notice(self._walls.changes_since(route.revision))
            self._routes[route.number], units.route[who] = route, route.number
            units.aim_at[who[(units.beyond[who] == np.inf) | ~units.is_walking[who]]] = 0
