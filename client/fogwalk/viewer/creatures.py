"""The creatures of a map's markers. They stroll round their homes, and monsters chase a player whom they see."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Point
from fogwalk_format.grids import Grid

from .. import Crowd, World
from .figures import Figures, Numbers

# Lengths are for a map of scale 1.
SPEEDS = {"slime": 70, "bat": 130, "ally": 110}  # px a second, by the kind of marker that spawns one
RADIUS = 10  # px
ROAM = 160  # px from its marker
NOTICE, TERRITORY = 240, 600  # px: a monster chases a player who is this near to it, and to its marker
AWAKE, MOST_AWAKE = 2000, 50  # Only so many of those within so many px of the player move.
THINK_EVERY = 0.25  # seconds
SIDES = 0.7 * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])[:, None]  # radii
PLAYER = [-1]  # In the crowd, so that monsters gather round and not underfoot.


class Creatures:
    def __init__(self, world: World) -> None:
        self._scale = scale = world.manifest.scale
        homes = {kind: [each.at for each in world.manifest.markers if each.kind == kind] for kind in SPEEDS}
        self.figures = {kind: Figures(kind, places, scale) for kind, places in homes.items() if places}
        kinds = np.repeat(list(homes), [len(places) for places in homes.values()])
        self._firsts = np.cumsum([0, *(len(each.positions) for each in self.figures.values())])
        self._homes = np.reshape([place for places in homes.values() for place in places], (-1, 2)).astype(float)
        self._positions = self._homes.copy()
        self._speeds, self._is_monster = np.array([SPEEDS[kind] * scale for kind in kinds]), kinds != "ally"
        self._walls, self._crowd = world.walls, Crowd(world.walls)
        self._radius = min(RADIUS * scale, 8 * world.manifest.cell)
        self._dice = np.random.default_rng(0)
        self._awake: Numbers = np.zeros(0, np.intp)
        self._chasers: Numbers = np.zeros(0, np.intp)
        self._stroll_at = np.zeros(len(kinds))
        self._now = self._think_at = 0.0

    def update(self, dt: float, player: Point, is_visible: Callable[[NDArray[np.float64]], Grid]) -> None:
        self._now += dt
        if self._now >= self._think_at:
            self._think_at = self._now + THINK_EVERY
            self._wake(player)
            self._choose_chasers(player, is_visible)
            self._stroll()
        if not len(awake := self._awake):
            return
        if len(self._chasers):
            self._crowd.place(PLAYER, [player], self._radius)
            self._crowd.send(self._chasers, self._crowd.positions(PLAYER))
        self._crowd.update(dt)
        self._positions[awake] = self._crowd.positions(awake)
        for figures, first, last in zip(self.figures.values(), self._firsts, self._firsts[1:], strict=False):
            if len(alike := awake[(awake >= first) & (awake < last)]):
                figures.move(alike - first, self._positions[alike], dt)

    def _wake(self, player: Point) -> None:
        distances = self._distances(self._positions, player)
        near = np.flatnonzero(distances < AWAKE)
        awake = np.sort(near[distances[near].argsort()[:MOST_AWAKE]])
        woken = np.setdiff1d(awake, self._awake)
        self._crowd.remove(np.setdiff1d(self._awake, awake))
        self._crowd.place(woken, self._positions[woken], self._radius, self._speeds[woken])
        self._awake = awake

    def _choose_chasers(self, player: Point, is_visible: Callable[[NDArray[np.float64]], Grid]) -> None:
        """One who has given chase keeps it up round corners, until the player leaves its ground."""
        awake, before = self._awake, self._chasers
        notices = (self._distances(self._positions[awake], player) < NOTICE) & is_visible(self._positions[awake])
        is_trespass = self._is_monster[awake] & (self._distances(self._homes[awake], player) < TERRITORY)
        self._chasers = awake[is_trespass & (notices | np.isin(awake, before))]
        self._stroll_at[self._chasers] = self._now + THINK_EVERY
        if len(before) and not len(self._chasers):
            self._crowd.remove(PLAYER)

    def _distances(self, places: NDArray[np.float64], player: Point) -> NDArray[np.float64]:
        distances: NDArray[np.float64] = np.hypot(*(places - player).T) / self._scale
        return distances

    def _stroll(self) -> None:
        due = self._awake[self._stroll_at[self._awake] <= self._now]
        places = self._homes[due] + self._dice.uniform(-ROAM, ROAM, (len(due), 2)) * self._scale
        # A stroll from near home is straight, which needs no search. Coming back from a chase may take one.
        is_home = np.hypot(*(self._positions[due] - self._homes[due]).T) < 2 * ROAM * self._scale
        ways = np.linspace(np.where(is_home[:, None], self._positions[due], places), places, 32)
        is_free = np.logical_and.reduce(self._walls.can_walk(ways[:, None] + SIDES * self._radius), axis=(0, 1))
        self._crowd.send(due[is_free], places[is_free])
        self._stroll_at[due[is_free]] = self._now + self._dice.uniform(2, 6, np.count_nonzero(is_free))
