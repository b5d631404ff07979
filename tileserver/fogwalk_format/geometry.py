"""Rectangles and grids in map pixels: origin top left, y down. Cells are (row, col)."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from .errors import InvalidValue

Point = tuple[float, float]
Size = tuple[int, int]
Cell = tuple[int, int]


def as_point(value: Any, name: str = "a point") -> Point:
    """Any pair of finite numbers, such as a row of an array, as a plain tuple."""
    with suppress(TypeError, ValueError):
        x, y = map(float, value)
        if math.isfinite(x + y):
            return x, y
    hint = "; until its map opens, a view has no focus" if value is None else ""
    raise InvalidValue(f"{name} must be two finite numbers, not {value!r}{hint}")


class Rect(NamedTuple):
    """A rectangle that includes its top and left edges, and not the other two."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, points: Iterable[Point]) -> "Rect":
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def contains(self, point: Point) -> bool:
        return self.x <= point[0] < self.right and self.y <= point[1] < self.bottom

    def holds(self, other: "Rect") -> bool:
        return self.x <= other.x and other.right <= self.right and self.y <= other.y and other.bottom <= self.bottom

    def overlaps(self, other: "Rect") -> bool:
        return self.x < other.right and other.x < self.right and self.y < other.bottom and other.y < self.bottom

    def grown(self, margin: float) -> "Rect":
        return Rect(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)

    def centred_on(self, point: Point) -> "Rect":
        return self._replace(x=point[0] - self.width / 2, y=point[1] - self.height / 2)

    def slid_into(self, bounds: "Rect") -> "Rect":
        """Moved as little as will keep it inside or, along a side that is too long for that, centred."""

        def start(at: float, extent: float, low: float, room: float) -> float:
            return low + (room - extent) / 2 if extent > room else min(max(at, low), low + room - extent)

        x, y = map(start, self[:2], self[2:], bounds[:2], bounds[2:])
        return self._replace(x=x, y=y)

    def joined(self, other: "Rect") -> "Rect":
        """The smallest rectangle that holds both."""
        x, y = min(self.x, other.x), min(self.y, other.y)
        return Rect(x, y, max(self.right, other.right) - x, max(self.bottom, other.bottom) - y)

    def clipped(self, other: "Rect") -> "Rect":
        """The part inside `other`; its width or height is 0 if there is none."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        return Rect(x, y, max(min(self.right, other.right) - x, 0), max(min(self.bottom, other.bottom) - y, 0))

    def pixels_in(self, picture: "Rect") -> "Block":
        """The pixels that it overlaps of a picture laid on the map."""
        size = math.ceil(picture.width), math.ceil(picture.height)
        return Tiling(size, (1, 1)).under(self._replace(x=self.x - picture.x, y=self.y - picture.y))

    def distance(self, point: Point) -> float:
        x, y = point
        return math.hypot(max(self.x - x, 0, x - self.right), max(self.y - y, 0, y - self.bottom))


class Block(NamedTuple):
    """A rectangle of cells, which indexes an array as it is."""

    rows: slice
    cols: slice

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> "Block":
        return cls(slice(0, shape[0]), slice(0, shape[1]))

    @classmethod
    def around(cls, cell: Cell, reach: int, shape: tuple[int, ...]) -> "Block":
        row, col = cell
        return cls(slice(row, row + 1), slice(col, col + 1)).grown(reach, shape)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.cols.stop - self.cols.start

    def grown(self, margin: int, shape: tuple[int, ...]) -> "Block":
        """Wider by `margin` on each side, as far as an array of this shape goes."""
        rows, cols = self
        return Block(
            slice(max(rows.start - margin, 0), min(rows.stop + margin, shape[0])),
            slice(max(cols.start - margin, 0), min(cols.stop + margin, shape[1])),
        )

    def scaled(self, factor: float) -> "Block":
        """What covers the same ground on a grid with `factor` times as many cells a side."""
        return Block(*(slice(int(span.start * factor), math.ceil(span.stop * factor)) for span in self))

    def within(self, outer: "Block") -> "Block":
        """The same cells, counted from the corner of `outer`."""
        return Block(*(slice(a.start - b.start, a.stop - b.start) for a, b in zip(self, outer, strict=True)))

    def overlaps(self, other: "Block") -> bool:
        return all(a.start < b.stop and b.start < a.stop for a, b in zip(self, other, strict=True))

    def joined(self, other: "Block") -> "Block":
        """The smallest block that holds both."""
        return Block(*(slice(min(a.start, b.start), max(a.stop, b.stop)) for a, b in zip(self, other, strict=True)))

    def clipped(self, other: "Block") -> "Block":
        """The part inside `other`, which it must overlap."""
        return Block(*(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(self, other, strict=True)))

    def cells(self) -> Iterator[Cell]:
        return product(range(self.rows.start, self.rows.stop), range(self.cols.start, self.cols.stop))


class Tiling(NamedTuple):
    """A map cut into equal tiles, be they chunks or cells. Those at the far edges keep their true size.

    >>> chunks = Tiling((5452, 4000), (500, 300))
    >>> chunks.shape
    (14, 11)
    >>> chunks.rect((13, 10))
    Rect(x=5000, y=3900, width=452, height=100)
    """

    size: Size
    tile: Size

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return math.ceil(self.size[1] / self.tile[1]), math.ceil(self.size[0] / self.tile[0])

    @property
    def bounds(self) -> Rect:
        return Rect(0, 0, *self.size)

    def at(self, point: Point) -> Cell:
        """The tile under a point, or the nearest one if the point is off the map."""
        rows, cols = self.shape
        row, col = int(point[1] // self.tile[1]), int(point[0] // self.tile[0])
        return min(max(row, 0), rows - 1), min(max(col, 0), cols - 1)

    def rect(self, cell: Cell) -> Rect:
        width, height = self.tile
        x, y = cell[1] * width, cell[0] * height
        return Rect(x, y, min(width, self.size[0] - x), min(height, self.size[1] - y))

    def under(self, area: Rect) -> Block:
        """The tiles that an area overlaps."""
        x, y, width, height = area.clipped(self.bounds)
        if not (width and height):
            return Block(slice(0, 0), slice(0, 0))
        return Block(
            slice(int(y // self.tile[1]), math.ceil((y + height) / self.tile[1])),
            slice(int(x // self.tile[0]), math.ceil((x + width) / self.tile[0])),
        )
