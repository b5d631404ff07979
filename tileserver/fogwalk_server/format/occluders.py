"""A map's occluders, ready to be looked up by area."""

from typing import NamedTuple

import numpy as np

from .geometry import Rect
from .records import Scenery


class Occluder(NamedTuple):
    item: str
    rect: Rect
    foot: float


class Occluders:
    def __init__(self, scenery: Scenery) -> None:
        self.items = scenery.items
        placed = []
        for placement in scenery.occluders:
            rect = Rect(*placement.at, *self.items[placement.item].size)
            placed.append(
                Occluder(placement.item, rect, rect.bottom if placement.foot is None else placement.foot)
            )
        self._all = sorted(placed, key=lambda occluder: occluder.foot)
        corners = [(rect.x, rect.y, rect.right, rect.bottom) for _, rect, _ in self._all]
        self._left, self._top, self._right, self._bottom = np.reshape(corners, (-1, 4)).T.copy()

    def within(self, area: Rect) -> list[Occluder]:
        """Those that overlap an area, from back to front."""
        overlap = (self._left < area.right) & (self._right > area.x)
        overlap &= (self._top < area.bottom) & (self._bottom > area.y)
        return [self._all[index] for index in np.flatnonzero(overlap).tolist()]
