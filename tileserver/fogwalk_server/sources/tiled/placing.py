"""Where Tiled puts tiles and objects: alignment, scaling, flips and rotation."""

import cmath
import math

from PIL import Image
from pytiled_parser import Tileset, tiled_object

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Point, Rect, Size

from ..shapes import Outline
from .tilesets import DIAGONAL, HORIZONTAL, VERTICAL, Tilesets

MAX_OBJECT_PIXELS = 2**28


def corner_of(tileset: Tileset, bottom_left: Point, size: Size) -> Point:
    """The top left corner of a tile in a tile layer. An oversized one sticks out upwards and to the right."""
    x, y = tileset.tile_offset or (0, 0)
    return bottom_left[0] + x, bottom_left[1] - size[1] + y


def outline_of(thing: tiled_object.TiledObject, offset: Point, tilesets: Tilesets) -> Rect | Outline:
    x, y = thing.coordinates.x + offset[0], thing.coordinates.y + offset[1]
    box = Rect(0, 0, *thing.size)
    if isinstance(thing, tiled_object.Tile):
        box = _box(thing, tilesets.find(thing.gid)[0], tilesets.picture(thing.gid).size)
    if isinstance(thing, tiled_object.Polygon | tiled_object.Polyline):
        points = [complex(*point) for point in thing.points]
    elif isinstance(thing, tiled_object.Ellipse):
        circle = (cmath.rect(0.5, step * math.tau / 48) for step in range(48))
        points = [complex(*box.centre) + complex(each.real * box.width, each.imag * box.height) for each in circle]
    elif thing.rotation:
        points = _corners(box)
    else:
        return box._replace(x=x + box.x, y=y + box.y)
    turned = [complex(x, y) + point * _turn(thing) for point in points]
    return Outline([(each.real, each.imag) for each in turned], not isinstance(thing, tiled_object.Polyline))


def flipped(shape: Rect | Outline, gid: int, corner: Point, size: Size) -> Rect | Outline:
    """A tile's own shape, on the map. The size is that of the tile once flipped."""

    def place(point: Point) -> Point:
        x, y = point[::-1] if gid & DIAGONAL else point
        return corner[0] + (size[0] - x if gid & HORIZONTAL else x), corner[1] + (size[1] - y if gid & VERTICAL else y)

    if isinstance(shape, Rect):
        return Rect.around([place((shape.x, shape.y)), place((shape.right, shape.bottom))])
    return shape._replace(points=list(map(place, shape.points)))


def transformed(thing: tiled_object.Tile, picture: Image.Image, tileset: Tileset) -> tuple[Point, Image.Image]:
    """A tile object's picture, scaled and turned, and its top left corner."""
    box, at, turn = _box(thing, tileset, picture.size), complex(*thing.coordinates), _turn(thing)
    if tileset.fill_mode != "stretch":
        raise BuildError(f"the tileset {tileset.name!r} has the fill mode {tileset.fill_mode}, which is not supported")
    if not thing.rotation and box[2:] == picture.size:
        return (at.real + box.x, at.imag + box.y), picture
    bounds = Rect.around([(each.real, each.imag) for each in (at + corner * turn for corner in _corners(box))])
    left, top = math.floor(bounds.x), math.floor(bounds.y)
    if bounds.area > MAX_OBJECT_PIXELS:
        raise BuildError(f"the tile object {thing.id} covers more than {MAX_OBJECT_PIXELS:,} px")

    # Pillow wants the way back, from the result's pixels to the tile's.
    start, across, down = (complex(left, top) - at) / turn - complex(box.x, box.y), 1 / turn, 1j / turn
    x, y = picture.width / box.width, picture.height / box.height
    matrix = across.real * x, down.real * x, start.real * x, across.imag * y, down.imag * y, start.imag * y
    size = math.ceil(bounds.right) - left, math.ceil(bounds.bottom) - top
    return (left, top), picture.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)


def _box(thing: tiled_object.Tile, tileset: Tileset, natural: Size) -> Rect:
    """What a tile object covers before it is turned, from its own position."""
    width, height = thing.size.width or natural[0], thing.size.height or natural[1]
    alignment = "bottomleft" if tileset.alignment in (None, "unspecified") else str(tileset.alignment)
    across = 0 if "left" in alignment else 1 if "right" in alignment else 0.5
    down = 0 if "top" in alignment else 1 if "bottom" in alignment else 0.5
    x, y = tileset.tile_offset or (0, 0)
    return Rect(x * width / natural[0] - across * width, y * height / natural[1] - down * height, width, height)


def _corners(box: Rect) -> list[complex]:
    return [
        complex(box.x, box.y),
        complex(box.right, box.y),
        complex(box.right, box.bottom),
        complex(box.x, box.bottom),
    ]


def _turn(thing: tiled_object.TiledObject) -> complex:
    return cmath.rect(1, math.radians(thing.rotation))
