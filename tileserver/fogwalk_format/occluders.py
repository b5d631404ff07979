"""Occluders, ready to be looked up by area."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .geometry import Point, Rect, Size
from .grids import read_only
from .pictures import Pixels
from .records import Placement, Stamp

SPECK = 6  # screen pixels; when zoomed out, anything smaller is not worth a request and a draw call
HEADROOM = 256  # px; with its foot line this far below it, a picture hangs over any actor that it touches
BASE_STEP = 8  # px between the points of a published foot line
SWATCH_TEXEL = 24  # px
MAX_SWATCH_SIDE = 12  # texels


@dataclass(frozen=True, slots=True)
class Item:
    """An occluder's picture."""

    name: str
    path: str
    size: Size
    stamp: Stamp
    swatch: Pixels | None = field(default=None, compare=False, repr=False)
    """A tiny likeness, to stretch over the item's place until its picture arrives."""
    is_mask: bool = False
    """Whether it is only a shape, which takes its colour from the painting. It then needs no swatch."""


class Occluder(NamedTuple):
    item: Item
    rect: Rect
    foot: float
    rank: int = 0
    """Its place, from back to front, among those with the same foot line. The pieces of one thing share it."""
    base: tuple[Point, ...] = ()
    """A foot line that is not level, from left to right. A piece of a longer thing has some beyond its sides."""

    @property
    def depth(self) -> tuple[float, int]:
        """Sorts occluders from back to front, whichever regions they come from."""
        return self.foot, self.rank


class Occluders:
    def __init__(self, occluders: Iterable[Occluder] = ()) -> None:
        self.all = tuple(sorted(occluders, key=lambda occluder: occluder.depth))
        rects = read_only(np.array([occluder.rect for occluder in self.all], float).reshape(-1, 4).T.copy())
        self._left, self._top, width, height = rects
        self._right, self._bottom = self._left + width, self._top + height
        self._extent = np.maximum(width, height)
        self._thinned: dict[float, Occluders] = {}

    def within(self, area: Rect, scale: float = 1, most: float = math.inf) -> list[Occluder]:
        """Those that overlap an area, from back to front, if they are no specks and among the `most` largest of all."""
        overlap = (self._left < area.right) & (self._right > area.x)
        overlap &= (self._top < area.bottom) & (self._bottom > area.y)
        overlap &= self._extent >= SPECK / scale - SPECK
        if len(self.all) > most:
            overlap &= self._extent > -np.partition(-self._extent, int(most))[int(most)]
        return [self.all[index] for index in np.flatnonzero(overlap).tolist()]

    def thinned(self, spacing: float) -> "Occluders":
        """The largest of those whose middles share a square of this side, or the frontmost of equals."""
        if spacing not in self._thinned:
            squares = (self._left + self._right) // (2 * spacing) + 1j * ((self._top + self._bottom) // (2 * spacing))
            best_first = self._extent.argsort(kind="stable")[::-1]
            kept = best_first[np.unique(squares[best_first], return_index=True)[1]]
            self._thinned[spacing] = Occluders(self.all[index] for index in kept.tolist())
        return self._thinned[spacing]


def place(placements: Iterable[tuple[Item, Placement]]) -> Occluders:
    """Stand each item where its placement says."""
    occluders, counts, ranks = [], Counter[float](), dict[object, int]()
    for item, placement in placements:
        rect = Rect(*placement.at, *item.size)
        foot = rect.bottom if placement.foot is None else placement.foot
        rank = ranks.setdefault((foot, placement.group), counts[foot]) if placement.group else counts[foot]
        occluders.append(Occluder(item, rect, foot, rank))
        counts[foot] += 1
    return Occluders(occluders)


def part_of_painting(mask: Item, at: Point, base: tuple[Point, ...]) -> Occluder:
    return Occluder(mask, Rect(*at, *mask.size), max(y for _, y in base), base=base)


def swatch_size(size: Size) -> Size:
    """In texels, for an item of this size.

    >>> swatch_size((400, 30))
    (12, 2)
    """
    width, height = (min(math.ceil(side / SWATCH_TEXEL), MAX_SWATCH_SIDE) for side in size)
    return width, height
