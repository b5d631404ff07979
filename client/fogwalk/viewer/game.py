"""The small game that the viewer plays on any map: a player, doors, portals and creatures."""

from typing import NamedTuple

import numpy as np

from fogwalk_format.geometry import Point

from .. import Actor, Door, MapView, Walker, World
from ..fog import MAX_RADIUS
from .creatures import Creatures
from .doors import Doors
from .figures import Figures, Numbers, is_tiny

# Lengths are for a map of scale 1.
SPEED = 260  # px a second
REACH = 60  # px from which a door can be worked
ALLIES = 1  # Their team.
ALLY_SIGHT = 260  # px
MOST_ACTORS = 24  # creatures; those farther from the player are drawn together, under the occluders
PLAYER = np.array([0])
LONGEST_STEP = 0.1  # seconds; after a stall the player should not leap


class Shown(NamedTuple):
    figures: Figures
    nearest: Numbers
    rest: Numbers


class Game:
    def __init__(self, view: MapView) -> None:
        self.view = view
        self.walker: Walker | None = None
        self._player = Figures("player", (0, 0))
        self._creatures: Creatures | None = None
        self._doors: Doors | None = None
        view.push_handlers(on_open=self._enter)

    def walk(self, dt: float, heading: Point = (0, 0)) -> None:
        """Move the player along a heading or a path, and through any portal in the way."""
        if not (self.walker and self.view.world):
            return
        start = self.walker.position
        self.walker.update(min(dt, LONGEST_STEP), heading)
        self.view.focus, self.view.path = self.walker.position, self.walker.path
        portal = self.view.world.portal_entered(start, self.walker.position)
        if portal and self.view.enter(portal):
            self.walker = None

    def walk_to(self, goal: Point) -> None:
        if self.walker:
            self.walker.walk_to(goal)

    def door_in_reach(self) -> Door | None:
        """The nearest door that the player could open or close."""
        if not (self.walker and self.view.world and self._doors):
            return None
        at, manifest = self.walker.position, self.view.world.manifest
        near = self._doors.near(at, REACH * manifest.scale)
        clear = [door for door in near if manifest.cells.at(at) not in manifest.cells.under(door.rect).cells()]
        return min(clear, key=lambda door: door.rect.distance(at), default=None)

    def work_door(self) -> None:
        if self.view.world and (door := self.door_in_reach()):
            self.view.world.set_door(door, closed=not self.view.world.is_closed(door))

    def update(self, dt: float) -> None:
        self.view.update(dt)
        self._player.scale = scale = self.view.scale
        if self.view.focus:
            self._player.move(PLAYER, [self.view.focus], dt)
        if not ((world := self.view.world) and self.view.vision and self.view.focus and self._creatures):
            return
        self._creatures.update(min(dt, LONGEST_STEP), self.view.focus, self.view.is_visible)
        if allies := self._creatures.figures.get("ally"):
            cells = world.cells_at(allies.positions).clip(0, np.subtract(world.opaque.shape, 1))
            radius = min(ALLY_SIGHT * scale / world.manifest.cell, MAX_RADIUS)
            self.view.vision.place(np.arange(len(cells)), cells, radius, ALLIES)

    def actors(self) -> list[Actor]:
        return self._actors(self._creatures_shown())

    def draw(self) -> None:
        view, shown = self.view, self._creatures_shown()
        view.draw_ground()
        if view.world and self._doors:
            self._doors.draw(view.camera)
        view.draw_fog()
        for creatures, _, rest in shown:
            creatures.draw_together(rest, view.camera)
        view.draw_actors(self._actors(shown))

    def close(self) -> None:
        self.view.close()

    def _enter(self, world: World) -> None:
        at = world.walls.nearest_free(self.view.focus or world.manifest.spawn)  # A portal may lead into a wall.
        self.walker, self._doors = Walker(world.walls, at, SPEED * world.manifest.scale), Doors(world)
        assert self.view.vision
        self.view.vision.share(ALLIES, self.view.team)
        self._creatures = Creatures(world)

    def _creatures_shown(self) -> list[Shown]:
        """Those in view and in sight."""
        view, seen = self.view, {}
        for figures in self._creatures.figures.values() if view.world and self._creatures else ():
            if len(near := figures.within(view.camera.view.grown(REACH * view.scale))):
                seen[figures] = near[view.is_visible(figures.positions[near])]
        gaps = {each: np.hypot(*(each.positions[which] - self._player.positions).T) for each, which in seen.items()}
        most = 0 if is_tiny(view.camera, view.scale) else MOST_ACTORS
        too_far = np.sort(np.concatenate([*gaps.values(), [np.inf]])).take(most, mode="clip")
        return [Shown(each, which[gaps[each] < too_far], which[gaps[each] >= too_far]) for each, which in seen.items()]

    def _actors(self, shown: list[Shown]) -> list[Actor]:
        actors = self._player.actors(PLAYER, self.view.camera)
        for creatures, nearest, _ in shown:
            actors += creatures.actors(nearest, self.view.camera)
        return actors
