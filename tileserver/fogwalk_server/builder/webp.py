"""How pixel art, items and the thumbnail are encoded."""

from pathlib import Path

import numpy as np
import pyvips
from PIL import Image

from fogwalk_format.pictures import Pixels

EXTRA_QUALITY = 5  # for items over chunks, since things that stand out are looked at most
FEW_COLOURS = 256  # Pixel art has no more, and is smaller without loss than with it.
LOSSLESS = 100  # as a quality


def save_lossless(image: Image.Image, file: Path) -> None:
    """The quickest method, with a long search for repeats. On tiles, better ones take ten times as long."""
    image.save(file, "WEBP", lossless=True, method=0, quality=75)


def encode_item(picture: Image.Image, quality: int) -> bytes:
    """`quality` is the chunks'."""
    if quality == LOSSLESS:  # The usual effort takes 25 times as long, to save a quarter of the bytes.
        return encode_webp(np.asarray(picture), lossless=True, effort=0)
    if quality + EXTRA_QUALITY >= LOSSLESS or picture.getcolors(FEW_COLOURS):
        return encode_webp(np.asarray(picture), lossless=True)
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
