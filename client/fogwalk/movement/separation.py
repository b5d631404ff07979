"""Keeping units apart: whoever is behind gives way, and those that are too close are pushed off one another."""

import math
from typing import NamedTuple

import numpy as np

from fogwalk_format.grids import Grid

from ..fog.arrays import Indices
from ..world.bodies import Numbers, Points
from .contacts import NOTICE, Contacts, dot
from .units import Units

COMFORT = 1.1  # Units are pushed apart until they are this many times as far as touching.
STIFFNESS = 0.4  # of an overlap that one step undoes
DAMPING = 0.5  # of their closing in this step that counts as overlap already
AHEAD = 0.2  # the cosine of the angle within which a neighbour is in the way
SWERVE, WIDEST = 2, 2  # the tangent of a turn aside: for one neighbour that is close, and at most
TURNING, BRAKING, STARTING = 0.1, 0.03, 0.25  # seconds
SNUG, CRUSH = 1.05, 0.85  # of touching: a unit slows as it presses on another from the one, and halts at the other
GLANCE = 0.35  # the cosine of the angle beyond which one that is by a wall only brushes past
SPARE = 1  # radii nearer than the latecomer that a unit may stay
WANE = 0.1  # radii by which a nudge's limit falls at each unit, so that none goes round for ever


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
    first, second, normal, distance, touching, are_mates, is_hosted = contacts
    ours, theirs = moves.take(first), moves.take(second)
    is_first = np.where(dot(ours, theirs) < 0, left.take(first) > left.take(second), dot(ours + theirs, normal) > 0)
    is_first |= is_hosted
    behind, ahead = np.where(is_first, first, second), np.where(is_first, second, first)
    closeness = ((NOTICE - distance / touching) * (1 / (NOTICE - 1))).clip(0, 1)
    blocks = Blocks(behind, ahead, np.where(is_first, normal, -normal), distance - touching, closeness)
    # Nobody waits for a stranger who stands: it will step aside, or be shoved.
    cases = np.flatnonzero((are_mates | units.is_walking.take(ahead)) & (moves != 0).take(behind))
    return Blocks._make(each.take(cases) for each in blocks)


def give_way(units: Units, blocks: Blocks, moves: Points, dt: float) -> Points:
    """Turn each move aside from those in its way, and shorten it to the room that is left.

    A unit brakes at once, but turns and speeds up gradually. Otherwise a queue would shiver.
    """
    behind, ahead, normal, gap, closeness = blocks
    lengths = np.maximum(np.abs(moves), 1e-9)
    bearings = normal * (moves.conj() * (1 / lengths)).take(behind)  # As seen along the move.
    aside = np.bincount(behind, closeness * np.maximum(bearings.real, 0) * bearings.imag, len(moves))
    units.swerve += ((-SWERVE * aside).clip(-WIDEST, WIDEST) - units.swerve) * (1 - math.exp(-dt / TURNING))
    turns = (1 + 1j * units.swerve) / np.sqrt(1 + units.swerve**2)
    moves = moves * turns

    room = gap * (1 - math.exp(-dt / BRAKING)) + np.maximum(dot(units.velocity.take(ahead), normal), 0) * dt
    closing = dot(moves.take(behind), normal)
    limits = np.where(closing > AHEAD * lengths.take(behind), room / np.maximum(closing, 1e-9), 1)
    units.pace = np.minimum(units.pace + dt / STARTING, 1)
    np.minimum.at(units.pace, behind, np.maximum(limits, 0))
    return moves * units.pace


def ease_off(units: Units, contacts: Contacts, moves: Points) -> Numbers:
    """The share of each move that crushes nobody, whoever has right of way."""
    first, second, normal, distance, touching, *_ = contacts.only(contacts.distance < SNUG * contacts.touching)
    share = np.maximum((distance / touching - CRUSH) * (1 / (SNUG - CRUSH)), 0)
    shares = np.ones(len(moves))
    glancing = GLANCE * np.abs(moves) * units.ends_by_wall  # Or one that is wedged in a corner could not get out.
    for who, towards in (first, normal), (second, -normal):
        np.minimum.at(shares, who, np.where(dot(moves.take(who), towards) > glancing.take(who), share, 1))
    return shares


def make_way(units: Units, blocks: Blocks, moves: Points, left: Numbers, inwards: Points) -> Grid:
    """Have settled units move over for a latecomer, and say who has come up against one.

    The nudge passes from each to the next, as far as those that are no nearer the goal than the latecomer. So a
    crowd spreads all round its goal, and does not pile up on the side that it came from. No nudge
    goes `inwards`, so that those who are well in range fan out.
    """
    cases = np.flatnonzero(~units.is_walking.take(blocks.ahead))
    behind, ahead = blocks.behind.take(cases), blocks.ahead.take(cases)
    is_up_against = np.zeros(len(moves), bool)
    if not units.is_walking.take(behind).any():
        units.nudge[:] = units.nudge_limit[:] = 0
        return is_up_against
    limits = np.where(units.is_walking, left, units.nudge_limit) - WANE * units.radius
    nudges = np.zeros(len(moves), complex)
    normal = blocks.normal.take(cases)
    np.add.at(nudges, ahead, normal * np.maximum(dot(moves.take(behind), normal), 0))
    nudges -= inwards * np.maximum(dot(nudges, inwards), 0)
    units.nudge_limit[:] = 0
    np.maximum.at(units.nudge_limit, ahead, limits.take(behind))
    units.nudge = nudges * (left < units.nudge_limit - SPARE * units.radius) / np.maximum(np.abs(nudges), 1e-9)
    is_up_against[behind] = True
    return is_up_against


def is_hemmed_in(units: Units, contacts: Contacts, headings: Points, left: Numbers) -> Grid:
    """Whether each unit has another in front of it that has less far to go."""
    first, second, normal, *_ = contacts
    is_first = left.take(first) > left.take(second)
    behind, normal = np.where(is_first, first, second), np.where(is_first, normal, -normal)
    is_hemmed_in = np.zeros(len(headings), bool)
    is_hemmed_in[behind[dot(headings.take(behind), normal) > AHEAD]] = True
    return is_hemmed_in


def pushes(units: Units, contacts: Contacts, moves: Points) -> Points:
    """How far each is pushed as it moves. The larger of two gives less, and a host or one with no speed not at all."""
    first, second, normal, distance, touching, _, is_hosted = contacts
    distance = distance + DAMPING * dot(moves.take(second) - moves.take(first), normal)
    push = normal * (STIFFNESS * np.maximum(COMFORT * touching - distance, 0))
    is_fixed = units.speed == 0
    share = np.where(is_fixed.take(first), 1, units.radius.take(first) / touching)
    share[is_hosted | is_fixed.take(second)] = 0
    total = np.zeros(len(units), complex)
    np.add.at(total, second, push * share)
    np.add.at(total, first, push * (share - 1))
    total[is_fixed] = 0
    return total
