"""The tiles of a Tiled map, by GID."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Size

from ..art import Art
from .records import TileDetails, Tileset, colour_of

FLAGS = 0xF0000000  # The top bits of a GID say how its tile is turned.
HORIZONTAL, VERTICAL, DIAGONAL, THIRD_TURN = 0x80000000, 0x40000000, 0x20000000, 0x10000000


class Sheet:
    """A picture file. Making one reads only its header."""

    def __init__(self, owner: str, image: str, embedded: bytes | None = None, transparent: str = "") -> None:
        if not (embedded or Path(image).exists()):
            raise BuildError(f"{image} is missing, and {owner} needs it")
        self._art, self._transparent = Art(Path(image or owner), embedded), colour_of(transparent)
        self.size = self._art.size

    @cached_property
    def picture(self) -> Image.Image:
        pixels = np.array(Image.fromarray(self._art.whole()).convert("RGBA"))
        if self._transparent:
            pixels[(pixels[..., :3] == self._transparent[:3]).all(axis=2)] = 0
        return Image.fromarray(pixels)


class Face(NamedTuple):
    """The part of a sheet that a tile shows."""

    sheet: Sheet
    x: int
    y: int
    size: Size

    def picture(self) -> Image.Image:
        return self.sheet.picture.crop((self.x, self.y, self.x + self.size[0], self.y + self.size[1]))


class Tilesets:
    def __init__(self, tilesets: Iterable[Tileset]) -> None:
        self._sets = sorted(tilesets, key=lambda tileset: -tileset.firstgid)
        self._details = {(each.firstgid, tile.id): tile for each in self._sets for tile in each.tiles}
        images = [each.image for each in self._sets] + [tile.image for tile in self._details.values()]
        self.files = [Path(image) for image in dict.fromkeys(images) if image and Path(image).is_file()]
        self._sheet, self.find, self.face = cache(Sheet), cache(self._find), cache(self._face)

    def details(self, gid: int) -> TileDetails:
        tileset, number = self.find(gid)
        return self._details.get((tileset.firstgid, number)) or TileDetails()

    def labels(self, gid: int) -> tuple[str, ...]:
        """A tile's class, and its tileset's name and class."""
        tileset = self.find(gid)[0]
        return self.details(gid).kind, tileset.name, tileset.kind

    def all_labels(self) -> Iterator[str]:
        for tileset in self._sets:
            yield from (tileset.name, tileset.kind, *(tile.kind for tile in tileset.tiles))

    def _find(self, gid: int) -> tuple[Tileset, int]:
        """The tileset, and the tile's number in it."""
        tileset = next((each for each in self._sets if each.firstgid <= gid & ~FLAGS), Tileset(firstgid=0))
        return tileset, (gid & ~FLAGS) - tileset.firstgid

    def _face(self, gid: int) -> Face | None:
        """None if the tileset has no such tile. An animated tile shows its first frame."""
        tileset, number = self.find(gid)
        if frames := self.details(gid).animation:
            number = frames[0].tileid
        owner = f"the tileset {tileset.name!r}"
        if (tile := self._details.get((tileset.firstgid, number))) and (tile.image or tile.embedded):
            sheet = self._sheet(owner, tile.image, tile.embedded)
            size = min(tile.width or sheet.size[0], sheet.size[0]), min(tile.height or sheet.size[1], sheet.size[1])
            return Face(sheet, tile.x, tile.y, size)
        if not (tileset.image or tileset.embedded):
            return None
        sheet = self._sheet(owner, tileset.image, tileset.embedded, tileset.transparentcolor)
        width, height, margin, spacing = tileset.tilewidth, tileset.tileheight, tileset.margin, tileset.spacing
        if not (width and height):
            return None
        row, col = divmod(number, max((sheet.size[0] - margin + spacing) // (width + spacing), 1))
        x, y = margin + col * (width + spacing), margin + row * (height + spacing)
        return Face(sheet, x, y, (width, height)) if y + height <= sheet.size[1] else None
