"""Where each unit heads: straight for its goal if it can, and otherwise for the farthest node ahead that it sees.

A unit keeps to the field of where its goal was until the goal has moved by a good share of the way left. So a moving
goal costs many small fields for the units near it, and a large one now and then for those far off.
"""

import numpy as np

from fogwalk_format.grids import Grid

from ..fog.arrays import Indices
from ..world import Walls
from ..world.barriers import Change
from ..world.bodies import Numbers
from .paths import way_in
from .room import Room
from .routes import Route, Routes
from .units import Units, groups

SIGHT = 96  # cells within which a unit looks for a straight way to its goal
LOOKS = (48, 24, 12, 6, 3, 2, 1)  # nodes ahead to try as the waypoint
LONGEST_AIM = 0.7  # seconds
DRIFT = 0.6  # of the way left
RENEWAL = 2  # Units up to this many times as far off as one that needs a new route are given it too.
SHORTEST_LIFE, LONGEST_LIFE = 0.25, 6  # seconds, of a route whose walls or goal have changed
PACKING = 1.6  # ground that a settled crowd covers, over that of its bodies


class Steering:
    def __init__(self, walls: Walls, units: Units) -> None:
        self.routes = Routes(walls, units)
        self._walls, self._units, self._cell = walls, units, walls.cells.tile[0]
        self._rooms: dict[int, Room] = {}

    def room(self, width: int) -> Room:
        if width not in self._rooms:
            self._rooms[width] = Room(self._walls, width)
        return self._rooms[width]

    def notice(self, changes: list[Change]) -> None:
        for room in self._rooms.values():
            room.notice(changes)
        self.routes.notice(changes)

    def aim(self, now: float) -> bool:
        """Choose a new waypoint for each unit that is due one, and say whether any was."""
        units = self._units
        hopeful = [route.number for route in self.routes.of.values() if route.is_outdated and route.end.seal]
        is_awake = (
            units.is_walking | (units.goal != units.aimed_for) | (np.isin(units.route, hopeful) & ~units.is_direct)
        )
        due = np.flatnonzero(units.is_sent & ((units.aim_at == 0) | (is_awake & (units.aim_at <= now))))
        for group in groups(units.width[due]):
            self._aim(due[group], self.room(int(units.width[due[group[0]]])), now)
        if len(due):
            self._give_berths()
        self.routes.prune()
        return len(due) > 0

    def _aim(self, who: Indices, room: Room, now: float) -> None:
        units = self._units
        units.aimed_for[who], units.aim_at[who] = units.goal[who], now + LONGEST_AIM
        starts, has_start = self._starts(who, room)
        ends, has_end = room.entries(units.goal[who])
        is_near = has_start & has_end & (np.abs(units.goal[who] - units.at[who]) < SIGHT * self._cell)
        is_direct = is_near.copy()
        is_direct[is_direct] = room.sees(starts[is_direct], ends[is_direct])

        units.is_direct[who], direct = is_direct, who[is_direct]
        units.waypoint[direct], units.beyond[direct] = units.goal[direct], 0
        units.request[direct] = 0
        units.is_walking[direct] = True

        others, units.is_round_corner[who] = who[~is_direct], is_near & ~is_direct
        units.waypoint[others], units.beyond[others] = units.at[others], np.inf
        routed = has_start & ~is_direct
        self._follow_routes(who[routed], starts[routed], ends[routed], room, now)

    def _starts(self, who: Indices, room: Room) -> tuple[Indices, Grid]:
        units = self._units
        starts, has_start = room.entries(units.at[who])
        for index in np.flatnonzero(~has_start).tolist():  # These have been squeezed into some nook.
            at = units.at[who[index]]
            if node := way_in(self._walls, room.lattice, (at.real, at.imag), units.radius[who[index]]):
                starts[index], has_start[index] = node, True
        return starts, has_start

    def _follow_routes(self, who: Indices, starts: Indices, ends: Indices, room: Room, now: float) -> None:
        units = self._units
        ahead, left = np.zeros((len(LOOKS), len(who), 2), np.intp), np.full((len(LOOKS), len(who)), np.inf)
        is_wanting = np.ones(len(who), bool)
        for group in groups(units.route[who]):
            if route := self.routes.of.get(int(units.route[who[group[0]]])):
                field = route.field
                units.is_round_corner[who[group]] &= route.end.seal is None
                places = field.places(starts[group])
                distances = field.distances(places)
                is_reached = distances < np.inf
                group, places, distances = group[is_reached], places[is_reached], distances[is_reached]
                trail = field.follow(places, LOOKS[0]).take(LOOKS, axis=0)
                ahead[:, group], left[:, group] = field.nodes(trail), field.distances(trail) * self._cell
                is_wanting[group] = self._is_stale(route, who[group], ends[group], distances, now)
        self._renew(who[is_wanting], starts[is_wanting], room, now)

        looking = np.flatnonzero(left[0] < np.inf)
        for looks in slice(0, 1), slice(1, None):  # In the open, the farthest will do.
            nodes, beyond = ahead[looks, looking], left[looks, looking]
            sees = room.sees(np.tile(starts[looking], (len(nodes), 1)), nodes.reshape(-1, 2)).reshape(beyond.shape)
            is_found = sees.any(axis=0)
            best, found = (sees.argmax(axis=0)[is_found], is_found), who[looking[is_found]]
            units.waypoint[found], units.beyond[found] = room.points(nodes[best]), beyond[best]
            looking = looking[~is_found]

        gaps = np.abs(units.waypoint[who] - units.at[who])
        seconds = np.where(units.beyond[who] > 0, gaps / 2 / np.maximum(units.speed[who], 1e-9), np.inf)
        seconds[units.is_round_corner[who] & (gaps + units.beyond[who] < units.within[who])] = 0  # To stop on sight.
        units.aim_at[who] = now + np.minimum(np.where(units.beyond[who] < np.inf, seconds, np.inf), LONGEST_AIM)

    def _is_stale(self, route: Route, who: Indices, ends: Indices, left: Numbers, now: float) -> Grid:
        age = now - route.made_at
        if route.is_outdated and age > SHORTEST_LIFE:
            return np.ones(len(who), bool)
        drift = np.abs(self._units.goal[who] - route.goal) / self._cell
        if drift.any() and route.end.seal is None:  # A short move may have been to the far side of a wall.
            on_foot = route.field.distances(route.field.places(ends))
            drift = np.where((drift > 0) & (on_foot < np.inf), on_foot, drift)
        left = np.maximum(left, np.abs(self._units.goal[who] - self._units.at[who]) / self._cell)
        is_stale: Grid = drift > (DRIFT * left if age < LONGEST_LIFE else 0)
        return is_stale

    def _renew(self, who: Indices, starts: Indices, room: Room, now: float) -> None:
        """Ask for new routes. Others with the same goal join in, or each would soon want a field of its own."""
        units = self._units
        is_new = units.request[who] == 0
        who, starts = who[is_new], starts[is_new]
        lagging = who[units.route[who] > 0]
        if len(lagging):
            distances = np.abs(units.goal - units.at)
            farthest = lagging[distances[lagging].argmax()]
            is_alike = (units.goal == units.goal[farthest]) & (units.width == units.width[farthest])
            joins = is_alike & (units.route > 0) & (units.request == 0) & (distances < RENEWAL * distances[farthest])
            joins[who] = False
            nodes, has_node = room.entries(units.at[joins])
            who, starts = np.concatenate([who, np.flatnonzero(joins)[has_node]]), np.vstack([starts, nodes[has_node]])
        self.routes.request(who, starts, now)

    def _give_berths(self) -> None:
        """A unit may stop as far from its goal as would leave room for its host and for all those that are nearer."""
        units = self._units
        sent = np.flatnonzero(units.is_sent)
        left = units.way_left()[sent]
        sent = sent[np.lexsort((left, units.goal[sent].imag, units.goal[sent].real))]
        goals, areas = units.goal[sent], units.radius[sent] ** 2
        nearer = areas.cumsum() - areas
        is_first = np.concatenate([[True], goals[1:] != goals[:-1]])
        first = np.maximum.accumulate(np.where(is_first, np.arange(len(sent)), 0))
        units.is_nearest[sent] = is_first
        units.berth[sent] = np.sqrt(PACKING * (nearer - nearer[first] + units.host[sent[first]] ** 2))
