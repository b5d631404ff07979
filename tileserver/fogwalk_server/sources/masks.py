"""Turn a drawn mask into a grid of cells."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Point, Tiling
from fogwalk_format.grids import Grid, Levels, any_in_spans

from .art import Art
from .settings import Mask, Settings

FAINT = 48  # of 255: above JPEG's ringing, and below a hairline antialiased across two pixels
SHAPE_TOLERANCE = 0.03
STRIP_HEIGHT = 256

Indices = NDArray[np.uint8]


def read_mask(path: Path, name: Mask, settings: Settings, cells: Tiling) -> NDArray[Any]:
    """Levels for the height, and flags for the rest."""
    mask = Art(path)
    fit = _Fit(mask, cells, settings.mask_pixel)
    invert, palette = name in settings.invert, settings.palette
    if (meaningful := getattr(palette, name)) is not None:
        indices = _needed_indices(path, name)
        if name == "height":
            return _levels_by_index(fit.middles(fit.middles(indices, axis=0), axis=1), meaningful)
        return fit.any(fit.any(np.isin(indices, meaningful) ^ invert, axis=1), axis=0)

    if name == "height":
        grid: NDArray[Any] = _levels(mask, fit, invert)
    else:
        grid = fit.any(_marks(mask, invert, partial(fit.any, axis=1)), axis=0)
    if grid.min() == grid.max():
        _refuse_hidden_meaning(path, name)
    return grid


def read_bits(path: Path, name: Mask, settings: Settings, cells: Tiling) -> tuple[NDArray[np.uint8], Point]:
    """A mask's own pixels, with each row packed into bits, and how many map px each covers."""
    mask, invert, pack = Art(path), name in settings.invert, partial(np.packbits, axis=1)
    width, height = _ground_covered(mask, cells, settings.mask_pixel)
    if (meaningful := getattr(settings.palette, name)) is not None:
        bits = pack(np.isin(_needed_indices(path, name), meaningful) ^ invert)
    else:
        bits = _marks(mask, invert, pack)
    return bits, (width / mask.size[0], height / mask.size[1])


class _Fit:
    """How a mask's pixels lie on the map's cells."""

    def __init__(self, mask: Art, cells: Tiling, pixel: Point | None) -> None:
        self._cells = cells
        self._covers = _ground_covered(mask, cells, pixel)

    def any(self, marked: Grid, axis: int) -> Grid:
        """Resample one axis, marking each cell that any marked pixel overlaps, so that thin lines hold."""
        edges = np.arange(self._cells.shape[axis] + 1)
        return any_in_spans(marked, self._in_pixels(edges, marked.shape[axis], axis), axis)

    def middles(self, pixels: NDArray[Any], axis: int) -> NDArray[Any]:
        """Resample one axis, giving each cell the pixel at its middle."""
        middles = np.arange(self._cells.shape[axis]) + 0.5
        return pixels.take(self._in_pixels(middles, pixels.shape[axis], axis).astype(int), axis, mode="clip")

    def _in_pixels(self, cells: NDArray[Any], pixels: int, axis: int) -> NDArray[np.float64]:
        places: NDArray[np.float64] = cells * self._cells.tile[0] * pixels / self._covers[1 - axis]
        return places


def _ground_covered(mask: Art, cells: Tiling, pixel: Point | None) -> Point:
    """The width and height in map px: as `mask_pixel` says if that fits this mask, or else the painting's."""
    (width, height), (map_width, map_height) = mask.size, cells.size
    tolerance = SHAPE_TOLERANCE + 1 / min(width, height)
    if pixel:
        covered = width * pixel[0], height * pixel[1]
        if np.allclose(covered, cells.size, rtol=tolerance):
            return covered
    if abs(width * map_height / (height * map_width) - 1) <= tolerance:
        return cells.size
    guess = [round(side) if side > 4 else round(side, 2) for side in (map_width / width, map_height / height)]
    raise BuildError(
        f"{mask.path} is {width}x{height} px, unlike the {map_width}x{map_height} painting in shape; if its pixels "
        f"are not square, give map.toml the px that each covers, such as mask_pixel = {guess}"
    )


def _marks(mask: Art, invert: bool, narrow: Callable[[Grid], NDArray[Any]]) -> NDArray[Any]:
    """The marked pixels, with each strip's rows narrowed so that they all fit in memory."""
    # Whether the mask has transparency is known only at its end, so both readings are kept.
    by_colour, by_alpha, transparent = [], [], False
    for strip in mask.strips(STRIP_HEIGHT):
        darkest = np.minimum(np.minimum(strip[..., 0], strip[..., 1]), strip[..., 2])
        by_colour.append(narrow((darkest < 255 - FAINT) ^ invert))
        if strip.shape[2] > 3:
            opaque = strip[..., 3] > FAINT
            transparent |= not opaque.all()
            by_alpha.append(narrow(opaque ^ invert))
    return np.concatenate(by_alpha if transparent else by_colour)


def _levels(mask: Art, fit: _Fit, invert: bool) -> Levels:
    """White or clear is level 0, and each eighth of the way to black one more."""
    paper = (0, 0, 0) if invert else (255, 255, 255)
    strips = mask.strips(STRIP_HEIGHT, over=paper)
    grey = np.concatenate([fit.middles(strip, axis=1).mean(axis=2, dtype=np.float32) for strip in strips])
    levels: Levels = np.rint(np.abs(fit.middles(grey, axis=0) - paper[0]) / 32).astype(np.uint8)
    return levels


def _levels_by_index(indices: Indices, by_level: Sequence[Sequence[int]]) -> Levels:
    level_of = np.zeros(256, np.uint8)
    for level, listed in enumerate(by_level):
        level_of[list(listed)] = level
    return level_of[indices]


def _needed_indices(path: Path, name: Mask) -> Indices:
    if (indices := _indices(path)) is None:
        raise BuildError(f"map.toml has palette.{name}, but {path} is not a picture with a palette")
    return indices


def _indices(path: Path, modes: tuple[str, ...] = ("P", "L", "1")) -> Indices | None:
    """Each pixel's place in the palette, which libvips does not tell. Pillow calls a palette of greys "L" or "1"."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            if image.mode not in modes:
                return None
            pixels = np.asarray(ImageOps.exif_transpose(image))
    except (OSError, Image.DecompressionBombError) as error:
        raise BuildError(f"cannot read the palette indices of {path}: {error}") from None
    return pixels.astype(np.uint8)


def _refuse_hidden_meaning(path: Path, name: Mask) -> None:
    """A mask that came out the same all over is a mistake, if it has several indices."""
    try:
        indices = _indices(path, ("P",))
    except BuildError:  # Too large for Pillow, so no game's search map.
        return
    if indices is None or indices.min() == indices.max():
        return
    used = np.unique(indices).tolist()
    example = [used[:1], used[1:]] if name == "height" else used[:1]
    raise BuildError(
        f"{path} reads the same all over by its colours, but has the palette indices {used}; "
        f"tell map.toml what they mean, such as palette.{name} = {example}"
    )
