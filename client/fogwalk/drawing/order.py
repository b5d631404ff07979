"""In what order to draw actors and occluders, and who is hidden by what."""

from typing import NamedTuple

import numpy as np

from fogwalk_format.geometry import Rect

from .arrays import Boxes, Indices, clipped, neighbours
from .outlines import SOLID
from .stage import Stage

SQUARE = 64  # px; an actor is compared only with the quads that share a square with it
NUDGE = 1e-3  # px


class Order(NamedTuple):
    quads: Indices
    actors: Indices
    """Both from back to front."""
    turns: Indices
    """For each actor in that order, how many quads are drawn before it."""
    hiding: Indices
    hidden: Indices
    """Pairs of an occluder and an actor that is behind its opaque pixels."""


def reach_of(bodies: Boxes) -> Boxes:
    """Where actors may draw, since a sprite is often larger than its body."""
    width, height = bodies[2:] - bodies[:2]
    reach: Boxes = bodies + np.array([-width, -height, width, height / 2])
    return reach


def arrange(stage: Stage, quads: Indices, bodies: Boxes, view: Rect) -> Order:
    """Actors wait for as long as no quad has to cover them, so that the quads go in few batches."""
    quad, actor = neighbours(stage.quads.boxes[:, quads], clipped(reach_of(bodies), view), SQUARE << stage.level)
    owner = stage.quads.owners[quads[quad]]
    depths, feet = stage.quads.feet[quads], bodies[3].copy()
    is_behind = feet[actor] < stage.foot_at(owner, (bodies[0, actor] + bodies[2, actor]) / 2)
    cover, covered = quad[is_behind], actor[is_behind]
    backdrop, shown = quad[~is_behind], actor[~is_behind]

    # A sloping foot line is judged where the actor stands, which may not agree with the quad's own depth.
    np.minimum.at(depths, backdrop, feet[shown])
    np.maximum.at(depths, cover, feet[covered] + NUDGE)
    np.maximum.at(feet, shown, depths[backdrop])
    quad_order, actor_order = depths.argsort(kind="stable"), feet.argsort(kind="stable")

    ranks = np.empty_like(quad_order)
    ranks[quad_order] = np.arange(len(quads))
    deadlines = np.full(len(feet), len(quads))
    np.minimum.at(deadlines, covered, ranks[cover])
    earliest = np.zeros(len(feet), np.intp)
    np.maximum.at(earliest, shown, ranks[backdrop] + 1)
    turns = _fewest_turns(earliest[actor_order], deadlines[actor_order])

    hides = stage.touch(owner[is_behind], bodies[:, covered], SOLID)
    return Order(quads[quad_order], actor_order, turns, owner[is_behind][hides], covered[hides])


def _fewest_turns(earliest: Indices, latest: Indices) -> Indices:
    """A rising turn for each, within its limits, with as few different ones as can be.

    >>> _fewest_turns(np.array([0, 1, 3, 0]), np.array([2, 9, 5, 9])).tolist()
    [2, 2, 5, 5]
    """
    earliest, turns = np.maximum.accumulate(earliest), np.minimum.accumulate(latest[::-1])[::-1]
    first = 0
    while first < len(turns):
        stop = max(int(earliest.searchsorted(turns[first], "right")), first + 1)
        turns[first:stop] = turns[first]
        first = stop
    return turns
