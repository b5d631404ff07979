"""Telling pixel art from a painting, by how its pixels differ from their neighbours.

pixel art   . . # # # . .     changes at once, and by a lot
painting    . : + # + : .     changes by degrees, or only by a faint grain
"""

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.pictures import Pixels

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
    if not samples:
        return source.is_tiled
    ordered, middle = np.sort(_measure(np.array(samples, np.int16))), len(samples) // 2
    colours, steps, abrupt, hard = (ordered[:, middle] + ordered[:, ~middle]) / 2  # np.median is slow to load.
    is_crisp = abrupt >= MIN_ABRUPT and hard >= MIN_HARD
    if source.is_tiled:
        most = MAX_COLOURS_IF_CRISP if is_crisp else MAX_COLOURS
        return bool(colours <= most and abrupt >= MIN_ABRUPT_IN_TILES and hard >= MIN_HARD_IN_TILES)
    return bool(colours <= MAX_COLOURS and is_crisp and steps >= MIN_STEPS)


def _samples(source: Source) -> list[Pixels]:
    width, height = source.painting.size
    side, samples = min(SIDE, width, height), list[Pixels]()
    stride = max(width // ACROSS, SIDE) | 1  # Odd, unlike tiles.
    for strip in source.painting.strips(STRIP, over=(0, 0, 0)):
        if len(strip) >= side > 2:
            band = strip[(len(strip) - side) // 2 :][:side]
            squares = (band[:, left : left + side] for left in range(0, width - side + 1, stride))
            samples += [square.copy() for square in squares if (square != square[0, 0]).any()]
        if len(samples) >= ENOUGH:
            break
    return samples


def _measure(samples: NDArray[np.int16]) -> NDArray[np.float64]:
    """For each: its colours, its steps between neighbours, the share of change that is abrupt, and of hard steps."""
    changes = np.diff(np.concatenate([samples, samples.swapaxes(1, 2)], axis=2), axis=1)  # Down, and across.
    sizes = np.abs(changes)
    bends = np.abs(np.diff(changes, axis=1)).sum(axis=(1, 2, 3))  # Steps in a row that go the same way cancel out.
    travel = (sizes[:, 1:] + sizes[:, :-1]).sum(axis=(1, 2, 3))
    largest = np.maximum(np.maximum(sizes[..., 0], sizes[..., 1]), sizes[..., 2])
    steps, hard = (largest > 0).sum(axis=(1, 2)), (largest >= HARD).sum(axis=(1, 2))
    packed = np.sort((samples @ (65536, 256, 1)).reshape(len(samples), -1))
    colours = 1 + np.count_nonzero(np.diff(packed), axis=1)
    return np.array([colours, steps, bends / travel, hard / steps])
