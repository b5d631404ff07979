"""Everything on screen for one visit. It is dropped whole at a map change."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fogwalk_server.format.geometry import Point
from fogwalk_server.format.layout import item_path
from fogwalk_server.format.records import Door

from ..fog import MAX_RADIUS, Vision
from ..fog.light import Light
from ..streaming.edition import Edition
from ..styles import FogStyle
from ..world import Camera, World
from .budget import Budget
from .fog import FogLayer
from .gpu import Painter
from .ground import Ground
from .occluders import OccluderLayer

PLAYER = -1  # A viewer id that leaves the natural numbers to the game.


class Memory(NamedTuple):
    """What is kept of a map while the player is elsewhere."""

    shape: tuple[int, ...]
    explored: NDArray[np.uint8]
    closed: dict[Door, bool]


class Rules:
    """A map's world and the vision over it, kept in step."""

    def __init__(self, world: World, memory: Memory | None) -> None:
        self.world = world
        self.vision = vision = Vision(world.opaque)
        self.light = Light(vision, world.manifest.cell)
        world.sight_watchers.append(lambda block: vision.set_opaque(block, world.opaque[block]))
        if memory and memory.shape == world.opaque.shape:
            vision.explore(np.unpackbits(memory.explored, axis=1, count=memory.shape[1]).view(bool))
            for door in memory.closed.keys() & set(world.manifest.doors):
                world.set_door(door, closed=memory.closed[door])

    def look_from(self, focus: Point, sight: float) -> None:
        manifest = self.world.manifest
        self.vision.place([PLAYER], [manifest.cells.at(focus)], min(sight / manifest.cell, MAX_RADIUS))

    def remember(self) -> Memory:
        explored = self.vision.explored()
        closed = {door: self.world.is_closed(door) for door in self.world.manifest.doors}
        return Memory(explored.shape, np.packbits(explored, axis=1), closed)


class Scene:
    def __init__(self, painter: Painter, edition: Edition, memory: Memory | None) -> None:
        self._painter, self._memory = painter, memory
        self.edition, self.manifest = edition, edition.manifest
        self.ground = Ground(painter, edition)
        self.occluders = OccluderLayer(painter, edition)
        self.rules: Rules | None = None
        self.fog: FogLayer | None = None
        self._is_new = True

    def update_pictures(self, camera: Camera, dt: float, gpu_budget: int) -> None:
        # What is ready when a map opens, as beyond a portal, shows at once: there is no motion to disturb.
        budget, self._is_new = Budget(math.inf) if self._is_new else Budget(), False
        self.ground.update(camera, dt, budget, gpu_budget - self.occluders.nbytes)
        self.occluders.update(camera, dt, budget, gpu_budget - self.ground.nbytes)

    def update_fog(self, focus: Point, sight: float, style: FogStyle, dt: float) -> None:
        if self.rules is None:
            walk, opaque = self.edition.get(self.edition.walk), self.edition.get(self.edition.sight)
            if walk is None or opaque is None:
                return
            self.rules = Rules(World(self.manifest, walk, opaque), self._memory)
        self.rules.look_from(focus, sight)
        if self.fog and self.fog.style is not style:
            self.fog.delete()
            self.fog = None
        if style is not FogStyle.OFF:
            self.fog = self.fog or FogLayer(self._painter, self.rules.light, self.manifest.cell, style)
            self.fog.update(dt)

    def awaited(self, camera: Camera) -> list[str]:
        """The paths of the files that the view still lacks."""
        vital = [file.path for file in self.edition.vital if self.edition.get(file) is None]
        return [
            *vital,
            *(chunk.path for chunk in self.ground.blurred(camera)),
            *map(item_path, self.occluders.missing),
        ]

    def delete(self) -> None:
        for layer in (self.ground, self.occluders, self.fog):
            if layer:
                layer.delete()
