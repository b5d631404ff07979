"""Where the player starts."""

from collections.abc import Iterable

import numpy as np

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Block, Point, Tiling
from fogwalk_format.grids import Grid, label, nearest
from fogwalk_format.records import Zone

from ..sources import Source

ELBOW_ROOM = 3  # cells from the nearest wall, where there is that much
NUDGE = 4  # cells by which a guess may be moved out of a wall
NOOK = 0.01  # of the walkable ground; a smaller room is no place to start
INDOORS = 0.15  # With rooms this large beside the open ground round them, the rooms are where the play is.


def choose_spawn(source: Source, walls: Grid, cells: Tiling) -> Point:
    """The spawn that was set, or else the first guess that will do, or else a place where the play is."""
    if walls.all():
        raise BuildError(f"walls cover the whole map. {source.wall_advice}")
    if given := source.settings.spawn:
        if not cells.bounds.contains(given):
            raise BuildError(f"the spawn {list(given)} is off the {cells.size[0]}x{cells.size[1]} map")
        if walls[cells.at(given)]:
            raise BuildError(f"the spawn {list(given)} is inside a wall; move it")
        return given

    for guess in filter(cells.bounds.contains, source.spawn_guesses):
        if not walls[cells.at(guess)]:
            return guess
        if not walls[Block.around(cells.at(guess), NUDGE, cells.shape)].all():
            return cells.rect(nearest(~walls, cells.at(guess))).centre

    room = _main_room(source, walls, cells)
    clear = room & ~_under(source.settings.portal, cells)
    for _ in range(ELBOW_ROOM + 1):
        room = _narrowed(room, clear)
        around = np.pad(room, 1)
        clear = room & around[2:, 1:-1] & around[:-2, 1:-1] & around[1:-1, 2:] & around[1:-1, :-2]
    return cells.rect(nearest(room, cells.at(cells.bounds.centre))).centre


def _main_room(source: Source, walls: Grid, cells: Tiling) -> Grid:
    """The largest of the rooms that something leads to, but not the sea round a dungeon."""
    settings = source.settings
    floor = _narrowed(~walls, ~_under(settings.door, cells))
    if source.unpainted:
        floor = _narrowed(floor, ~source.unpainted(cells))
    if floor.all():
        return floor
    rooms = label(floor)
    sizes = np.bincount(rooms.ravel())
    sizes[0] = 0

    def beside(zones: Iterable[Zone]) -> Grid:
        found = np.zeros(len(sizes), bool)
        for zone in zones:
            found[rooms[cells.under(zone.rect.grown(cells.tile[0]))]] = True
        return found

    has_portal, has_door = beside(settings.portal), beside(door for door in settings.door if not door.window)
    chosen = _narrowed(sizes > 0, sizes >= NOOK * sizes.sum())
    chosen = _narrowed(chosen, has_portal | has_door)
    border = np.concatenate([rooms[0], rooms[-1], rooms[:, 0], rooms[:, -1]])
    on_border = np.bincount(border, minlength=len(sizes))
    is_outside, is_inside = (on_border > len(border) / 2) & ~has_portal, chosen & (on_border == 0)
    if sizes[is_outside].any() and sizes[is_inside].sum() > INDOORS * sizes[is_outside].sum():
        chosen &= ~is_outside
    main: Grid = rooms == np.argmax(sizes * chosen)
    return main


def _under(zones: Iterable[Zone], cells: Tiling) -> Grid:
    covered = np.zeros(cells.shape, bool)
    for zone in zones:
        covered[cells.under(zone.rect)] = True
    return covered


def _narrowed(these: Grid, wanted: Grid) -> Grid:
    """Those that are wanted, or all of them if none is."""
    both = these & wanted
    return both if both.any() else these
