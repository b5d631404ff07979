"""Everything on screen for one visit. It is dropped whole at a map change."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fogwalk_server.errors import Unavailable
from fogwalk_server.format import layout
from fogwalk_server.format.geometry import Point, Rect
from fogwalk_server.format.records import Door, Manifest

from ..fog import MAX_RADIUS, Vision
from ..fog.light import Light
from ..streaming.visit import Visit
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
    def __init__(self, painter: Painter, visit: Visit, manifest: Manifest, memory: Memory | None) -> None:
        self._painter, self._visit, self._memory = painter, visit, memory
        self.manifest = manifest
        self.ground = Ground(painter, visit, manifest.chunks)
        self.occluders = OccluderLayer(painter, visit)
        self.rules: Rules | None = None
        self.fog: FogLayer | None = None

    def update(self, camera: Camera, focus: Point, sight: float, style: FogStyle, dt: float) -> None:
        budget = Budget()
        self.ground.update(camera, dt, budget)
        self.occluders.update(camera, dt, budget)

        walk, opaque = self._visit.walk, self._visit.sight
        if self.rules is None and walk is not None and opaque is not None:
            self.rules = Rules(World(self.manifest, walk, opaque), self._memory)
        if self.fog and self.fog.style is not style:
            self.fog.delete()
            self.fog = None
        if self.rules:
            self.rules.look_from(focus, sight)
            if style is not FogStyle.OFF:
                self.fog = self.fog or FogLayer(self._painter, self.rules.light, self.manifest.cell, style)
                self.fog.update(dt)

    def is_sharp(self, view: Rect) -> bool:
        chunks = self.manifest.chunks.under(view).cells()
        awaited = [layout.chunk_path(chunk) for chunk in chunks if self.ground.opacity(chunk) != 1]
        awaited += map(layout.item_path, self.occluders.missing)
        errors = [self._visit.failing.get(path) for path in awaited]
        hopeless = all(error and not isinstance(error, Unavailable) for error in errors)
        return hopeless and self.rules is not None and self._visit.occluders is not None

    def delete(self) -> None:
        for layer in (self.ground, self.occluders, self.fog):
            if layer:
                layer.delete()
