"""Regions: what a client must know of one square of a map, so that it never waits for a list of the whole."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from itertools import accumulate
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from . import format1
from .errors import BuildError, Damaged
from .geometry import Cell, Point, Rect, Size
from .grids import read_only
from .layout import CHUNKS, OCCLUDERS, item_path, region_path
from .occluders import BASE_STEP, Item, Occluder, Occluders, part_of_painting, swatch_size
from .packing import deflate, inflate
from .patches import Patch
from .pictures import Pixels
from .pyramid import Chunk, Pyramid
from .records import (
    MAX_FILE_BYTES,
    MAX_OCCLUDERS,
    MAX_SIDE,
    Coordinate,
    ItemSide,
    Manifest,
    Many,
    Name,
    PackedPatch,
    Record,
    Stages,
    Stamp,
    explain,
    stamp_at,
)

MAX_REGION_BYTES = 16 * 2**20  # once decompressed
MAX_STAGES = 8
MAX_BASE_POINTS = 1024
MAX_REGION_POINTS = 2**20
HASH_BYTES = 8
EARLY_HASH_BYTES = 4  # of a stage that is not the whole file
_CHUNK_COST, _OCCLUDER_COST, _POINT_COST = 500, 400, 120  # bytes of memory, once decoded


@dataclass(frozen=True, eq=False)
class Region:
    stages: Callable[[Chunk], Stages]
    """A chunk's stages, or none if it is not listed here."""
    occluders: Occluders
    patch: Patch | None
    nbytes: int
    """About how much memory it takes."""


@dataclass(frozen=True)
class RegionFile:
    path: str
    stamp: Stamp
    decode: Callable[[bytes], Region] = field(compare=False, repr=False)


class Regions:
    """Says which file holds what. Making one takes no longer for a large map."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._pyramid = manifest.pyramid
        self._squares = manifest.squares

    def under(self, area: Rect) -> list[RegionFile]:
        """The files that list the occluders and the cells of an area."""
        if self._manifest.format == 1:
            return [RegionFile(OCCLUDERS, stamp_at(self._manifest.regions, 1), _decode_old_occluders)]
        return [self._file(square) for square in self._squares.under(area).cells()]

    def listing(self, chunk: Chunk) -> RegionFile:
        """The file that lists a chunk's stages."""
        if self._manifest.format == 1:
            decode = partial(_decode_old_chunks, self._pyramid)
            return RegionFile(CHUNKS, stamp_at(self._manifest.regions, 0), decode)
        x, y, _, _ = self._pyramid.rect(chunk)
        return self._file(self._squares.at((x, y)))

    def all(self) -> list[RegionFile]:
        return list(dict.fromkeys([self.listing(Chunk(0, 0)), *self.under(self._squares.bounds)]))

    def _file(self, square: Cell) -> RegionFile:
        row, col = square
        stamp = stamp_at(self._manifest.regions, row * self._squares.shape[1] + col)
        return RegionFile(region_path(row, col), stamp, partial(self._decode, square))

    def _decode(self, square: Cell, content: bytes) -> Region:
        try:
            packed = msgspec.msgpack.decode(inflate(content, MAX_REGION_BYTES), type=_PackedRegion)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Damaged(explain(error)) from None
        area = self._squares.rect(square)
        stages = _unpack_stages(packed, self._pyramid.starting_in(area))
        occluders = _unpack_occluders(packed)
        patch = Patch.unpack(packed.cells, self._manifest)
        if patch.block != self._manifest.cells.under(area):
            raise Damaged("it has another region's cells")
        nbytes = len(stages) * _CHUNK_COST + len(occluders.all) * _OCCLUDER_COST + patch.nbytes
        nbytes += sum(len(part.base_steps) for part in packed.parts) * _POINT_COST
        return Region(lambda chunk: stages.get(chunk, ()), occluders, patch, nbytes)


def encode_region(chunks: Iterable[Stages], occluders: Iterable[Occluder], patch: Patch) -> bytes:
    """The chunks are those that start in the region's square, in the order of `Pyramid.starting_in`."""
    steps, hashes = [], bytearray()
    for stages in chunks:
        steps.append(tuple(np.diff([stage.size for stage in stages], prepend=0).tolist()))
        for stage in stages[:-1]:
            hashes += bytes.fromhex(stage.hash)[:EARLY_HASH_BYTES]
        hashes += bytes.fromhex(stages[-1].hash)
    numbers: dict[Item, int] = {}
    placed, parts = [], []
    for item, rect, foot, rank, base in occluders:
        if item.is_mask:
            parts.append(_pack_part(item, rect, base))
        else:
            number = numbers.setdefault(item, len(numbers))
            placed.append(_PackedOccluder(number, _short(rect.x), _short(rect.y), _short(foot), rank))
    items = tuple(map(_pack_item, numbers))
    packed = _PackedRegion(tuple(steps), bytes(hashes), items, tuple(placed), patch.pack(), tuple(parts))
    content = msgspec.msgpack.encode(packed)
    if len(content) > MAX_REGION_BYTES:
        raise BuildError(f"{len(placed) + len(parts):,} occluders are too many for one region")
    return deflate(content)


# These are stored as arrays, with no keys. A later release may add to the end of each.

