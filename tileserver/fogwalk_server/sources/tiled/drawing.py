"""Pictures laid one over another, and drawn a part at a time."""

import hashlib
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fogwalk_format.geometry import Block, Size, Tiling
from fogwalk_format.grids import label
from fogwalk_format.occluders import HEADROOM
from fogwalk_format.pictures import Pixels
from fogwalk_format.records import Placement

from ..source import Colour, Cutout

SQUARE = 1024  # px; overhead pictures are cut apart at multiples of this
GRAIN = 8  # px; parts that are closer than about this make one occluder


class Sprite(NamedTuple):
    x: int
    y: int
    picture: Image.Image


class Drawing:
    def __init__(self, size: Size, sprites: Callable[[], Iterable[Sprite]]) -> None:
        self.size, self._make_sprites = size, sprites

    @cached_property
    def _sprites(self) -> tuple[list[Sprite], NDArray[np.intp]]:
        sprites = list(self._make_sprites())
        boxes = [(x, y, x + picture.width, y + picture.height) for x, y, picture in sprites]
        return sprites, np.reshape(boxes, (-1, 4)).T

    def part(self, x: int, y: int, width: int, height: int, background: tuple[int, int, int, int]) -> Image.Image:
        sprites, (left, top, right, bottom) = self._sprites
        canvas = Image.new("RGBA", (width, height), background)
        for index in np.flatnonzero((left < x + width) & (right > x) & (top < y + height) & (bottom > y)).tolist():
            at_x, at_y, picture = sprites[index]
            box = (
                max(x - at_x, 0),
                max(y - at_y, 0),
                min(x + width - at_x, picture.width),
                min(y + height - at_y, picture.height),
            )
            canvas.alpha_composite(picture, (max(at_x - x, 0), max(at_y - y, 0)), box)
        return canvas

    def strips(self, height: int, *, over: Colour) -> Iterator[Pixels]:
        for top in range(0, self.size[1], height):
            strip = self.part(0, top, self.size[0], min(height, self.size[1] - top), (*over, 255))
            yield np.asarray(strip.convert("RGB"))


def cut_out(drawing: Drawing) -> Iterable[Cutout]:
    """Each separate part of a drawing as an occluder. Parts that look alike share one picture."""
    cutouts: dict[str, Cutout] = {}
    squares = Tiling(drawing.size, (SQUARE, SQUARE))
    for cell in Block.whole(squares.shape).cells():
        x, y, width, height = map(int, squares.rect(cell))
        for left, top, picture in _separate_parts(drawing.part(x, y, width, height, (0, 0, 0, 0))):
            name = hashlib.sha256(f"{picture.size}".encode() + picture.tobytes()).hexdigest()[:12]
            if name not in cutouts:
                cutouts[name] = Cutout(name, partial(_expand, picture.size, zlib.compress(picture.tobytes(), 1)), [])
            foot = y + top + picture.height + HEADROOM
            cutouts[name].placements.append(Placement(name, (x + left, y + top), foot))
    return cutouts.values()


def _expand(size: Size, compressed: bytes) -> Image.Image:
    return Image.frombytes("RGBA", size, zlib.decompress(compressed))


def _separate_parts(square: Image.Image) -> Iterator[Sprite]:
    parts = label(np.asarray(square.getchannel("A").convert("F").reduce(GRAIN)) > 0)
    for number in np.unique(parts[parts > 0]):
        rows, cols = np.nonzero(parts == number)
        left, top, right, bottom = int(cols.min()), int(rows.min()), int(cols.max()) + 1, int(rows.max()) + 1
        own = (parts[top:bottom, left:right] == number).repeat(GRAIN, axis=0).repeat(GRAIN, axis=1)
        pixels = np.asarray(square.crop((left * GRAIN, top * GRAIN, right * GRAIN, bottom * GRAIN)))
        yield Sprite(left * GRAIN, top * GRAIN, Image.fromarray(pixels * own[..., None]))
