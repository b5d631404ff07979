"""Corner tiles: a grid of vertices, in which each tile's four corners choose a frame of a 4x4 sheet."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Block, Cell
from fogwalk_format.grids import Grid

_CORNERS = (np.s_[:-1, :-1], np.s_[:-1, 1:], np.s_[1:, :-1], np.s_[1:, 1:])


@dataclass(frozen=True)
class Convention:
    """A tile's number sums the weights of its set corners, and `frames[number]` counts along the sheet's rows."""

    weights: tuple[int, int, int, int]
    """Top left, top right, bottom left, bottom right."""
    frames: tuple[int, ...]

    def __post_init__(self) -> None:
        if sorted(self.weights) != [1, 2, 4, 8]:
            raise InvalidValue(f"the weights must be 1, 2, 4 and 8 in some order, not {self.weights}")
        if len(self.frames) != 16 or not set(self.frames) <= set(range(16)):
            raise InvalidValue(f"there must be 16 frames, each from 0 to 15, not {self.frames}")


PLAIN = Convention((1, 2, 4, 8), tuple(range(16)))
MASK_SHEET = Convention((1, 2, 4, 8), (0, 7, 11, 3, 13, 5, 9, 1, 14, 6, 10, 2, 12, 4, 8, 15))
"""A set corner is fogged."""
WARCRAFT = Convention((2, 1, 8, 4), tuple(number % 4 * 4 + number // 4 for number in range(16)))
"""A set corner is painted."""
GIDS = Convention((2, 1, 8, 4), (0, 6, 7, 9, 2, 8, 12, 11, 3, 13, 4, 10, 5, 15, 14, 1))
"""A set corner is revealed. A frame is an offset from the tileset's first GID."""


def tile_numbers(vertices: Grid, convention: Convention = PLAIN) -> NDArray[np.uint8]:
    weighted = [
        vertices[corner] * np.uint8(weight) for corner, weight in zip(_CORNERS, convention.weights, strict=True)
    ]
    numbers: NDArray[np.uint8] = np.bitwise_or.reduce(weighted)
    return numbers


class CornerGrid:
    """Tile (row, col) has vertex (row, col) at its top left. Whatever a brush covers off the grid is ignored.

    >>> grid = CornerGrid((2, 3))
    >>> grid.set((1, 1))
    >>> grid.numbers(WARCRAFT).tolist()
    [[4, 8, 0], [1, 2, 0]]
    """

    def __init__(self, shape: tuple[int, int], filled: bool = False) -> None:
        if len(shape) != 2 or min(shape) < 1:
            raise InvalidValue(f"a grid needs at least one row and one column of tiles, not {shape}")
        self.vertices: Grid = np.full((shape[0] + 1, shape[1] + 1), filled)

    @classmethod
    def from_gids(cls, gids: ArrayLike, first_gid: int, convention: Convention = GIDS) -> Self:
        """Read a tile layer. As in Tiled, a GID of 0 is no tile: none of its corners is set."""
        layer = np.asarray(gids, np.int64)
        grid = cls(layer.shape)
        layer = np.where(layer == 0, first_gid + convention.frames[0], layer)
        number_of = np.zeros(16, np.uint8)
        number_of[list(convention.frames)] = range(16)
        numbers = number_of.take(layer - first_gid, mode="clip")
        for corner, weight in zip(_CORNERS, convention.weights, strict=True):
            grid.vertices[corner] = numbers & weight
        if len(wrong := np.argwhere(grid.gids(first_gid, convention) != layer)):
            row, col = wrong[0].tolist()
            raise InvalidValue(
                f"the GID {layer[row, col]} at ({row}, {col}) is not of the sheet, or does not fit its neighbours"
            )
        return grid

    def set(self, vertex: Cell, value: bool = True) -> None:
        self.circle(vertex, 0, value)

    def stamp(self, tile: Cell, radius: float, value: bool = True) -> None:
        """Set or erase the vertices within `radius` tiles of a tile's centre."""
        self.circle((tile[0] + 0.5, tile[1] + 0.5), radius, value)

    def circle(self, centre: tuple[float, float], radius: float, value: bool = True) -> Block:
        """Set or erase the vertices near any (row, col), and return the vertices that may have changed."""
        if not 0 <= radius < math.inf:
            raise InvalidValue(f"a radius must be 0 or more, not {radius}")
        spans = (
            np.clip([middle - radius, middle + radius + 1], 0, side)
            for middle, side in zip(centre, self.vertices.shape, strict=True)
        )
        block = Block(*(slice(int(start), int(stop)) for start, stop in spans))
        rows, cols = np.ogrid[block]
        self.vertices[block][np.hypot(rows - centre[0], cols - centre[1]) <= radius] = value
        return block

    def numbers(self, convention: Convention) -> NDArray[np.uint8]:
        return tile_numbers(self.vertices, convention)

    def frames(self, convention: Convention) -> NDArray[Any]:
        return np.take(convention.frames, self.numbers(convention))

    def gids(self, first_gid: int, convention: Convention = GIDS) -> NDArray[Any]:
        gids: NDArray[Any] = first_gid + self.frames(convention)
        return gids
