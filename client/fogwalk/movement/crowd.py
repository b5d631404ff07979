"""Many round units that go where they are sent, and keep out of walls and of one another."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fogwalk_format.errors import InvalidValue, expect
from fogwalk_format.grids import Grid

from ..fog.arrays import Indices
from ..fog.checks import as_ids
from ..world import Walls
from ..world.bodies import Numbers, Points
from ..world.lattice import width_of
from .checks import as_amounts, as_points, check_amount
from .contacts import Contacts, find_contacts
from .passing import get_past, is_passed_by, slip_through
from .separation import COMFORT, ease_off, find_blocks, give_way, is_hemmed_in, make_way, pushes
from .steering import Steering
from .units import Units, groups

RADIUS, SPEED = 8, 200  # px, and px a second, of a new unit
INSTANT = 1e-9  # seconds
LONGEST_UPDATE = 60  # seconds
RATE, THRONG_RATE, TOP_RATE = 60, 30, 120  # steps a second; up to the top, enough to keep each move within a radius
THRONG = 300  # units
SEARCH_RATE = 600  # steps a second, and one more for each few units
AIM_EVERY = 0.12  # seconds, in a throng; a smaller crowd aims more often
JUMP = 0.25  # of its distance: a goal that moves by more is a new order, and old ways to it are forgotten
MEMORY = 0.3  # seconds over which headway is averaged
STALLED, QUEUEING = 0.1, 0.25  # of its speed: one that only waits its turn counts as making this much headway
SLACK = 3  # radii beyond its berth from which a settled unit walks back
NEAR_ENOUGH = 0.25  # radii: the same for the one nearest to a goal, once it has made way for strangers
TRIES, REST = 2, 5  # times that it does so in a row, since another may want its place; and seconds that earn one more
LONGEST_LEASH = 2  # berths
DEPTH = 2  # radii inside its range beyond which a unit makes way only sideways
STRIDE = 0.9  # radii that a unit moves between looks at the walls
SHOVE = 60  # px a second at which even a slow unit can be pushed
AMBLE = 0.7  # of its speed, for a unit that makes way
FRICTION = 0.007  # of its radius: a smaller push does not move a unit that stands


class Crowd:
    """Units have integer ids, and are given and read as arrays. Points are (x, y) in map px.

    It uses no thread, clock or chance, so the same calls give the same positions on every run.

    >>> from fogwalk_format.geometry import Tiling
    >>> crowd = Crowd(Walls(np.zeros((10, 10), bool), Tiling((100, 100), (10, 10))))
    >>> crowd.place([7], [(20, 50)], speed=40)
    >>> crowd.send([7], (80, 50))
    >>> crowd.update(1)
    >>> crowd.positions([7]).round()
    array([[60., 50.]])
    """

    def __init__(self, walls: Walls) -> None:
        expect("walls", walls, Walls)
        self._walls, self._cell, self._revision = walls, walls.cells.tile[0], walls.revision
        self._units = Units()
        self._steering = Steering(walls, self._units)
        self._now = self._next_aim = 0.0
        self._lead = 0.0
        """Seconds by which the steps are ahead of the game. Positions are read back along the last step."""
        self._is_still = True

    def __len__(self) -> int:
        return len(self._units)

    def place(
        self, ids: ArrayLike, points: ArrayLike, radius: ArrayLike | None = None, speed: ArrayLike | None = None
    ) -> None:
        """Add or move units. One that would be in a wall is put at the nearest place that has room.

        Ids have the shape (n,) and points (n, 2). The radius in px and the speed in px a second are one for all,
        or one each. A new unit has 8 and 200 unless they are given. One that is moved keeps its own, and its goal.
        """
        keys = as_ids(ids)
        at = as_points("points", points, len(keys))
        radii = as_amounts("radius", RADIUS if radius is None else radius, len(keys))
        speeds = as_amounts("speed", SPEED if speed is None else speed, len(keys))
        self._walls.checked_radius(radii.max(initial=0))
        self._notice_walls()
        units = self._units
        who = units.add(keys)
        is_known = units.radius[who] > 0
        if radius is None:
            radii = np.where(is_known, units.radius[who], radii)
        if speed is None:
            speeds = np.where(is_known, units.speed[who], speeds)
        units.at[who], units.speed[who], units.velocity[who] = at, speeds, 0
        units.radius[who] = np.maximum(radii, self._walls.bodies.smallest)
        widths = width_of(units.radius[who], self._cell)
        resized = who[widths != units.width[who]]
        units.width[who] = widths
        units.route[resized] = units.request[resized] = 0
        self._free(who)
        self._set_off(who[units.is_sent[who]])

    def send(self, ids: ArrayLike, goal: ArrayLike, within: ArrayLike = 0) -> None:
        """Have units walk to one point, or to one each, or as near as they can get. It may be called every frame.

        They stop once they have a straight way there that is `within` so many px: one for all, or one each.
        """
        units = self._units
        who = units.find(as_ids(ids))
        goals, ranges = as_points("goal", goal, len(who)), as_amounts("within", within, len(who))
        was_sent, jump = units.is_sent[who], np.abs(goals - units.goal[who])
        is_changed = (jump > 0) | (ranges < units.within[who])
        units.goal[who], units.within[who], units.is_sent[who] = goals, ranges, True
        units.tries[who[is_changed]] = 0
        distance, is_direct = np.abs(goals - units.at[who]), units.is_direct[who]
        units.is_walking[who[is_changed & ((distance > ranges) | ~is_direct)]] = True
        units.waypoint[who[is_direct]] = goals[is_direct]
        leeway = JUMP * distance + self._cell
        units.aim_at[who[np.abs(goals - units.aimed_for[who]) > leeway]] = 0
        if len(ordered := who[(jump > leeway) | ~was_sent]):
            units.route[ordered] = units.request[ordered] = 0
            self._set_off(ordered)

    def stop(self, ids: ArrayLike) -> None:
        """Have units forget their goals."""
        units = self._units
        who = units.find(as_ids(ids))
        units.is_sent[who] = units.is_walking[who] = units.is_arriving[who] = units.has_yielded[who] = False
        units.route[who] = units.request[who] = 0

    def remove(self, ids: ArrayLike) -> None:
        """Take units off the map."""
        self._units.remove(self._units.find(as_ids(ids)))
        self._is_still = False

    def positions(self, ids: ArrayLike) -> NDArray[np.float64]:
        """Shaped (n, 2)."""
        self._notice_walls()
        units = self._units
        who = units.find(as_ids(ids))
        points = units.at[who]
        if self._lead > INSTANT:
            points -= units.velocity[who] * self._lead
            near = np.flatnonzero(units.is_by_wall[who])  # These may be cutting a corner.
            for group in groups(units.width[who[near]]):
                alike = near[group]
                pushed, fits = self._walls.bodies.push_out(points[alike], units.radius[who[alike]])
                points[alike] = np.where(fits, pushed, units.at[who[alike]])
        return points.view(np.float64).reshape(-1, 2)

    def is_walking(self, ids: ArrayLike) -> Grid:
        """Whether each is still on its way: it has been sent, and has not settled."""
        units = self._units
        who = units.find(as_ids(ids))
        return units.is_walking[who] | (units.is_arriving[who] & (self._lead > INSTANT))

    def update(self, dt: float) -> None:
        """Move everyone on by `dt` seconds."""
        check_amount("dt", dt)
        if dt > LONGEST_UPDATE:
            raise InvalidValue(f"dt is in seconds, and must be at most {LONGEST_UPDATE}, not {dt}")
        self._notice_walls()
        units = self._units
        if not len(units):
            return
        while dt > INSTANT:
            share = min(dt, 1 / RATE)
            self._steering.routes.work(math.ceil(share * (SEARCH_RATE + len(units) / 8)))
            dt, self._lead = dt - share, self._lead - share
            while self._lead < -INSTANT:
                usual = RATE if len(units) < THRONG else THRONG_RATE
                step = 1 / min(max(float((units.speed / units.radius).max()), usual), TOP_RATE)
                self._step(step)
                self._lead += step

    def _step(self, dt: float) -> None:
        units = self._units
        self._now += dt
        units.is_arriving = units.is_walking.copy()
        if self._now >= self._next_aim:
            self._next_aim = self._now + AIM_EVERY * min(math.sqrt(len(units) / THRONG), 1)
            self._is_still &= not self._steering.aim(self._now)
        if self._is_still and not units.is_walking.any():
            return

        ahead = units.waypoint - units.at
        gap, stride = np.abs(ahead), units.speed * dt
        left, heading = gap + units.beyond, ahead * (1 / np.maximum(gap, 1e-9))
        contacts = slip_through(units, find_contacts(units, dt), heading, dt)
        course = get_past(units, contacts, heading, left, dt)
        out_of_range = self._out_of_range(left)
        reach = np.minimum(left - units.berth, out_of_range).clip(0, np.minimum(stride, gap))
        wishes = np.where(units.is_walking, course * reach, (AMBLE * units.nudge + units.aside) * stride)
        blocks = find_blocks(units, contacts, wishes, left)
        is_up_against = make_way(units, blocks, wishes, left, heading * (out_of_range < -DEPTH * units.radius))
        moves = give_way(units, blocks, wishes, dt) * ease_off(units, contacts, wishes)
        moves = _at_most(moves + pushes(units, contacts, moves), np.maximum(stride, SHOVE * dt))
        least = FRICTION * units.radius * ~units.is_walking
        moved = self._moved(moves * (np.abs(moves) > least))
        moved *= np.abs(moved) > least
        units.at += moved
        units.velocity = moved * (1 / dt)
        self._is_still = not moved.any()

        made_good = (moved * heading.conj()).real / np.maximum(stride, 1e-9)
        units.headway += (np.where(left < np.inf, made_good, 1) - units.headway) * (1 - math.exp(-dt / MEMORY))
        self._settle(contacts, heading, is_up_against, dt)

    def _out_of_range(self, left: Numbers) -> Numbers:
        """How much farther each is from its goal than it has been told to come, or than its host has room for."""
        units = self._units
        beside_host = COMFORT * (units.host + units.radius) * (units.host > 0)
        # The way to a goal that cannot be reached ends short of it.
        distance: Numbers = np.maximum(left, np.abs(units.goal - units.at))
        return distance - np.maximum(units.within * ~units.is_round_corner, beside_host)

    def _moved(self, moves: Points) -> Points:
        """What walls leave of each move."""
        units = self._units
        moving = np.flatnonzero(moves)
        units.is_by_wall, units.ends_by_wall = units.ends_by_wall, units.ends_by_wall & (moves == 0)
        for group in groups(units.width[moving]):
            who = moving[group]
            width = int(units.width[who[0]])
            is_safe = self._steering.room(width).is_open(units.at[who] + moves[who])
            who = who[~is_safe | (np.abs(moves[who]) > width * self._cell / 2)]
            units.is_by_wall[who] = units.ends_by_wall[who] = True
            at = units.at[who]
            moves[who] = self._walls.bodies.slide(at, moves[who], units.radius[who], STRIDE) - at
        return moves

    def _settle(self, contacts: Contacts, heading: Points, is_up_against: Grid, dt: float) -> None:
        """A unit settles in its berth, or once it is stuck behind one that has settled or against the goal's wall.

        It sets off again if it is well outside its berth with nobody in front of it, or strangers have come and gone.
        """
        units = self._units
        left = units.way_left()
        out_of_range = self._out_of_range(left)
        is_beside_goal = left < units.radius + 2 * self._cell
        np.maximum(units.headway, QUEUEING, out=units.headway, where=~(is_up_against | is_beside_goal))
        is_stuck = units.headway < STALLED
        units.leash = np.where(units.is_walking, 0, np.maximum(units.leash, np.minimum(left, units.nudge_limit)))
        allowed = np.minimum(np.maximum(units.berth, units.leash), LONGEST_LEASH * units.berth)
        is_out = (np.minimum(left - allowed, out_of_range) > SLACK * units.radius) & (left < np.inf)
        strays = units.is_sent & ~units.is_walking & is_out & ~is_beside_goal
        units.tries = np.maximum(units.tries - dt / REST * ~strays, 0)
        if strays.any():
            strays &= ~is_hemmed_in(units, contacts, heading, left)

        is_in_traffic = (units.aside != 0) | is_passed_by(units, contacts)
        is_let_be = units.has_yielded & ~is_in_traffic & (units.host == 0)
        is_off_goal = units.is_nearest & (np.minimum(left, out_of_range) > NEAR_ENOUGH * units.radius)
        returns = ((strays & ~is_in_traffic) | (is_let_be & is_off_goal)) & (units.tries < TRIES)
        units.tries += returns & units.has_yielded
        units.is_walking &= ~(is_stuck | (np.minimum(left - units.berth, out_of_range) <= 1e-6))
        units.has_yielded |= is_in_traffic | (units.host > 0)
        units.has_yielded &= units.is_sent & ~units.is_walking & ~is_let_be
        if returns.any():
            self._set_off(np.flatnonzero(returns))

    def _set_off(self, who: Indices) -> None:
        units = self._units
        units.is_walking[who], units.is_direct[who], units.headway[who], units.aim_at[who] = True, False, 1, 0
        units.waypoint[who], units.beyond[who] = units.at[who], np.inf
        units.pace[who], units.has_yielded[who] = 1, False

    def _notice_walls(self) -> None:
        if self._revision == self._walls.revision:
            return
        changes, self._revision = self._walls.changes_since(self._revision), self._walls.revision
        self._steering.notice(changes)
        if not all(opened for _, opened in changes):
            self._free(np.arange(len(self._units)))
            self._units.is_by_wall[:] = True

    def _free(self, who: Indices) -> None:
        """Take units out of any wall that they are in."""
        units, self._is_still = self._units, False
        for group in groups(units.width[who]):
            alike = who[group]
            near = alike[~self._steering.room(int(units.width[alike[0]])).is_open(units.at[alike])]
            units.ends_by_wall[near] = True
            pushed, fits = self._walls.bodies.push_out(units.at[near], units.radius[near])
            units.at[near[fits]] = pushed[fits]
            for index in near[~fits].tolist():
                at = units.at[index]
                units.at[index] = complex(*self._walls.nearest_free((at.real, at.imag), units.radius[index]))


def _at_most(moves: Points, lengths: Numbers) -> Points:
    return moves * np.minimum(lengths / np.maximum(np.abs(moves), 1e-9), 1)
