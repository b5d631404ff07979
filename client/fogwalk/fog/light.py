"""What both styles of fog show as lit. Game rules read the vision's grids, never this.

Sight stops at the face of a wall, which would leave every house and wood a black hole. So:

- A speck, such as a doorway or a gap between trunks, counts as part of what surrounds it.
- A nook or a sliver of shadow, all of which is close to explored floor, counts as explored.
- A solid blocker that stands free is lit whole once any of it is. So is a building, whatever fences join it.
- Any other is shared between the light on one side and the dark on the other, which spread into it until they meet.

      . . . . . . .
      # # # # # # #      a house across the street stays dark,
      . . . # . . .      though a fence joins it
      + + + + + + +      to the wall (+) that is lit
            @
"""

import math
from typing import NamedTuple

import numpy as np

from fogwalk_format.geometry import Block
from fogwalk_format.grids import Grid

from .blockers import FreeStanding
from .known import Known
from .levels import FULL, Level, Shares, shape_at
from .spreading import BOTH, EXPLORED, VISIBLE, Flags, doorways, flanked, flooded, nooks, specks, thick, where, widened

# Sizes are for a map whose scale is 1.
WALL_DEPTH = 150  # px that light reaches into what blocks it: about a house, or the edge of a wood
HEAD_START = 2  # cells, so that a drawn line is lit right through
SPECK = 40  # px a side; anything larger may be a room
NOOK = 30  # px from explored floor, at most
FREE_STANDING = 200  # px a side, at most
BUILDING = 512  # px a side, at most
FENCE = 40  # px; a building is thicker than this
MAX_REACH = 24  # cells, which bounds the cost on a fine grid
MAX_BUILDING = 64  # cells


class Lit(NamedTuple):
    explored: Shares
    visible: Shares
    behind: Flags
    """On unexplored floor just behind a lit wall, the wall's flags. The fog's soft edge must not start from there."""
    standing: Flags
    """The flags of blockers that stand free, which their own shadows must not hide."""


class Light:
    """A block of one level's cells, whose light does not depend on where the block ends.

    `softness` is how far, in px, the fog's edge reaches into what is lit.
    """

    def __init__(self, known: Known, level: int, block: Block, softness: float) -> None:
        side = known.cell_size * 2**level
        self._soft = min(math.ceil(softness / side), MAX_REACH)
        self._depth = min(math.ceil(WALL_DEPTH * known.scale / side), MAX_REACH)
        # On a battle map one tile may be a closet, so what is shown of hidden floor does not grow with the scale.
        self._speck = min(int(SPECK * min(known.scale, 1) / side), MAX_REACH // 2)
        self._nook = min(int(NOOK * min(known.scale, 2) / side), MAX_REACH // 4)
        size = known.scale / side if level <= 1 else 0  # Or blockers are too small to tell.
        self._free, self._building = min(int(FREE_STANDING * size), MAX_REACH), min(int(BUILDING * size), MAX_BUILDING)
        self._fence, self._upright = min(int(FENCE * size), MAX_REACH), known.upright

        shape = shape_at(level, known.shape)
        near = block.grown(self._depth + max(self._speck, 4 * self._nook) + self._fence + self._soft + 2, shape)
        whole_reach = max(self._building + self._fence + self._speck, self._free * (1 + self._upright))
        far = near.grown(max(whole_reach - self._depth, 0), shape)
        self._level, self._near, self._inner = Level(known, level, far), near.within(far), block.within(near)
        self._solid: Grid | None = None
        self._blockers: list[FreeStanding] = []

    @property
    def has_changed(self) -> bool:
        return self._level.has_changed

    def read(self) -> Lit:
        solid, explored, visible = self._level.read()
        seen = where(explored > 0, EXPLORED) | where(visible > 0, VISIBLE)
        whole = self._lit_whole(seen, solid)
        near = self._near
        solid, explored, visible, seen, whole = solid[near], explored[near], visible[near], seen[near], whole[near]
        flags = self._into_walls(seen, solid) | whole

        gained = (flags & ~seen)[self._inner]
        explored, visible = (
            raised(explored[self._inner], gained, EXPLORED),
            raised(visible[self._inner], gained, VISIBLE),
        )
        return Lit(explored, visible, self._behind(flags, solid)[self._inner], whole[self._inner])

    def _lit_whole(self, seen: Flags, solid: Grid) -> Flags:
        if not self._free:
            return np.zeros_like(seen)
        if self._solid is None or not np.array_equal(self._solid, solid):
            self._solid = solid.copy()
            buildings = FreeStanding(thick(solid, self._fence + 1), self._building)
            self._blockers = [FreeStanding(solid, self._free, upright=self._upright), buildings]
        small, buildings = self._blockers
        whole = small.lit_whole(seen)
        if not buildings.is_empty:
            walls = buildings.lit_whole(seen)
            whole |= walls | doorways(walls, self._speck)
        return whole

    def _into_walls(self, seen: Flags, solid: Grid) -> Flags:
        walls = where(solid, BOTH)
        dark: Flags = np.bitwise_xor(seen | walls, BOTH)
        small = specks(dark, self._speck)
        lit: Flags = seen | nooks(dark & EXPLORED, seen & ~walls, self._nook)
        dark &= ~(small | lit)
        untaken = (walls | small) & ~(lit | flanked(dark))  # A thin wall between two dark rooms is theirs.
        front: Flags = lit
        for step in range(self._depth):
            if not untaken.any():
                break
            if step == HEAD_START and self._fence:  # A glimpse of a corner would spread into a blot.
                glimpses = specks(widened(seen) & walls, self._fence + 1)
                front = lit & ~flooded(glimpses, walls | seen, HEAD_START)
            taken = widened(front, corners=step % 2 == 0) & untaken
            front |= taken
            lit |= taken
            untaken ^= taken
            if step >= HEAD_START and step % 2 == 0:  # At half the pace, so that most of a house is lit.
                taken = widened(dark, corners=step % 4 == 0) & untaken
                dark |= taken
                untaken ^= taken
        return lit

    def _behind(self, flags: Flags, solid: Grid) -> Flags:
        if not self._soft:
            return np.zeros_like(flags)
        unlit = flags == 0
        hidden = unlit & ~solid
        in_the_open = flooded(~unlit & ~solid, hidden, self._soft)
        beyond_walls = flooded(flags & where(solid, BOTH), where(unlit, BOTH), self._soft)
        return beyond_walls & where(hidden & ~in_the_open, BOTH)


def raised(shares: Shares, flags: Flags, flag: np.uint8) -> Shares:
    """Made full wherever a flag is set."""
    return shares | where(flags & flag > 0, FULL)
