"""The small game that the viewer plays on any map: a player, doors, portals and creatures."""

from concurrent.futures import ThreadPoolExecutor

from fogwalk_server.errors import FogwalkError, Unavailable
from fogwalk_server.format.geometry import Point
from fogwalk_server.format.grids import nearest
from fogwalk_server.format.records import Door

from .. import MapView, Walker
from ..world import World
from .figures import CREATURE_SPEEDS, Creature, DoorLeaf, Figure

SPEED = 260  # px a second
REACH = 60  # px from which a door can be worked
LONGEST_STEP = 0.1  # seconds; after a stall the player should not leap


class Game:
    def __init__(self, view: MapView) -> None:
        self.view = view
        self.walker: Walker | None = None
        self._player = Figure("player", (0, 0))
        self._creatures: list[Creature] = []
        self._leaf = DoorLeaf()
        self._searches = ThreadPoolExecutor(1, "fogwalk-paths")
        self._came_from: tuple[str | None, Point] | None = None
        view.push_handlers(on_open=self._enter, on_error=self._turn_back)

    def walk(self, dt: float, heading: Point = (0, 0)) -> None:
        """Move the player along a heading or a path, and through any portal in the way."""
        if not (self.walker and self.view.world):
            return
        start = self.walker.position
        self.walker.update(min(dt, LONGEST_STEP), heading)
        self.view.focus, self.view.path = self.walker.position, self.walker.path
        if portal := self.view.world.portal_entered(start, self.walker.position):
            self._came_from, self.walker = (self.view.map_id, start), None
            self.view.open(portal.to, portal.arrive)

    def walk_to(self, goal: Point) -> None:
        if self.walker:
            self.walker.walk_to(goal)

    def door_in_reach(self) -> Door | None:
        """The nearest door that the player could open or close."""
        if not (self.walker and self.view.world):
            return None
        at, manifest = self.walker.position, self.view.world.manifest
        near = [door for door in manifest.doors if door.rect.distance(at) < REACH]
        clear = [
            door for door in near if manifest.cells.at(at) not in manifest.cells.under(door.rect).cells()
        ]
        return min(clear, key=lambda door: door.rect.distance(at), default=None)

    def work_door(self) -> None:
        if self.view.world and (door := self.door_in_reach()):
            self.view.world.set_door(door, closed=not self.view.world.is_closed(door))

    def update(self, dt: float) -> None:
        self.view.update(dt)
        if self.view.focus:
            self._player.move(self.view.focus, dt)
        if self.view.world:
            near = self.view.camera.view.grown(self.view.sight)
            for creature in self._creatures:
                if near.contains(creature.position):
                    creature.wander(self.view.world.walls, min(dt, LONGEST_STEP))

    def draw(self) -> None:
        view, figures = self.view, [self._player]
        view.draw_ground()
        if world := view.world:
            figures += self._creatures
            for door in world.manifest.doors:
                if door.rect.overlaps(view.camera.view) and world.is_closed(door):
                    self._leaf.draw(door, view.camera)
        view.draw_actors(figure.actor(view.camera) for figure in figures)
        view.draw_fog()

    def close(self) -> None:
        self._searches.shutdown(cancel_futures=True)
        self.view.close()

    def _enter(self, world: World) -> None:
        cells, at = world.manifest.cells, self.view.focus or world.manifest.spawn
        if not world.walls.can_walk(at) and not world.walls.blocked.all():
            at = cells.rect(nearest(~world.walls.blocked, cells.at(at))).centre  # A portal led into a wall.
        self.walker = Walker(world.walls, at, SPEED, self._searches)
        self._creatures = [
            Creature(each.kind, each.at) for each in world.manifest.markers if each.kind in CREATURE_SPEEDS
        ]

    def _turn_back(self, error: FogwalkError, vital: bool) -> None:
        """A portal to a map that is missing or broken leaves the player where they were."""
        if vital and self._came_from and not isinstance(error, Unavailable):
            came_from, self._came_from, self.walker = self._came_from, None, None
            self.view.open(*came_from)
