"""Where Tiled puts tiles and objects: alignment, scaling, flips and rotation, as 3x3 matrices."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Point

from ..shapes import Outline, Points
from .lattice import Lattice, isometric
from .meanings import collides
from .records import Object, Vector
from .tilesets import DIAGONAL, HORIZONTAL, THIRD_TURN, VERTICAL, Tilesets

MAX_OBJECT_PIXELS = 2**28
ARC_POINTS = 13  # on a quarter of a circle

Matrix = NDArray[np.float64]


def move(x: float, y: float) -> Matrix:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def turn(degrees: float) -> Matrix:
    """Clockwise. Right angles are exact."""
    cos, sin = (round(function(math.radians(degrees)), 12) for function in (math.cos, math.sin))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def moved(shape: Outline, matrix: Matrix) -> Outline:
    return shape._replace(points=shape.points @ matrix[:2, :2].T + matrix[:2, 2])


class Placer:
    """Gives the matrices that take a tile's own pixels to the map's. The tiles must exist."""

    def __init__(self, tilesets: Tilesets, lattice: Lattice) -> None:
        self._tilesets, self._lattice = tilesets, lattice

    def in_cell(self, gid: int) -> Matrix:
        """From the corner of its cell. An oversized tile sticks out upwards and to the right."""
        fits_grid = self._tilesets.find(gid)[0].tilerendersize == "grid"
        width, height = self._lattice.tile if fits_grid else self._size(gid)
        return move(0, self._lattice.tile[1] - height) @ self._in_box(gid, width, height)

    def as_object(self, thing: Object) -> Matrix:
        natural = self._size(thing.gid)
        width, height = thing.width or natural[0], thing.height or natural[1]
        alignment = self._tilesets.find(thing.gid)[0].objectalignment
        if alignment == "unspecified":
            alignment = "bottom" if self._lattice.is_isometric else "bottomleft"
        across = 0 if "left" in alignment else 1 if "right" in alignment else 0.5
        down = 0 if "top" in alignment else 1 if "bottom" in alignment else 0.5
        aligned = move(-across * width, -down * height) @ self._in_box(thing.gid, width, height)
        return move(*self.anchor(thing)) @ turn(thing.rotation) @ aligned

    def anchor(self, thing: Object) -> Point:
        x, y = self._lattice.project(np.array([(thing.x, thing.y)], float))[0].tolist()
        return x, y

    def outline(self, thing: Object) -> Outline:
        """Of a tile object, that is its whole picture."""
        if thing.gid and self._tilesets.face(thing.gid):
            return moved(Outline.box(0, 0, *self._size(thing.gid)), self.as_object(thing))
        return _outline(thing, self._lattice.project)

    def own_shapes(self, gid: int) -> list[Outline]:
        """The collision shapes that were drawn on a tile, in its pixels."""
        group, grid = self._tilesets.details(gid).objectgroup, self._tilesets.find(gid)[0].grid
        things = [each for each in group.objects if has_extent(each) and collides(each) is not False] if group else []
        if not (things and self._tilesets.face(gid)):
            return []
        if not (grid and grid.orientation == "isometric" and grid.height):
            return [_outline(each, np.asarray) for each in things]
        to_floor = move(grid.width // 2, self._size(gid)[1] - grid.height)
        return [moved(_outline(each, partial(isometric, tile=(grid.width, grid.height))), to_floor) for each in things]

    def _size(self, gid: int) -> tuple[int, int]:
        face = self._tilesets.face(gid)
        assert face
        return face.size

    def _in_box(self, gid: int, width: float, height: float) -> Matrix:
        """Scaled and flipped, in a box whose top left corner is at 0, 0."""
        tileset, (natural_width, natural_height) = self._tilesets.find(gid)[0], self._size(gid)
        across, down = width / natural_width, height / natural_height
        if tileset.fillmode == "preserve-aspect-fit":
            across = down = min(across, down)
        offset = tileset.tileoffset or Vector()
        matrix = move(width / 2 + offset.x * across, height / 2 + offset.y * down)
        mirrors, flips = bool(gid & HORIZONTAL), bool(gid & VERTICAL)
        if self._lattice.is_hexagonal:
            matrix = matrix @ turn(60 * bool(gid & DIAGONAL) + 120 * bool(gid & THIRD_TURN))
        elif gid & DIAGONAL:
            matrix = matrix @ move((height - width) / 2, (height - width) / 2) @ turn(90)
            mirrors, flips = flips, not mirrors
        scale = np.diag([-across if mirrors else across, -down if flips else down, 1])
        return matrix @ scale @ move(-natural_width / 2, -natural_height / 2)


def has_extent(thing: Object) -> bool:
    """Points and text block nothing."""
    is_shape = bool(thing.gid or thing.polygon or thing.polyline or thing.width or thing.height)
    return is_shape and not (thing.point or thing.text)


def warped(picture: Image.Image, matrix: Matrix) -> tuple[int, int, Image.Image]:
    """A picture as a matrix places it, and its top left corner."""
    bounds = moved(Outline.box(0, 0, *picture.size), matrix).bounds
    if bounds.area > MAX_OBJECT_PIXELS:
        raise BuildError(f"a tile is stretched over more than {MAX_OBJECT_PIXELS:,} px")
    if np.isin(matrix[:2, :2], (-1, 0, 1)).all():  # It is only flipped, and so keeps its pixels.
        left, top = math.floor(bounds.x + 0.5), math.floor(bounds.y + 0.5)
        if (matrix[:2, :2] == np.eye(2)).all():
            return left, top, picture
        corner, size, smoothing = bounds[:2], (round(bounds.width), round(bounds.height)), Image.Resampling.NEAREST
    else:
        corner = left, top = math.floor(bounds.x), math.floor(bounds.y)
        size, smoothing = (math.ceil(bounds.right) - left, math.ceil(bounds.bottom) - top), Image.Resampling.BILINEAR
    back = np.linalg.inv(matrix) @ move(*corner)  # Pillow wants the way from the result's pixels to the picture's.
    return left, top, picture.transform(size, Image.Transform.AFFINE, back[:2].ravel().tolist(), smoothing)


def _outline(thing: Object, project: Callable[[Points], Points]) -> Outline:
    """An object is projected first, and then turned about its own position."""
    if corners := thing.polygon or thing.polyline:
        points = np.array([(each.x, each.y) for each in corners], float)
    elif thing.ellipse or thing.capsule:
        points = _rounded(np.array([thing.width, thing.height]) / 2, is_capsule=thing.capsule)
    else:
        points = Outline.box(0, 0, thing.width, thing.height).points
    at = np.array([(thing.x, thing.y)], float)
    shape = Outline(project(points + at) - project(at), not thing.polyline)
    return moved(shape, move(*project(at)[0]) @ turn(thing.rotation))


def _rounded(half: Points, *, is_capsule: bool) -> Points:
    """Four arcs, one in each corner of a box."""
    radii = np.full(2, half.min()) if is_capsule else half
    angles = (np.arange(4)[:, None] + np.linspace(0, 1, ARC_POINTS)).ravel() * math.tau / 4
    corners = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], ARC_POINTS, axis=0)
    points: Points = half + corners * (half - radii) + np.column_stack([np.cos(angles), np.sin(angles)]) * radii
    return points