_Bytes = Annotated[int, Meta(ge=1, le=MAX_FILE_BYTES)]
_Step = Annotated[int, Meta(ge=-MAX_SIDE, le=MAX_SIDE)]
_Count = Annotated[int, Meta(ge=0, le=MAX_OCCLUDERS)]


class _PackedPicture(Record, frozen=True, array_like=True):
    name: Name
    width: ItemSide
    height: ItemSide
    hash: Annotated[bytes, Meta(min_length=HASH_BYTES, max_length=HASH_BYTES)]
    size: _Bytes

    def item(self, swatch: Pixels | None) -> Item:
        stamp = Stamp(self.hash.hex(), self.size)
        return Item(self.name, item_path(self.name), (self.width, self.height), stamp, swatch, is_mask=swatch is None)


class _PackedItem(_PackedPicture, frozen=True):
    swatch: bytes


class _PackedPart(_PackedPicture, frozen=True):
    x: Coordinate
    y: Coordinate
    base_x: Coordinate
    base_steps: Annotated[tuple[_Step, ...], Meta(min_length=1, max_length=MAX_BASE_POINTS)]
    """The y of the foot line's first point, and then what each point adds."""


class _PackedOccluder(Record, frozen=True, array_like=True):
    item: _Count
    x: Coordinate
    y: Coordinate
    foot: Annotated[float, Meta(ge=-MAX_SIDE, le=3 * MAX_SIDE)]
    rank: _Count = 0


class _PackedRegion(Record, frozen=True, array_like=True):
    steps: Many[Annotated[tuple[_Bytes, ...], Meta(min_length=1, max_length=MAX_STAGES)]]
    """For each chunk, the bytes that each stage adds."""
    hashes: bytes
    items: Many[_PackedItem]
    occluders: Many[_PackedOccluder]
    cells: PackedPatch
    parts: Many[_PackedPart] = ()


def _short(value: float) -> float:
    """A whole number takes three bytes as an int, and nine as a float."""
    return int(value) if value == int(value) else value


def _unpack_stages(packed: _PackedRegion, chunks: list[Chunk]) -> Mapping[Chunk, Stages]:
    if len(packed.steps) != len(chunks):
        raise Damaged(f"it should list {len(chunks)} chunks")
    stages, hashes = {}, BytesIO(packed.hashes)
    for chunk, steps in zip(chunks, packed.steps, strict=True):
        *early, whole = accumulate(steps)
        stamps = [Stamp(hashes.read(EARLY_HASH_BYTES).hex(), size) for size in early]
        stamps.append(Stamp(hashes.read(HASH_BYTES).hex(), whole))
        if len(stamps[-1].hash) < 2 * HASH_BYTES or whole > MAX_FILE_BYTES:
            raise Damaged(f"it has no proper stamp for {chunk}")
        stages[chunk] = tuple(stamps)
    return stages


def _unpack_occluders(packed: _PackedRegion) -> Occluders:
    items = [each.item(_unpack_swatch(each.swatch, swatch_size((each.width, each.height)))) for each in packed.items]
    if sum(len(part.base_steps) for part in packed.parts) > MAX_REGION_POINTS:
        raise Damaged(f"its foot lines have more than {MAX_REGION_POINTS:,} points")
    occluders = list(map(_unpack_part, packed.parts))
    for each in packed.occluders:
        if each.item >= len(items):
            raise Damaged("it places an item that it does not list")
        item = items[each.item]
        occluders.append(Occluder(item, Rect(each.x, each.y, *item.size), each.foot, each.rank))
    return Occluders(occluders)


def _pack_item(item: Item) -> _PackedItem:
    assert item.swatch is not None
    nibbles = item.swatch // 17
    swatch = (nibbles[..., 0::2] << 4 | nibbles[..., 1::2]).tobytes()
    return _PackedItem(item.name, *item.size, bytes.fromhex(item.stamp.hash), item.stamp.size, swatch)


def _pack_part(mask: Item, rect: Rect, base: tuple[Point, ...]) -> _PackedPart:
    steps = tuple(np.diff([int(y) for _, y in base], prepend=0).tolist())
    digest = bytes.fromhex(mask.stamp.hash)
    return _PackedPart(mask.name, *mask.size, digest, mask.stamp.size, rect.x, rect.y, base[0][0], steps)


def _unpack_part(packed: _PackedPart) -> Occluder:
    ys = list(accumulate(packed.base_steps))
    if min(ys) < 0 or max(ys) > 2 * MAX_SIDE:
        raise Damaged("it has a foot line that leaves the map")
    base = tuple((packed.base_x + BASE_STEP * number, y) for number, y in enumerate(ys))
    return part_of_painting(packed.item(swatch=None), (packed.x, packed.y), base)


def _unpack_swatch(content: bytes, size: Size) -> Pixels:
    width, height = size
    if len(content) != 2 * width * height:
        raise Damaged("it has a swatch of the wrong size")
    pairs = np.frombuffer(content, np.uint8)
    nibbles = np.stack([pairs >> 4, pairs & 15], axis=1).reshape(height, width, 4)
    return read_only(nibbles * np.uint8(17))


def _decode_old_chunks(pyramid: Pyramid, content: bytes) -> Region:
    return Region(format1.read_chunks(content, pyramid), Occluders(), None, len(content))


def _decode_old_occluders(content: bytes) -> Region:
    occluders = format1.read_occluders(content)
    return Region(lambda chunk: (), occluders, None, len(occluders.all) * _OCCLUDER_COST)
