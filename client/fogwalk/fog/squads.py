"""The viewers of one team whose squares have one size, and the footprint that each of them last saw."""

from itertools import repeat

import numpy as np

from fogwalk_format.grids import Grid

from .bits import MARGIN, WIDTH, Indices, Words, any_set, padded_tiles, to_tiles
from .shadows import Shadows
from .sight import Landscape, Viewers

BATCH_CELLS = 2**22  # Squares are looked at in batches that fit the processor's cache.
NOWHERE = 0  # A tile of the margin, to which empty parts of footprints are assigned.


class Squad:
    """A footprint is kept in parts, one for each tile that its square covers."""

    def __init__(self, landscape: Landscape, shadows: Shadows, team: int) -> None:
        self.team, self.shadows = team, shadows
        self._slots: dict[int, int] = {}
        self._recent: dict[bytes, Indices] = {}
        self._landscape = landscape
        self._free: list[int] = []
        self._tile_cols = padded_tiles(landscape.opaque.shape)[1]
        span = np.arange(shadows.words + 1)
        self._steps = (span[:, None] + span * self._tile_cols).ravel()
        self.viewers: Viewers = np.zeros((6, 0))
        self.tiles: Indices = np.zeros((0, len(self._steps)), np.intp)
        self._parts: Words = np.zeros((0, len(self._steps), WIDTH * (1 if landscape.brush is None else 2)), np.uint32)

    def find(self, ids: Indices) -> Indices:
        """Each id's slot, or -1. A game passes the same ids tick after tick, so the last answer is kept."""
        if (slots := self._recent.get(ids.tobytes())) is None:
            slots = np.fromiter(map(self._slots.get, ids.tolist(), repeat(-1)), np.intp, len(ids))
            self._recent = {ids.tobytes(): slots} if slots.min() >= 0 else {}
        return slots

    def add(self, key: int) -> int:
        if not self._free:
            before, more = len(self.tiles), max(len(self.tiles), 4)
            self.viewers = np.pad(self.viewers, [(0, 0), (0, more)])
            self.tiles = np.pad(self.tiles, [(0, more), (0, 0)])
            self._parts = np.pad(self._parts, [(0, more), (0, 0), (0, 0)])
            self._free = list(range(before + more - 1, before - 1, -1))
        self._slots[key] = self._free.pop()
        return self._slots[key]

    def drop(self, key: int) -> Indices:
        """Return the tiles that the viewer saw."""
        self._recent.clear()
        self._free.append(slot := self._slots.pop(key))
        tiles: Indices = self.tiles[slot].copy()
        self.viewers[:, slot], self.tiles[slot] = 0, NOWHERE
        return tiles

    def look(self, slots: Indices) -> Indices:
        """Work out these footprints again, and return the tiles that they covered before, or do now."""
        before = self.tiles[slots]
        batch = max(BATCH_CELLS // self.shadows.down.size // WIDTH, 1) * WIDTH
        for start in range(0, len(slots), batch):
            some = slots[start : start + batch]
            viewers = self.viewers.take(some, axis=1)
            corners = viewers[:2].astype(np.intp) + (MARGIN - self.shadows.reach)
            kinds = [to_tiles(rows, corners) for rows in self._landscape.look(viewers, self.shadows)]
            self._parts[some] = parts = (kinds[0] if len(kinds) == 1 else np.concatenate(kinds, axis=3)).reshape(
                len(some), *self._parts.shape[1:]
            )
            rows, cols = corners // WIDTH
            self.tiles[some] = ((rows * self._tile_cols + cols)[:, None] + self._steps) * any_set(parts)
        return np.concatenate([before, self.tiles[slots]]).ravel()

    def paint(self, sight: Words, where: Indices, wanted: Grid) -> None:
        """OR the footprints into `sight`, which holds the tiles `where`: those that are `wanted`."""
        tiles = self.tiles.ravel()
        chosen = np.flatnonzero(wanted.take(tiles))
        if len(chosen):
            chosen = chosen[tiles[chosen].argsort()]
            tiles = tiles[chosen]
            firsts = np.flatnonzero(np.concatenate([[True], tiles[1:] != tiles[:-1]]))
            parts = self._parts.reshape(-1, self._parts.shape[2]).view(np.uint64).take(chosen, axis=0)
            sight.view(np.uint64)[where.searchsorted(tiles[firsts])] |= np.bitwise_or.reduceat(parts, firsts)
