"""What viewers see past walls, high ground and brush, within each one's range and cone."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Block, Cell
from fogwalk_format.grids import MAX_LEVEL, Grid, label

from .arrays import Indices, distinct
from .bits import WIDTH, PackedGrids, Words, pack, pack_tiles, tiles_under, to_planes, to_rows, unpack
from .checks import as_grid
from .shadows import Shadows, shadows_for
from .sides import far_sides
from .viewers import CONE, FACING, FLYING, RADIUS, Viewers, check_viewers, viewer_table

RADIUS_STEP = 4  # Radii are rounded up to a multiple of this, so that close ones share a shadow table.
BATCH_CELLS = 2**22  # So many cells of viewers' squares fit the processor's cache.


def field_of_view(
    opaque: ArrayLike, cell: Cell, radius: float, *, light_walls: bool = True, seal_corners: bool = True
) -> Grid:
    """The cells visible from (row, col), as a bool array shaped like `opaque`.

    A cell is in range if dx² + dy² < radius², and hidden if the line between the two centres passes
    through the inside of another opaque cell. `seal_corners` also stops sight between two opaque cells
    that touch at a corner, and lets a viewer inside a wall see only one side of it. `light_walls` shows
    the opaque cells that touch visible floor on the viewer's side, so that a room's walls are whole.

    >>> field_of_view([[0, 0, 1, 0, 0]], (0, 0), 9).astype(int)
    array([[1, 1, 1, 0, 0]])
    """
    grid = as_grid("opaque", opaque, None)
    viewer = viewer_table([cell], radius)
    check_viewers(viewer, grid.shape)
    [(shadows, _)] = batches(viewer)
    square = Block(*(slice(int(middle) - shadows.reach, int(middle) + shadows.reach + 1) for middle in cell))
    near = square.grown(0, grid.shape)
    viewer[:2, 0] -= near.rows.start, near.cols.start
    obstacles = Obstacles(grid[near], light_walls=light_walls, seal_corners=seal_corners)
    [rows] = obstacles.line_of_sight(viewer, shadows)
    visible = np.zeros(grid.shape, bool)
    visible[near] = unpack(rows.T).reshape(shadows.side, -1)[near.within(square)]
    return visible


def batches(viewers: Viewers) -> Iterator[tuple[Shadows, Indices]]:
    """Shadow tables, each with the places of some viewers that it serves."""
    steps = np.ceil(viewers[RADIUS] / RADIUS_STEP).astype(np.intp)
    for step in np.bincount(steps).nonzero()[0].tolist():
        shadows = shadows_for(step * RADIUS_STEP)
        alike = (steps == step).nonzero()[0]
        size = max(BATCH_CELLS // shadows.down.size // WIDTH, 1) * WIDTH
        for start in range(0, len(alike), size):
            yield shadows, alike[start : start + size]


class Obstacles:
    """Higher ground is hidden and blocks sight. What is in brush is seen only from within the same patch."""

    def __init__(
        self,
        opaque: ArrayLike,
        height: ArrayLike | None = None,
        brush: ArrayLike | None = None,
        *,
        light_walls: bool,
        seal_corners: bool,
    ) -> None:
        self.opaque: Grid = as_grid("opaque", opaque, None).astype(bool)
        self.shape = shape = self.opaque.shape
        self._light_walls, self._seal_corners = light_walls, seal_corners
        self._height = np.broadcast_to(np.uint8(0), shape)
        self._top = 0
        if height is not None:
            levels = as_grid("height", height, shape)
            low, high = levels.min(), levels.max()
            if levels.dtype.kind not in "iub" or low < 0 or high > MAX_LEVEL:
                raise InvalidValue(f"height must be whole numbers from 0 to {MAX_LEVEL}, not {low} to {high}")
            self._height, self._top = levels.astype(np.uint8), int(high)
        self._blockers = PackedGrids(self._top + 1, shape)
        """For a viewer on each level, what blocks its sight."""
        self._too_high = PackedGrids(self._top + 1, shape)
        self.tiles: Words = np.zeros((*tiles_under(Block.whole(shape)).shape, WIDTH), np.uint32)
        """`opaque`, packed."""
        self.update(Block.whole(shape))
        self.brush: Grid | None = None if brush is None else as_grid("brush", brush, shape).astype(bool)
        self._patches = None if self.brush is None else label(self.brush)

    def update(self, block: Block) -> None:
        """Take in a change to `opaque`."""
        tiles = tiles_under(block)
        block = tiles.scaled(WIDTH)
        self.tiles[tiles] = opaque = pack_tiles(self.opaque[block])
        self._blockers.write(self._top, block, opaque)
        for level in range(self._top):
            higher = pack_tiles(self._height[block] > level)
            self._blockers.write(level, block, opaque | higher)
            self._too_high.write(level, block, higher & ~opaque)

    def line_of_sight(self, viewers: Viewers, shadows: Shadows) -> Words:
        """Rows of the ground that each viewer sees, brush or not."""
        seen = self._unblocked(viewers, shadows)
        if np.count_nonzero(viewers[FLYING]):
            seen[viewers[FLYING] > 0] = 0xFFFFFFFF
        seen &= _discs(shadows, viewers[RADIUS])
        narrow = (viewers[CONE] < 360).nonzero()[0]
        if len(narrow):
            seen[narrow] &= _cones(shadows, viewers[:, narrow])
        return seen

    def through_brush(self, viewers: Viewers, shadows: Shadows, in_line: Words) -> Words:
        """Rows of that part of each line of sight in which brush hides nothing."""
        assert self._patches is not None
        cells = viewers[:2].astype(np.intp)
        own_patch = self._patches[*cells]
        flying = viewers[FLYING] > 0
        through = np.zeros_like(in_line)
        through[flying] = in_line[flying]
        inside = ((own_patch > 0) & ~flying).nonzero()[0]
        if len(inside):
            rows, cols = cells[:, inside, None, None, None]
            offsets = shadows.down * self.shape[1] + shadows.right
            patches = self._patches.take(rows * self.shape[1] + cols + offsets, mode="clip")
            through[inside] = in_line[inside] & pack(patches == own_patch[inside, None, None, None])
        return through

    def _unblocked(self, viewers: Viewers, shadows: Shadows) -> Words:
        cells = viewers[:2].astype(np.intp)
        corners = cells - shadows.reach
        level = self._height[*cells].astype(np.intp) if self._top else 0
        blockers = self._blockers.rows(level, corners, shadows.side)
        in_wall = self.opaque[cells[0], cells[1]].nonzero()[0]
        shut = None
        if self._seal_corners and len(in_wall):
            shut = far_sides(self.opaque, cells[:, in_wall], viewers[FACING, in_wall], shadows)
            blockers[in_wall] |= shut

        planes = shadows.cast(to_planes(blockers), light_walls=self._light_walls, seal_corners=self._seal_corners)
        seen = to_rows(planes, blockers.shape)
        if shut is not None:
            seen[in_wall] &= ~shut
        if self._top:
            seen &= ~self._too_high.rows(level, corners, shadows.side)
        return seen


def _discs(shadows: Shadows, radii: Viewers) -> Words:
    """Rows of what is in range of each viewer, or of all if they are alike."""
    limits = np.ceil(radii * radii).astype(np.intp)  # A cell's squared distance is a whole number.
    if not np.count_nonzero(limits != limits[0]):
        return _disc(shadows, int(limits[0]))
    kinds = distinct(limits)
    discs = np.array([_disc(shadows, limit) for limit in kinds.tolist()])
    return discs.take(kinds.searchsorted(limits), axis=0)


@lru_cache(maxsize=1024)
def _disc(shadows: Shadows, limit: int) -> Words:
    return pack(shadows.down**2 + shadows.right**2 < limit)


def _cones(shadows: Shadows, viewers: Viewers) -> Words:
    """A cell is within a cone if it lies far enough along the facing, for its distance."""
    facing, half = np.radians(viewers[FACING]), np.radians(viewers[CONE] / 2)
    weights = np.stack([np.cos(facing), np.sin(facing), -np.cos(half)], axis=1)
    offsets = np.stack([shadows.right, shadows.down, np.hypot(shadows.right, shadows.down)])
    return pack(np.tensordot(weights, offsets, 1) > -1e-9)
