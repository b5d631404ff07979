"""Telling pixel art from a painting, by how its pixels differ from their neighbours.

pixel art   . . # # # . .     changes at once, and by a lot
painting    . : + # + : .     changes by degrees, or only by a faint grain
"""

import numpy as np
from numpy.typing import NDArray

from .art import Art
from .source import Source

SIDE = 16  # px, of a sample
STRIP = 128  # px; each gives a row of samples
ACROSS = 64  # samples in a row, at most
ENOUGH = 300  # samples that are not of one colour; the rest of the picture is not read
HARD = 8  # levels of 255; a smaller step is grain or a gradient

# For the median sample. A lone picture must be plainly pixel art, and a map of tiles only more likely than not.
MAX_COLOURS = 180  # of its 256 pixels
MAX_COLOURS_IF_CRISP = 220  # Tiles may have richer textures, if their steps are as hard as a lone picture's must be.
MIN_STEPS = 36  # More than one line through it makes, since a diagram is no pixel art.
MIN_ABRUPT, MIN_ABRUPT_IN_TILES = 0.87, 0.83
MIN_HARD, MIN_HARD_IN_TILES = 0.92, 0.35


def is_pixel_art(source: Source) -> bool:
    if source.settings.pixel_art is not None:
        return source.settings.pixel_art
    if source.precut or (isinstance(source.painting, Art) and source.painting.is_lossy()):
        return False
    samples = _samples(source)
    if not len(samples):
        return source.is_tiled
    colours, steps, abrupt, hard = np.median(list(map(_measure, samples)), axis=0).tolist()
    is_crisp = abrupt >= MIN_ABRUPT and hard >= MIN_HARD
    if source.is_tiled:
        most = MAX_COLOURS_IF_CRISP if is_crisp else MAX_COLOURS
        return bool(colours <= most and abrupt >= MIN_ABRUPT_IN_TILES and hard >= MIN_HARD_IN_TILES)
    return bool(colours <= MAX_COLOURS and is_crisp and steps >= MIN_STEPS)


def _samples(source: Source) -> list[NDArray[np.int32]]:
    samples = []
    for strip in source.painting.strips(STRIP, over=(0, 0, 0)):
        top, stride = max(len(strip) - SIDE, 0) // 2, max(strip.shape[1] // ACROSS, SIDE) | 1  # Odd, unlike tiles.
        squares = [strip[top : top + SIDE, left : left + SIDE] for left in range(0, strip.shape[1], stride)]
        samples += [each.astype(np.int32) for each in squares if min(each.shape[:2]) > 2 and (each != each[0, 0]).any()]
        if len(samples) >= ENOUGH:
            break
    return samples


def _measure(sample: NDArray[np.int32]) -> tuple[float, float, float, float]:
    """Its colours, its steps between neighbours, the share of change that is abrupt, and that of hard steps."""
    bends = travel = steps = hard = 0
    for rows in (sample, sample.swapaxes(0, 1)):
        changes = np.diff(rows, axis=0)
        sizes = np.abs(changes)
        bends += int(np.abs(np.diff(changes, axis=0)).sum())  # Steps in a row that go the same way cancel out.
        travel += int(sizes[1:].sum() + sizes[:-1].sum())
        largest = sizes.max(axis=2)
        steps += int(np.count_nonzero(largest))
        hard += int(np.count_nonzero(largest >= HARD))
    return len(np.unique(sample @ (65536, 256, 1))), steps, bends / travel, hard / steps
