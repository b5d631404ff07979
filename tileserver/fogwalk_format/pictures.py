"""The picture files of a published map, to and from arrays."""

from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, WebPImagePlugin

from .errors import Damaged
from .geometry import Size
from .grids import MAX_LEVEL, Grid, Levels, read_only

Pixels = NDArray[np.uint8]
"""RGBA, indexed [y, x, channel]. In a published picture with transparency, alpha is premultiplied."""

START_OF_IMAGE, START_OF_SCAN, END_OF_IMAGE = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"
MAX_SCANS = 100  # Each scan of a progressive JPEG is a pass over the whole picture, however few bytes it takes.

# Unless the WebP plugin has been imported, Pillow imports every one that it has, which takes 30 ms.
_FORMATS = "JPEG", "PNG", WebPImagePlugin.WebPImageFile.format


def encode_grid(cells: Grid | Levels) -> bytes:
    """Flags as a 1-bit PNG with marked cells black, as in the masks that artists draw. Levels as grey values."""
    file = BytesIO()
    Image.fromarray(~cells if cells.dtype == bool else cells).save(file, "PNG", optimize=True)
    return file.getvalue()


def decode_grid(content: bytes, shape: tuple[int, int]) -> Grid:
    return read_only(~np.asarray(load_picture(content, shape[::-1], exact=True).convert("1")))


def decode_levels(content: bytes, shape: tuple[int, int]) -> Levels:
    levels = np.asarray(load_picture(content, shape[::-1], exact=True).convert("L"))
    if levels.max() > MAX_LEVEL:
        raise Damaged(f"it has a level above {MAX_LEVEL}")
    return levels


def decode_pixels(content: bytes, size: Size, *, exact: bool = True) -> Pixels:
    """Decode a picture of this size or, if not `exact`, of this size at most. It may be any stage of a chunk."""
    if content.startswith(START_OF_IMAGE) and not content.endswith(END_OF_IMAGE):
        content += END_OF_IMAGE
    image = load_picture(content, size, exact=exact)
    rgba = image.convert("RGBA")
    return np.asarray(rgba.convert("RGBa") if image.has_transparency_data else rgba)


def load_picture(content: bytes, size: Size, *, exact: bool) -> Image.Image:
    """Whatever would cost far more than a picture of this size is refused before it is decoded."""
    try:
        image = Image.open(BytesIO(content), formats=_FORMATS)
        if image.size != size and (exact or image.width > size[0] or image.height > size[1]):
            raise Damaged(f"it is {image.width}x{image.height} px, and should be {size[0]}x{size[1]}")
        if image.info.get("progressive") and content.count(START_OF_SCAN) > MAX_SCANS:
            raise Damaged(f"it has more than {MAX_SCANS} scans")
        image.load()
    except Damaged:
        raise
    except Exception as error:  # Pillow's errors have no narrower base.
        raise Damaged("it is not a whole JPEG, WebP or PNG picture") from error
    return image
