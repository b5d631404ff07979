"""Sight, written the slow and obvious way."""

from fractions import Fraction
from itertools import product

import numpy as np

HALF = Fraction(1, 2)


def passes_inside(start, end, cell):
    low, high = Fraction(0), Fraction(1)
    for a, b, centre in zip(start, end, cell, strict=True):
        if a == b:
            if a != centre:
                return False
        else:
            enter, leave = sorted([(centre - HALF - a) / (b - a), (centre + HALF - a) / (b - a)])
            low, high = max(low, enter), min(high, leave)
    return low < high


def squeezes(start, end, walls):
    """Whether the line runs through a corner at which two walls touch, one on each side of it."""
    down, right = end[0] - start[0], end[1] - start[1]
    step = (1 if down > 0 else -1), (1 if right > 0 else -1)
    for row, col in product(range(start[0], end[0], step[0]), range(start[1], end[1], step[1])):
        on_line = (row + step[0] * HALF - start[0]) * right == (col + step[1] * HALF - start[1]) * down
        if on_line and {(row + step[0], col), (row, col + step[1])} <= walls:
            return True
    return False


def field_of_view(opaque, viewer, radius, seal_corners=False):
    walls = set(map(tuple, np.argwhere(opaque).tolist())) - {viewer}
    visible = np.zeros(opaque.shape, bool)
    for cell in np.ndindex(opaque.shape):
        if (cell[0] - viewer[0]) ** 2 + (cell[1] - viewer[1]) ** 2 < radius**2:
            between = product(*(range(min(pair), max(pair) + 1) for pair in zip(viewer, cell, strict=True)))
            blocked = any(passes_inside(viewer, cell, wall) for wall in walls.intersection(between) - {cell})
            visible[cell] = not blocked and not (seal_corners and squeezes(viewer, cell, walls))
    return visible
