"""What each viewer last saw, cut into parts: one for each tile in which it saw anything."""

from functools import cache
from typing import NamedTuple

import numpy as np

from .arrays import NOBODY, Indices, Sieve, grown, run_starts
from .bits import MARGIN, WIDTH, Words, any_set, put_tiles, to_tiles
from .pages import Pages
from .shadows import Shadows
from .sight import Obstacles, batches
from .viewers import TEAM, Viewers


class Sight(NamedTuple):
    """Tiles with their addresses. Each has 32 words in line of sight and, if there is brush, 32 seen through it."""

    addresses: Indices
    words: Words


def union(addresses: Indices, words: Words, which: Indices) -> Sight:
    """OR together those of `words[which]` that have the same address. The addresses come out in order."""
    order = addresses.argsort()
    addresses = addresses.take(order)
    starts = run_starts(addresses)
    parts = words.view(np.uint64).take(which.take(order), axis=0)
    return Sight(addresses.take(starts), np.bitwise_or.reduceat(parts, starts).view(np.uint32))


class Footprints:
    """The parts of all teams and radii lie in one pool, so that the cost does not depend on how many there are."""

    def __init__(self, obstacles: Obstacles, pages: Pages) -> None:
        self._obstacles, self._pages = obstacles, pages
        self.width = WIDTH if obstacles.brush is None else 2 * WIDTH
        self._owners: Indices = np.zeros(0, np.intp)
        """Each part's viewer, or NOBODY if its place is free."""
        self.addresses: Indices = np.zeros(0, np.intp)
        self._words: Words = np.zeros((0, self.width), np.uint32)
        self._sieve = Sieve()
        numbers = np.arange(pages.tiles).reshape(pages.rows, pages.cols)
        self._tile_at = np.pad(numbers, MARGIN // WIDTH, constant_values=-1)

    def remove(self, slots: Indices, limit: int) -> Indices:
        """Return the addresses that these viewers saw. No viewer's slot is as high as `limit`."""
        parts = self._sieve.find(self._owners, slots, limit)
        addresses = self.addresses.take(parts)
        self._owners[parts] = self.addresses[parts] = NOBODY
        return addresses

    def add(self, slots: Indices, viewers: Viewers) -> list[Indices]:
        """Work out what these viewers see, and return its addresses."""
        return [self._add(slots.take(some), viewers.take(some, axis=1), shadows) for shadows, some in batches(viewers)]

    def at(self, addresses: Indices) -> Sight:
        """What the teams' own viewers see at these addresses, leaving out those where they see nothing."""
        parts = self._sieve.find(self.addresses, addresses, self._pages.table.size)
        return union(self.addresses.take(parts), self._words, parts)

    def on(self, tiles: Indices) -> Sight:
        """The same for every team, on these tiles."""
        parts = self._sieve.find(self.addresses % self._pages.tiles, tiles, self._pages.tiles)
        parts = parts[self._owners.take(parts) != NOBODY]
        return union(self.addresses.take(parts), self._words, parts)

    def _add(self, slots: Indices, viewers: Viewers, shadows: Shadows) -> Indices:
        corners = viewers[:2].astype(np.intp) - shadows.reach
        in_line = self._obstacles.line_of_sight(viewers, shadows)
        words = to_tiles(in_line, corners)
        has_sight = any_set(words).ravel()
        if self._obstacles.brush is not None:
            through = self._obstacles.through_brush(viewers, shadows, in_line)
            words = np.concatenate([words, to_tiles(through, corners)], axis=3)

        tiles = self._tiles_from(corners, shadows.words + 1).ravel()
        kept = (has_sight & (tiles >= 0)).nonzero()[0]
        viewer = kept // (len(tiles) // len(slots))
        addresses: Indices = viewers[TEAM].astype(np.intp).take(viewer) * self._pages.tiles + tiles.take(kept)

        places = self._free_places(len(kept))
        self._owners[places] = slots.take(viewer)
        self.addresses[places] = addresses
        put_tiles(self._words, places, words.reshape(-1, self.width).take(kept, axis=0))
        return addresses

    def _tiles_from(self, corners: Indices, span: int) -> Indices:
        """The tiles that squares with these corners cover, in the order of `to_tiles`. Those off the grid are -1."""
        stride = self._tile_at.shape[1]
        row, col = (corners + MARGIN) // WIDTH
        places: Indices = (row * stride + col)[:, None] + _steps(span, stride)
        return self._tile_at.take(places)

    def _free_places(self, count: int) -> Indices:
        free: Indices = (self._owners == NOBODY).nonzero()[0]
        if len(free) >= count:
            return free[:count]
        length = len(self._owners) + count - len(free)
        self._owners = grown(self._owners, length)
        self.addresses = grown(self.addresses, length)
        self._words = grown(self._words, length)
        return self._free_places(count)


@cache
def _steps(span: int, stride: int) -> Indices:
    across = np.arange(span)
    return (across[:, None] + across * stride).ravel()
