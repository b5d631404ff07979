"""Bookkeeping on whole arrays, in time that follows what is passed in rather than what is stored."""

from itertools import repeat
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.grids import Grid

Indices = NDArray[np.intp]
Array = TypeVar("Array", bound=NDArray[Any])

NOBODY = 0
"""The slot of every key that has none of its own."""


def grown(array: Array, length: int) -> Array:
    """The array if it has this many rows, or else one that has, with zeros and room to spare."""
    if length <= len(array):
        return array
    larger = np.zeros((max(length, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger  # type: ignore[return-value]


def run_starts(ordered: Indices) -> Indices:
    """Where each run of equal values starts."""
    starts = np.empty(len(ordered), bool)
    starts[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts.nonzero()[0]


def distinct(values: Indices) -> Indices:
    """As `np.unique`, which takes several times as long on short arrays."""
    ordered = np.sort(values)
    return ordered.take(run_starts(ordered))


class Sieve:
    """As `np.isin` for natural numbers, with a table of marks that is kept between calls."""

    def __init__(self) -> None:
        self._marks: Grid = np.zeros(1, bool)

    def find(self, values: Indices, wanted: Indices, limit: int) -> Indices:
        """The places of the values that are wanted. All of both are below `limit`."""
        self._marks = marks = grown(self._marks, limit)
        marks[wanted] = True
        found = marks.take(values).nonzero()[0]
        marks[wanted] = False
        return found


class Slots:
    """Gives each of a game's numbers, which may be any integers, a small one from 1 up to index arrays with."""

    def __init__(self) -> None:
        self.of: dict[int, int] = {}
        self.keys = [0]
        """The key that each slot has, or last had."""
        self._free: list[int] = []
        self._last: tuple[bytes, Indices] | None = None

    @property
    def limit(self) -> int:
        """Every slot is below this."""
        return len(self.keys)

    def find(self, keys: Indices) -> Indices:
        """Each key's slot, or NOBODY. A game passes the same keys tick after tick, so the last answer is kept."""
        question = keys.tobytes()
        if self._last is None or self._last[0] != question:
            slots = map(self.of.get, keys.ravel().tolist(), repeat(NOBODY))
            self._last = question, np.fromiter(slots, np.intp, keys.size)
        return self._last[1].reshape(keys.shape)

    def add(self, key: int) -> int:
        """The key's slot, which is new if it had none."""
        if key not in self.of:
            if not self._free:
                self._free.append(self.limit)
                self.keys.append(key)
            slot = self._free.pop()
            self.of[key], self.keys[slot] = slot, key
            self._last = None
        return self.of[key]

    def add_all(self, keys: Indices) -> Indices:
        slots = self.find(keys)
        if np.count_nonzero(slots) == slots.size:
            return slots
        for key in keys[slots == NOBODY].tolist():
            self.add(key)
        return self.find(keys)

    def remove(self, key: int) -> int:
        """Return the slot that the key had."""
        self._free.append(self.of.pop(key))
        self._last = None
        return self._free[-1]
