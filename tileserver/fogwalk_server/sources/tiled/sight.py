"""What blocks sight on a Tiled map."""

from collections.abc import Iterable, Iterator

import numpy as np

from fogwalk_format.geometry import Tiling
from fogwalk_format.grids import Grid, label
from fogwalk_format.records import Door

from ..shapes import Outline, rasterise
from .layers import Flat, Layers
from .meanings import WALL_ART, WATER, is_given, is_like, is_named
from .placing import has_extent
from .walls import Wall, Walls, shifted

SMALL_SIDE, SMALL_AREA = 4.5, 8.5  # tiles; desks of 4 by 2 are within both, and a hut of 3 by 3 is not


def sight_blockers(layers: Layers, walls: Walls, doors: Iterable[Door], cells: Tiling) -> Grid:
    """What is marked for it, or else the walls, but not those that are low or small."""
    marked = rasterise(_marked(layers), cells)
    if any("sight" in flat.roles for flat in layers.all):
        return marked
    high = _high_walls(layers, walls, cells)
    built = high.copy()
    for door in doors:  # A short wall between two doors does not stand free.
        built[cells.under(door.rect)] = True
    furniture = _small_things(built, np.divide(layers.lattice.tile, cells.tile).tolist())
    return (high & ~furniture) | marked


def _marked(layers: Layers) -> Iterator[Outline]:
    for flat in layers.all:
        if "sight" in flat.roles and len(flat.cells.gids):
            yield from shifted([layers.lattice.floor(flat.cells.cols, flat.cells.rows)], flat)
        things = [each for each in flat.objects if "sight" in flat.roles or is_named("sight", layers.names, each.kind)]
        yield from shifted(map(layers.placer.outline, filter(has_extent, things)), flat)


def _high_walls(layers: Layers, walls: Walls, cells: Tiling) -> Grid:
    """A collision layer does not say what it marks, so the art under it tells."""
    high = [wall for wall in walls.all if not _is_low(wall, layers)]
    low_art = _low_art(layers)
    if len(high) == len(walls.all) and not len(low_art.copies):
        return walls.walk(cells)
    drawn = rasterise((wall.outline for wall in high if not wall.flat.is_diagram), cells)
    traced = rasterise((wall.outline for wall in high if wall.flat.is_diagram), cells)
    return drawn | (traced & ~rasterise([low_art], cells)) | walls.off_grid(cells)


def _low_art(layers: Layers) -> Outline:
    """The cells whose uppermost tile is low. Furniture may hang on a wall, so walls must be told from it."""
    lattice, names = layers.lattice, layers.names
    art = [flat for flat in layers.drawn if "overhead" not in flat.roles and len(flat.cells.gids)]
    wall_art = [flat for flat in art if is_like(WALL_ART, *flat.labels)]

    def low_tiles(flat: Flat) -> Grid:
        gids, numbers = np.unique(flat.cells.gids, return_inverse=True)
        labels = [(flat.layer.name, flat.layer.kind, *layers.tilesets.labels(gid)) for gid in gids.tolist()]
        is_low = {each: is_surely_low(*each) for each in set(labels)}
        return np.array([is_low[each] for each in labels])[numbers]

    def is_surely_low(*labels: str) -> bool:
        if wall_art:
            return is_named("low", names, *labels)
        return is_like(WATER, *labels) or is_given("low", names, *labels)

    low = np.zeros((len(lattice.rows), len(lattice.cols)), bool)
    for flat in art:
        low[lattice.indices(flat.cells)] = low_tiles(flat)
    for flat in wall_art:
        low[lattice.indices(flat.cells)] &= low_tiles(flat)
    return lattice.floor_where(low)


def _is_low(wall: Wall, layers: Layers) -> bool:
    return is_named("low", layers.names, wall.flat.layer.name, wall.flat.layer.kind, *wall.labels)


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
