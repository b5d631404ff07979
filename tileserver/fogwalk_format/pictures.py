"""The picture files of a published map, to and from arrays."""

from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .errors import Damaged
from .geometry import Size
from .grids import MAX_LEVEL, Grid, Levels

Pixels = NDArray[np.uint8]
"""RGBA, indexed [y, x, channel]. In a published picture with transparency, alpha is premultiplied."""


def encode_grid(cells: Grid | Levels) -> bytes:
    """Flags as a 1-bit PNG with marked cells black, as in the masks that artists draw. Levels as grey values."""
    file = BytesIO()
    Image.fromarray(~cells if cells.dtype == bool else cells).save(file, "PNG", optimize=True)
    return file.getvalue()


def decode_grid(content: bytes, shape: tuple[int, int]) -> Grid:
    return ~np.asarray(_load(content, shape[::-1], exact=True).convert("1"))


def decode_levels(content: bytes, shape: tuple[int, int]) -> Levels:
    levels = np.asarray(_load(content, shape[::-1], exact=True).convert("L"))
    if levels.max() > MAX_LEVEL:
        raise Damaged(f"it has a level above {MAX_LEVEL}")
    return levels


def decode_pixels(content: bytes, size: Size, *, exact: bool = True) -> Pixels:
    """Decode a picture of this size or, if not `exact`, of this size at most."""
    image = _load(content, size, exact=exact)
    rgba = image.convert("RGBA")
    return np.asarray(rgba.convert("RGBa") if image.has_transparency_data else rgba)


def _load(content: bytes, size: Size, *, exact: bool) -> Image.Image:
    try:
        image = Image.open(BytesIO(content), formats=("JPEG", "PNG"))
        if image.size == size or (not exact and image.width <= size[0] and image.height <= size[1]):
            image.load()
            return image
    except Exception as error:  # Pillow's errors have no narrower base.
        raise Damaged("it is not a whole JPEG or PNG picture") from error
    raise Damaged(f"it is {image.width}x{image.height} px, and should be {size[0]}x{size[1]}")
