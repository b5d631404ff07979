"""A part of a map's sight, brush and height grids, so that the fog need not wait for the whole of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .errors import Damaged
from .geometry import Block
from .grids import Grid, Levels, read_only
from .packing import deflate, inflate
from .records import Manifest, PackedPatch

MAX_PATCH_SIDE = 4097  # cells

_PLANES = 6  # sight, brush, and the four bits of height
_HEIGHT_BITS = np.arange(4, dtype=np.uint8)[:, None, None]


@dataclass(frozen=True, eq=False)
class Patch:
    block: Block
    """Which cells of the map these are."""
    sight: Grid
    brush: Grid | None
    height: Levels | None

    @property
    def nbytes(self) -> int:
        return sum(grid.nbytes for grid in (self.sight, self.brush, self.height) if grid is not None)

    def part(self, block: Block) -> "Patch":
        inner = block.within(self.block)
        brush = None if self.brush is None else self.brush[inner]
        height = None if self.height is None else self.height[inner]
        return Patch(block, self.sight[inner], brush, height)

    def pack(self) -> PackedPatch:
        planes = np.zeros((_PLANES, *self.sight.shape), np.uint8)
        planes[0] = self.sight
        if self.brush is not None:
            planes[1] = self.brush
        if self.height is not None:
            planes[2:] = self.height >> _HEIGHT_BITS & 1
        # Stored down the columns of bytes, along which a wall repeats itself. That saves an eighth.
        bits = np.packbits(planes, axis=2).swapaxes(1, 2)
        rows, cols = self.sight.shape
        return PackedPatch(self.block.rows.start, self.block.cols.start, rows, cols, deflate(bits.tobytes()))

    @classmethod
    def unpack(cls, packed: PackedPatch, manifest: Manifest) -> Self:
        top, left, rows, cols = packed.top, packed.left, packed.rows, packed.cols
        map_rows, map_cols = manifest.cells.shape
        if top + rows > map_rows or left + cols > map_cols or max(rows, cols) > MAX_PATCH_SIDE:
            raise Damaged("its cells are off the map, or too many")
        length = _PLANES * -(-cols // 8) * rows
        bits = inflate(packed.bits, length)
        if len(bits) != length:
            raise Damaged("some of its cells are missing")
        columns = np.frombuffer(bits, np.uint8).reshape(_PLANES, -1, rows)
        planes = np.unpackbits(columns.swapaxes(1, 2), axis=2, count=cols)
        return cls(
            Block(slice(top, top + rows), slice(left, left + cols)),
            sight=read_only(planes[0].astype(bool)),
            brush=read_only(planes[1].astype(bool)) if manifest.files.brush else None,
            height=read_only(np.bitwise_or.reduce(planes[2:] << _HEIGHT_BITS)) if manifest.files.height else None,
        )


def start_patch(manifest: Manifest) -> Patch | None:
    """The cells round the spawn, if the manifest has them."""
    return Patch.unpack(manifest.start, manifest) if manifest.start else None
