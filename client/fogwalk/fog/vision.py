"""What each team sees now, and what it has ever seen.

Each viewer keeps its footprint. When one changes, the tiles that it touches are built again as the OR
of the footprints on them. There are no counts to overflow or to drift, and tiles that nobody touched
cost nothing, however large the grid.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Block, Cell
from fogwalk_format.grids import Grid, blocks

from .bits import MARGIN, WIDTH, Indices, PackedGrids, Words, padded_tiles
from .layer import Layer
from .shadows import shadows_for
from .sight import RADIUS, Landscape, Viewers, as_cells, as_grid, describe, table_radius
from .squads import NOWHERE, Squad

Touched = defaultdict[int, list[Indices]]
"""Tiles to build again, by the team whose viewers touched them."""


class _Team:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.squads: dict[int, Squad] = {}
        self.sources: set[int] = set()
        """The other teams whose sight it is given."""
        self.audience: set[int] = set()
        self.visible, self.explored = Layer(shape), Layer(shape)
        self.revision = self.times_forgotten = 0


class Vision:
    """Viewers on a grid, in teams. A call that raises InvalidValue changes nothing.

    `height` holds ground levels from 0 to 15: low does not see high, nor past it. `brush` marks cover:
    a patch is visible only from within, though its ground is explored from outside.

    >>> vision = Vision([[0, 0, 1, 0, 0]])
    >>> vision.place([7], [(0, 0)], radius=9)
    >>> vision.place([7], [(0, 4)], radius=9)
    >>> vision.visible().astype(int), vision.explored().astype(int)
    (array([[0, 0, 1, 1, 1]]), array([[1, 1, 1, 1, 1]]))
    """

    def __init__(
        self,
        opaque: ArrayLike,
        *,
        light_walls: bool = True,
        seal_corners: bool = True,
        height: ArrayLike | None = None,
        brush: ArrayLike | None = None,
    ) -> None:
        self._landscape = Landscape(opaque, height, brush, light_walls=light_walls, seal_corners=seal_corners)
        self.opaque = self._landscape.opaque.view()
        """Read-only; `set_opaque` changes it."""
        self.opaque.flags.writeable = False
        self.listeners: list[Callable[[int, list[Block]], None]] = []
        """Each is called with a team, and the blocks of cells in which its state may have changed."""
        self._shape = self.opaque.shape
        self._tile_shape = padded_tiles(self._shape)
        self._brush = None if self._landscape.brush is None else self._as_tiles(self._landscape.brush)
        self._teams: defaultdict[int, _Team] = defaultdict(partial(_Team, self._shape))
        self._squad_of: dict[int, Squad] = {}

    @property
    def teams(self) -> list[int]:
        """The numbers of the teams that have any state, in order."""
        return sorted(self._teams)

    def revision(self, team: int = 0) -> int:
        """A number that grows whenever the team's explored cells may have changed. It starts at 0."""
        return self._teams[team].revision if team in self._teams else 0

    def forgettings(self, team: int = 0) -> int:
        """How many times `forget` has been called for the team."""
        return self._teams[team].times_forgotten if team in self._teams else 0

    def visible(self, team: int = 0) -> Grid:
        """The cells that a team sees now. The array is read-only, and the next call reuses it."""
        return self._teams[team].visible.grid()

    def explored(self, team: int = 0) -> Grid:
        """The cells that a team has ever seen. The array is read-only, and the next call reuses it."""
        return self._teams[team].explored.grid()

    def sees(self, cells: ArrayLike, team: int = 0, *, ever: bool = False) -> Grid:
        """For cells of shape (n, 2), whether the team sees each, or `ever` has. It sees none off the grid."""
        places = as_cells(cells)
        on_grid = ((places >= 0) & (places < self._shape)).all(axis=1)
        seen: Grid = (self.explored if ever else self.visible)(team)[*(places.T * on_grid)] & on_grid
        return seen

    def place(
        self,
        ids: ArrayLike,
        cells: ArrayLike,
        radius: ArrayLike,
        team: int = 0,
        *,
        facing: ArrayLike = 0,
        cone: ArrayLike = 360,
        ignore_walls: ArrayLike = False,
    ) -> None:
        """Add or move viewers, given integer ids of shape (n,) and cells of shape (n, 2).

        The other arguments but `team` are one value for all, or one each. `cone` is the angle that a viewer
        sees, in degrees, centred on `facing`: 0 along the columns and 90 along the rows, so clockwise on
        screen. With `ignore_walls`, as for a flare, it sees past walls, high ground and brush.
        """
        viewers = describe(self._shape, cells, radius, facing, cone, ignore_walls)
        keys = _as_ids(ids)
        if len(keys) != viewers.shape[1]:
            raise InvalidValue(f"there are {len(keys)} ids for {viewers.shape[1]} cells")
        touched: Touched = defaultdict(list)
        sizes = table_radius(viewers)
        if len(keys) and (sizes == sizes[0]).all():
            self._place(self._squad(team, int(sizes[0])), keys, viewers, touched)
        else:
            for size in np.unique(sizes):
                alike = sizes == size
                self._place(self._squad(team, int(size)), keys[alike], viewers[:, alike], touched)
        self._rebuild(touched)

    def remove(self, ids: ArrayLike) -> None:
        keys = _as_ids(ids).tolist()
        if unknown := [key for key in keys if key not in self._squad_of]:
            raise InvalidValue(f"there is no viewer with the id {unknown[0]}")
        touched: Touched = defaultdict(list)
        for key in keys:
            squad = self._squad_of.pop(key)
            touched[squad.team].append(squad.drop(key))
        self._rebuild(touched)

    def share(self, team: int, other: int, shared: bool = True) -> None:
        """Give another team what this team's own viewers see, or stop that. Allies each share with the other."""
        change = set.add if shared and team != other else set.discard
        change(self._teams[other].sources, team)
        change(self._teams[team].audience, other)
        if squads := self._teams[team].squads.values():
            self._rebuild_team(other, [squad.tiles.ravel() for squad in squads])

    def set_opaque(self, where: tuple[slice, slice], opaque: ArrayLike) -> None:
        """Change what blocks sight in `opaque[rows, cols]`, as a door does. Only viewers in range look again."""
        block = Block(*(slice(*span.indices(side)[:2]) for span, side in zip(where, self._shape, strict=True)))
        try:
            self._landscape.opaque[where] = opaque
        except ValueError:
            raise InvalidValue(f"{where} cannot take values of shape {np.shape(opaque)}") from None
        if not self.opaque[block].size:
            return
        self._landscape.update(block)
        low, high = (block.rows.start, block.cols.start), (block.rows.stop - 1, block.cols.stop - 1)
        touched: Touched = defaultdict(list)
        for squad in (squad for team in self._teams.values() for squad in team.squads.values()):
            cells = squad.viewers[:2].T
            gap = np.abs(cells - np.clip(cells, low, high)).max(axis=1)
            if len(near := np.flatnonzero(gap < squad.viewers[RADIUS])):
                touched[squad.team].append(squad.look(near))
        self._rebuild(touched)
        for team in list(self._teams):
            self._tell(team, [block])

    def explore(self, cells: ArrayLike, team: int = 0) -> None:
        """Mark cells as explored, given a bool array shaped like the grid."""
        tiles, explored = (
            self._as_tiles(as_grid("cells", cells, self._shape).astype(bool)),
            self._teams[team].explored,
        )
        where = np.flatnonzero(tiles.any(axis=1))
        explored.write(where, explored.tiles[where] | tiles[where])
        self._tell_tiles(team, where)

    def reveal(self, cell: Cell, radius: float, team: int = 0) -> None:
        """Mark a circle as explored, whatever stands in it."""
        if not 0 <= radius < math.inf:
            raise InvalidValue(f"a radius must be 0 or more, not {radius}")
        rows, cols = np.ogrid[: self._shape[0], : self._shape[1]]
        self.explore((cols - cell[1]) ** 2 < radius * radius - (rows - cell[0]) ** 2, team)

    def forget(self, team: int = 0) -> None:
        """Start a team's exploration over, from what it sees now."""
        self._teams[team].times_forgotten += 1
        explored = self._teams[team].explored
        where = np.flatnonzero(explored.tiles.any(axis=1))
        explored.write(where, np.zeros((), np.uint32))
        self._rebuild_team(team, [where])

    def _squad(self, team: int, size: int) -> Squad:
        squads = self._teams[team].squads
        if size not in squads:
            squads[size] = Squad(self._landscape, shadows_for(size), team)
        return squads[size]

    def _place(self, squad: Squad, keys: Indices, viewers: Viewers, touched: Touched) -> None:
        slots = squad.find(keys)
        for index in (slots < 0).nonzero()[0]:
            if former := self._squad_of.get(key := int(keys[index])):
                touched[former.team].append(former.drop(key))
            self._squad_of[key], slots[index] = squad, squad.add(key)
        if len(changed := (squad.viewers.take(slots, axis=1) != viewers).any(axis=0).nonzero()[0]):
            squad.viewers[:, slots[changed]] = viewers.take(changed, axis=1)
            touched[squad.team].append(squad.look(slots[changed]))

    def _rebuild(self, touched: Touched) -> None:
        for team, tiles in touched.items():
            for each in (team, *self._teams[team].audience):
                self._rebuild_team(each, tiles)

    def _rebuild_team(self, number: int, touched: list[Indices]) -> None:
        team = self._teams[number]
        wanted = np.zeros(len(team.visible.tiles), bool)
        wanted[np.concatenate(touched)] = True
        wanted[NOWHERE] = False
        where = np.flatnonzero(wanted)
        sight = np.zeros((len(where), WIDTH * (1 if self._brush is None else 2)), np.uint32)
        for source in (number, *team.sources):
            for squad in self._teams[source].squads.values():
                squad.paint(sight, where, wanted)
        in_line = sight[:, :WIDTH]
        team.visible.write(where, in_line if self._brush is None else in_line & ~self._brush[where] | sight[:, WIDTH:])
        team.explored.write(where, team.explored.tiles.take(where, axis=0) | in_line)
        self._tell_tiles(number, where)

    def _tell_tiles(self, team: int, where: Indices) -> None:
        self._teams[team].revision += 1
        if self.listeners:
            marked = np.zeros(self._tile_shape, bool)
            marked.flat[where] = True
            margin, (rows, cols) = MARGIN // WIDTH, self._shape
            on_grid = marked[margin : margin - (-rows // WIDTH), margin : margin - (-cols // WIDTH)]
            self._tell(team, [block.scaled(WIDTH).grown(0, self._shape) for block in blocks(on_grid)])

    def _tell(self, team: int, changed: list[Block]) -> None:
        for listener in self.listeners:
            listener(team, changed)

    def _as_tiles(self, flags: Grid) -> Words:
        packed = PackedGrids(1, self._shape)
        packed.write(0, Block.whole(self._shape), flags)
        return packed.tiles(0)


def _as_ids(ids: ArrayLike) -> Indices:
    array = np.asarray(ids)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InvalidValue(f"ids must be integers of shape (n,), not {array.dtype} of shape {array.shape}")
    if not (array[1:] > array[:-1]).all():
        ordered = np.sort(array)
        if len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
            raise InvalidValue(f"the id {twice[0]} is given twice")
    return array.astype(np.intp, copy=False)
