"""One version of one map, as a client has it open."""

import numpy as np

from fogwalk_format.geometry import Cell, Point
from fogwalk_format.pyramid import Chunk

from ..fog import MAX_RADIUS, Look, Terrain, Vision
from ..streaming.map_files import MapFiles
from ..world import Camera, World
from .first_light import first_light
from .sight import Sight

PLAYER = -1  # A viewer id that leaves the natural numbers to the game.
PROBE = 32  # screen pixels between the points at which chunks are tested for fog


def new_world(files: MapFiles) -> World:
    """Its grids must have arrived."""
    walk, sight = files.need(files.walk), files.need(files.sight)
    return World(files.manifest, walk, sight, files.get(files.height), files.get(files.brush))


class OpenMap:
    """It shows from its manifest on, and has a world once its grids have arrived."""

    def __init__(self, files: MapFiles, look: Look) -> None:
        self.files, self._look = files, look
        self.world: World | None = None
        self.vision: Vision | None = None
        self.terrain: Terrain | None = None
        self.sight: Sight | None = None
        """The vision or, before there is one, the player's first light."""
        self._player: tuple[Cell, float, int] | None = None
        self._lit: tuple[object, frozenset[Chunk]] = None, frozenset()

    def enter_world(self) -> tuple[World, Vision, Terrain]:
        self.world = new_world(self.files)
        self.vision = self.world.new_vision()
        self.terrain = Terrain(self.files.manifest.size, self._look.terrain_tile)
        self.sight, self._player = Sight(self.vision), None
        return self.world, self.vision, self.terrain

    def place_player(self, focus: Point, reach: float, team: int) -> None:
        """Move the player's viewer, which sees `reach` px. With 0 there is none."""
        manifest = self.files.manifest
        cell, radius = manifest.cells.at(focus), min(reach / manifest.cell, MAX_RADIUS)
        if not radius:
            self.remove_player()
        elif self._player != (cell, radius, team):
            if self.vision:
                self.vision.place([PLAYER], [cell], radius, team)
            else:
                patches = self.files.patches(manifest.cells.rect(cell).grown(reach + manifest.cell))
                self.sight = first_light(manifest, patches, cell, radius, team) or self.sight
                if self.sight is None:
                    return
            self._player = cell, radius, team

    def remove_player(self) -> None:
        if self.vision is None:
            self.sight = None
        elif self._player and PLAYER in self.vision.ids:  # The game may have removed it.
            self.vision.remove([PLAYER])
        self._player = None

    def lit_chunks(self, camera: Camera, team: int) -> frozenset[Chunk] | None:
        """Those near the view in which something is explored."""
        if self.sight is None:
            return None
        level = self.files.pyramid.level_for(camera.scale)
        chunks = self.files.pyramid.levels[level]
        rows, cols = near = chunks.under(camera.view.grown(camera.view.height / 2))
        state = self.sight, team, self.sight.vision.revision(team), level, near
        if state != self._lit[0]:
            (width, height), step = chunks.tile, min(PROBE * 2**level, *chunks.tile)
            ys = np.arange(rows.start * height + step // 2, rows.stop * height, step)
            xs = np.arange(cols.start * width + step // 2, cols.stop * width, step)
            probes = np.stack(np.meshgrid(ys, xs), axis=2).reshape(-1, 2)
            lit = probes[self.sight.sees(probes // self.files.manifest.cell, team, ever=True)] // (height, width)
            numbers = np.unique(lit @ (cols.stop, 1)).tolist()
            self._lit = state, frozenset(Chunk(number // cols.stop, number % cols.stop, level) for number in numbers)
        return self._lit[1]
