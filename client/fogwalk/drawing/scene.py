"""The layers of one version of one map. They are dropped together at a map change."""

import math

from fogwalk_format.layout import item_path

from ..fog import Look
from ..state.place import Place
from ..streaming.edition import Edition
from ..styles import FogStyle
from ..world import Camera
from .budget import Budget
from .fog import FogLayer
from .gpu import Painter
from .ground import Ground
from .occluders import OccluderLayer
from .terrain import TerrainLayer


class Scene:
    def __init__(self, painter: Painter, edition: Edition, look: Look) -> None:
        self._painter, self._look = painter, look
        self.edition, self.manifest = edition, edition.manifest
        self.ground = Ground(painter, edition)
        self.occluders = OccluderLayer(painter, edition)
        self.terrain: TerrainLayer | None = None
        self.fog: FogLayer | None = None
        self._is_new = True

    def update_pictures(self, camera: Camera, dt: float, gpu_budget: int) -> None:
        # What is ready when a map opens, as beyond a portal, shows at once: there is no motion to disturb.
        budget, self._is_new = Budget(math.inf) if self._is_new else Budget(), False
        self.ground.update(camera, dt, budget, gpu_budget - self.occluders.nbytes)
        self.occluders.update(camera, dt, budget, gpu_budget - self.ground.nbytes)

    def update_place(self, place: Place, style: FogStyle, team: int, dt: float) -> None:
        self.terrain = self.terrain or TerrainLayer(self._painter, place.terrain, self._look.terrain)
        self.terrain.update()
        if self.fog and self.fog.shows != (style, team):
            self.drop_fog()
        if style is not FogStyle.OFF:
            self.fog = self.fog or FogLayer(self._painter, place.vision, self.manifest.cell, self._look, style, team)
            self.fog.update(dt)
        self.edition.explored = place.vision.explored(team) if self.fog else None

    def drop_fog(self) -> None:
        if self.fog:
            self.fog.delete()
            self.fog = None

    def awaited(self, camera: Camera) -> list[str]:
        """The paths of the files that the view still lacks."""
        vital = [file.path for file in self.edition.vital if self.edition.get(file) is None]
        blurred = [chunk.path for chunk in self.ground.blurred(camera)]
        return [*vital, *blurred, *map(item_path, self.occluders.missing)]

    def delete(self) -> None:
        for layer in (self.ground, self.terrain, self.occluders, self.fog):
            if layer:
                layer.delete()
