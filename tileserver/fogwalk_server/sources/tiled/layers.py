"""A Tiled map's layers, with their groups undone: what each one draws, and what it blocks."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image
from pytiled_parser import ImageLayer, Layer, LayerGroup, ObjectLayer, OrderedPair, TiledMap, TileLayer, tiled_object

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Point, Rect
from fogwalk_format.records import MAX_SIDE

from ..settings import TiledNames
from ..shapes import Outline
from .drawing import Sprite
from .placing import corner_of, flipped, outline_of, transformed
from .tilesets import Tilesets, load

Tint = tuple[float, ...]

_ZERO = OrderedPair(0, 0)
_USUAL_NAMES = {
    "collision": r"(collisions?|colliders?)\d*",
    "sight": r"sight|lineofsight",
    "overhead": r"(over|overhead|above|aboveplayer|roofs?|foreground)\d*",
    "spawn": r"player|playerspawn|playerstart|spawnpoint|start|startpoint|spawn",
    "portal": r"warp|portal|teleport",
    "door": r"door",
}


def is_named(role: str, names: TiledNames, *labels: str | None) -> bool:
    """Letter case, spaces and punctuation make no difference."""
    plain = {_plain(text) for text in labels if text}
    given = {_plain(text) for text in getattr(names, role)}
    return bool(plain & given) or any(re.fullmatch(_USUAL_NAMES[role], text) for text in plain)


def _plain(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def _walk(layers: Iterable[Layer]) -> Iterator[Layer]:
    for layer in layers:
        yield layer
        yield from _walk(getattr(layer, "layers", None) or ())


class Flat(NamedTuple):
    """A layer, with all that it inherits from its groups."""

    layer: Layer
    offset: Point = (0, 0)
    tint: Tint = (1, 1, 1, 1)
    visible: bool = True
    role: str | None = None
    is_diagram: bool = False
    """A layer named Collision or Sight is no art. One that is given such a role under another name may be."""


class Layers:
    def __init__(self, tiled: TiledMap, tilesets: Tilesets, names: TiledNames) -> None:
        self.tilesets, self._names, self._order = tilesets, names, tiled.render_order or "right-down"
        self.tile_size = width, height = tiled.tile_size
        flats = list(self._flatten(tiled.layers, Flat(Layer(name=""))))
        chunks = [chunk for flat in flats if isinstance(flat.layer, TileLayer) for chunk in flat.layer.chunks or ()]
        low = np.min([chunk.coordinates for chunk in chunks] or [_ZERO], axis=0)
        high = np.max([np.add(chunk.coordinates, chunk.size) for chunk in chunks] or [tiled.map_size], axis=0)
        self.origin: Point = float(low[0] * width), float(low[1] * height)
        """Where the picture's top left corner is in Tiled: not at 0 on an infinite map."""
        self.size = int((high[0] - low[0]) * width), int((high[1] - low[1]) * height)
        if not 0 < min(self.size) <= max(self.size) <= MAX_SIDE:
            raise BuildError(f"the map is {self.size[0]}x{self.size[1]} px, and a side must be 1 to {MAX_SIDE}")
        self.all = [
            flat._replace(offset=(flat.offset[0] - self.origin[0], flat.offset[1] - self.origin[1])) for flat in flats
        ]
        self._drawn = [flat for flat in self.all if flat.visible and not flat.is_diagram]
        self.files = [flat.layer.image for flat in self._drawn if isinstance(flat.layer, ImageLayer)]
        self.warnings = [
            f"the parallax of layer {each.name!r} is ignored"
            for each, *_ in self._drawn
            if each.parallax_factor != (1, 1)
        ]
        things: list[tiled_object.TiledObject | Layer] = [*(each for _, each in self.objects()), *_walk(tiled.layers)]
        present = {_plain(text) for each in things for text in (each.name, each.class_) if text}
        given = [name for role in _USUAL_NAMES for name in getattr(names, role)]
        self.warnings += [f"no layer or object is named {name!r}" for name in given if _plain(name) not in present]
        if any(isinstance(each, tiled_object.Text) for flat, each in self.objects() if flat.visible):
            self.warnings.append("text objects are not drawn")

    def has(self, role: str) -> bool:
        return any(flat.role == role for flat in self.all)

    def objects(self) -> Iterator[tuple[Flat, tiled_object.TiledObject]]:
        return (
            (flat, each)
            for flat in self.all
            if isinstance(flat.layer, ObjectLayer)
            for each in flat.layer.tiled_objects
        )

    def sprites(self, *, overhead: bool) -> Iterator[Sprite]:
        """The ground is all below the first overhead layer, and what is above that is overhead too."""
        split = next((index for index, flat in enumerate(self._drawn) if flat.role == "overhead"), len(self._drawn))
        for flat in self._drawn[split:] if overhead else self._drawn[:split]:
            for (x, y), picture in self._pictures(flat):
                yield Sprite(math.floor(x + flat.offset[0] + 0.5), math.floor(y + flat.offset[1] + 0.5), picture)

    def shapes(self, role: str) -> Iterator[Rect | Outline]:
        """What the layers and objects of a role cover. For collision, tiles can also bring shapes of their own."""
        width, height = self.tile_size
        for flat, each in self.objects():
            if flat.role == role or is_named(role, self._names, each.class_):
                yield outline_of(each, flat.offset, self.tilesets)
        for flat in self.all:
            for col, row, gid in self._cells(flat.layer):
                x, y = col * width + flat.offset[0], row * height + flat.offset[1]
                tile = self.tilesets.details(gid) if role == "collision" else None
                if tile and isinstance(tile.objects, ObjectLayer):
                    picture = self.tilesets.picture(gid)
                    corner = corner_of(self.tilesets.find(gid)[0], (x, y + height), picture.size)
                    yield from (
                        flipped(outline_of(each, (0, 0), self.tilesets), gid, corner, picture.size)
                        for each in tile.objects.tiled_objects
                    )
                elif (flat.role == role and not self._is_eraser(gid)) or (
                    tile and (tile.properties or {}).get("collides")
                ):
                    yield Rect(x, y, width, height)

    def _is_eraser(self, gid: int) -> bool:
        """The Mana World's collision tileset starts with a blank tile, which means free."""
        tileset, number = self.tilesets.find(gid)
        return number == 0 and tileset.name.lower() == "collision" and not self.tilesets.picture(gid).getbbox()

    def _flatten(self, layers: Iterable[Layer], group: Flat) -> Iterator[Flat]:
        for layer in layers:
            roles = (
                role
                for role in ("collision", "sight", "overhead")
                if is_named(role, self._names, layer.name, layer.class_)
            )
            tint = np.array(layer.tint_color or (255,) * 4) / 255 * (1, 1, 1, layer.opacity) * group.tint
            offset = group.offset[0] + layer.offset.x, group.offset[1] + layer.offset.y
            is_diagram = any(is_named(role, TiledNames(), layer.name, layer.class_) for role in ("collision", "sight"))
            visible = group.visible and bool(layer.visible)
            flat = Flat(layer, offset, tuple(tint), visible, next(roles, group.role), is_diagram or group.is_diagram)
            if isinstance(layer, LayerGroup):
                yield from self._flatten(layer.layers or (), flat)
            elif not (isinstance(layer, ImageLayer) and not layer.image.name):
                yield flat

    def _cells(self, layer: Layer) -> list[tuple[int, int, int]]:
        """Column, row and GID, in the order that they are drawn."""
        if not isinstance(layer, TileLayer):
            return []
        parts = [(chunk.coordinates, chunk.data) for chunk in layer.chunks or ()] or [(_ZERO, layer.data or [])]
        cells = [
            (int(x) + col, int(y) + row, gid)
            for (x, y), rows in parts
            for row, gids in enumerate(rows)
            for col, gid in enumerate(gids)
            if gid
        ]
        across, down = -1 if "left" in self._order else 1, -1 if "up" in self._order else 1
        return sorted(cells, key=lambda cell: (cell[1] * down, cell[0] * across))

    def _pictures(self, flat: Flat) -> Iterator[tuple[Point, Image.Image]]:
        layer, (width, height) = flat.layer, self.tile_size

        @cache
        def tinted(gid: int) -> Image.Image:
            return _tinted(self.tilesets.picture(gid), flat.tint)

        for col, row, gid in self._cells(layer):
            tileset, picture = self.tilesets.find(gid)[0], tinted(gid)
            if tileset.tile_render_size != "tile":
                raise BuildError(f"the tileset {tileset.name!r} scales its tiles to the grid, which is not supported")
            yield corner_of(tileset, (col * width, (row + 1) * height), picture.size), picture
        if isinstance(layer, ObjectLayer):
            shown = [each for each in layer.tiled_objects if isinstance(each, tiled_object.Tile) and each.visible]
            for each in shown if layer.draw_order == "index" else sorted(shown, key=lambda each: each.coordinates.y):
                yield transformed(each, tinted(each.gid), self.tilesets.find(each.gid)[0])
        if isinstance(layer, ImageLayer):
            picture = _tinted(load(layer.image, layer.transparent_color), flat.tint)
            axes = zip((layer.repeat_x, layer.repeat_y), flat.offset, picture.size, self.size, strict=True)
            xs, ys = (
                np.arange(offset % step - step, extent, step) - offset if repeats else [0]
                for repeats, offset, step, extent in axes
            )
            yield from (((x, y), picture) for y, x in product(ys, xs))


def _tinted(picture: Image.Image, tint: Tint) -> Image.Image:
    if tint == (1, 1, 1, 1):
        return picture
    return picture.point([min(round(value * share), 255) for share in tint for value in range(256)])
