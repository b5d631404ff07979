"""What viewers see of a landscape: walls, ground levels and brush, each viewer's range and cone."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Block, Cell
from fogwalk_format.grids import MAX_LEVEL, Grid, label

from .bits import MARGIN, Indices, PackedGrids, Words, pack, to_planes, to_rows, unpack
from .shadows import Shadows, shadows_for

MAX_RADIUS = 128  # cells; a table grows as the cube of its radius

Viewers = NDArray[np.float64]
"""One column per viewer, with these rows."""
ROW, COL, RADIUS, FACING, CONE, FLYING = range(6)
_RULES = {
    RADIUS: f"a radius must be above 0 and at most {MAX_RADIUS} cells",
    FACING: "facing must be a number of degrees",
    CONE: "a cone must be 0 to 360 degrees",
    FLYING: "ignore_walls must be true or false",
}


def field_of_view(
    opaque: ArrayLike, cell: Cell, radius: float, *, light_walls: bool = True, seal_corners: bool = True
) -> Grid:
    """The cells visible from (row, col), as a bool array shaped like `opaque`.

    A cell is in range if dx² + dy² < radius², and hidden if the line between the two centres passes
    through the inside of another opaque cell. `seal_corners` also stops sight between two opaque cells
    that touch at a corner. `light_walls` shows the opaque cells that touch visible floor on the viewer's
    side, so that a room's walls are whole.

    >>> field_of_view([[0, 0, 1, 0, 0]], (0, 0), 9).astype(int)
    array([[1, 1, 1, 0, 0]])
    """
    grid = as_grid("opaque", opaque, None)
    viewer = describe(grid.shape, [cell], radius)
    shadows, (row, col) = shadows_for(int(table_radius(viewer)[0])), map(int, cell)
    square = Block(*(slice(middle - shadows.reach, middle + shadows.reach + 1) for middle in (row, col)))
    near = square.grown(0, grid.shape)
    viewer[:2, 0] -= near.rows.start, near.cols.start
    [rows] = Landscape(grid[near], light_walls=light_walls, seal_corners=seal_corners).look(viewer, shadows)
    visible = np.zeros(grid.shape, bool)
    visible[near] = np.hstack(list(unpack(rows[0])))[near.within(square)]
    return visible


def as_grid(name: str, values: ArrayLike, shape: tuple[int, ...] | None) -> NDArray[Any]:
    grid = np.asarray(values)
    if grid.ndim != 2 or not grid.size or grid.shape != (shape or grid.shape):
        raise InvalidValue(f"{name} must have the shape {shape or '(rows, cols)'}, not {grid.shape}")
    return grid


def as_cells(cells: ArrayLike) -> Indices:
    array = np.asarray(cells)
    if array.size and (array.shape[1:] != (2,) or array.dtype.kind not in "iu"):
        raise InvalidValue(f"cells must be integers of shape (n, 2), not {array.dtype} of shape {array.shape}")
    return array.reshape(-1, 2).astype(np.intp, copy=False)


def describe(
    shape: tuple[int, ...],
    cells: ArrayLike,
    radius: ArrayLike,
    facing: ArrayLike = 0,
    cone: ArrayLike = 360,
    flying: ArrayLike = False,
) -> Viewers:
    """Check what a caller gave, and put it into one table."""
    places = as_cells(cells)
    viewers = np.empty((6, len(places)))
    viewers[:2] = places.T
    for column, name, values in (
        (RADIUS, "radius", radius),
        (FACING, "facing", facing),
        (CONE, "cone", cone),
        (FLYING, "ignore_walls", flying),
    ):
        try:
            viewers[column] = values
        except (TypeError, ValueError):
            raise InvalidValue(f"{name} must be one number or {len(places)} of them, not {values!r}") from None
    if len(places):
        lowest, highest = (0, 0, 1e-9, -1e9, 0, 0), (shape[0] - 1, shape[1] - 1, MAX_RADIUS, 1e9, 360, 1)
        for kind, (low, least, most, high) in enumerate(
            zip(lowest, viewers.min(1).tolist(), viewers.max(1).tolist(), highest, strict=True)
        ):
            if not low <= least <= most <= high:
                culprit = viewers[:, (viewers[kind].argmax if least >= low else viewers[kind].argmin)()]
                if kind < RADIUS:
                    raise InvalidValue(
                        f"the cell ({culprit[ROW]:.0f}, {culprit[COL]:.0f}) is off the {shape} grid of rows and columns"
                    )
                raise InvalidValue(f"{_RULES[kind]}, not {culprit[kind]:.12g}")
    return viewers


def table_radius(viewers: Viewers) -> NDArray[np.float64]:
    """Radii that are close share a table."""
    sizes: NDArray[np.float64] = np.ceil(viewers[RADIUS] / 4) * 4
    return sizes


class Landscape:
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
        shape = self.opaque.shape
        self._repairs = {"light_walls": light_walls, "seal_corners": seal_corners}
        levels = np.broadcast_to(0, shape) if height is None else as_grid("height", height, shape).copy()
        self._top = 0 if height is None else int(levels.max())
        if height is not None and (levels.dtype.kind not in "iub" or levels.min() < 0 or self._top > MAX_LEVEL):
            raise InvalidValue(
                f"height must be whole numbers from 0 to {MAX_LEVEL}, not {levels.min()} to {levels.max()}"
            )
        self._height = levels.astype(np.uint8) if self._top else np.broadcast_to(np.uint8(0), shape)
        self._blockers, self._out_of_view = (PackedGrids(self._top + 1, shape) for _ in range(2))
        self.update(Block.whole(shape))
        self.brush: Grid | None = None if brush is None else as_grid("brush", brush, shape).astype(bool)
        self._patches = None if self.brush is None else label(self.brush)

    def update(self, block: Block) -> None:
        """Take in a change to `opaque`."""
        block = PackedGrids.aligned(block, self.opaque.shape)
        opaque = self.opaque[block]
        self._blockers.write(self._top, block, opaque)
        for level in range(self._top):
            higher = self._height[block] > level
            self._blockers.write(level, block, opaque | higher)
            self._out_of_view.write(level, block, higher & ~opaque)

    def look(self, viewers: Viewers, shadows: Shadows) -> list[Words]:
        """Rows of what is in each viewer's line of sight and, if there is brush, of what they see through it."""
        cells = viewers[:2].astype(np.intp)
        corners = cells + (MARGIN - shadows.reach)
        level = self._height[*cells].astype(np.intp) if self._top else 0
        blockers = self._blockers.rows(level, corners, shadows.words, shadows.side)
        seen = to_rows(shadows.seen(to_planes(blockers), **self._repairs), blockers.shape)
        if self._top:
            seen &= ~self._out_of_view.rows(level, corners, shadows.words, shadows.side)

        flying = viewers[FLYING] > 0
        seen[flying] = 0xFFFFFFFF
        radii = viewers[RADIUS]
        seen &= (
            _disc(shadows, radii[0])
            if (radii == radii[0]).all()
            else np.array([_disc(shadows, each) for each in radii])
        )
        if (narrow := viewers[CONE] < 360).any():
            seen[narrow] &= _cones(shadows, viewers[:, narrow])
        if self._patches is None:
            return [seen]

        through = seen * flying[:, None, None]
        own = self._patches[*cells]
        if (inside := (own > 0) & ~flying).any():
            places = np.ravel_multi_index(tuple(cells[:, inside]), self.opaque.shape).reshape(-1, 1, 1, 1)
            patches = self._patches.take(places + shadows.down * self.opaque.shape[1] + shadows.right, mode="clip")
            through[inside] = seen[inside] & pack(patches == own[inside].reshape(-1, 1, 1, 1))
        return [seen, through]


@lru_cache(maxsize=1024)
def _disc(shadows: Shadows, radius: float) -> Words:
    return pack(shadows.down**2 + shadows.right**2 < radius * radius)


def _cones(shadows: Shadows, viewers: Viewers) -> Words:
    """A cell is within a cone if it lies far enough along the facing, for its distance."""
    facing, half = np.radians(viewers[FACING]), np.radians(viewers[CONE] / 2)
    offsets = np.stack([shadows.right, shadows.down, np.hypot(shadows.right, shadows.down)])
    along = np.tensordot(np.stack([np.cos(facing), np.sin(facing), -np.cos(half)], axis=1), offsets, 1)
    return pack(along > -1e-9)
