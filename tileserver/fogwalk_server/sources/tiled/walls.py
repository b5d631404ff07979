"""What blocks walking and sight on a Tiled map."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property

import numpy as np

from fogwalk_format.geometry import Tiling
from fogwalk_format.grids import Grid, label
from fogwalk_format.records import Door

from ..shapes import Outline, rasterise
from .layers import Flat, Layers
from .meanings import WALL_ART, collides, is_like, is_named
from .placing import has_extent, move, moved
from .records import Labelled, Object

SMALL_SIDE, SMALL_AREA = 4.5, 8.5  # tiles; desks of 4 by 2 are within both, and a hut of 3 by 3 is not


class Walls:
    def __init__(self, layers: Layers) -> None:
        self._layers, self._tilesets, self._placer = layers, layers.tilesets, layers.placer
        self._has_collision_layer = any("collision" in flat.roles for flat in layers.all if len(flat.cells.gids))
        self.walk, self._is_solid = cache(self._walk), cache(self._blocks_wholly)

    @cached_property
    def shapes(self) -> list[Outline]:
        shapes: list[Outline] = []
        for flat in self._layers.all:
            is_solid = self._is_solid(flat)
            if is_solid or (flat.is_drawn and flat.collides is not False):
                shapes += _shifted(self._of_tiles(flat, is_solid), flat)
            for thing in filter(has_extent, flat.objects):
                shapes += _shifted(self._of_object(thing, flat, is_solid), flat)
        return shapes

    def sight(self, doors: Iterable[Door], cells: Tiling) -> Grid:
        """What is marked for it, or else the walls, but not the furniture."""
        layers, shapes = self._layers, []
        for flat in layers.all:
            if "sight" in flat.roles and len(flat.cells.gids):
                shapes += _shifted([layers.lattice.floor(flat.cells.cols, flat.cells.rows)], flat)
            things = [
                each for each in flat.objects if "sight" in flat.roles or is_named("sight", layers.names, each.kind)
            ]
            shapes += _shifted(map(self._placer.outline, filter(has_extent, things)), flat)
        if any("sight" in flat.roles for flat in layers.all):
            return rasterise(shapes, cells)
        built = self.walk(cells).copy()
        for door in doors:  # A short wall between two doors does not stand free.
            built[cells.under(door.rect)] = True
        furniture = _small_things(built, np.divide(layers.lattice.tile, cells.tile).tolist())
        return (self.walk(cells) & ~furniture) | rasterise(shapes, cells)

    def unpainted(self, cells: Tiling) -> Grid:
        lattice, drawn = self._layers.lattice, self._layers.drawn
        bare = np.full((len(lattice.rows), len(lattice.cols)), not any(flat.layer.image for flat in drawn))
        for cols, rows, _ in (flat.cells for flat in drawn):
            rows, cols = rows - lattice.rows.start, cols - lattice.cols.start
            bare[rows.clip(0, bare.shape[0] - 1), cols.clip(0, bare.shape[1] - 1)] = False
        rows, cols = np.nonzero(bare)
        return rasterise([lattice.floor(cols + lattice.cols.start, rows + lattice.rows.start)], cells)

    def is_wall(self, gid: int, flat: Flat) -> bool:
        """Whether a tile of a drawn layer blocks anything."""
        says = self._says(self._tilesets.details(gid))
        return (self._is_solid(flat) or bool(self._placer.own_shapes(gid))) if says is None else says

    def _walk(self, cells: Tiling) -> Grid:
        lattice, walls = self._layers.lattice, rasterise(self.shapes, cells)
        if lattice.is_orthogonal:
            return walls
        cols, rows = np.meshgrid(lattice.cols, lattice.rows)  # The picture's corners are no part of the map.
        return walls | ~rasterise([lattice.floor(cols.ravel(), rows.ravel())], cells)

    def _blocks_wholly(self, flat: Flat) -> bool:
        """Whether everything in a layer blocks. A name such as Walls counts only where nothing says better."""
        if flat.collides is not None or "collision" in flat.roles:
            return flat.collides is not False
        if not is_like(WALL_ART, *flat.labels):
            return False
        gids = {*np.unique(flat.cells.gids).tolist(), *(thing.gid for thing in flat.objects if thing.gid)}
        tiles_say = any(self._says(self._tilesets.details(gid)) or self._placer.own_shapes(gid) for gid in gids)
        return not (gids and (tiles_say or self._has_collision_layer))

    def _says(self, thing: Labelled) -> bool | None:
        """Whether a tile or an object calls itself a wall, by a property or by its class."""
        is_classed = is_named("collision", self._layers.names, thing.kind) or is_like(WALL_ART, thing.kind)
        return (is_classed or None) if collides(thing) is None else collides(thing)

    def _of_tiles(self, flat: Flat, is_solid: bool) -> Iterator[Outline]:
        lattice, whole = self._layers.lattice, np.zeros(len(flat.cells.gids), bool)
        for gid, indices in flat.cells.by_gid():
            says = self._says(self._tilesets.details(gid))
            if says is False and not flat.is_diagram:
                continue
            if shapes := self._placer.own_shapes(gid):
                corners = lattice.corners(flat.cells.cols[indices], flat.cells.rows[indices])
                yield from (moved(shape, self._placer.in_cell(gid))._replace(copies=corners) for shape in shapes)
            else:
                whole[indices] = says or (is_solid and not self._is_eraser(gid))
        if whole.any():
            yield lattice.floor(flat.cells.cols[whole], flat.cells.rows[whole])

    def _of_object(self, thing: Object, flat: Flat, is_solid: bool) -> list[Outline]:
        says, is_hidden_art = self._says(thing), thing.gid and not (thing.visible and flat.is_drawn)
        if says is False or (is_hidden_art and not (is_solid and flat.is_diagram)):
            return []
        if is_named("door", self._layers.names, thing.kind or thing.name):  # It blocks only while it is closed.
            return []
        if thing.gid and (says or flat.collides is not False) and (shapes := self._placer.own_shapes(thing.gid)):
            return [moved(shape, self._placer.as_object(thing)) for shape in shapes]
        is_named_so = not thing.gid and is_named("collision", self._layers.names, thing.name)
        return [self._placer.outline(thing)] if says or is_solid or is_named_so else []

    def _is_eraser(self, gid: int) -> bool:
        """The Mana World's collision tileset starts with a blank tile, which means free."""
        tileset, number = self._tilesets.find(gid)
        face = number == 0 and tileset.name.lower() == "collision" and self._tilesets.face(gid)
        return bool(face and not face.picture().getbbox())


def _shifted(shapes: Iterable[Outline], flat: Flat) -> list[Outline]:
    return [moved(shape, move(*flat.offset)) for shape in shapes]


def _small_things(walls: Grid, tile: list[float]) -> Grid:
    """The walls that are small and stand free. A tile is so many cells wide and high."""
    padded = np.pad(walls, 1, constant_values=True)  # The map's edge is a wall.
    joined = padded.copy()
    joined[1:] |= padded[:-1]  # Cells that touch at a corner now do so by a side.
    things = label(joined) * padded
    rows, cols = np.nonzero(padded)
    numbers, sides = things[rows, cols], []
    for places, side in zip((cols, rows), tile, strict=True):
        first, last = np.full(things.max() + 1, max(things.shape)), np.zeros(things.max() + 1, np.intp)
        np.minimum.at(first, numbers, places)
        np.maximum.at(last, numbers, places)
        sides.append((last - first + 1) / side)
    is_small = (np.maximum(*sides) <= SMALL_SIDE) & (sides[0] * sides[1] <= SMALL_AREA)
    small: Grid = is_small[things[1:-1, 1:-1]] & walls
    return small
