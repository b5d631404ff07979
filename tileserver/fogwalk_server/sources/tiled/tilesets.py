"""The tiles of a Tiled map, by GID."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image
from pytiled_parser import Color, TiledMap, Tileset
from pytiled_parser.tileset import Tile

from fogwalk_format.errors import BuildError

from ..art import read_rgba
from .parsing import FLAGS

HORIZONTAL, VERTICAL, DIAGONAL = 0x80000000, 0x40000000, 0x20000000


def load(file: Path, transparent: Color | None = None) -> Image.Image:
    pixels = np.array(read_rgba(file))
    if transparent:
        pixels[(pixels[..., :3] == transparent[:3]).all(axis=2)] = 0
    return Image.fromarray(pixels)


class Tilesets:
    def __init__(self, tiled: TiledMap, file: Path) -> None:
        self._file, self._sets = file, sorted(tiled.tilesets.items(), reverse=True)
        sheets = [tileset.image for _, tileset in self._sets]
        singles = [tile.image for _, tileset in self._sets for tile in (tileset.tiles or {}).values()]
        self.files = [file for file in sheets + singles if file and file.exists()]
        self._load = cache(load)
        self.picture = cache(self._picture)

    def find(self, gid: int) -> tuple[Tileset, int]:
        """The tileset, and the tile's number in it."""
        for first, tileset in self._sets:
            if first <= gid & ~FLAGS:
                return tileset, (gid & ~FLAGS) - first
        raise BuildError(f"{self._file} uses the tile {gid & ~FLAGS}, which is in no tileset")

    def details(self, gid: int) -> Tile | None:
        tileset, number = self.find(gid)
        return (tileset.tiles or {}).get(number)

    def _picture(self, gid: int) -> Image.Image:
        """Flipped as the GID says. An animated tile shows its first frame."""
        tileset, number = self.find(gid)
        if (tile := self.details(gid)) and tile.animation:
            number = tile.animation[0].tile_id
        picture = self._cut(tileset, number)
        turns = {
            DIAGONAL: Image.Transpose.TRANSPOSE,
            HORIZONTAL: Image.Transpose.FLIP_LEFT_RIGHT,
            VERTICAL: Image.Transpose.FLIP_TOP_BOTTOM,
        }
        for flag, turn in turns.items():
            picture = picture.transpose(turn) if gid & flag else picture
        return picture

    def _cut(self, tileset: Tileset, number: int) -> Image.Image:
        if (tile := (tileset.tiles or {}).get(number)) and tile.image:
            whole = self._load(tile.image)
            return whole.crop(
                (tile.x, tile.y, tile.x + (tile.width or whole.width), tile.y + (tile.height or whole.height))
            )
        if tileset.image:
            sheet, width, height = (
                self._load(tileset.image, tileset.transparent_color),
                tileset.tile_width,
                tileset.tile_height,
            )
            row, col = divmod(
                number, max((sheet.width - tileset.margin + tileset.spacing) // (width + tileset.spacing), 1)
            )
            x, y = tileset.margin + col * (width + tileset.spacing), tileset.margin + row * (height + tileset.spacing)
            if y + height <= sheet.height:
                return sheet.crop((x, y, x + width, y + height))
        raise BuildError(f"{self._file} uses tile {number} of the tileset {tileset.name!r}, which has no such tile")
