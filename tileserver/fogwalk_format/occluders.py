"""A map's occluders, ready to be looked up by area."""

from typing import NamedTuple

import numpy as np

from .geometry import Rect
from .records import Scenery

SPECK = 6  # screen pixels; when zoomed out, anything smaller is not worth a request and a draw call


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
            placed.append(Occluder(placement.item, rect, rect.bottom if placement.foot is None else placement.foot))
        self.all = sorted(placed, key=lambda occluder: occluder.foot)
        corners = [(rect.x, rect.y, rect.right, rect.bottom) for _, rect, _ in self.all]
        self._left, self._top, self._right, self._bottom = np.reshape(corners, (-1, 4)).T.copy()
        self._extent = np.maximum(self._right - self._left, self._bottom - self._top)

    def within(self, area: Rect, scale: float = 1) -> list[Occluder]:
        """Those that overlap an area and are more than a speck at this scale, from back to front."""
        overlap = (self._left < area.right) & (self._right > area.x)
        overlap &= (self._top < area.bottom) & (self._bottom > area.y)
        overlap &= self._extent >= SPECK / scale - SPECK
        return [self.all[index] for index in np.flatnonzero(overlap).tolist()]
