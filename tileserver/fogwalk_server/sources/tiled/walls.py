"""What blocks walking on a Tiled map."""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from fogwalk_format.geometry import Tiling
from fogwalk_format.grids import Grid

from ..shapes import Outline, rasterise
from .cells import Cells
from .layers import Flat, Layers
from .meanings import WALL_ART, collides, is_door, is_like, is_named, is_portal
from .placing import has_extent, move, moved
from .records import Labelled, Object

TRACED = 1 / 3  # of a Walls layer's tiles; with more under collision shapes, the rest are meant to be free


class Wall(NamedTuple):
    outline: Outline
    flat: Flat
    labels: tuple[str, ...]
    """Of the tile or the object that makes it."""


class Walls:
    def __init__(self, layers: Layers) -> None:
        self._layers, self._tilesets, self._placer = layers, layers.tilesets, layers.placer
        self._has_collision_layer = any("collision" in flat.roles for flat in layers.all if len(flat.cells.gids))
        self.walk, self._is_solid = cache(self._walk), cache(self._blocks_wholly)

    @cached_property
    def all(self) -> list[Wall]:
        walls: list[Wall] = []
        for flat in self._layers.all:
            is_solid = self._is_solid(flat)
            if is_solid or (flat.is_drawn and flat.collides is not False):
                for gid, indices in flat.cells.by_gid():
                    shapes = self._of_tiles(gid, flat.cells.where(indices), flat, is_solid)
                    walls += [Wall(shape, flat, self._tilesets.labels(gid)) for shape in shifted(shapes, flat)]
            for thing in filter(has_extent, flat.objects):
                shapes = self._of_object(thing, flat, is_solid)
                walls += [Wall(shape, flat, (thing.name, thing.kind)) for shape in shifted(shapes, flat)]
        return walls

    def off_grid(self, cells: Tiling) -> Grid:
        """The picture's corners, which are no part of a slanted map."""
        lattice = self._layers.lattice
        if lattice.is_orthogonal:
            return np.zeros(cells.shape, bool)
        cols, rows = np.meshgrid(lattice.cols, lattice.rows)
        return ~rasterise([lattice.floor(cols.ravel(), rows.ravel())], cells)

    def unpainted(self, cells: Tiling) -> Grid:
        lattice, drawn = self._layers.lattice, self._layers.drawn
        bare = np.full((len(lattice.rows), len(lattice.cols)), not any(flat.layer.image for flat in drawn))
        for flat in drawn:
            bare[lattice.indices(flat.cells)] = False
        return rasterise([lattice.floor_where(bare)], cells)

    def is_wall(self, gid: int, flat: Flat) -> bool:
        """Whether a tile of a drawn layer blocks anything."""
        says = self._says(self._tilesets.details(gid))
        return (self._is_solid(flat) or bool(self._placer.own_shapes(gid))) if says is None else says

    def _walk(self, cells: Tiling) -> Grid:
        return rasterise((wall.outline for wall in self.all), cells) | self.off_grid(cells)

    def _blocks_wholly(self, flat: Flat) -> bool:
        """Whether everything in a layer blocks. A name such as Walls counts only where nothing says better."""
        if flat.collides is not None or "collision" in flat.roles:
            return flat.collides is not False
        if not is_like(WALL_ART, *flat.labels):
            return False
        gids = flat.cells.distinct() | {thing.gid for thing in flat.objects if thing.gid}
        tiles_say = any(self._says(self._tilesets.details(gid)) or self._placer.own_shapes(gid) for gid in gids)
        return not (gids and (tiles_say or self._has_collision_layer or self._is_traced(flat)))

    def _is_traced(self, art: Flat) -> bool:
        """Whether the shapes of a collision layer are drawn over a layer's tiles."""
        lattice, shapes = self._layers.lattice, []
        for flat in self._layers.all:
            if "collision" in flat.roles:
                shapes += shifted(map(self._placer.outline, filter(has_extent, flat.objects)), flat)
        if not (shapes and len(art.cells.gids)):
            return False
        tiles = Tiling(lattice.size, lattice.tile)
        middles = lattice.middles(art.cells.cols, art.cells.rows) + art.offset
        cols, rows = (middles // lattice.tile).astype(np.intp).clip(0, np.subtract(tiles.shape[::-1], 1)).T
        return bool(rasterise(shapes, tiles)[rows, cols].mean() > TRACED)

    def _says(self, thing: Labelled) -> bool | None:
        """Whether a tile or an object calls itself a wall, by a property or by its class."""
        is_classed = is_named("collision", self._layers.names, thing.kind) or is_like(WALL_ART, thing.kind)
        return (is_classed or None) if collides(thing) is None else collides(thing)

    def _of_tiles(self, gid: int, cells: Cells, flat: Flat, is_solid: bool) -> list[Outline]:
        lattice, says = self._layers.lattice, self._says(self._tilesets.details(gid))
        if says is False and not flat.is_diagram:
            return []
        if shapes := self._placer.own_shapes(gid):
            corners = lattice.corners(cells.cols, cells.rows)
            return [moved(shape, self._placer.in_cell(gid))._replace(copies=corners) for shape in shapes]
        is_whole = says or (is_solid and not self._is_eraser(gid))
        return [lattice.floor(cells.cols, cells.rows)] if is_whole else []

    def _of_object(self, thing: Object, flat: Flat, is_solid: bool) -> list[Outline]:
        names, says = self._layers.names, self._says(thing)
        if says is False or flat.hides(thing) or (thing.gid and flat.is_diagram and not is_solid):
            return []
        if is_door(thing, names):  # It blocks only while it is closed.
            return []
        is_place = is_portal(thing, names) or is_named("spawn", names, thing.name, thing.kind)
        if thing.gid and (says or flat.collides is not False) and (shapes := self._placer.own_shapes(thing.gid)):
            return [moved(shape, self._placer.as_object(thing)) for shape in shapes]
        is_named_so = not thing.gid and is_named("collision", names, thing.name)
        return [self._placer.outline(thing)] if says or (is_solid and not is_place) or is_named_so else []

    def _is_eraser(self, gid: int) -> bool:
        """The Mana World's collision tileset starts with a blank tile, which means free."""
        tileset, number = self._tilesets.find(gid)
        face = number == 0 and tileset.name.lower() == "collision" and self._tilesets.face(gid)
        return bool(face and not face.picture().getbbox())


def shifted(shapes: Iterable[Outline], flat: Flat) -> list[Outline]:
    return [moved(shape, move(*flat.offset)) for shape in shapes]
