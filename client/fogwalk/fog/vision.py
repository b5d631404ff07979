"""What each team sees now, and what it has ever seen."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fogwalk_server.errors import InvalidValue
from fogwalk_server.format.geometry import Block, Cell
from fogwalk_server.format.grids import Grid

from .sight import as_grid, check_viewers, footprint


class _Viewer(NamedTuple):
    cell: Cell
    radius: float
    team: int
    block: Block
    seen: Grid


class _Team:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.watchers = np.zeros(shape, np.uint32)
        self.visible = np.zeros(shape, bool)
        self.explored = np.zeros(shape, bool)


class Vision:
    """Viewers on a grid. Each remembers its footprint, so only those that change cost anything.

    >>> vision = Vision([[0, 0, 1, 0, 0]])
    >>> vision.place([7], [(0, 0)], radius=9)
    >>> vision.place([7], [(0, 4)], radius=9)
    >>> vision.visible().astype(int), vision.explored().astype(int)
    (array([[0, 0, 1, 1, 1]]), array([[1, 1, 1, 1, 1]]))
    """

    def __init__(self, opaque: ArrayLike, *, light_walls: bool = True, seal_corners: bool = True) -> None:
        self._opaque = as_grid(opaque).copy()
        self._look = partial(footprint, self._opaque, light_walls=light_walls, seal_corners=seal_corners)
        self._viewers: dict[int, _Viewer] = {}
        self._teams: defaultdict[int, _Team] = defaultdict(partial(_Team, self._opaque.shape))
        self.listeners: list[Callable[[int, Block], None]] = []
        """Each is called with a team and a block of cells whose state may have changed."""

    @property
    def opaque(self) -> Grid:
        return _read_only(self._opaque)

    def visible(self, team: int = 0) -> Grid:
        """The cells that the team sees now, as a read-only live view."""
        return _read_only(self._teams[team].visible)

    def explored(self, team: int = 0) -> Grid:
        """The cells that the team has ever seen, as a read-only live view."""
        return _read_only(self._teams[team].explored)

    def place(self, ids: ArrayLike, cells: ArrayLike, radius: float, team: int = 0) -> None:
        """Add or move viewers: integer arrays of shape (n,) and (n, 2)."""
        ids, cells = np.asarray(ids), np.asarray(cells)
        check_viewers(self._opaque, cells, radius)
        if ids.shape != cells.shape[:1]:
            raise InvalidValue(f"ids of shape {ids.shape} do not match cells of shape {cells.shape}")
        for key, (row, col) in zip(ids.tolist(), cells.tolist(), strict=True):
            if key not in self._viewers or self._viewers[key][:3] != ((row, col), radius, team):
                self._put(key, (row, col), radius, team)

    def remove(self, ids: ArrayLike) -> None:
        keys = set(np.ravel(ids).tolist())
        if unknown := keys - self._viewers.keys():
            raise InvalidValue(f"there is no viewer with the id {min(unknown)}")
        for key in keys:
            self._count(self._viewers.pop(key), np.subtract)

    def set_opaque(self, block: Block, opaque: ArrayLike) -> None:
        """Change what blocks sight, as a door does. Only the viewers in range look again."""
        self._opaque[block] = opaque
        for key, viewer in list(self._viewers.items()):
            if viewer.block.overlaps(block):
                self._put(key, viewer.cell, viewer.radius, viewer.team)

    def explore(self, cells: Grid, team: int = 0) -> None:
        """Mark cells as explored, such as those remembered from an earlier visit."""
        self._teams[team].explored |= cells
        if len(rows := np.flatnonzero(cells.any(axis=1))):
            cols = np.flatnonzero(cells.any(axis=0))
            self._tell(team, Block(slice(rows[0], rows[-1] + 1), slice(cols[0], cols[-1] + 1)))

    def _put(self, key: int, cell: Cell, radius: float, team: int) -> None:
        if key in self._viewers:
            self._count(self._viewers[key], np.subtract)
        self._viewers[key] = _Viewer(cell, radius, team, *self._look(cell, radius))
        self._count(self._viewers[key], np.add)

    def _count(self, viewer: _Viewer, change: np.ufunc) -> None:
        team, block = self._teams[viewer.team], viewer.block
        watchers = team.watchers[block]
        change(watchers, viewer.seen, out=watchers)
        team.visible[block] = watchers
        team.explored[block] |= viewer.seen
        self._tell(viewer.team, block)

    def _tell(self, team: int, block: Block) -> None:
        for listener in self.listeners:
            listener(team, block)


def _read_only(grid: Grid) -> Grid:
    view = grid.view()
    view.flags.writeable = False
    return view
