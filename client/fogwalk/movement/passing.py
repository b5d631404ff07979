"""Getting past strangers, who are units with another goal or with none.

Two that meet both turn to their right, and those behind follow suit, so crowds pass as wholes or in two lanes.

    > > > < < <                < < <
    > > > < < <    becomes     < < <
                                 > > >
                                 > > >

With no room for that, one side backs out. One that stands steps aside, unless it is the other's host.
"""

import math
from typing import NamedTuple

import numpy as np

from fogwalk_format.grids import Grid

from ..fog.arrays import Indices
from ..world.bodies import Numbers, Points
from .contacts import Contacts, dot
from .units import Units

CROSSING, HEAD_ON = 0.3, -0.5  # cosines between headings below which two meet: in the open, and by a wall
IN_FRONT = 0.5  # the cosine of the angle within which another is in front
KEEP_RIGHT = np.exp(0.5j)  # One who is well to the right already is passed on that side.
DODGE, RETREAT = 1.4, math.pi  # radians to the right
TURNING_AWAY, TURNING_BACK = 20, 10  # radians a second
FOLLOWING = 0.98  # of a turn that the one behind takes on
RELAY = 0.9  # of a step aside that is passed on to the next in the way
LEAST_STEP = 0.05  # of its speed
HELD_UP = 0.25  # of its speed
PATIENCE, GRACE = 2, 0.2  # seconds of being held up after which a unit slips through, and that it may add to those
FORGETTING = 0.2  # seconds a second


class _Meetings(NamedTuple):
    """Each contact twice: as either unit sees the other."""

    one: Indices
    other: Indices
    normal: Points
    heading: Points
    """The one's, or 0 if it stands."""
    bearing: Points
    """The normal, as seen along that."""
    is_mate: Grid
    is_host: Grid
    """Whether the other is the one's host."""


def slip_through(units: Units, contacts: Contacts, headings: Points, dt: float) -> Contacts:
    """The contacts that count. As a last resort, one whom strangers have long held up by a wall ignores them."""
    first, second, *_, are_mates, is_hosted = contacts
    units.delay = np.maximum(units.delay - FORGETTING * dt, 0)
    if are_mates.all():
        return contacts
    headings = headings * units.is_walking
    are_at_odds = ~are_mates & (dot(headings.take(first), headings.take(second)) <= 0)
    is_tight = are_at_odds & (units.ends_by_wall.take(first) | units.ends_by_wall.take(second))
    is_opposed = np.zeros(len(units), bool)
    is_opposed[first[is_tight & ~is_hosted]] = is_opposed[second[is_tight]] = True
    is_slipping = units.is_walking & (units.delay > PATIENCE)
    is_stuck = units.is_walking & (dot(units.velocity, headings) < HELD_UP * units.speed)
    units.delay = np.minimum(units.delay + dt * (is_opposed & (is_stuck | is_slipping)), PATIENCE + GRACE)
    is_ignored = are_at_odds & ((is_slipping.take(first) & ~is_hosted) | is_slipping.take(second))
    return contacts.only(~is_ignored)


def get_past(units: Units, contacts: Contacts, headings: Points, left: Numbers, dt: float) -> Points:
    """Each walker's heading, once it has turned. This also sets where the others step, and who has a host."""
    first, second, normal, _, _, are_mates, is_hosted = contacts
    units.host[:] = 0
    if are_mates.all() and not (units.dodge.any() or units.aside.any()):
        return headings
    units.host[first[is_hosted]] = units.radius.take(second[is_hosted])

    headings = headings * units.is_walking
    one, other = np.concatenate([first, second]), np.concatenate([second, first])
    normal, heading = np.concatenate([normal, -normal]), headings.take(one)
    is_mate, is_host = np.concatenate([are_mates, are_mates]), np.concatenate([is_hosted, np.zeros_like(is_hosted)])
    meetings = _Meetings(one, other, normal, heading, normal * heading.conj(), is_mate, is_host)
    _step_aside(units, meetings, left)
    _dodge(units, meetings, headings, left, dt)
    turned: Points = headings * np.exp(1j * units.dodge)
    return turned


def is_passed_by(units: Units, contacts: Contacts) -> Grid:
    """Whether each unit has a stranger walking by. Those who gather round it are not."""
    first, second, *_, are_mates, is_hosted = contacts
    is_passed = np.zeros(len(units), bool)
    if not are_mates.all():
        is_passed[first[~are_mates & units.is_walking.take(second)]] = True
        is_passed[second[~(are_mates | is_hosted) & units.is_walking.take(first)]] = True
    return is_passed


def _dodge(units: Units, meetings: _Meetings, headings: Points, left: Numbers, dt: float) -> None:
    """One that is by a wall cannot turn, and so has right of way. Of two that are, it is the one nearer its goal."""
    one, other, _, heading, bearing, is_mate, is_host = meetings
    alignment = dot(heading, headings.take(other))
    is_passer = units.is_walking.take(other) & ~(is_mate | is_host)
    is_by_wall, is_other_by_wall = units.ends_by_wall.take(one), units.ends_by_wall.take(other)
    is_against = alignment < np.where(is_by_wall | is_other_by_wall, HEAD_ON, CROSSING)
    meets = is_passer & is_against & ((bearing * KEEP_RIGHT).real > IN_FRONT)
    follows = (alignment > 0) & (bearing.real > IN_FRONT)
    yields = is_other_by_wall & (~is_by_wall | (left.take(one) > left.take(other)))
    turns = np.where(meets, np.where(yields, RETREAT, DODGE), follows * FOLLOWING * units.dodge.take(other))
    wanted = np.zeros(len(units))
    np.maximum.at(wanted, one, turns)
    wanted[units.delay > PATIENCE] = 0
    units.dodge = wanted.clip(units.dodge - TURNING_BACK * dt, units.dodge + TURNING_AWAY * dt)


def _step_aside(units: Units, meetings: _Meetings, left: Numbers) -> None:
    one, other, normal, heading, bearing, is_mate, is_host = meetings
    must_pass = ~is_mate & (left.take(one) > np.abs(units.at.take(other) - units.at.take(one)))
    asked = 1j * heading * np.copysign(np.maximum(bearing.real, 0) * must_pass, bearing.imag)
    aside = units.aside.take(one)
    relayed = aside * (RELAY * np.maximum(dot(aside, normal), 0) / np.maximum(np.abs(aside), 1e-9))
    steps = np.zeros(len(units), complex)
    np.add.at(steps, other, (asked + relayed) * ~is_host)
    lengths = np.abs(steps)
    units.aside = steps * (((lengths > LEAST_STEP) & ~units.is_walking) / np.maximum(lengths, 1))
