"""The layers of one version of one map. They are dropped together at a map change."""

import math

from ..client import MapClient
from ..client.open_map import OpenMap
from ..styles import FogStyle, choose
from ..world import Camera
from .budget import Budget
from .fog import FogLayer
from .gpu import Painter
from .ground import Ground
from .late_fog import LateFog
from .occluders import OccluderLayer
from .terrain import TerrainLayer


class Scene:
    def __init__(self, painter: Painter, shown: OpenMap) -> None:
        self._painter = painter
        self.map, self.bounds = shown, shown.files.pyramid.bounds
        self.ground = Ground(painter, shown.files)
        self.occluders = OccluderLayer(painter, shown.files, self.ground)
        self.terrain: TerrainLayer | None = None
        self.fog: FogLayer | None = None
        self._fog_shows: object = None
        self.late_fog = LateFog(painter)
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
        self.update_fog(client, dt)

    def lacking(self, camera: Camera) -> set[str]:
        return set(map(self.map.files.pyramid.path, self.ground.blurred(camera))) | self.occluders.lacking(camera)

    def delete(self) -> None:
        for layer in (self.ground, self.terrain, self.occluders, self.fog, self.late_fog):
            if layer:
                layer.delete()

    def update_fog(self, client: MapClient, dt: float) -> None:
        if self.fog_is_stale(client):
            if self.fog:
                self.fog.delete()
            self.fog, self._fog_shows = None, self._fog_wanted(client)
        style = choose(FogStyle, client.fog)
        sight = None if style is FogStyle.OFF else self.map.sight
        self.occluders.light(sight, client.look, client.team, dt, afresh=self.fog is None)
        if sight:
            self.fog = self.fog or FogLayer(self._painter, self.map.files.manifest, client.look, style, client.team)
            self.fog.update(sight, client.camera, dt)

    def fog_is_stale(self, client: MapClient) -> bool:
        """Whether it is of another team or style, or shows what has since been forgotten."""
        return self._fog_shows != self._fog_wanted(client)

    def _fog_wanted(self, client: MapClient) -> object:
        sight = self.map.sight
        return client.fog, client.team, sight and sight.vision.forgettings(client.team)
