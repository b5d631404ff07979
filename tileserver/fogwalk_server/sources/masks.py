"""Turn a drawn mask into a grid of cells."""

from pathlib import Path

import numpy as np

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Tiling
from fogwalk_format.grids import Grid, Levels, any_in_spans

from .art import Art

FAINT = 48  # of 255: above JPEG's ringing, and below a hairline antialiased across two pixels
SHAPE_TOLERANCE = 0.03
STRIP_HEIGHT = 256


def read_mask(path: Path, cells: Tiling, *, invert: bool) -> Grid:
    """Mark each cell that any marked pixel overlaps, so that thin lines hold."""
    mask = Art(path)
    _check_shape(mask, cells)

    # Whether the mask has transparency is known only at its end, so both readings are kept.
    by_colour, by_alpha, transparent = [], [], False
    for strip in mask.strips(STRIP_HEIGHT):
        darkest = np.minimum(np.minimum(strip[..., 0], strip[..., 1]), strip[..., 2])
        by_colour.append(_any_per_cell((darkest < 255 - FAINT) ^ invert, cells, axis=1))
        if strip.shape[2] > 3:
            opaque = strip[..., 3] > FAINT
            transparent |= not opaque.all()
            by_alpha.append(_any_per_cell(opaque ^ invert, cells, axis=1))
    return _any_per_cell(np.concatenate(by_alpha if transparent else by_colour), cells, axis=0)


def read_levels(path: Path, cells: Tiling, *, invert: bool) -> Levels:
    """White or clear is level 0, and each eighth of the way to black one more. A cell takes its middle's."""
    mask = Art(path)
    _check_shape(mask, cells)
    rows, cols = (
        np.minimum((np.arange(count) + 0.5) * cells.tile[0] * pixels / length, pixels - 1).astype(int)
        for count, pixels, length in zip(cells.shape, mask.size[::-1], cells.size[::-1], strict=True)
    )
    paper = (0, 0, 0) if invert else (255, 255, 255)
    grey = np.concatenate(
        [strip[:, cols].mean(axis=2, dtype=np.float32) for strip in mask.strips(STRIP_HEIGHT, over=paper)]
    )
    levels: Levels = np.rint(np.abs(grey[rows] - paper[0]) / 32).astype(np.uint8)
    return levels


def _any_per_cell(marked: Grid, cells: Tiling, axis: int) -> Grid:
    """Resample one axis from the mask's pixels to the map's cells."""
    pixels, length, cell = marked.shape[axis], cells.size[1 - axis], cells.tile[0]
    return any_in_spans(marked, np.arange(cells.shape[axis] + 1) * cell * pixels / length, axis)


def _check_shape(mask: Art, cells: Tiling) -> None:
    (width, height), (map_width, map_height) = mask.size, cells.size
    rounding = 1 / min(width, height)
    if abs(width * map_height / (height * map_width) - 1) > SHAPE_TOLERANCE + rounding:
        raise BuildError(f"{mask.path} is {width}x{height} px, unlike the {map_width}x{map_height} painting in shape")
