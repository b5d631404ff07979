"""Which teams are given the sight of which others."""

import numpy as np

from .arrays import Indices


class Sharing:
    """Teams are known by their slots, and their tiles by addresses (see `pages`)."""

    def __init__(self, tiles: int) -> None:
        self._tiles = tiles
        self._givers: Indices = np.zeros(0, np.intp)
        """In order, each as many times as it has takers."""
        self._takers: Indices = np.zeros(0, np.intp)

    def __bool__(self) -> bool:
        return len(self._givers) > 0

    def set(self, giver: int, taker: int, shared: bool) -> None:
        others = (self._givers != giver) | (self._takers != taker)
        self._givers, self._takers = self._givers[others], self._takers[others]
        if shared and giver != taker:
            place = self._givers.searchsorted(giver)
            self._givers = np.insert(self._givers, place, giver)
            self._takers = np.insert(self._takers, place, taker)

    def spread(self, addresses: Indices) -> tuple[Indices, Indices]:
        """The addresses and those that are given their sight, and for each the place of the one that it came from."""
        teams, tiles = np.divmod(addresses, self._tiles)
        first = self._givers.searchsorted(teams)
        counts = self._givers.searchsorted(teams, "right") - first
        own = np.arange(len(addresses))
        origins = own.repeat(counts)
        nth_taker = np.arange(len(origins)) - (counts.cumsum() - counts)[origins]
        takers = self._takers[first[origins] + nth_taker]
        given = takers * self._tiles + tiles[origins]
        return np.concatenate([addresses, given]), np.concatenate([own, origins])
