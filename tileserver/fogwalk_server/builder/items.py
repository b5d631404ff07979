"""Occluders' pictures: as files, as swatches, and drawn into the overviews."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

import numpy as np
import xxhash
from PIL import Image

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Rect
from fogwalk_format.layout import item_path
from fogwalk_format.occluders import Item, place, swatch_size
from fogwalk_format.pictures import Pixels
from fogwalk_format.records import MAX_OCCLUDERS

from ..sources.source import Cutout
from .jpeg import ENCODER
from .publish import Output
from .webp import encode_item

SWATCH_COVER = 1.6  # A texel is opaque once the item covers 1 / 1.6 of it, so that no ground shows through its middle.
KEPT_PIXELS = 2**25  # of pictures that stay decoded between one chunk and the next


class Scenery:
    """A map's occluders. Making one writes their pictures."""

    def __init__(self, cutouts: Iterable[Cutout], quality: int, output: Output) -> None:
        by_name = {cutout.name: cutout for cutout in cutouts}
        check_count(sum(len(cutout.placements) for cutout in by_name.values()))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            items = list(pool.map(partial(_write, quality=quality, output=output), by_name.values()))
        self.occluders = place((item, each) for item in items for each in by_name[item.name].placements)
        self._digests = {item.name: output.files[item.path].made_from for item in items}
        pixels = sum(item.size[0] * item.size[1] for item in items)
        kept = max(len(items) * KEPT_PIXELS // max(pixels, 1), 1)
        self._picture = lru_cache(kept)(lambda name: by_name[name].picture())

    def digest(self, area: Rect) -> str:
        """It changes whenever what `draw` would draw in an area does."""
        shown = [(self._digests[each.item.name], each.rect) for each in self.occluders.within(area)]
        return xxhash.xxh3_64_hexdigest(repr(shown).encode())

    def draw(self, image: Image.Image, area: Rect) -> None:
        """Onto the picture of an area, from back to front."""
        for item, rect, *_ in self.occluders.within(area):
            picture = self._picture(item.name)
            image.paste(picture, (round(rect.x) - int(area.x), round(rect.y) - int(area.y)), picture)


def check_count(occluders: int) -> None:
    if occluders > MAX_OCCLUDERS:
        raise BuildError(f"the map has {occluders:,} occluders, and the limit is {MAX_OCCLUDERS:,}")


def _write(cutout: Cutout, quality: int, output: Output) -> Item:
    picture, path = cutout.picture(), item_path(cutout.name)
    made_from = f"{xxhash.xxh3_64_hexdigest(picture.tobytes(), seed=picture.width)}-{quality}-{ENCODER}"
    if not output.keep(path, made_from):
        output.write(path, encode_item(picture, quality), made_from)
    return Item(cutout.name, path, picture.size, output.files[path].stamp, _swatch(picture))


def _swatch(picture: Image.Image) -> Pixels:
    means = np.asarray(picture.convert("RGBa").resize(swatch_size(picture.size), Image.Resampling.BOX), float)
    cover = means[..., 3:]
    most = np.asarray(picture.getchannel("A")).max()  # Glass stays glass.
    alpha = np.minimum(cover * SWATCH_COVER, most)
    swatch: Pixels = np.rint(means * alpha / np.maximum(cover, 1) / 17).astype(np.uint8) * np.uint8(17)
    return swatch
