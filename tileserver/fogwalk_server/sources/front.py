"""front.png: what one can walk behind in a flat painting.

The mask is held as runs of marked pixels down its columns, so the cost follows its outlines and not its area.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Point, Rect, Tiling
from fogwalk_format.grids import Grid, groups
from fogwalk_format.occluders import BASE_STEP
from fogwalk_format.records import MAX_OCCLUDERS

from .masks import read_bits
from .settings import Settings
from .source import Part

MAX_RUNS = 5_000_000
SPECK = 8  # px; a part that is smaller both ways is a stray mark
PIECE = 1024  # px; a longer part is cut at multiples of this
OVERLAP = 64  # px of foot line that a piece has beyond its sides, so that its light meets its neighbour's
OVERHANG = 24  # px; where a part's lower edge steps up by more, it has left the ground
SLACK = 10  # px by which a base may miss the wall that was marked for it
YARD = 32  # px of open ground, each way, that set a far wall apart from a near one that it joins

Numbers = NDArray[np.intp]


class _Runs(NamedTuple):
    """In the mask's pixels, column by column and from the top down."""

    xs: Numbers
    tops: Numbers
    bottoms: Numbers

    def only(self, chosen: Grid | Numbers | slice) -> "_Runs":
        return _Runs(self.xs[chosen], self.tops[chosen], self.bottoms[chosen])


def read_front(path: Path, settings: Settings, cells: Tiling, walls: Grid) -> Iterator[Part]:
    bits, pixel = read_bits(path, "front", settings, cells)
    front, runs = _Front(cells, walls, pixel), _runs(bits, path)
    parts = _parts(runs, np.zeros(len(runs.xs), bool))
    kept = ~front.is_speck(runs, parts)
    runs, parts = runs.only(kept), parts[kept]
    parts = _parts(runs, front.is_far_wall(runs, parts))

    order = parts.argsort(kind="stable")
    edges = np.flatnonzero(np.diff(parts[order], prepend=-1, append=-1)).tolist()
    if len(edges) - 1 > MAX_OCCLUDERS:
        raise BuildError(f"{path} has {len(edges) - 1:,} separate parts, and the limit is {MAX_OCCLUDERS:,}")
    for start, stop in pairwise(edges):
        yield from front.pieces(runs.only(order[start:stop]))


def _runs(bits: NDArray[np.uint8], path: Path) -> _Runs:
    changes = np.pad(bits, ((0, 1), (0, 0)))
    changes[1:] ^= bits
    if np.bitwise_count(changes).sum() > 2 * MAX_RUNS:
        raise BuildError(f"{path} is too intricate: it has over {MAX_RUNS:,} px of lower edges; mark solid shapes")
    ys, columns = changes.nonzero()
    changed, places = np.unpackbits(changes[ys, columns][:, None], axis=1).nonzero()
    xs, ys = 8 * columns[changed] + places, ys[changed]
    order = xs.argsort(kind="stable")
    return _Runs(xs[order[::2]], ys[order[::2]], ys[order[1::2]])


def _parts(runs: _Runs, kinds: Grid) -> Numbers:
    """A number for each run, shared by those of one kind that are joined by their sides."""
    tops, bottoms = (runs.xs << 20) + runs.tops, (runs.xs << 20) + runs.bottoms
    # Of two runs that touch, one has its top beside the other.
    links = []
    for side in (-(1 << 20), 1 << 20):
        beside = tops.searchsorted(tops + side, "right") - 1
        touching = np.flatnonzero((beside >= 0) & (bottoms[beside] > tops + side) & (kinds[beside] == kinds))
        links.append((touching, beside[touching]))
    return groups(len(tops), *np.hstack(links)).astype(np.intp)


def _extents(lows: Numbers, highs: Numbers, parts: Numbers) -> Numbers:
    """For each run, how far its whole part reaches."""
    least, most = lows.copy(), highs.copy()  # A part's number is that of one of its runs.
    np.minimum.at(least, parts, lows)
    np.maximum.at(most, parts, highs)
    return (most - least)[parts]


