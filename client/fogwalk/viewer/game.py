"""The small game that the viewer plays on any map: a player, doors, portals and creatures."""

from concurrent.futures import ThreadPoolExecutor

from fogwalk_format.geometry import Cell, Point

from .. import Actor, Door, FogwalkError, MapView, Unavailable, Walker, World
from ..fog import MAX_RADIUS
from .figures import CREATURE_SPEEDS, Creature, DoorLeaf, Figure

SPEED = 260  # px a second
REACH = 60  # px from which a door can be worked
ALLIES = 1  # Their team.
ALLY_SIGHT = 260  # px
LONGEST_STEP = 0.1  # seconds; after a stall the player should not leap


class Game:
    def __init__(self, view: MapView) -> None:
        self.view = view
        self.walker: Walker | None = None
        self._player = Figure("player", (0, 0))
        self._creatures: list[Creature] = []
        self._ally_cells: list[Cell] = []
        self._leaf = DoorLeaf()
        self._searches = ThreadPoolExecutor(1, "fogwalk-paths")
        self._came_from: tuple[str | None, Point] | None = None
        view.push_handlers(on_open=self._enter)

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
        clear = [door for door in near if manifest.cells.at(at) not in manifest.cells.under(door.rect).cells()]
        return min(clear, key=lambda door: door.rect.distance(at), default=None)

    def work_door(self) -> None:
        if self.view.world and (door := self.door_in_reach()):
            self.view.world.set_door(door, closed=not self.view.world.is_closed(door))

    def update(self, dt: float) -> None:
        self.view.update(dt)
        if self.view.focus:
            self._player.move(self.view.focus, dt)
        if not (self.view.world and self.view.vision):
            return
        near = self.view.camera.view.grown(self.view.sight)
        for creature in self._creatures:
            if near.contains(creature.position):
                creature.wander(self.view.world.walls, min(dt, LONGEST_STEP))
        manifest = self.view.world.manifest
        if (
            cells := [manifest.cells.at(each.position) for each in self._creatures if each.name == "ally"]
        ) != self._ally_cells:
            self._ally_cells = cells
            self.view.vision.place(range(len(cells)), cells, min(ALLY_SIGHT / manifest.cell, MAX_RADIUS), ALLIES)

    def actors(self) -> list[Actor]:
        camera = self.view.camera
        figures = [self._player, *self._creatures] if self.view.world else [self._player]
        return [each.actor(camera) for each in figures if camera.view.grown(REACH).contains(each.position)]

    def draw(self) -> None:
        view = self.view
        view.draw_ground()
        if world := view.world:
            for door in world.manifest.doors:
                if door.rect.overlaps(view.camera.view) and world.is_closed(door):
                    self._leaf.draw(door, view.camera)
        view.draw_fog()
        view.draw_actors(self.actors())

    def close(self) -> None:
        self._searches.shutdown(cancel_futures=True)
        self.view.close()

    def _enter(self, world: World) -> None:
        at = world.walls.nearest_free(self.view.focus or world.manifest.spawn)  # A portal may lead into a wall.
        self.walker, self._ally_cells = Walker(world.walls, at, SPEED, self._searches), []
        assert self.view.vision
        self.view.vision.share(ALLIES, self.view.team)
        self._creatures = [
            Creature(each.kind, each.at) for each in world.manifest.markers if each.kind in CREATURE_SPEEDS
        ]

    def turn_back(self, error: FogwalkError, vital: bool) -> None:
        """A portal to a map that is missing or broken leaves the player where they were."""
        if vital and self._came_from and not isinstance(error, Unavailable):
            came_from, self._came_from, self.walker = self._came_from, None, None
            self.view.open(*came_from)
