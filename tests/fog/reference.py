"""Sight, written the obvious way: each wall in turn casts its shadow over the whole grid, in exact integers."""

from itertools import product

import numpy as np

STRAIGHT = [(0, 1), (1, 0), (0, -1), (-1, 0)]  # Clockwise from the right.


def is_beyond(offsets, obstacle):
    """Along one axis, whether each offset goes the obstacle's way, and at least as far."""
    return offsets * obstacle >= obstacle * obstacle


def shadow(down, right, y, x):
    """The cells whose lines pass through the inside of the one at (y, x): they have its corners on both sides."""
    crosses = 2 * abs(down * x - right * y) < abs(down) + abs(right)
    return crosses & is_beyond(down, y) & is_beyond(right, x) & ~((down == y) & (right == x))


def seams(walls):
    """The corners at which two walls touch, as doubled rows and columns, with the sign of the lines between them."""
    for row, col in walls:
        for step in (1, -1):
            if (row + 1, col + step) in walls:
                yield 2 * row + 1, 2 * col + step, -step


def flood(cells, start):
    reached, edge = {start}, [start]
    while edge:
        row, col = edge.pop()
        beside = {(row + down, col + right) for down, right in STRAIGHT} & cells - reached
        reached |= beside
        edge += beside
    return reached


def cells_of(grid):
    return set(map(tuple, np.argwhere(grid).tolist()))


def far_sides(opaque, viewer, facing):
    """The floor next to a viewer in a wall that is not joined to the floor which it faces."""
    floor = {cell for cell in cells_of(~opaque) if abs(cell[0] - viewer[0]) <= 1 >= abs(cell[1] - viewer[1])}
    first = round(facing / 90) % 4
    for down, right in STRAIGHT[first:] + STRAIGHT[:first]:
        if (way_out := (viewer[0] + down, viewer[1] + right)) in floor:
            return floor - flood(floor, way_out)
    return floor


def field_of_view(opaque, viewer, radius, *, light_walls=True, seal_corners=True, height=None, facing=0):
    rows, cols = np.ogrid[: opaque.shape[0], : opaque.shape[1]]
    down, right = rows - viewer[0], cols - viewer[1]
    higher = np.zeros_like(opaque) if height is None else height > height[viewer]
    blocks, unseeable = opaque | higher, higher & ~opaque
    if seal_corners and opaque[viewer]:
        for cell in far_sides(opaque, viewer, facing):
            blocks[cell] = unseeable[cell] = True
    blocks[viewer] = False

    walls = {(row - viewer[0], col - viewer[1]) for row, col in cells_of(blocks)}
    seen = np.ones_like(opaque)
    for y, x in walls:
        seen &= ~shadow(down, right, y, x)
    for y, x, slope in seams(walls) if seal_corners else ():
        if y * x * slope > 0:
            seen &= ~((down * x == right * y) & is_beyond(2 * down, y) & is_beyond(2 * right, x))
    if light_walls:
        floor = seen & ~blocks
        for back_down, back_right in product((0, 1), repeat=2):
            seen |= blocks & floor[rows - back_down * np.sign(down), cols - back_right * np.sign(right)]
    return seen & ~unseeable & (down**2 + right**2 < radius**2)


def hidden_by_brush(brush, viewer):
    hidden = brush.copy()
    for cell in flood(cells_of(brush), viewer) if brush[viewer] else ():
        hidden[cell] = False
    return hidden
