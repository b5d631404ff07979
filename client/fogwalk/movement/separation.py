"""Keeping units apart: whoever is behind gives way, and those that are too close are pushed off one another."""

import math
from typing import NamedTuple

import numpy as np

from fogwalk_format.grids import Grid

from ..fog.arrays import Indices
from ..world.bodies import Numbers, Points
from .units import Units

COMFORT = 1.1  # Units are pushed apart until they are this many times as far as touching.
NOTICE = 1.3  # And they heed those that are within this many.
MOST = 10  # neighbours that a unit takes from each row of squares, however many are piled up there
STIFFNESS = 0.4  # of an overlap that one step undoes
AHEAD = 0.2  # the cosine of the angle within which a neighbour is in the way
SWERVE, WIDEST = 2, 2  # the tangent of a turn aside: for one neighbour that is close, and at most
TURNING, BRAKING, STARTING = 0.1, 0.03, 0.25  # seconds
BARGING = 0.7  # of its speed that a unit keeps as it pushes past one who yields
SPARE = 1  # radii nearer than the latecomer that a unit may stay
WANE = 0.1  # radii by which a nudge's limit falls at each unit, so that none goes round for ever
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


def find_contacts(points: Points, radii: Numbers) -> Contacts:
    first, second = _candidates(points, radii)
    between, touching = points.take(second) - points.take(first), radii.take(first) + radii.take(second)
    squares = between.real**2 + between.imag**2
    near = np.flatnonzero(squares < (NOTICE * touching) ** 2)
    first, second, between, distance = first[near], second[near], between[near], np.sqrt(squares[near])
    if len(piled := np.flatnonzero(distance < 1e-6)):
        between[piled], distance[piled] = 1e-6 * np.exp(1j * GOLDEN_ANGLE * (first[piled] + 2 * second[piled])), 1e-6
    return Contacts(first, second, between * (1 / distance) * TWIST, distance, touching[near])


class Blocks(NamedTuple):
    """Pairs in which one unit is in the way of another."""

    behind: Indices
    ahead: Indices
    normal: Points
    gap: Numbers
    closeness: Numbers
    """From 0, where they come to notice each other, to 1 where they touch."""


def find_blocks(units: Units, contacts: Contacts, moves: Points, left: Numbers) -> Blocks:
    """Of two that go the same way, the one behind yields. Of two that meet, it is the one with farther to go."""
    first, second, normal, distance, touching = contacts
    ours, theirs = moves.take(first), moves.take(second)
    is_first = np.where(_dot(ours, theirs) < 0, left.take(first) > left.take(second), _dot(ours + theirs, normal) > 0)
    behind, ahead = np.where(is_first, first, second), np.where(is_first, second, first)
    # One that has no goal, or has settled at another, is simply shoved aside.
    is_mate = units.is_sent.take(ahead) & (units.goal.take(ahead) == units.goal.take(behind))
    closeness = np.minimum((NOTICE - distance / touching) * (1 / (NOTICE - 1)), 1)
    blocks = Blocks(behind, ahead, np.where(is_first, normal, -normal), distance - touching, closeness)
    cases = np.flatnonzero((is_mate | units.is_walking.take(ahead)) & (moves != 0).take(behind))
    return Blocks._make(each.take(cases) for each in blocks)


def give_way(units: Units, blocks: Blocks, moves: Points, dt: float) -> Points:
    """Turn each move aside from those in its way, and shorten it to the room that is left.

    A unit brakes at once, but turns and speeds up gradually. Otherwise a queue would shiver.
    """
    behind, ahead, normal, gap, closeness = blocks
    lengths = np.maximum(np.abs(moves), 1e-9)
    bearings = normal * (moves.conj() * (1 / lengths)).take(behind)  # As seen along the move.
    aside = np.bincount(behind, closeness * np.maximum(bearings.real, 0) * bearings.imag, len(moves))
    units.swerve += (np.clip(-SWERVE * aside, -WIDEST, WIDEST) - units.swerve) * (1 - math.exp(-dt / TURNING))
    turns = (1 + 1j * units.swerve) / np.sqrt(1 + units.swerve**2)
    moves = moves * turns

    room = gap * (1 - math.exp(-dt / BRAKING)) + np.maximum(_dot(units.velocity.take(ahead), normal), 0) * dt
    closing = _dot(moves.take(behind), normal)
    limits = np.where(closing > AHEAD * lengths.take(behind), room / np.maximum(closing, 1e-9), 1)
    units.pace = np.minimum(units.pace + dt / STARTING, 1)
    np.minimum.at(units.pace, behind, np.maximum(limits, 0))
    head_on = np.flatnonzero(_dot(moves.take(ahead), normal) < -AHEAD * lengths.take(ahead))
    np.minimum.at(units.pace, ahead.take(head_on), 1 - (1 - BARGING) * closeness.take(head_on))
    return moves * units.pace


def make_way(units: Units, blocks: Blocks, moves: Points, left: Numbers) -> Grid:
    """Have settled units move over for a latecomer, and say who has come up against one.

    The nudge passes from each to the next, as far as those that are no nearer the goal than the latecomer. So a
    crowd spreads all round its goal, and does not pile up on the side that it came from.
    """
    cases = np.flatnonzero(~units.is_walking.take(blocks.ahead))
    if not units.is_walking.take(blocks.behind.take(cases)).any():
        cases = cases[:0]
    behind, ahead = blocks.behind.take(cases), blocks.ahead.take(cases)
    limits = np.where(units.is_walking, left, units.nudge_limit) - WANE * units.radius
    nudges = np.zeros(len(moves), complex)
    normal = blocks.normal.take(cases)
    np.add.at(nudges, ahead, normal * np.maximum(_dot(moves.take(behind), normal), 0))
    units.nudge_limit[:] = 0
    np.maximum.at(units.nudge_limit, ahead, limits.take(behind))
    units.nudge = nudges * (left < units.nudge_limit - SPARE * units.radius) / np.maximum(np.abs(nudges), 1e-9)
    is_up_against = np.zeros(len(moves), bool)
    is_up_against[behind] = True
    return is_up_against


def is_hemmed_in(contacts: Contacts, headings: Points, left: Numbers) -> Grid:
    """Whether each unit has another in front of it that has less far to go."""
    first, second, normal, *_ = contacts
    is_first = left.take(first) > left.take(second)
    behind, normal = np.where(is_first, first, second), np.where(is_first, normal, -normal)
    is_hemmed_in = np.zeros(len(headings), bool)
    is_hemmed_in[behind[_dot(headings.take(behind), normal) > AHEAD]] = True
    return is_hemmed_in


def pushes(contacts: Contacts, radii: Numbers) -> Points:
    """How far each unit is pushed. The larger of two moves less."""
    first, second, normal, distance, touching = contacts
    push = normal * (STIFFNESS * np.maximum(COMFORT * touching - distance, 0))
    share = radii.take(first) / touching
    total = np.zeros(len(radii), complex)
    np.add.at(total, second, push * share)
    np.add.at(total, first, push * (share - 1))
    return total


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
    cols, rows = (points.real / side).astype(np.intp), (points.imag / side).astype(np.intp)
    stride = int(cols.max()) + 3
    # With the index as part of each key, the quick sort gives the same order as a stable one.
    keys, order = np.divmod(np.sort((rows * stride + cols) * len(points) + np.arange(len(points))), len(points))
    return order, keys, stride


def _dot(a: Points, b: Points) -> Numbers:
    return a.real * b.real + a.imag * b.imag
