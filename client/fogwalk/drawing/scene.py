"""The layers of one version of one map. They are dropped together at a map change."""

import math

from fogwalk_format.layout import item_path

from ..client import MapClient
from ..streaming.edition import Edition
from ..styles import FogStyle, choose
from ..world import Camera
from .budget import Budget
from .fog import FogLayer
from .gpu import Painter
from .ground import Ground
from .occluders import OccluderLayer
from .terrain import TerrainLayer


class Scene:
    def __init__(self, painter: Painter, edition: Edition) -> None:
        self._painter = painter
        self.edition, self.bounds = edition, edition.pyramid.bounds
        self.ground = Ground(painter, edition)
        self.occluders = OccluderLayer(painter, edition)
        self.terrain: TerrainLayer | None = None
        self.fog: FogLayer | None = None
        self._is_new = True

    def update(self, client: MapClient, dt: float) -> None:
        # What is ready when a map opens, as beyond a portal, shows at once: there is no motion to disturb.
        budget = Budget(math.inf) if self._is_new else Budget()
        self._is_new = False
        room = client.streaming.gpu_budget
        self.ground.update(client.camera, dt, budget, room - self.occluders.nbytes)
        self.occluders.update(client.camera, dt, budget, room - self.ground.nbytes)
        if client.terrain:
            self.terrain = self.terrain or TerrainLayer(self._painter, client.terrain, client.look.terrain)
            self.terrain.update()
        self._update_fog(client, dt)

    def lacking(self, camera: Camera) -> list[str]:
        return [*(chunk.path for chunk in self.ground.blurred(camera)), *map(item_path, self.occluders.missing)]

    def delete(self) -> None:
        for layer in (self.ground, self.terrain, self.occluders, self.fog):
            if layer:
                layer.delete()

    def _update_fog(self, client: MapClient, dt: float) -> None:
        style, vision, team = choose(FogStyle, client.fog), client.vision, client.team
        if self.fog and not (vision and self.fog.shows == (style, team, vision.forgettings(team))):
            self.fog.delete()
            self.fog = None
        if vision and style is not FogStyle.OFF:
            self.fog = self.fog or FogLayer(self._painter, vision, self.edition.manifest.cell, client.look, style, team)
            self.fog.update(dt)