class _Front:
    def __init__(self, cells: Tiling, walls: Grid, pixel: Point) -> None:
        """`pixel` is how many map px one of the mask's covers."""
        self._cells, self._walls = cells, walls
        self._across, self._down = pixel

    def is_speck(self, runs: _Runs, parts: Numbers) -> Grid:
        widths, heights = _extents(runs.xs, runs.xs + 1, parts), _extents(runs.tops, runs.bottoms, parts)
        return (widths * self._across < SPECK) & (heights * self._down < SPECK)

    def is_far_wall(self, runs: _Runs, parts: Numbers) -> Grid:
        """Whether each run stands on a wall, with open ground between it and more of its part, as round a yard."""
        order = parts.argsort(kind="stable")
        upper, lower = runs.only(order[:-1]), runs.only(order[1:])
        is_above = (np.diff(parts[order]) == 0) & (upper.xs == lower.xs)
        is_apart = (lower.tops - upper.bottoms) * self._down >= YARD
        is_open = ~self._is_wall(upper.xs, (upper.bottoms + lower.tops) / 2)
        is_far = np.zeros(len(parts), bool)
        is_far[order[:-1]] = is_above & is_apart & is_open & self._stands(upper.xs, upper.bottoms)
        return is_far & (_extents(runs.xs, runs.xs + 1, _parts(runs, is_far)) * self._across >= YARD)

    def pieces(self, runs: _Runs) -> Iterator[Part]:
        left, right = round(runs.xs[0] * self._across), round((runs.xs[-1] + 1) * self._across)
        top, bottom = round(runs.tops.min() * self._down), round(runs.bottoms.max() * self._down)
        whole = Rect(left, top, right - left, bottom - top).clipped(self._cells.bounds)
        if not whole.area:
            return
        is_cut, squares = max(whole[2:]) > PIECE, Tiling(self._cells.size, (PIECE, PIECE))
        areas = [squares.rect(square).clipped(whole) for square in squares.under(whole).cells()] if is_cut else [whole]
        line, overlap = self._foot_line(runs), OVERLAP if is_cut else 0
        for area in areas:
            shape = self._shape(runs, area)
            if box := shape.getbbox():
                x, y = int(area.x) + box[0], int(area.y) + box[1]
                xs = np.arange(x - overlap, area.x + box[2] + overlap + BASE_STEP, BASE_STEP, dtype=int)
                ys = np.rint(np.interp(xs, *line)).astype(int)
                yield Part((x, y), shape.crop(box), tuple(zip(xs.tolist(), ys.tolist(), strict=True)), is_cut)

    def _foot_line(self, runs: _Runs) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The xs and ys of a part's lower edge, without the crowns, eaves and arches that are off the ground."""
        firsts = np.flatnonzero(np.diff(runs.xs, prepend=-1))
        xs, bottoms = runs.xs[firsts], np.maximum.reduceat(runs.bottoms, firsts)
        steps = np.diff(bottoms)
        is_jump = np.abs(steps) > max(OVERHANG / self._down, 2)
        stretches = np.concatenate([[0], is_jump.cumsum()])
        is_raised = np.zeros(len(xs), bool)
        is_raised[np.arange(is_jump.sum()) + (steps[is_jump] < 0)] = True
        grounded = ~is_raised[stretches] | self._stands(xs, bottoms)
        return (xs[grounded] + 0.5) * self._across, bottoms[grounded] * self._down

    def _shape(self, runs: _Runs, area: Rect) -> Image.Image:
        """A part's pixels in an area of the map."""
        left, right = area.x / self._across, area.right / self._across
        top, bottom = area.y / self._down, area.bottom / self._down
        x, y = int(left) - 1, int(top) - 1  # With a margin, for resizing to read.
        width, height = math.ceil(right) + 1 - x, math.ceil(bottom) + 1 - y
        xs, tops, bottoms = runs.only(slice(*runs.xs.searchsorted([x, x + width])))
        changes = np.zeros((height + 1, width), np.int8)
        np.add.at(changes, ((tops - y).clip(0, height), xs - x), 1)
        np.add.at(changes, ((bottoms - y).clip(0, height), xs - x), -1)
        marks = Image.fromarray(changes.cumsum(axis=0, dtype=np.int8).view(np.uint8) * np.uint8(255))
        size, box = (int(area.width), int(area.height)), (left - x, top - y, right - x, bottom - y)
        return marks.resize(size, Image.Resampling.BILINEAR, box).convert("1", dither=Image.Dither.NONE)

    def _stands(self, xs: Numbers, bottoms: Numbers) -> Grid:
        return self._is_wall(xs, bottoms - 0.5) | self._is_wall(xs, bottoms - SLACK / self._down)

    def _is_wall(self, xs: Numbers, ys: NDArray[np.floating]) -> Grid:
        cell, (rows, cols) = self._cells.tile[0], self._walls.shape
        row, col = (ys * self._down // cell).astype(int), ((xs + 0.5) * self._across // cell).astype(int)
        is_wall: Grid = self._walls[row.clip(0, rows - 1), col.clip(0, cols - 1)]
        return is_wall
