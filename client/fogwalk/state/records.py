"""The two kinds of save. docs/formats.md describes them."""

import zlib
from typing import Annotated

import numpy as np
from msgspec import Meta

from fogwalk_format.errors import Damaged
from fogwalk_format.geometry import Tiling
from fogwalk_format.grids import Grid
from fogwalk_format.records import CellSide, Doors, Record, Side

VERSION = 1


class Exploration(Record, frozen=True):
    format: int
    size: tuple[Side, Side]
    cell: CellSide
    explored: bytes
    doors: Doors = ()
    """Those that are not as the map has them."""

    def cells(self) -> Grid:
        return expand(self.explored, Tiling(self.size, (self.cell, self.cell)).shape)


class Painting(Record, frozen=True):
    format: int
    size: tuple[Side, Side]
    cell: Annotated[int, Meta(ge=8, le=512)]
    kinds: dict[str, bytes]

    def cells(self) -> dict[str, Grid]:
        rows, cols = Tiling(self.size, (self.cell, self.cell)).shape
        return {name: expand(bits, (rows + 1, cols + 1)) for name, bits in self.kinds.items()}


def squeeze(grid: Grid) -> bytes:
    return zlib.compress(np.packbits(grid, axis=1).tobytes(), 1)


def expand(squeezed: bytes, shape: tuple[int, int]) -> Grid:
    length, stream = shape[0] * -(-shape[1] // 8), zlib.decompressobj()
    try:
        bits = stream.decompress(squeezed, length + 1)
    except zlib.error as error:
        raise Damaged(str(error)) from None
    if len(bits) != length or not stream.eof:
        raise Damaged("its grid has the wrong length")
    return np.unpackbits(np.frombuffer(bits, np.uint8).reshape(shape[0], -1), axis=1, count=shape[1]).view(bool)
