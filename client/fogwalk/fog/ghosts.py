"""Buildings as a team last saw them."""

from collections.abc import Hashable
from typing import Generic, NamedTuple, TypeVar

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Block
from fogwalk_format.grids import Grid

from .vision import Vision

State = TypeVar("State")


class _Building(NamedTuple, Generic[State]):
    cells: tuple[slice, slice]
    state: State


class Ghosts(Generic[State]):
    """Tell it the truth with `put` and `remove`; `known` is what the team believes.

    The two agree wherever the team sees any cell of a building. States are kept as given, so give a new
    one for each change.

    >>> import numpy as np
    >>> vision = Vision(np.zeros((1, 9)))
    >>> ghosts = Ghosts(vision)
    >>> vision.place([0], [(0, 0)], radius=3)
    >>> ghosts.put("mill", np.s_[0:1, 2:4], "whole")
    >>> vision.remove([0])
    >>> ghosts.put("mill", np.s_[0:1, 2:4], "burnt")
    >>> ghosts.known
    {'mill': 'whole'}
    """

    def __init__(self, vision: Vision, team: int = 0) -> None:
        self._vision, self._team = vision, team
        self._real: dict[Hashable, _Building[State]] = {}
        self._seen: dict[Hashable, _Building[State]] = {}
        self._unwitnessed: set[Hashable] = set()
        vision.listeners.append(self._look)

    @property
    def known(self) -> dict[Hashable, State]:
        return {key: building.state for key, building in self._seen.items()}

    def put(self, key: Hashable, cells: tuple[slice, slice], state: State) -> None:
        """Add or change a building that stands on `grid[rows, cols]`."""
        if not self._vision.opaque[cells].size:
            raise InvalidValue(f"{cells} holds no cell of the grid")
        self._real[key] = _Building(cells, state)
        self._witness(key, self._vision.visible(self._team))

    def remove(self, key: Hashable) -> None:
        if self._real.pop(key, None) is None:
            raise InvalidValue(f"there is no building with the id {key!r}")
        self._witness(key, self._vision.visible(self._team))

    def _look(self, team: int, changed: list[Block]) -> None:
        if team == self._team and self._unwitnessed:
            visible = self._vision.visible(team)
            for key in list(self._unwitnessed):
                self._witness(key, visible)

    def _witness(self, key: Hashable, visible: Grid) -> None:
        real, seen = self._real.get(key), self._seen.get(key)
        if real and visible[real.cells].any():
            self._seen[key] = real
        elif seen and visible[seen.cells].any():
            del self._seen[key]
        (self._unwitnessed.discard if self._seen.get(key) is real else self._unwitnessed.add)(key)
