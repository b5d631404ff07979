"""The occluders' pictures on the GPU. Until one has arrived its swatch stands in, so that it is never a hole."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from PIL import Image

from fogwalk_format.occluders import Item
from fogwalk_format.pictures import Pixels

from ..streaming.map_files import MapFiles
from .atlas import Atlas, Page, Place
from .budget import Budget
from .fades import faded_in
from .outlines import Outline

FEATHER = np.array([0.1, 0.55, 0.9, 1])  # a swatch's opacity, from its border inwards


@dataclass
class Picture:
    outline: Outline
    place: Place
    level: int | None = None
    """How many times it was halved, as the chunks are. None for the swatch."""
    opacity: float = 1
    swatch: Place | None = None
    """What it is fading in over."""

    @property
    def pages(self) -> set[Page]:
        return {place.page for place in (self.place, self.swatch) if place}


class Pictures:
    def __init__(self, files: MapFiles) -> None:
        self._files = files
        self.atlas = Atlas()
        self.of: dict[Item, Picture] = {}
        self.unfinished: set[Item] = set()
        """Those of the wanted items that are not yet drawn in full."""
        self._wanted: Collection[Item] = ()
        self._level = 0

    def want(self, items: Collection[Item], level: int) -> None:
        self._wanted, self._level, self.unfinished = items, level, set(items)

    def update(self, dt: float, budget: Budget, room: int) -> bool:
        """Upload what has arrived, and keep the unwanted while it fits in `room` bytes. True if an outline is new."""
        is_reshaped = False
        for item in list(self.unfinished):
            is_reshaped |= self._upload(item, budget)
            if picture := self.of.get(item):
                picture.opacity = faded_in(picture.opacity, dt)
                if picture.opacity == 1:
                    picture.swatch = None
                    if picture.level == self._level:
                        self.unfinished.remove(item)
        if self.atlas.nbytes > room:
            self._shrink(room)
        return is_reshaped

    def delete(self) -> None:
        for page in list(self.atlas.pages):
            self.atlas.drop(page)

    def _upload(self, item: Item, budget: Budget) -> bool:
        old = self.of.get(item)
        if old and old.level == self._level:
            return False
        pixels = self._files.get(self._files.item(item))
        if pixels is not None and budget.spend(pixels):
            factor = 2**self._level
            place = self.atlas.add(_shrunk(pixels, factor), (item.size[0] / factor, item.size[1] / factor))
            if old and old.level is not None:
                old.place, old.level = place, self._level
                return False
            opacity, swatch = float(budget.is_unlimited), old.place if old else None
            self.of[item] = Picture(Outline(pixels, item.size), place, self._level, opacity, swatch)
            return True
        if old is None and item.swatch is not None:
            soft = _softened(item.swatch)
            rows, cols, _ = soft.shape
            self.of[item] = Picture(Outline(soft, item.size), self.atlas.add(soft, (cols, rows)))
            return True
        return False

    def _shrink(self, room: int) -> None:
        needed = {page for item in self._wanted if item in self.of for page in self.of[item].pages}
        for page in list(self.atlas.pages):
            if self.atlas.nbytes > room and page not in needed:
                self.atlas.drop(page)
                self.of = {item: picture for item, picture in self.of.items() if page not in picture.pages}


def _softened(swatch: Pixels) -> Pixels:
    """Enlarged, and faded out at its borders, or it would show as a box."""
    rows, cols, _ = swatch.shape
    large = Image.frombytes("RGBa", (cols, rows), swatch).resize((4 * cols, 4 * rows), Image.Resampling.BILINEAR)
    down, across = (np.minimum(np.arange(count), np.arange(count)[::-1]) for count in (4 * rows, 4 * cols))
    fade = np.outer(FEATHER.take(down, mode="clip"), FEATHER.take(across, mode="clip"))
    soft: Pixels = (np.asarray(large) * fade[..., None]).astype(np.uint8)
    return soft


def _shrunk(pixels: Pixels, factor: int) -> Pixels:
    if factor == 1:
        return pixels
    return np.asarray(Image.frombytes("RGBa", (pixels.shape[1], pixels.shape[0]), pixels).reduce(factor))
