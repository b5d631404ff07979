"""Which of a map's doors the saved ones are, though the map may have been edited since."""

from collections.abc import Sequence

import numpy as np

from fogwalk_format.records import Door

NUDGE = 8  # px by which a moved door may miss the area that it had


def latest(doors: Sequence[Door]) -> tuple[Door, ...]:
    """The last of those at each place, in their order."""
    by_place: dict[object, Door] = {}
    for door in reversed(doors):
        by_place.setdefault(_place(door), door)
    return tuple(reversed(by_place.values()))


def moved_doors(saved: Sequence[Door], doors: Sequence[Door]) -> tuple[Door, ...]:
    """Those of a map's `doors` that were last left otherwise than the map has them."""
    places = {_place(door) for door in doors}
    areas = np.reshape([door.area for door in doors], (-1, 4))
    middles, sizes = areas[:, :2] + areas[:, 2:] / 2, areas[:, 2:]
    is_open = {}
    for each in saved:
        if _place(each) in places:
            is_open[_place(each)] = each.open
            continue
        gaps = np.abs(middles - each.rect.centre)
        distances = np.hypot(*gaps.T)
        touches = (gaps <= (sizes + each.area[2:]) / 2 + NUDGE).all(axis=1)
        is_near = distances < sizes.max(axis=1) / 2  # The other leaf of a double door is twice as far.
        if len(candidates := np.flatnonzero(touches & is_near)):
            is_open[_place(doors[candidates[distances[candidates].argmin()]])] = each.open
    return tuple(door for door in doors if is_open.get(_place(door), door.open) != door.open)


def _place(door: Door) -> object:
    return door.area, door.line
