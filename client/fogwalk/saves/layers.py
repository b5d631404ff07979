"""Saved grids. Each stays at the cell size in which it was made, and is resampled only to be shown."""

import zlib
from typing import Annotated, NamedTuple, Self

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from fogwalk_format.errors import Damaged
from fogwalk_format.geometry import Size, Tiling
from fogwalk_format.grids import Grid
from fogwalk_format.records import MAX_CELLS, Record

Bits = NDArray[np.uint8]
"""A grid with each row packed into bytes."""
Count = Annotated[int, Meta(ge=1, le=MAX_CELLS + 1)]
Spacing = Annotated[int, Meta(ge=1, le=512)]


class Layer(Record, frozen=True):
    """The flags that were turned on and off, in a grid whose flags are `cell` px apart."""

    cell: Spacing
    shape: tuple[Count, Count]
    on: bytes
    off: bytes = b""

    @classmethod
    def of(cls, cell: int, shape: tuple[int, int], on: Bits, off: Bits | None = None) -> Self:
        return cls(cell, shape, _squeeze(on), _squeeze(off) if off is not None and off.any() else b"")

    def bits(self, shape: tuple[int, int]) -> tuple[Bits, Bits]:
        """`on` and `off`, in the top left of a grid that is at least as large. Raises Damaged."""
        rows, width = packed_shape(self.shape)
        on, off = np.zeros((2, *packed_shape(shape)), np.uint8)
        on[:rows, :width] = _expand(self.on, rows, width)
        if self.off:
            off[:rows, :width] = _expand(self.off, rows, width)
        return on, off

    def then(self, later: "Layer") -> "Layer":
        """Both as one. They must have the same `cell`."""
        shape = max(self.shape[0], later.shape[0]), max(self.shape[1], later.shape[1])
        (on, off), (later_on, later_off) = self.bits(shape), later.bits(shape)
        return Layer.of(self.cell, shape, on & ~later_off | later_on, off & ~later_on | later_off)


Stack = tuple[Layer, ...]
"""Layers, from the oldest."""


def stacked(stack: Stack, layer: Layer) -> Stack:
    """The stack with one more layer, which joins an earlier one of its cell size where order does not matter."""
    for index, below in reversed(list(enumerate(stack))):
        if below.cell == layer.cell:
            return *stack[:index], below.then(layer), *stack[index + 1 :]
        if below.off or layer.off:
            break
    return *stack, layer


class Lattice(NamedTuple):
    """Where a grid's flags lie on a map: in its cells, or on their corners."""

    size: Size
    cell: int
    on_corners: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        rows, cols = Tiling(self.size, (self.cell, self.cell)).shape
        return (rows + 1, cols + 1) if self.on_corners else (rows, cols)

    def flatten(self, stack: Stack) -> Grid:
        """Each flag is as the layers left the point where it lies: a cell's middle, or the corner itself."""
        flags = np.zeros(self.shape, bool)
        for layer in stack:
            on, off = layer.bits(layer.shape)
            rows, cols = self._nearest(layer, axis=0), self._nearest(layer, axis=1)
            covered = flags[: len(rows), : len(cols)]
            np.copyto(covered, True, where=_pick(on, rows, cols))  # What is never written takes no memory.
            if layer.off:
                np.copyto(covered, False, where=_pick(off, rows, cols))
        return flags

    def _nearest(self, layer: Layer, axis: int) -> NDArray[np.intp]:
        """The layer's row or column for each of ours, as far as the layer reaches."""
        starts = np.arange(self.shape[axis]) * self.cell
        if self.on_corners:
            nearest = (starts + layer.cell // 2) // layer.cell
        else:
            ends = np.minimum(starts + self.cell, self.size[1 - axis])
            nearest = (starts + ends) // 2 // layer.cell
        return nearest[nearest < layer.shape[axis]]


def pack(flags: Grid) -> Bits:
    return np.packbits(flags, axis=1)


def packed_shape(shape: tuple[int, int]) -> tuple[int, int]:
    return shape[0], -(-shape[1] // 8)


def _pick(bits: Bits, rows: NDArray[np.intp], cols: NDArray[np.intp]) -> Grid:
    flags: Grid = np.unpackbits(bits[rows], axis=1).view(bool)
    if np.array_equal(cols, np.arange(len(cols))):  # The usual case, in which nothing is resampled.
        return flags[:, : len(cols)]
    return flags.take(cols, axis=1)


def _squeeze(bits: Bits) -> bytes:
    return zlib.compress(bits.tobytes(), 1)


def _expand(squeezed: bytes, rows: int, width: int) -> Bits:
    stream = zlib.decompressobj()
    try:
        content = stream.decompress(squeezed, rows * width + 1)
    except zlib.error as error:
        raise Damaged(str(error)) from None
    if len(content) != rows * width or not stream.eof:
        raise Damaged("a grid in it has the wrong length")
    return np.frombuffer(content, np.uint8).reshape(rows, width)
