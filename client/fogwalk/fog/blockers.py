"""Blockers that stand free, such as pillars and trunks, which are lit as wholes."""

import numpy as np

from fogwalk_format.grids import Grid, label

from .arrays import Indices
from .spreading import BOTH, EXPLORED, VISIBLE, Flags, widened

SOLIDITY = 0.5  # The share of its bounds that one fills, at least. The walls of a hut fill less.
RISE = 2  # An upright one is taken to be this many times as high as it is wide.


class FreeStanding:
    """Those of a grid that are at most `largest` cells a side.

    In an `upright` painting a blocker is only the base of something, whose body covers the floor above it.
    """

    def __init__(self, solid: Grid, largest: int, *, upright: bool = False) -> None:
        places = np.flatnonzero(solid)
        labels = label(solid).take(places).astype(np.intp)
        areas = np.bincount(labels)
        height, width = (_extents(along, labels, len(areas)) for along in np.divmod(places, solid.shape[1]))
        stands_free = ((height <= largest) & (width <= largest) & (areas >= SOLIDITY * height * width)).take(labels)
        self._count = len(areas)
        self.is_empty = not stands_free.any()
        self._bases = self._bodies = places[stands_free], labels[stands_free]
        if upright:
            self._bodies = _risen(solid, *self._bases, np.minimum(RISE * width, largest))

    def lit_whole(self, seen: Flags) -> Flags:
        """Each has the flags of any cell on its base or beside it."""
        (bases, base_labels), (bodies, body_labels) = self._bases, self._bodies
        touching, whole = widened(seen).take(bases), np.zeros(seen.shape, np.uint8)
        for flag, flags in ((EXPLORED, EXPLORED), (VISIBLE, BOTH)):
            is_lit = np.zeros(self._count, bool)
            is_lit[base_labels[touching >= flag]] = True
            whole.put(bodies[is_lit.take(body_labels)], flags)
        return whole


def _extents(along: Indices, labels: Indices, count: int) -> Indices:
    first, last = np.full(count, along.max(initial=0)), np.zeros(count, np.intp)
    np.minimum.at(first, labels, along)
    np.maximum.at(last, labels, along)
    extents: Indices = last - first + 1
    return extents


def _risen(solid: Grid, places: Indices, labels: Indices, rises: Indices) -> tuple[Indices, Indices]:
    """With the cells above each, as far as its label rises, and never past a wall: a room may lie beyond."""
    all_places, all_labels = [places], [labels]
    while len(places):
        places = places - solid.shape[1]
        goes_on = (places >= 0) & ~solid.take(places, mode="clip") & (rises.take(labels) >= len(all_places))
        places, labels = places[goes_on], labels[goes_on]
        all_places.append(places)
        all_labels.append(labels)
    return np.concatenate(all_places), np.concatenate(all_labels)
