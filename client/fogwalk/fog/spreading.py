"""Spread marks over a grid. Each bit of a byte is a mark of its own."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

EXPLORED, VISIBLE = np.uint8(1), np.uint8(2)
BOTH = EXPLORED | VISIBLE
Flags = NDArray[np.uint8]

Marks = TypeVar("Marks", bound=NDArray[Any])


def where(marked: NDArray[np.bool_], value: int | np.uint8) -> Flags:
    """The value where marked, and 0 elsewhere. It is several times as fast as multiplying the bools."""
    return marked.view(np.uint8) * np.uint8(value)


def widened(marks: Marks, *, corners: bool = True) -> Marks:
    """With the four neighbours of each mark, or all eight."""
    wider = marks.copy()
    wider[1:] |= marks[:-1]
    wider[:-1] |= marks[1:]
    column = wider.copy() if corners else marks
    # Whole rows run on into each other, which is far quicker, so the ends must be put right.
    cells, beside = wider.ravel(), column.ravel()
    first = wider[:, 0].copy()
    cells[1:] |= beside[:-1]
    wider[:, 0], last = first, wider[:, -1].copy()
    cells[:-1] |= beside[1:]
    wider[:, -1] = last
    return wider


def flooded(marks: Marks, through: NDArray[Any], steps: int) -> Marks:
    """Squares and crosses in turn spread in a rough circle."""
    for step in range(steps):
        marks = marks | widened(marks, corners=step % 2 == 0) & through
    return marks


def nooks(marks: Marks, shore: Marks, depth: int) -> Marks:
    """The patches of marks that lie wholly within so many steps of a shore, and the long thin ends of others."""
    deep = marks & ~_crept(shore, marks, depth)
    found: Marks = marks & ~_crept(deep, marks, 3 * depth)
    return found


def _crept(marks: NDArray[Any], through: NDArray[Any], steps: int) -> NDArray[Any]:
    """As `flooded`, but never between cells that only touch at a corner."""
    for _ in range(steps):
        marks = marks | widened(marks, corners=False) & through
    return marks


def thick(marks: Marks, side: int) -> Marks:
    """The marks that lie in some square of this side that is all marked."""
    found = marks.copy()
    found.fill(0)
    if min(marks.shape) >= side:
        corners = ~_any_within(_any_within(~marks, side).T, side)
        found[:] = _spread_back(_spread_back(corners, side).T, side)
    return found


def flanked(marks: Marks) -> Marks:
    """The cells that have a mark on both of two opposite sides."""
    found = marks.copy()
    found.fill(0)
    found[1:-1] = marks[:-2] & marks[2:]
    found[:, 1:-1] |= marks[:, :-2] & marks[:, 2:]
    return found


def doorways(marks: Marks, size: int) -> Marks:
    """Gaps of up to this width in a row of marks, as far down as that from marks above."""
    beside = np.pad(marks.T, ((size, size), (0, 0)))
    in_gap = ~_any_within(~_any_within(beside, size + 1), size + 1).T
    found: Marks = in_gap & _any_within(np.pad(marks, ((size, 0), (0, 0))), size + 1)
    return found


def specks(marks: Marks, size: int) -> Marks:
    """The marks that some square of this side holds, with no mark on the ring of cells round it."""
    ring = size + 2
    found = marks.copy()
    found.fill(0)
    if size and min(marks.shape) >= ring:
        across, down = _any_within(marks.T, ring).T, _any_within(marks, ring)
        broken = across[: 1 - ring] | across[ring - 1 :] | down[:, : 1 - ring] | down[:, ring - 1 :]
        found[size:-1, size:-1] = ~broken  # At each square's bottom right corner, to be spread up and left.
        found[: 1 - size or None, : 1 - size or None] = _any_within(_any_within(found, size).T, size).T
    found &= marks
    return found


def _any_within(marks: NDArray[Any], length: int) -> NDArray[Any]:
    """Each row ORed with those below it, `length` in all. The result has `length - 1` rows fewer."""
    covered = 1
    while covered < length:
        step = min(covered, length - covered)
        marks = marks[:-step] | marks[step:]
        covered += step
    return marks


def _spread_back(marks: NDArray[Any], length: int) -> NDArray[Any]:
    """Each row ORed with those above it, `length` in all. The result has `length - 1` rows more."""
    return _any_within(np.pad(marks, ((length - 1, length - 1), (0, 0))), length)
