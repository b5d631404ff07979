"""What both styles of fog show as lit. Game rules read the vision's grids, never this.

Sight stops at the face of a wall, which would leave every house and wood a black hole. So:

- A speck, such as a doorway or a gap between trunks, counts as part of what surrounds it.
- A solid blocker that stands free is lit whole once any of it is.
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
from .spreading import BOTH, EXPLORED, VISIBLE, Flags, flooded, specks, where, widened

WALL_DEPTH = 150  # px that light reaches into what blocks it: about a house, or the edge of a wood
HEAD_START = 2  # cells, so that a drawn line is lit right through
SPECK = 40  # px a side; anything larger may be a room
FREE_STANDING = 200  # px a side, at most
MAX_REACH = 24  # cells, which bounds the cost on a fine grid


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
        self._depth, self._soft = (min(math.ceil(reach / side), MAX_REACH) for reach in (WALL_DEPTH, softness))
        self._speck = min(SPECK // side, MAX_REACH // 2)
        self._free = min(FREE_STANDING // side, MAX_REACH) if level <= 1 else 0  # Or too small to tell.
        self._upright = known.upright
        margin = max(self._depth + self._speck, self._free * (1 + self._upright)) + self._soft + 2
        outer = block.grown(margin, shape_at(level, known.shape))
        self._level, self._inner = Level(known, level, outer), block.within(outer)
        self._blockers: FreeStanding | None = None

    @property
    def has_changed(self) -> bool:
        return self._level.has_changed

    def read(self) -> Lit:
        solid, explored, visible = self._level.read()
        seen = where(explored > 0, EXPLORED) | where(visible > 0, VISIBLE)
        whole = self._lit_whole(seen, solid)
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
        if not (self._blockers and np.array_equal(self._blockers.solid, solid)):
            self._blockers = FreeStanding(solid, self._free, upright=self._upright)
        return self._blockers.lit_whole(seen)

    def _into_walls(self, seen: Flags, solid: Grid) -> Flags:
        walls = where(solid, BOTH)
        dark: Flags = np.bitwise_xor(seen | walls, BOTH)
        small = specks(dark, self._speck)
        dark ^= small
        lit, untaken = seen.copy(), (walls | small) & ~seen
        for step in range(self._depth):
            if not untaken.any():
                break
            taken = widened(lit, corners=step % 2 == 0) & untaken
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
