"""The rule of sight, tabulated for one radius and applied to many viewers at once.

A cell is hidden if the line to its centre passes through the inside of another opaque cell. That is an
OR over the line's cells, and neighbouring lines share most of theirs. So the table joins blockers in
pairs, and pairs of pairs, keeping each distinct pair once. It covers one octant and serves all eight.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bits import WIDTH, Indices


class Shadows:
    """Its squares are `side` cells across, with the viewer in the middle, and `words` words to a row."""

    def __init__(self, radius: int) -> None:
        self.reach = reach = radius - 1
        self.side = side = 2 * reach + 1
        self.words = -(-side // WIDTH)
        word, row, bit = np.ogrid[: self.words, :side, :WIDTH]
        self.down, self.right = np.broadcast_arrays(row - reach, word * WIDTH + bit - reach)
        """Each cell's offset from the viewer, as [word, row, bit]."""

        xs, ys = np.nonzero(np.tri(radius, dtype=bool))
        xs, ys = xs[in_range := xs * xs + ys * ys < radius * radius], ys[in_range]
        number = np.zeros((radius, radius), np.int32)
        number[xs, ys] = np.arange(len(xs))
        self._octants = self._in_octants(xs, ys)
        self._unfolded = np.zeros(self.down.size, np.intp)
        self._unfolded[self._octants.ravel()] = np.arange(self._octants.size)
        self._own_cell = self._octants[0, 0]

        # In each column on its way a line meets one cell, and then a second, or a corner, or nothing.
        x, y = np.maximum(xs, 1).astype(np.int32)[:, None], ys.astype(np.int32)[:, None]
        column = np.arange(radius, dtype=np.int32)
        on_way = column < xs[:, None]
        leaving, past_corner = np.divmod((2 * column + 1) * y + x, 2 * x)
        entering = np.roll(leaving, 1, axis=1) * (column > 0)
        at_corner = on_way & (past_corner == 0)
        first = number[column, entering] * on_way
        second = number[column, np.minimum(leaving - at_corner, reach)] * on_way
        corners, corner_number = np.unique(second[at_corner], return_inverse=True)
        self._corner_sides = (
            self._in_octants(xs[corners] + 1, ys[corners]),
            self._in_octants(xs[corners], ys[corners] + 1),
        )
        second[at_corner] = len(xs) + corner_number
        self._joins = _joins(np.stack([first, second], axis=2).reshape(len(xs), -1))

        # The three neighbours on the viewer's side of a cell.
        down, right = (offsets.transpose(2, 0, 1).ravel() for offsets in (self.down, self.right))
        back_down, back_right = down - np.sign(down), right - np.sign(right)
        self._nearer = [
            self._place(*cell) for cell in ((back_down, right), (down, back_right), (back_down, back_right))
        ]

    def seen(self, opaque: NDArray[Any], *, light_walls: bool, seal_corners: bool) -> NDArray[Any]:
        """From planes of what is opaque, planes of what is in line of sight. Those out of range mean nothing."""
        opaque[self._own_cell] = 0  # This also makes blocker 0, which pads the table, harmless.
        one_side, other_side = (opaque.take(side, axis=0) for side in self._corner_sides)
        hidden = np.concatenate(
            [opaque.take(self._octants, axis=0), one_side & other_side if seal_corners else one_side & 0]
        )
        for left, right in self._joins:
            joined = hidden.take(left, axis=0)
            joined |= hidden.take(right, axis=0)
            hidden = joined
        seen: NDArray[Any] = ~hidden.reshape(-1, opaque.shape[1]).take(self._unfolded, axis=0)
        if light_walls:
            floor = seen & ~opaque
            lit = floor.take(self._nearer[0], axis=0)
            lit |= floor.take(self._nearer[1], axis=0)
            lit |= floor.take(self._nearer[2], axis=0)
            lit &= opaque
            seen |= lit
        return seen

    def _place(self, down: Indices, right: Indices) -> Indices:
        word, bit = np.divmod(right + self.reach, WIDTH)
        place: Indices = (bit * self.words + word) * self.side + down + self.reach
        return place

    def _in_octants(self, xs: Indices, ys: Indices) -> Indices:
        turns = [(a * down, b * right) for down, right in ((ys, xs), (xs, ys)) for a in (1, -1) for b in (1, -1)]
        return np.stack([self._place(*turn) for turn in turns], axis=1)


def _joins(blockers: NDArray[Any]) -> list[tuple[Indices, Indices]]:
    """Steps that OR each row's blockers together. Each takes pairs from the results of the step before."""
    steps = []
    while blockers.shape[1] > 2:
        if blockers.shape[1] % 2:
            blockers = np.hstack([blockers, blockers[:, -1:]])
        base = int(blockers.max()) + 1
        keys = blockers[:, ::2].astype(np.intp) * base + blockers[:, 1::2]
        ordered = np.sort(keys, axis=None)  # This and a search are three times as fast as np.unique's inverse.
        pairs = ordered[np.diff(ordered, prepend=-1) > 0]
        steps.append(np.divmod(pairs, base))
        blockers = pairs.searchsorted(keys.T).T
    return [*steps, (blockers[:, 0].astype(np.intp), blockers[:, 1].astype(np.intp))]


shadows_for = lru_cache(maxsize=None)(Shadows)  # There are 32 sizes at most.
