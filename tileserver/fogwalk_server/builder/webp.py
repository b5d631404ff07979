"""How pixel art, items and the thumbnail are encoded."""

from io import BytesIO

import numpy as np
import pyvips
from PIL import Image

from fogwalk_format.pictures import Pixels

EXTRA_QUALITY = 5  # for items over chunks, since things that stand out are looked at most
FEW_COLOURS = 256  # Pixel art has no more, and is smaller without loss than with it.
LOSSLESS = 100  # as a quality
QUICKEST = 0  # as a method; on tiles, the usual one takes 10 to 25 times as long, to save a quarter of the bytes


def encode_lossless(picture: Image.Image, method: int = 4) -> bytes:
    """Through Pillow, since a call to libvips would take longer than encoding a small picture does."""
    file = BytesIO()
    picture.save(file, "WEBP", lossless=True, method=method, quality=75)
    return file.getvalue()


def encode_item(picture: Image.Image, quality: int) -> bytes:
    """`quality` is the chunks'."""
    if quality == LOSSLESS:
        return encode_lossless(picture, QUICKEST)
    if quality + EXTRA_QUALITY >= LOSSLESS or picture.getcolors(FEW_COLOURS):
        return encode_lossless(picture)
    return encode_webp(_with_margin(picture), Q=quality + EXTRA_QUALITY, smart_subsample=True)


def encode_webp(pixels: Pixels, **options: int) -> bytes:
    """Through libvips, since Pillow lacks `smart_subsample`, which keeps coloured edges sharp."""
    content: bytes = pyvips.Image.new_from_array(pixels, interpretation="srgb").webpsave_buffer(keep="none", **options)
    return content


def _with_margin(picture: Image.Image) -> Pixels:
    """Give clear pixels the colours beside them. Whatever colour they hid would seep into the edge."""
    pixels = np.array(picture)
    spread = picture.convert("RGBa").reduce(4).resize(picture.size, Image.Resampling.BILINEAR).convert("RGBA")
    clear = pixels[..., 3] == 0
    pixels[clear, :3] = np.asarray(spread)[clear, :3]
    return pixels
