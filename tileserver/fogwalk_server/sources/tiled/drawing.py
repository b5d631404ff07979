"""Pictures laid one over another, and drawn a part at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import xxhash
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from fogwalk_format.geometry import Size
from fogwalk_format.pictures import Pixels

from ..source import Colour
from .cells import Integers

Box = tuple[int, int, int, int]
"""Left, top, right and bottom."""


class Picture:
    """RGBA, with no clear margin."""

    def __init__(self, image: Image.Image, left: int = 0, top: int = 0) -> None:
        """`left` and `top` are where the image's corner is, from the place at which the picture is put."""
        shown = image.getbbox() or (0, 0, 0, 0)
        self.image = image if shown == (0, 0, *image.size) else image.crop(shown)
        self.box = shown[0] + left, shown[1] + top, shown[2] + left, shown[3] + top
        self.mask = None if self.image.getchannel("A").getextrema() == (255, 255) else self.image

    @cached_property
    def digest(self) -> bytes:
        return xxhash.xxh3_64_digest(self.image.tobytes(), seed=self.image.width)

    @cached_property
    def solid(self) -> "Picture":
        """Without its translucent pixels, so that the whole can be drawn over it and look no different."""
        image = self.image.copy()
        image.putalpha(image.getchannel("A").point([0] * 255 + [255]))
        return Picture(image, *self.box[:2])


class Sprites:
    """Pictures in their places, from the lowest to the uppermost."""

    def __init__(self, pictures: NDArray[Any], boxes: Integers) -> None:
        self.pictures, self.boxes = pictures, boxes

    @classmethod
    def of(cls, pictures: list[Picture], numbers: ArrayLike, places: ArrayLike) -> "Sprites":
        """The pictures with these numbers, each at the pixel nearest to its place."""
        numbers, pixels = np.asarray(numbers, np.intp), np.floor(np.reshape(places, (-1, 2)) + 0.5).astype(np.int64)
        boxes = np.array([each.box for each in pictures], np.int64).reshape(-1, 4)
        return cls(np.array(pictures, object)[numbers], boxes[numbers] + np.tile(pixels, 2))

    @classmethod
    def joined(cls, parts: Iterable["Sprites"]) -> "Sprites":
        parts = [cls.of([], [], []), *parts]
        return cls(np.concatenate([each.pictures for each in parts]), np.vstack([each.boxes for each in parts]))

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, chosen: NDArray[Any]) -> "Sprites":
        return Sprites(self.pictures[chosen], self.boxes[chosen])

    def __iter__(self) -> Iterator[tuple[Picture, list[int]]]:
        return zip(self.pictures.tolist(), self.boxes.tolist(), strict=True)

    @property
    def bounds(self) -> Box:
        (left, top), (right, bottom) = self.boxes[:, :2].min(axis=0).tolist(), self.boxes[:, 2:].max(axis=0).tolist()
        return left, top, right, bottom

    def within(self, box: Box) -> Integers:
        """The indices of those that overlap a box, in order."""
        order, tops, bottoms = self._by_top
        near = order[bottoms.searchsorted(box[1], "right") : tops.searchsorted(box[3])]
        left, _, right, bottom = self.boxes[near].T
        return np.sort(near[(left < box[2]) & (right > box[0]) & (bottom > box[1])])

    def picture(self, box: Box) -> Image.Image:
        canvas = Image.new("RGBA", (box[2] - box[0], box[3] - box[1]))
        for picture, (x, y, _, _) in self:
            lay = canvas.alpha_composite if picture.mask else canvas.paste
            lay(picture.image, (x - box[0], y - box[1]))
        return canvas

    @cached_property
    def _by_top(self) -> tuple[Integers, Integers, Integers]:
        """Their order from the top down, their tops, and the lowest bottom so far."""
        order = self.boxes[:, 1].argsort(kind="stable")
        return order, self.boxes[order, 1], np.maximum.accumulate(self.boxes[order, 3])


class Drawing:
    """A painting made of sprites."""

    def __init__(self, size: Size, sprites: Callable[[], Sprites]) -> None:
        self.size, self._sprites = size, sprites

    def strips(self, height: int, *, over: Colour) -> Iterator[Pixels]:
        sprites, width = self._sprites(), self.size[0]
        for top in range(0, self.size[1], height):
            bottom = min(top + height, self.size[1])
            strip = Image.new("RGB", (width, bottom - top), over)
            for picture, (x, y, right, low) in sprites[sprites.within((0, top, width, bottom))]:
                strip.paste(picture.image, (x, y - top, right, low - top), picture.mask)
            yield np.asarray(strip)
