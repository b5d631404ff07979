"""Many pictures in a few textures, so that they can be drawn together."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fogwalk_format.geometry import Size
from fogwalk_format.pictures import Pixels

from .gpu import Texture

PAGE = 1024  # texels a side; a larger picture has a page to itself


@dataclass
class _Shelf:
    top: int
    height: int
    used: int = 0


class Page:
    """It fills shelf by shelf, and is only ever freed as a whole."""

    def __init__(self, size: Size) -> None:
        self.texture = Texture(size)
        self._shelves: list[_Shelf] = []

    def reserve(self, width: int, height: int) -> tuple[int, int] | None:
        """The corner of a free place, if there is one."""
        page_width, page_height = self.texture.size
        top = sum(shelf.height for shelf in self._shelves)
        fitting = [shelf for shelf in self._shelves if height <= shelf.height and shelf.used + width <= page_width]
        shelf = min(fitting, key=lambda shelf: shelf.height, default=None)
        if (shelf is None or shelf.height > 2 * height) and top + height <= page_height and width <= page_width:
            self._shelves.append(shelf := _Shelf(top, height))
        if shelf is None:
            return None
        shelf.used += width
        return shelf.used - width, shelf.top


class Place(NamedTuple):
    page: Page
    shares: tuple[float, float, float, float]
    """The picture's left, top, width and height, as shares of the page."""


class Atlas:
    def __init__(self) -> None:
        self.pages: list[Page] = []
        """The oldest first."""

    @property
    def nbytes(self) -> int:
        return sum(page.texture.nbytes for page in self.pages)

    def add(self, pixels: Pixels, size: tuple[float, float]) -> Place:
        """`size` is how many of the texels count: a halved picture's last may be a part."""
        framed = np.pad(pixels.view(np.uint32), ((1, 1), (1, 1), (0, 0)), "edge")  # Filtering reads the frame.
        page, (x, y) = self._reserve(framed.shape[1], framed.shape[0])
        page.texture.write(x, y, framed.view(np.uint8))
        width, height = page.texture.size
        return Place(page, ((x + 1) / width, (y + 1) / height, size[0] / width, size[1] / height))

    def drop(self, page: Page) -> None:
        self.pages.remove(page)
        page.texture.delete()

    def _reserve(self, width: int, height: int) -> tuple[Page, tuple[int, int]]:
        for page in reversed(self.pages):
            if corner := page.reserve(width, height):
                return page, corner
        self.pages.append(Page((PAGE, PAGE) if max(width, height) <= PAGE else (width, height)))
        return self._reserve(width, height)
