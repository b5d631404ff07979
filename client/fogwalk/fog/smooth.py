"""Smooth fog: the grid upscaled, blurred, and eased from frame to frame."""

import math

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Block

from .light import EXPLORED, VISIBLE, Light, merged

TEXEL = 10  # px; coarser cells are upscaled to about this, so that edges are equally soft on any grid
BLURS = 3
EASE_RATE = 5  # per second
SETTLED = 1 / 512  # less than a screen can show

Shades = NDArray[np.float32]


class SmoothPicture:
    """Each texel eases towards how far it is explored, and how far visible, from 0 to 1."""

    def __init__(self, light: Light, cell_size: int, colours: NDArray[np.float64]) -> None:
        self._light = light
        self._upscale = max(round(cell_size / TEXEL), 1)
        self.texel = cell_size / self._upscale
        self.shape = light.shape[0] * self._upscale, light.shape[1] * self._upscale
        self._shown: Shades = np.zeros((*self.shape, 2), np.float32)
        self._target: Shades = np.zeros((*self.shape, 2), np.float32)
        self._easing: list[Block] = []
        unexplored, unseen = colours
        explored, visible = np.mgrid[:256, :256][..., None] / 255
        palette = unexplored * (1 - explored) + unseen * (1 - visible) * explored
        self._palette = np.rint(palette * 255).astype(np.uint8).swapaxes(0, 1).reshape(-1, 4)

    def pixels(self, block: Block) -> NDArray[np.uint8]:
        """Premultiplied RGBA, to be laid over the scene."""
        levels = (self._shown[block] * 255 + 0.5).astype(np.uint8)
        colours: NDArray[np.uint8] = self._palette.take(levels.view("<u2")[..., 0], axis=0)
        return colours

    def update(self, changes: list[Block], dt: float) -> list[Block]:
        """Take in changed cells, ease by `dt` seconds, and return the texels that changed."""
        for cells in changes:
            self._easing = merged(self._easing, self._retarget(cells))
        eased = self._easing
        self._easing = [rest for block in eased if (rest := self._ease(block, 1 - math.exp(-EASE_RATE * dt)))]
        return eased

    def _retarget(self, cells: Block) -> Block:
        reach = BLURS + 1
        inner = cells.grown(reach, self._light.shape)
        outer = inner.grown(reach, self._light.shape)
        flags = self._light.flags(outer).repeat(self._upscale, axis=0).repeat(self._upscale, axis=1)
        flags = np.pad(flags, reach, "edge")

        # Explored ground fades inwards. Its outermost texels stay black, so that
        # not even linear filtering lets any light reach an unexplored cell.
        core = flags[:-2] & flags[1:-1] & flags[2:]
        core = core[:, :-2] & core[:, 1:-1] & core[:, 2:] & EXPLORED
        explored = np.clip((_blur(core) - 0.4) / 0.6, 0, 1) * core[BLURS:-BLURS, BLURS:-BLURS]
        visible = _blur(flags[1:-1, 1:-1] // VISIBLE)

        texels, kept = inner.scaled(self._upscale), inner.within(outer).scaled(self._upscale)
        self._target[*texels, 0] = (explored * explored * (3 - 2 * explored))[kept]
        self._target[*texels, 1] = visible[kept]
        return texels

    def _ease(self, block: Block, share: float) -> Block | None:
        """Return the part of the block that has yet to settle."""
        gap = self._target[block] - self._shown[block]
        moving = np.abs(gap) > SETTLED
        gap *= np.where(moving, np.float32(share), np.float32(1))
        self._shown[block] += gap
        moving = moving.reshape(len(moving), -1)
        if not len(rows := np.flatnonzero(moving.any(axis=1)) + block.rows.start):
            return None
        cols = np.flatnonzero(moving.any(axis=0)) // 2 + block.cols.start
        return Block(slice(int(rows[0]), int(rows[-1]) + 1), slice(int(cols[0]), int(cols[-1]) + 1))


def _blur(flags: NDArray[np.integer]) -> Shades:
    """The 1-2-1 kernel, BLURS times in both directions. The result is that much smaller on each side."""
    sums = flags.astype(np.uint16)
    for _ in range(2 * BLURS):  # Summing neighbours twice is the kernel once.
        sums = sums[:-1] + sums[1:]
        sums = sums[:, :-1] + sums[:, 1:]
    return sums * np.float32(16**-BLURS)
