"""The rule of sight, tabulated for one radius and applied to many viewers at once.

A cell is hidden if the line to its centre passes through the inside of another opaque cell. That is an
OR over the line's cells, and neighbouring lines share most of theirs:

    @ a b . . .        from the viewer @,  P is hidden by  (a | b) | (c | d)
    . . c d P Q                            Q is hidden by  (a | b) | (d | P)

So the table joins blockers in pairs, and pairs of pairs, keeping each distinct pair once. It covers one
octant and serves all eight. Each letter stands for a plane (see `bits`), so each OR serves every viewer.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Indices, distinct
from .bits import WIDTH, Planes


class Shadows:
    """Its squares are `side` cells across, with the viewer in the middle, and `words` words to a row."""

    def __init__(self, radius: int) -> None:
        self.reach = radius - 1
        self.side = 2 * self.reach + 1
        self.words = -(-self.side // WIDTH)
        word, row, bit = np.ogrid[: self.words, : self.side, :WIDTH]
        self.down, self.right = np.broadcast_arrays(row - self.reach, word * WIDTH + bit - self.reach)
        """Each cell's offset from the viewer, as [word, row, bit]."""

        xs, ys = _octant(radius)
        self._octants = self._in_octants(xs, ys)
        self._own_cell = self._octants[0, 0]
        self._unfolded = np.zeros(self.down.size, np.intp)
        self._unfolded[self._octants.ravel()] = np.arange(self._octants.size)

        blockers, corners = _blockers(xs, ys, radius)
        self._joins = _joins(blockers)
        x, y = xs[corners], ys[corners]
        self._corner_sides = self._in_octants(x + 1, y), self._in_octants(x, y + 1)
        self._nearer = self._nearer_neighbours()

    def cast(self, opaque: NDArray[Any], *, light_walls: bool, seal_corners: bool) -> Planes:
        """From planes of what is opaque, planes of what is in line of sight. Those out of range mean nothing."""
        opaque[self._own_cell] = 0  # This also makes blocker 0, which pads the table, harmless.
        one_side, other_side = self._corner_sides
        sealed = opaque.take(one_side, axis=0)
        sealed &= opaque.take(other_side, axis=0) if seal_corners else 0
        hidden = np.concatenate([opaque.take(self._octants, axis=0), sealed])
        for left, right in self._joins:
            joined = hidden.take(left, axis=0)
            joined |= hidden.take(right, axis=0)
            hidden = joined
        seen: Planes = ~hidden.reshape(-1, opaque.shape[1]).take(self._unfolded, axis=0)
        if light_walls:
            floor = seen & ~opaque
            lit = floor.take(self._nearer[0], axis=0)
            lit |= floor.take(self._nearer[1], axis=0)
            lit |= floor.take(self._nearer[2], axis=0)
            lit &= opaque
            seen |= lit
        return seen

    def _plane(self, down: Indices, right: Indices) -> Indices:
        """Which plane holds the cell at each offset."""
        word, bit = np.divmod(right + self.reach, WIDTH)
        plane: Indices = (bit * self.words + word) * self.side + down + self.reach
        return plane

    def _in_octants(self, xs: Indices, ys: Indices) -> Indices:
        """The planes of these cells' eight mirror images, as [cell, octant]."""
        images = []
        for down, right in ((ys, xs), (xs, ys)):
            images += [(down, right), (down, -right), (-down, right), (-down, -right)]
        return np.stack([self._plane(*image) for image in images], axis=1)

    def _nearer_neighbours(self) -> list[Indices]:
        """For each plane, those of the three neighbours on the viewer's side of its cell."""
        down, right = (offsets.transpose(2, 0, 1).ravel() for offsets in (self.down, self.right))
        back_down, back_right = down - np.sign(down), right - np.sign(right)
        return [self._plane(back_down, right), self._plane(down, back_right), self._plane(back_down, back_right)]


def _octant(radius: int) -> tuple[Indices, Indices]:
    """The cells in range with 0 <= y <= x. The viewer's own comes first."""
    xs, ys = np.nonzero(np.tri(radius, dtype=bool))
    in_range = xs * xs + ys * ys < radius * radius
    return xs[in_range], ys[in_range]


def _blockers(xs: Indices, ys: Indices, radius: int) -> tuple[NDArray[np.int32], Indices]:
    """For each cell of the octant, a row of what can hide it; and the cells at whose far corner a line leaves.

    A blocker is a cell, numbered by its place in the octant, or one of those corners, numbered after the cells.
    """
    number = np.zeros((radius, radius), np.int32)
    number[xs, ys] = np.arange(len(xs))
    x = np.maximum(xs, 1).astype(np.int32)[:, None]
    y = ys.astype(np.int32)[:, None]
    column = np.arange(radius, dtype=np.int32)
    on_way = column < xs[:, None]

    # In each column on its way a line meets one cell, and then a second, or a corner, or nothing.
    leaving_row, past_corner = np.divmod((2 * column + 1) * y + x, 2 * x)
    entering_row = np.roll(leaving_row, 1, axis=1)
    entering_row[:, 0] = 0
    at_corner = on_way & (past_corner == 0)
    last_row = np.minimum(leaving_row - at_corner, radius - 1)
    first = np.where(on_way, number[column, entering_row], 0)
    second = np.where(on_way, number[column, last_row], 0)

    corners, corner_number = np.unique(second[at_corner], return_inverse=True)
    second[at_corner] = len(xs) + corner_number
    return np.stack([first, second], axis=2).reshape(len(xs), -1), corners.astype(np.intp)


def _joins(blockers: NDArray[Any]) -> list[tuple[Indices, Indices]]:
    """Steps that OR each row's blockers together. Each takes pairs from the results of the step before."""
    steps = []
    while blockers.shape[1] > 2:
        if blockers.shape[1] % 2:
            blockers = np.hstack([blockers, blockers[:, -1:]])
        base = int(blockers.max()) + 1
        keys = blockers[:, ::2].astype(np.intp) * base + blockers[:, 1::2]
        pairs = distinct(keys.ravel())  # This and a search are three times as fast as np.unique's inverse.
        steps.append(np.divmod(pairs, base))
        blockers = pairs.searchsorted(keys.T).T
    return [*steps, (blockers[:, 0].astype(np.intp), blockers[:, 1].astype(np.intp))]


shadows_for = lru_cache(maxsize=None)(Shadows)  # There are 32 sizes at most.
