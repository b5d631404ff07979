"""Smooth fog: the light blurred, and eased from frame to frame."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.pictures import Pixels

from .known import Known
from .lattice import Lattice, Patches, Squares, all_round, rounded
from .levels import FULL, Shares
from .light import raised
from .look import Look
from .spreading import EXPLORED, VISIBLE

BLURS = {7: (1, 1, 2, 2, 2, 4), 14: (1, 1, 2), math.inf: ()}
"""By the px that a texel is at most, so that edges are equally soft on any grid: each step adds a shifted copy."""
EASE_RATE = 5  # per second
REFRESH_SECONDS = 1 / 40  # at least, between readings of the light. Easing hides the frame that this may wait
SETTLED = 1 / 2  # of FULL: less than a screen can show

Shades = NDArray[np.float32]
"""How far each texel is explored, and how far visible, from 0 to FULL, as [which, row, col]."""


def _ramp(start: float, end: float) -> NDArray[np.float32]:
    """For each share, one that rises smoothly between these two."""
    along = np.interp(np.linspace(0, 1, FULL + 1), (start, end), (0, 1)).astype(np.float32)
    return FULL * along * along * (3 - 2 * along)


_FADE_IN, _FADE_IN_EARLY = _ramp(0.45, 1), _ramp(0.25, 0.75)


class SmoothPicture:
    """It starts settled on what is known, bar where it takes over from an `earlier` picture."""

    def __init__(self, known: Known, lattice: Lattice, look: Look, earlier: "SmoothPicture | None" = None) -> None:
        self.lattice = lattice
        self._shifts = next(shifts for texel, shifts in BLURS.items() if lattice.texel <= texel)
        self._reach = sum(self._shifts) // 2
        self._squares = Squares(known, lattice, self._reach, self._reach * lattice.texel)
        self._palette = _palette(*look.fog_colours.flat)
        self._target = self._shades()
        self._gap: Shades = np.zeros_like(self._target)
        """What is shown, less the target."""
        self._widest_gap = 0.0
        self._wait = 0.0
        if earlier and abs(earlier.lattice.level - lattice.level) <= 1:
            self._ease_from(_resampled(earlier._target + earlier._gap, earlier.lattice, lattice, self._target.copy()))

    def update(self, dt: float) -> bool:
        """Take in what has changed, ease by `dt` seconds, and return whether the pixels have changed."""
        self._wait -= dt
        if has_changed := self._wait <= 0 and self._squares.light.has_changed:
            self._wait = REFRESH_SECONDS
            shown, self._target = self._target + self._gap, self._shades()
            self._ease_from(shown)
        if not self._widest_gap:
            return has_changed
        kept = math.exp(-EASE_RATE * dt)
        kept = kept if self._widest_gap * kept > SETTLED else 0
        self._widest_gap *= kept
        self._gap *= kept
        return True

    def pixels(self) -> Pixels:
        """Premultiplied RGBA, to be laid over the scene."""
        explored, visible = (self._target + self._gap + 0.5).astype(np.uint16)
        colours: NDArray[np.uint32] = self._palette.take(explored << 8 | visible)
        return colours.view(np.uint8).reshape(*explored.shape, 4)

    def patches(self, pixels: Pixels) -> Patches:
        colours = pixels.view(np.uint32)[..., 0]
        is_clear, is_unexplored = all_round(colours == 0), all_round(colours == self._palette[0])
        return Patches(self.lattice.first_square, ~is_clear, ~is_unexplored)

    def _ease_from(self, shown: Shades) -> None:
        shown[0] *= self._target[0] > 0  # No frame may show unexplored floor.
        self._gap = shown - self._target
        self._widest_gap = float(max(self._gap.max(), -self._gap.min()))

    def _shades(self) -> Shades:
        explored, visible, behind, standing = self._squares.light.read()
        squares, reach = self._squares.of, self._reach
        shades = np.empty((2, *self.lattice.block.shape), np.float32)
        blurred = self._blurred(squares(raised(explored, behind, EXPLORED)))
        if reach:
            # Explored ground fades inwards, from nothing at its very edge.
            edge = np.s_[reach - 1 : 1 - reach, reach - 1 : 1 - reach]
            shades[0] = _FADE_IN.take(blurred) * rounded(all_round(squares(explored > 0)[edge]))
            if standing.any():
                blockers = _FADE_IN_EARLY.take(blurred) * rounded(all_round(squares(standing > 0)[edge]))
                np.maximum(shades[0], blockers, out=shades[0])
        else:
            shades[0] = blurred * all_round(squares(explored > 0))
        shades[1] = self._blurred(squares(raised(visible, behind, VISIBLE)))
        return shades

    def _blurred(self, squares: Shares) -> NDArray[np.uint16]:
        """At the corners between squares, and smaller by the reach all round."""
        sums: NDArray[Any] = squares.astype(np.uint16)
        for _ in range(2):  # Down, then across.
            sums = (sums[:-1] + sums[1:]) >> 1
            for shift in self._shifts:
                sums = sums[:-shift] + sums[shift:]
            sums = (sums >> len(self._shifts)).T
        return sums


def _resampled(shades: Shades, old: Lattice, new: Lattice, onto: Shades) -> Shades:
    """Lay one lattice's shades over another's, where they overlap."""
    overlap = []
    for axis, (before, after) in enumerate(zip(old.block, new.block, strict=True), 1):
        places = np.arange(after.start, after.stop) * (new.texel / old.texel) - before.start
        inside = np.flatnonzero((places >= 0) & (places <= shades.shape[axis] - 1))
        if not len(inside):
            return onto
        below, above = (way(places[inside]).astype(np.intp) for way in (np.floor, np.ceil))
        shades = (shades.take(below, axis) + shades.take(above, axis)) / 2
        overlap.append(slice(inside[0], inside[-1] + 1))
    onto[:, *overlap] = shades
    return onto


@lru_cache(maxsize=8)
def _palette(*fog_colours: float) -> NDArray[np.uint32]:
    """The colour for each `explored << 8 | visible`."""
    shares = np.linspace(0, 1, FULL + 1, dtype=np.float32)
    dark, dim = np.array(fog_colours, np.float32).reshape(2, 4) * 255
    when_explored = np.outer(1 - shares, dim).ravel()
    colours = np.outer(1 - shares, np.tile(dark, FULL + 1)) + np.outer(shares, when_explored)
    return (colours + 0.5).astype(np.uint8).view(np.uint32).ravel()
