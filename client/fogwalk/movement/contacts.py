"""Which units are near which."""

from typing import NamedTuple

import numpy as np

from fogwalk_format.grids import Grid

from ..fog.arrays import Indices
from ..world.bodies import Numbers, Points
from .units import Units

NOTICE = 1.3  # Units heed those that are within this many times as far as touching.
MOST = 10  # neighbours that a unit takes from each row of squares, however many are piled up there
TWIST = np.exp(0.05j)  # Everyone bears a little to one side, so that two who meet exactly head on get past.
GOLDEN_ANGLE = 2.399963


class Contacts(NamedTuple):
    """Pairs of units that are near each other."""

    first: Indices
    second: Indices
    normal: Points
    """From the first to the second."""
    distance: Numbers
    touching: Numbers
    """The distance at which they touch."""
    are_mates: Grid
    """Whether both have been sent to one goal. Otherwise they are strangers."""
    is_hosted: Grid
    """Whether the second is the first's host: a stranger who stands on its goal, as a leader or a quarry does."""

    def only(self, which: Grid) -> "Contacts":
        indices = np.flatnonzero(which)
        return Contacts._make(each.take(indices) for each in self)


def find_contacts(units: Units, dt: float) -> Contacts:
    """Those that will be near at the end of a step if they keep going, so that no two meet unawares."""
    strides: Points = units.velocity * complex(dt)
    first, second, touching = near_pairs(units.at + strides, units.radius)
    goals = np.where(units.is_sent, units.goal, np.nan)
    are_mates = goals.take(first) == goals.take(second)
    is_hosted = ~are_mates
    if is_hosted.any():
        reach = units.radius + np.abs(strides)  # A goal that follows a unit is up to a step behind it.
        is_swapped = np.abs(units.at.take(first) - goals.take(second)) < reach.take(first)
        first, second = np.where(is_swapped, second, first), np.where(is_swapped, first, second)
        is_hosted &= np.abs(units.at.take(second) - goals.take(first)) < reach.take(second)
    between = units.at.take(second) - units.at.take(first)
    distance = np.abs(between)
    if len(piled := np.flatnonzero(distance < 1e-6)):
        between[piled], distance[piled] = 1e-6 * np.exp(1j * GOLDEN_ANGLE * (first[piled] + 2 * second[piled])), 1e-6
    return Contacts(first, second, between * (1 / distance) * TWIST, distance, touching, are_mates, is_hosted)


def near_pairs(points: Points, radii: Numbers) -> tuple[Indices, Indices, Numbers]:
    """Each pair once, with the distance at which it touches."""
    first, second = _candidates(points, radii)
    between, touching = points.take(second) - points.take(first), radii.take(first) + radii.take(second)
    near = np.flatnonzero(between.real**2 + between.imag**2 < (NOTICE * touching) ** 2)
    return first.take(near), second.take(near), touching.take(near)


def _candidates(points: Points, radii: Numbers) -> tuple[Indices, Indices]:
    """Each pair that may be in contact, once. A few giants do not make the squares large for everyone else."""
    firsts, seconds, rest = [], [], np.arange(len(points))
    while len(rest):
        sizes = radii[rest]
        largest = sizes.max()
        is_large = sizes > largest / 2
        order, keys, stride = _squares(points[rest], 2 * NOTICE * largest)
        rest, is_large = rest[order], is_large[order]
        large = np.flatnonzero(is_large)
        ours = keys[large]
        # Forwards, each takes everyone in the rest of its row and in the next. Backwards, it takes only the smaller.
        spans = [(large + 1, keys.searchsorted(ours + 2), rest)]
        spans.append((keys.searchsorted(ours + (stride - 1)), keys.searchsorted(ours + (stride + 2)), rest))
        small, small_keys = rest[~is_large], keys[~is_large]
        if len(small):
            spans.append((small_keys.searchsorted(ours - 1), large - np.arange(len(large)), small))
            above = ours - stride
            spans.append((small_keys.searchsorted(above - 1), small_keys.searchsorted(above + 2), small))
        for starts, stops, others in spans:
            counts = np.minimum(stops - starts, int(MOST * (largest / sizes.min()) ** 2))
            ends = counts.cumsum()
            firsts.append(rest[large].repeat(counts))
            seconds.append(others.take(np.arange(ends[-1]) + (starts + counts - ends).repeat(counts)))
        rest = small
    return np.concatenate(firsts), np.concatenate(seconds)


def _squares(points: Points, side: float) -> tuple[Indices, Indices, int]:
    """Sort points by the square that each is in: their order, their squares' numbers, and the numbers in a row."""
    cols, rows = (((axis - axis.min()) / side).astype(np.intp) for axis in (points.real, points.imag))
    stride = int(cols.max()) + 3
    # With the index as part of each key, the quick sort gives the same order as a stable one.
    keys, order = np.divmod(np.sort((rows * stride + cols) * len(points) + np.arange(len(points))), len(points))
    return order, keys, stride


def dot(a: Points, b: Points) -> Numbers:
    return a.real * b.real + a.imag * b.imag
