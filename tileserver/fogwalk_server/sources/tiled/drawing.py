"""Pictures laid one over another, and drawn a part at a time."""

import hashlib
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fogwalk_format.geometry import Block, Size, Tiling
from fogwalk_format.grids import Grid, label
from fogwalk_format.occluders import HEADROOM
from fogwalk_format.pictures import Pixels
from fogwalk_format.records import Placement

from ..source import Colour, Cutout

SQUARE = 1024  # px; longer overhead pictures are cut apart at multiples of this
GRAIN = 8  # px; parts that are closer than about this make one occluder
CLEAR = 0, 0, 0, 0

Places = NDArray[np.intp]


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
    for x, y, picture in _separate_parts(drawing):
        name = hashlib.sha256(f"{picture.size}".encode() + picture.tobytes()).hexdigest()[:12]
        if name not in cutouts:
            cutouts[name] = Cutout(name, partial(_expand, picture.size, zlib.compress(picture.tobytes(), 1)), [])
        cutouts[name].placements.append(Placement(name, (x, y), y + picture.height + HEADROOM))
    return cutouts.values()


def _expand(size: Size, compressed: bytes) -> Image.Image:
    return Image.frombytes("RGBA", size, zlib.decompress(compressed))


def _separate_parts(drawing: Drawing) -> Iterator[Sprite]:
    """Only long ones are cut, since the pieces of a roof would be lit apart."""
    parts = label(_grains(drawing))
    for rows, cols in _grouped(parts[parts > 0], *parts.nonzero()):
        is_long = max(np.ptp(rows), np.ptp(cols)) >= SQUARE // GRAIN
        squares = (rows * GRAIN // SQUARE * parts.shape[1] + cols * GRAIN // SQUARE) * is_long
        for piece in _grouped(squares, rows, cols):
            yield _sprite_of(drawing, *piece)


def _grains(drawing: Drawing) -> Grid:
    """Whether each has any pixel."""
    squares, grains = Tiling(drawing.size, (SQUARE, SQUARE)), Tiling(drawing.size, (GRAIN, GRAIN))
    marked = np.zeros(grains.shape, bool)
    for square in map(squares.rect, Block.whole(squares.shape).cells()):
        x, y, width, height = map(int, square)
        alpha = drawing.part(x, y, width, height, CLEAR).getchannel("A")
        marked[grains.under(square)] = np.asarray(alpha.convert("F").reduce(GRAIN)) > 0
    return marked


def _grouped(keys: NDArray[np.integer], rows: Places, cols: Places) -> Iterator[tuple[Places, Places]]:
    order = keys.argsort(kind="stable")
    for start, stop in pairwise(np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1))):
        yield rows[order[start:stop]], cols[order[start:stop]]


def _sprite_of(drawing: Drawing, rows: Places, cols: Places) -> Sprite:
    """What the drawing has in some grains."""
    own = np.zeros((np.ptp(rows) + 1, np.ptp(cols) + 1), bool)
    own[rows - rows.min(), cols - cols.min()] = True
    own = own.repeat(GRAIN, axis=0).repeat(GRAIN, axis=1)
    x, y = int(cols.min()) * GRAIN, int(rows.min()) * GRAIN
    pixels = np.asarray(drawing.part(x, y, own.shape[1], own.shape[0], CLEAR))
    return Sprite(x, y, Image.fromarray(pixels * own[..., None]))
