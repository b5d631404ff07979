"""A viewer inside a wall sees out of one side of it.

The walls among its eight neighbours cut the rest into sides. It keeps the side that it faces or, failing
that, the next one clockwise. The others are shut: they block its sight and are not seen.

    x # .        x # .        . . .
    x @ .        # @ .        . @ .        @ faces right, and x is shut.
    x # .        . . .        . . .        A pillar has only one side.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.grids import Grid

from .arrays import Indices
from .bits import Words, pack
from .shadows import Shadows

RING = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])
"""Steps down and right to the neighbours, clockwise from the right."""


def far_sides(opaque: Grid, cells: Indices, facing: NDArray[np.float64], shadows: Shadows) -> Words:
    """Rows of the cells that are shut to viewers in these cells. The grid's edge counts as a wall."""
    ring = cells.T[:, None] + RING
    on_grid = ring.clip(0, np.subtract(opaque.shape, 1))
    walls = opaque[on_grid[..., 0], on_grid[..., 1]] | (ring != on_grid).any(axis=2)
    patterns = np.packbits(walls, axis=1)[:, 0]
    quarters = np.floor(facing / 90 + 0.5).astype(np.intp) % 4
    shut = [_shut(*case) for case in zip(patterns.tolist(), quarters.tolist(), strict=True)]
    rows: Words = np.array(shut, np.uint32) @ _ring_rows(shadows)
    return rows.reshape(-1, shadows.words, shadows.side)


@cache
def _shut(pattern: int, quarter: int) -> list[bool]:
    clear = (np.unpackbits(np.uint8(pattern)) == 0).tolist()
    straight = [(quarter + turn) % 4 * 2 for turn in range(4)]
    way_out = next((place for place in straight if clear[place]), None)
    shut: list[bool] = clear.copy()
    if way_out is not None:
        for step in (1, -1):
            for distance in range(len(RING)):
                place = (way_out + step * distance) % len(RING)
                if not clear[place]:
                    break
                shut[place] = False
    return shut


@cache
def _ring_rows(shadows: Shadows) -> Words:
    return np.array([pack((shadows.down == down) & (shadows.right == right)).ravel() for down, right in RING])
