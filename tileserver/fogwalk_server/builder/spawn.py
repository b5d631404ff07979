"""Where the player starts."""

from collections.abc import Iterable

import numpy as np

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Point, Tiling
from fogwalk_format.grids import Grid, label, nearest
from fogwalk_format.records import Zone

ELBOW_ROOM = 3  # cells from the nearest wall, where there is that much
MASK_ADVICE = (
    "Dark pixels are walls or, if any pixel is transparent, all opaque ones are. "
    'For the opposite, set invert = ["wall"] in map.toml'
)


def choose_spawn(given: Point | None, walls: Grid, zones: Iterable[Zone], cells: Tiling) -> Point:
    """The given spawn or else, in the largest walkable area, a place near the middle and off doors and portals."""
    if walls.all():
        raise BuildError(f"the wall mask marks the whole map. {MASK_ADVICE}")
    if given:
        if not cells.bounds.contains(given):
            raise BuildError(f"the spawn {list(given)} is off the {cells.size[0]}x{cells.size[1]} map")
        if walls[cells.at(given)]:
            raise BuildError(f"the spawn {list(given)} is inside a wall; move it")
        return given

    room = ~walls
    if walls.any():
        areas = label(room)
        room = areas == np.bincount(areas.ravel())[1:].argmax() + 1
    clear = room.copy()
    for zone in zones:
        clear[cells.under(zone.rect)] = False
    for _ in range(ELBOW_ROOM + 1):
        room = clear if clear.any() else room
        around = np.pad(room, 1)
        clear = room & around[2:, 1:-1] & around[:-2, 1:-1] & around[1:-1, 2:] & around[1:-1, :-2]
    return cells.rect(nearest(room, cells.at(cells.bounds.centre))).centre
