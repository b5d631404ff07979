"""What each team sees now, and what it has ever seen.

Each viewer keeps its footprint. When one changes, the tiles that it touches are built again as the OR
of the footprints on them. There are no counts to overflow or to drift, and tiles that nobody touched
cost nothing, however large the grid. All teams go through each step together.
"""

import math
from collections import Counter, defaultdict

import numpy as np
from numpy.typing import ArrayLike

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Block, Cell
from fogwalk_format.grids import Grid

from .arrays import NOBODY, Indices, Sieve, Slots, distinct, grown, run_starts
from .bits import WIDTH, Words, any_set, pack, pack_tiles, put_tiles, tiles_under, unpack, unpack_tiles
from .changes import Changes, Listener, Listeners, WholeGrid
from .checks import as_block, as_cells, as_grid, as_ids, as_team, as_teams
from .footprints import Footprints, Sight, union
from .pages import Pages
from .sharing import Sharing
from .sight import Obstacles
from .viewers import FIELDS, RADIUS, TEAM, Viewers, check_viewers, viewer_table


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

    TILE = WIDTH
    """The side, in cells, of the tiles in which changes are told."""

    def __init__(
        self,
        opaque: ArrayLike,
        *,
        light_walls: bool = True,
        seal_corners: bool = True,
        height: ArrayLike | None = None,
        brush: ArrayLike | None = None,
    ) -> None:
        self._obstacles = Obstacles(opaque, height, brush, light_walls=light_walls, seal_corners=seal_corners)
        self.opaque = self._obstacles.opaque.view()
        """Read-only; `set_opaque` changes it."""
        self.opaque.flags.writeable = False
        self._shape = self.opaque.shape
        cover = self._obstacles.brush
        self._brush = None if cover is None else pack_tiles(cover).reshape(-1, WIDTH)

        self._ids, self._teams = Slots(), Slots()
        self._viewers = np.zeros((1, len(FIELDS)))
        """A row for each viewer's slot. Free ones have no radius."""
        self._viewers[NOBODY] = math.nan  # Whatever is compared with it is new.
        self._pages = Pages(self._shape)
        self._footprints = Footprints(self._obstacles, self._pages)
        self._sharing = Sharing(self._pages.tiles)
        self._sieve = Sieve()

        self._revisions: Indices = np.zeros(1, np.intp)
        self._forgettings: Counter[int] = Counter()
        self._listeners: defaultdict[int, Listeners] = defaultdict(Listeners)
        self._grids: dict[tuple[int, bool], WholeGrid] = {}
        self._last_asked: tuple[bytes, Indices, Indices, Words] | None = None

    @property
    def teams(self) -> list[int]:
        """The numbers of the teams that have any state, in order."""
        return sorted(self._teams.of)

    @property
    def ids(self) -> list[int]:
        """Those of the viewers, in order."""
        return sorted(self._ids.of)

    def revision(self, team: int = 0) -> int:
        """A number that grows whenever the team's explored cells may have changed. It starts at 0."""
        return int(self._revisions[self._slot(team)])

    def forgettings(self, team: int = 0) -> int:
        """How many times `forget` has been called for the team."""
        return self._forgettings[as_team(team)]

    def visible(self, team: int = 0) -> Grid:
        """The cells that a team sees now. The array is read-only, and the next call reuses it."""
        return self._whole_grid(team, ever=False)

    def explored(self, team: int = 0) -> Grid:
        """The cells that a team has ever seen. The array is read-only, and the next call reuses it."""
        return self._whole_grid(team, ever=True)

    def sees(self, cells: ArrayLike, team: ArrayLike = 0, *, ever: bool = False) -> Grid:
        """For cells of shape (n, 2), whether the team sees each, or `ever` has. It sees none off the grid.

        `team` may be an array: of shape (n,) for a team per cell, or (k, 1) for an answer of shape (k, n).
        """
        tiles, rows, bits = self._locate(as_cells(cells))
        if isinstance(team, int | np.integer):
            pages = self._pages.table[self._slot(team)].take(tiles)
        else:
            teams = as_teams(team)
            if teams.shape[-1:] not in ((), (1,), tiles.shape):
                raise InvalidValue(f"teams of shape {teams.shape} do not fit {len(tiles)} cells")
            pages = self._pages.table[self._teams.find(teams), tiles]
        words: Words = self._pages.layer(ever)[pages, rows]
        return (words & bits).astype(bool)

    def sees_block(self, where: tuple[slice, slice], team: int = 0, *, ever: bool = False) -> Grid:
        """A new array of `visible(team)[rows, cols]`, or with `ever` of `explored`, at the cost of that part alone."""
        block = as_block(where, self._shape)
        words = self._pages.read(self._slot(team), self._pages.tiles_in(block), ever)
        cells = unpack_tiles(words)[block.within(tiles_under(block).scaled(WIDTH))]
        row_step, col_step = (getattr(span, "step", None) for span in where)
        return cells[::row_step, ::col_step]

    def sees_tiles(self, tiles: ArrayLike, team: int = 0, *, ever: bool = False) -> Grid:
        """The cells of the tiles at these rows and columns, shaped (n, 32, 32). Cells off the grid mean nothing."""
        return unpack(self._pages.read(self._slot(team), self._numbers(tiles), ever))

    def words(self, tiles: Indices, team: int = 0) -> tuple[Words, Words, Words]:
        """The opaque, explored and visible cells of tiles counted along the rows, as 32 words each (see `bits`)."""
        explored, visible = (self._pages.read(self._slot(team), tiles, ever) for ever in (True, False))
        return self._obstacles.tiles.reshape(-1, WIDTH).take(tiles, axis=0), explored, visible

    def watch(self, team: int = 0) -> Changes:
        """Collect a team's changed tiles for as long as the result is kept. It starts with all that it has seen."""
        changes = Changes(self._pages.tiles_of(self._slot(team)), self._pages.cols)
        self.listen(team, changes.note)
        return changes

    def listen(self, team: int, method: Listener) -> None:
        """Call a method after each change to a team's tiles, with their numbers, for as long as its object lives."""
        self._listeners[as_team(team)].add(method)

    def place(
        self,
        ids: ArrayLike,
        cells: ArrayLike,
        radius: ArrayLike,
        team: ArrayLike = 0,
        *,
        facing: ArrayLike = 0,
        cone: ArrayLike = 360,
        ignore_walls: ArrayLike = False,
    ) -> None:
        """Add or move viewers, given integer ids of shape (n,) and cells of shape (n, 2).

        The other arguments are one value for all, or one each. `cone` is the angle that a viewer sees, in
        degrees, centred on `facing`: 0 along the columns and 90 along the rows, so clockwise on screen.
        With `ignore_walls`, as for a flare, it sees past walls, high ground and brush.
        """
        viewers = viewer_table(cells, radius, facing, cone, ignore_walls)
        keys, teams = as_ids(ids), as_teams(team)
        if len(keys) != viewers.shape[1]:
            raise InvalidValue(f"there are {len(keys)} ids for {viewers.shape[1]} cells")
        if teams.shape not in ((), (1,), keys.shape):
            raise InvalidValue(f"team must be one integer or {len(keys)} of them, not of shape {teams.shape}")

        viewers[TEAM] = self._teams.find(teams)
        before = self._viewers.take(self._ids.find(keys), axis=0)
        changed = np.logical_or.reduce(np.not_equal(viewers, before.T, order="C")).nonzero()[0]
        if not len(changed):
            return
        check_viewers(viewers.take(changed, axis=1), self._shape)

        viewers[TEAM] = self._teams.add_all(teams)
        self._make_room_for_teams()
        slots = self._ids.add_all(keys).take(changed)
        viewers = viewers.take(changed, axis=1)
        self._viewers = grown(self._viewers, self._ids.limit)
        self._viewers[slots] = viewers.T
        self._recast(slots, viewers)

    def remove(self, ids: ArrayLike) -> None:
        keys = as_ids(ids).tolist()
        if unknown := [key for key in keys if key not in self._ids.of]:
            raise InvalidValue(f"there is no viewer with the id {unknown[0]}")
        slots = np.array([self._ids.remove(key) for key in keys], np.intp)
        self._viewers[slots] = 0
        self._rebuild(self._footprints.remove(slots, self._ids.limit))

    def share(self, team: int, other: int, shared: bool = True) -> None:
        """Give another team what this team's own viewers see, or stop that. Allies each share with the other."""
        giver, taker = map(self._add_team, (as_team(team), as_team(other)))
        self._sharing.set(giver, taker, shared)
        teams, tiles = np.divmod(self._footprints.addresses, self._pages.tiles)
        self._paint(taker * self._pages.tiles + distinct(tiles[teams == giver]))

    def set_opaque(self, where: tuple[slice, slice], opaque: ArrayLike) -> None:
        """Change what blocks sight in `opaque[rows, cols]`, as a door does. Only viewers in range look again."""
        block = as_block(where, self._shape)
        try:
            self._obstacles.opaque[where] = opaque
        except ValueError:
            raise InvalidValue(f"{where} cannot take values of shape {np.shape(opaque)}") from None
        if not self.opaque[block].size:
            return
        self._obstacles.update(block)
        cells = self._viewers[:, :2]
        nearest = cells.clip([span.start for span in block], [span.stop - 1 for span in block])
        near = np.flatnonzero(np.abs(cells - nearest).max(axis=1) < self._viewers[:, RADIUS])
        if len(near):
            self._recast(near, self._viewers[near].T)
        tiles = self._pages.tiles_in(block).ravel()
        for listeners in list(self._listeners.values()):
            listeners.tell(tiles)

    def explore(self, cells: ArrayLike, team: int = 0) -> None:
        """Mark cells as explored, given a bool array shaped like the grid."""
        flags = as_grid("cells", cells, self._shape).astype(bool, copy=False)
        self._explore(Block.whole(self._shape), flags, as_team(team))

    def explore_tiles(self, tiles: ArrayLike, cells: ArrayLike, team: int = 0) -> None:
        """The reverse of `sees_tiles` with `ever`, at the cost of these tiles alone. Each may be given once."""
        numbers, flags = self._numbers(tiles), np.asarray(cells, bool)
        if flags.shape != (len(numbers), WIDTH, WIDTH) or len(distinct(numbers)) < len(numbers):
            raise InvalidValue(f"cells of shape {flags.shape} do not fit {len(distinct(numbers))} different tiles")
        order = numbers.argsort()
        self._explore_words(numbers.take(order), pack(flags).take(order, axis=0), as_team(team))

    def reveal(self, cell: Cell, radius: float, team: int = 0) -> None:
        """Mark a circle as explored, whatever stands in it."""
        if not 0 <= radius < math.inf:
            raise InvalidValue(f"a radius must be 0 or more, not {radius}")
        if np.shape(cell) != (2,) or not all(map(math.isfinite, cell)):
            raise InvalidValue(f"a cell must be a row and a column, not {cell}")
        row, col = map(float, cell)
        square = tuple(slice(max(int(middle - radius), 0), max(int(middle + radius) + 1, 0)) for middle in (row, col))
        block = tiles_under(as_block(Block(*square), self._shape)).scaled(WIDTH).grown(0, self._shape)
        rows, cols = np.ogrid[block]
        self._explore(block, (cols - col) ** 2 < radius * radius - (rows - row) ** 2, as_team(team))

    def forget(self, team: int = 0) -> None:
        """Start a team's exploration over, from what it sees now."""
        slot = self._add_team(as_team(team))
        self._forgettings[int(team)] += 1
        self._revisions[slot] += 1
        addresses = slot * self._pages.tiles + self._pages.tiles_of(slot)
        self._pages.explored[self._pages.table.take(addresses)] = 0
        self._paint(addresses)

    def _numbers(self, tiles: ArrayLike) -> Indices:
        """Tiles counted along the rows, given their rows and columns."""
        rows, cols = as_cells(tiles, "tiles").T
        shape = self._pages.rows, self._pages.cols
        try:
            numbers: Indices = np.ravel_multi_index((rows, cols), shape)
        except ValueError:
            raise InvalidValue(f"the grid has {shape} rows and columns of tiles, and not all of {tiles!r}") from None
        return numbers

    def _slot(self, team: object) -> int:
        return self._teams.of.get(as_team(team), NOBODY)

    def _add_team(self, team: int) -> int:
        slot = self._teams.add(team)
        self._make_room_for_teams()
        return slot

    def _make_room_for_teams(self) -> None:
        self._pages.table = grown(self._pages.table, self._teams.limit)
        self._revisions = grown(self._revisions, self._teams.limit)

    def _whole_grid(self, team: int, ever: bool) -> Grid:
        slot = self._slot(team)
        if (team, ever) not in self._grids:
            self._grids[team, ever] = WholeGrid(self._shape, self._pages, self.watch(team), ever)
        return self._grids[team, ever].read(slot)

    def _locate(self, cells: Indices) -> tuple[Indices, Indices, Words]:
        """Each cell's tile, row and bit. A server asks of the same cells for every team, so the last answer is kept."""
        question = cells.tobytes()
        if self._last_asked is None or self._last_asked[0] != question:
            rows, cols = cells.T
            on_grid = (rows >= 0) & (rows < self._shape[0]) & (cols >= 0) & (cols < self._shape[1])
            tiles = np.where(on_grid, rows // WIDTH * self._pages.cols + cols // WIDTH, 0)
            bits = on_grid.astype(np.uint32) << (cols % WIDTH).astype(np.uint32)
            self._last_asked = question, tiles, rows % WIDTH, bits
        return self._last_asked[1:]

    def _explore(self, block: Block, flags: Grid, team: int) -> None:
        """The block must be of whole tiles, as far as the grid goes."""
        words = np.ascontiguousarray(pack_tiles(flags)).reshape(-1, WIDTH)
        marked = any_set(words)
        self._explore_words(self._pages.tiles_in(block).ravel()[marked], words[marked], team)

    def _explore_words(self, tiles: Indices, words: Words, team: int) -> None:
        addresses = self._add_team(team) * self._pages.tiles + tiles
        pages = self._pages.open(addresses)
        put_tiles(self._pages.explored, pages, self._pages.explored.take(pages, axis=0) | words)
        self._announce(addresses)

    def _recast(self, slots: Indices, viewers: Viewers) -> None:
        before = self._footprints.remove(slots, self._ids.limit)
        after = self._footprints.add(slots, viewers)
        self._rebuild(np.concatenate([before, *after]))

    def _rebuild(self, touched: Indices) -> None:
        """Paint the addresses at which footprints have changed, and those that are given their sight."""
        if self._sharing:
            touched, _ = self._sharing.spread(distinct(touched))
        self._paint(distinct(touched))

    def _paint(self, addresses: Indices) -> None:
        """Build these addresses, which are in order, from the footprints."""
        sight = self._shared_sight(addresses) if self._sharing else self._footprints.at(addresses)
        words = np.zeros((len(addresses), self._footprints.width), np.uint32)
        put_tiles(words, addresses.searchsorted(sight.addresses), sight.words)
        in_line = visible = words[:, :WIDTH]
        if self._brush is not None:
            visible = in_line & ~self._brush.take(addresses % self._pages.tiles, axis=0) | words[:, WIDTH:]
        pages = self._pages.open(addresses)
        put_tiles(self._pages.visible, pages, visible)
        put_tiles(self._pages.explored, pages, self._pages.explored.take(pages, axis=0) | in_line)
        self._announce(addresses)

    def _shared_sight(self, addresses: Indices) -> Sight:
        own = self._footprints.on(addresses % self._pages.tiles)
        reached, origins = self._sharing.spread(own.addresses)
        wanted = self._sieve.find(reached, addresses, self._pages.table.size)
        return union(reached[wanted], own.words, origins[wanted])

    def _announce(self, addresses: Indices) -> None:
        slots, tiles = np.divmod(addresses, self._pages.tiles)
        self._revisions[slots] += 1
        if not self._listeners:
            return
        starts = run_starts(slots)
        edges = [*starts.tolist(), len(tiles)]
        for index, slot in enumerate(slots.take(starts).tolist()):
            if listeners := self._listeners.get(self._teams.keys[slot]):
                listeners.tell(tiles[edges[index] : edges[index + 1]])
