"""Who moves the player: someone at the keys, a route, or the tour."""

import math
import time
from collections.abc import Iterator
from typing import Protocol

from pyglet.window import key

from fogwalk_format.geometry import Point

from .. import Manifest
from ..route import Route
from .game import Game

HEADINGS = {(-1, 0): (key.LEFT, key.A), (1, 0): (key.RIGHT, key.D), (0, -1): (key.UP, key.W), (0, 1): (key.DOWN, key.S)}
STROLL = 300  # px from the spawn, on a map that marks no tour
PATIENCE = 20  # seconds


class Pilot(Protocol):
    def steer(self, dt: float) -> bool:
        """Move the player for one frame, and return whether there is more to come."""


class Keys:
    def __init__(self, game: Game, held: key.KeyStateHandler) -> None:
        self._game, self._held = game, held

    def steer(self, dt: float) -> bool:
        held = [heading for heading, symbols in HEADINGS.items() if any(self._held[each] for each in symbols)]
        self._game.walk(dt, (sum(x for x, _ in held), sum(y for _, y in held)))
        return True


class RouteFollower:
    """Ignores walls and portals. The clock starts with the first frame that shows the map."""

    def __init__(self, game: Game, route: Route) -> None:
        self._view, self._route = game.view, route
        self._started = time.perf_counter()

    def steer(self, dt: float) -> bool:
        if self._view.manifest is None:
            self._started = time.perf_counter()
        seconds = time.perf_counter() - self._started
        self._view.focus = self._route.at(seconds)
        return self._view.manifest is None or seconds < self._route.seconds


class Tour:
    """Walks to the map's `tour` markers, through its first portal, and to the markers beyond."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._script = self._tour()

    def steer(self, dt: float) -> bool:
        self._game.walk(dt)
        return next(self._script, False)

    def _tour(self) -> Iterator[bool]:
        """Yields once a frame."""
        for onwards in (True, False):
            while not ((world := self._game.view.world) and (walker := self._game.walker)):
                yield True
            yield from self._admire()
            walker.walls = world.walls.unbarred()  # Doors are no obstacle: each is opened on the way.
            for stop in _stops(world.manifest) + [each.rect.centre for each in world.manifest.portals[:1] if onwards]:
                walker.walk_to(stop)
                while self._game.walker is walker and walker.goal:
                    if door := self._game.door_in_reach():
                        world.set_door(door, closed=False)
                    yield True
            if self._game.walker is walker:
                break
        yield from self._admire()

    def _admire(self) -> Iterator[bool]:
        """Wait for a sharp view, but not for ever."""
        deadline = time.perf_counter() + PATIENCE
        while not self._game.view.is_sharp and time.perf_counter() < deadline:
            yield True


def _stops(manifest: Manifest) -> list[Point]:
    (x, y), far = manifest.spawn, STROLL * manifest.scale
    stroll = [(x + far * math.cos(turn), y + far * math.sin(turn)) for turn in (0, 2, 4)]
    return [marker.at for marker in manifest.markers if marker.kind == "tour"] or stroll
