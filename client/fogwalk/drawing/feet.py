r"""Which cells say whether an occluder is seen.

  /\        A thing stands on the cells along its foot line (=). If those block sight, it also stands on
 /  \       what blocks sight above them (#), of which only the rim can ever be seen. So each spot that it
|####|      stands on is watched from the nearest rim to the north, south, east and west.
|####|
|====|      A thing that hangs overhead stands on the building below it or, with none, on all the ground.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from fogwalk_format.grids import Grid
from fogwalk_format.occluders import HEADROOM

from ..client.sight import Sight
from .arrays import Floats, Indices, counted, squares_under
from .outlines import ANY
from .stage import STEP, Stage

PORCH = 32  # px; a picture's columns that end this near its lowest are on the ground
SLACK = 12  # px by which a foot line may miss the cells that were marked for it
INSET = 40  # px; or by this much, where only the core of a thing was marked
SPACING = 32  # px between the spots under an area
ROOF = 0.2  # An overhead thing is a roof if this share of it is over a building.
RIM_REACH = 150  # px
MAX_RIM_REACH = 24  # cells
DIRECTIONS = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])
NORTH, _, WEST, EAST = DIRECTIONS


class Probes(NamedTuple):
    """A node is as bright as the brightest of its cells."""

    nodes: Indices
    cells: Indices


class _Spots(NamedTuple):
    owners: Indices
    xs: Floats
    ys: Floats


def find_probes(stage: Stage, sight: Sight, cell_size: int) -> Probes:
    """Every occluder has some, though not every node of a large one."""
    ground = _Ground(sight, cell_size)
    is_overhead = ~stage.has_base & (stage.feet - stage.boxes[3] >= HEADROOM)
    on_line = _joined(
        _under_pictures(stage, np.flatnonzero(~stage.has_base & ~is_overhead), cell_size),
        _along_bases(stage, np.flatnonzero(stage.has_base), cell_size),
    )
    overhead = _on_buildings(_below(stage, np.flatnonzero(is_overhead)), ground)
    spots = _joined(on_line, _footprints(stage, on_line, ground), overhead)

    cells = ground.cells(spots.xs, spots.ys)
    is_blocked = ground.blocks(cells)
    watched, rims = ground.rims(cells[is_blocked])
    watched = np.flatnonzero(is_blocked)[watched]
    # The depths of a large thing can never be seen, and take their light from its edges instead.
    has_edge = np.zeros(len(stage.occluders), bool)
    has_edge[spots.owners[watched]] = has_edge[spots.owners[~is_blocked]] = True
    own = np.flatnonzero(~is_blocked | ~(stage.is_large & has_edge)[spots.owners])
    chosen, cells = np.concatenate([own, watched]), np.concatenate([cells[own], rims])

    cols, rows = (np.array([spots.xs[chosen], spots.ys[chosen]]) // stage.step).astype(np.intp)
    nodes = stage.nodes_round(spots.owners[chosen], cols, rows)
    is_needed = stage.is_large[spots.owners[chosen]] | [[True], [False], [False], [False]]
    return Probes(nodes[is_needed], cells[is_needed.nonzero()[1]])


class _Ground:
    """The cells that block sight. Off the grid, the nearest cell counts."""

    def __init__(self, sight: Sight, cell_size: int) -> None:
        self._opaque, self._origin, self.cell_size = sight.vision.opaque, np.array(sight.origin), cell_size
        self._last = self._origin + self._opaque.shape - 1

    def cells(self, xs: Floats, ys: Floats) -> Indices:
        cells: Indices = (np.stack([ys, xs], axis=-1) // self.cell_size).astype(np.intp).clip(self._origin, self._last)
        return cells

    def blocks(self, cells: Indices) -> Grid:
        rows, cols = self._opaque.shape
        row, col = cells[..., 0] - self._origin[0], cells[..., 1] - self._origin[1]
        is_opaque: Grid = self._opaque[row.clip(0, rows - 1), col.clip(0, cols - 1)]
        return is_opaque

    def run(self, cells: Indices, directions: Indices, limits: Indices) -> Indices:
        """How many blocking cells follow each cell in a direction, or each in its own, up to its limit."""
        directions = np.broadcast_to(directions, cells.shape)
        lengths, going = np.zeros(len(cells), np.intp), np.arange(len(cells))
        while len(going := going[lengths[going] < limits[going]]):
            going = going[self.blocks(cells[going] + directions[going] * (lengths[going, None] + 1))]
            lengths[going] += 1
        return lengths

    def rims(self, cells: Indices) -> tuple[Indices, Indices]:
        """The last blocking cell in each direction from each cell, where that is near; and whose it is."""
        reach = max(min(RIM_REACH // self.cell_size, MAX_RIM_REACH), 1)
        origins, directions = cells.repeat(4, axis=0), np.tile(DIRECTIONS, (len(cells), 1))
        lengths = self.run(origins, directions, np.full(len(origins), reach))
        found = np.flatnonzero(lengths < reach)
        return found // 4, origins[found] + directions[found] * lengths[found, None]


def _under_pictures(stage: Stage, chosen: Indices, cell_size: int) -> _Spots:
    """Where pictures touch the ground: a tree's trunk, and not the width of its crown."""
    owners, xs, bottoms = stage.outlines.columns(stage.picture_numbers[chosen])
    owners = chosen[owners]
    left, top, right, _ = stage.boxes[:, owners]
    feet, lowest = stage.feet[owners], top + stage.outlines.lowest[stage.picture_numbers[owners]]
    gaps = np.maximum(np.minimum(lowest, feet) - top - bottoms, 0)
    kept = np.flatnonzero((gaps <= PORCH) & ((bottoms > 0) | (lowest == top)))
    xs, ys = np.minimum(left + xs, right - 1), feet - gaps - 1
    kept = kept[np.diff([owners[kept], xs[kept] // cell_size], prepend=-math.inf).any(axis=0)]  # One to a cell.
    return _Spots(owners[kept], xs[kept], ys[kept])


def _along_bases(stage: Stage, chosen: Indices, cell_size: int) -> _Spots:
    left, right = stage.line_ends[:, chosen]
    owners, steps = counted(((right - left) // cell_size).astype(np.intp) + 1)
    xs = left[owners] + steps * float(cell_size)
    return _Spots(chosen[owners], xs, stage.foot_at(chosen[owners], xs) - 1.0)


def _footprints(stage: Stage, line: _Spots, ground: _Ground) -> _Spots:
    """Up through whatever blocks sight from the foot line on, as far as the picture goes."""
    cell = ground.cell_size
    gaps = np.arange(0, INSET + 1, cell)
    is_blocked = ground.blocks(ground.cells(line.xs[:, None].repeat(len(gaps), axis=1), line.ys[:, None] - gaps))
    found = is_blocked.any(axis=1)
    owners, xs, gaps = line.owners[found], line.xs[found], gaps[is_blocked[found].argmax(axis=1)]
    ys = line.ys[found] - gaps
    cells, (left, top, right, _) = ground.cells(xs, ys), stage.boxes[:, owners]

    # A blocker that is well above the line is the thing's own only if it is no wider. Else it is a wall behind it.
    is_narrow = np.ones(len(xs), bool)
    for direction, room in ((WEST, xs - left), (EAST, right - xs)):
        limits = (room // cell + 1).astype(np.intp) * (gaps > SLACK)
        is_narrow &= ground.run(cells, direction, limits) < limits
    depths = ground.run(cells, NORTH, ((ys - top) // cell).astype(np.intp)) * cell
    columns, steps = counted((depths // (2 * SPACING) + 1) * (is_narrow | (gaps <= SLACK)))
    heights: Floats = steps * 2.0 * SPACING - depths[columns]
    return _Spots(owners[columns], xs[columns], ys[columns] + heights)


def _below(stage: Stage, chosen: Indices) -> _Spots:
    side = SPACING * stage.step / STEP
    owners, cols, rows = squares_under(stage.boxes[:, chosen], side)
    squares = np.array([cols, rows, cols + 1, rows + 1]) * side
    kept = stage.touch(chosen[owners], squares, ANY) | (np.diff(owners, prepend=-1) > 0)
    return _Spots(chosen[owners[kept]], (cols[kept] + 0.5) * side, (rows[kept] + 0.5) * side)


def _on_buildings(spots: _Spots, ground: _Ground) -> _Spots:
    """Without those of a roof's spots that are off its building, or it would be lit above unseen walls."""

    def blocks(right: float, down: float) -> Grid:
        return ground.blocks(ground.cells(spots.xs + right, spots.ys + down))

    is_built = np.zeros(len(spots.xs), bool)
    for right, down in product((-SPACING, SPACING), repeat=2):  # A fence is too thin to fill such a square.
        is_built |= blocks(0, 0) & blocks(right, 0) & blocks(0, down) & blocks(right, down)
    is_roof = np.bincount(spots.owners, is_built) > ROOF * np.bincount(spots.owners)
    kept = is_built | ~is_roof[spots.owners]
    return _Spots(spots.owners[kept], spots.xs[kept], spots.ys[kept])


def _joined(*spots: _Spots) -> _Spots:
    return _Spots(*map(np.concatenate, zip(*spots, strict=True)))
