"""The JSON files of a published map, as typed records, with the format's limits."""

import hashlib
import math
import struct
from collections.abc import Iterable
from typing import Annotated, Self, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from .errors import Damaged
from .geometry import Point, Rect, Size, Tiling
from .layout import NAME, NAME_RULE
from .pyramid import Pyramid

VERSION = 2
TABLE_VERSION = 1
PIXEL_ART = "pixel_art"
FEATURES = frozenset([PIXEL_ART])
"""What a manifest may name in `needs`, for this release to open it."""

DEFAULT_CHUNK = (500, 300)  # px
DEFAULT_REGION = 2048  # px
MAX_SIDE = 65_536  # px
MAX_CELLS = 8192  # along either side
MAX_CHUNKS = 100_000
MAX_OCCLUDERS = 100_000
MAX_ITEM_SIDE = 4096  # px
MAX_MINI_SIDE = 1024  # px, for the thumbnail too
MAX_FILE_BYTES = 64 * 2**20
MIN_SCALE, MAX_SCALE = 1 / 8, 32

_PACKED_STAMP = struct.Struct("<8sI")
STAMP_BYTES = _PACKED_STAMP.size

_WHOLE_NAME = rf"\A{NAME}\Z"

Name = Annotated[str, Meta(pattern=_WHOLE_NAME)]
Text = Annotated[str, Meta(max_length=200)]
Side = Annotated[int, Meta(ge=1, le=MAX_SIDE)]
ItemSide = Annotated[int, Meta(ge=1, le=MAX_ITEM_SIDE)]
ChunkSide = Annotated[int, Meta(ge=32, le=2048)]
CellSide = Annotated[int, Meta(ge=1, le=256)]
Scale = Annotated[float, Meta(ge=MIN_SCALE, le=MAX_SCALE)]
Coordinate = Annotated[float, Meta(ge=-MAX_SIDE, le=2 * MAX_SIDE)]
Length = Annotated[float, Meta(gt=0, le=MAX_SIDE)]
Position = tuple[Coordinate, Coordinate]
Area = tuple[Coordinate, Coordinate, Length, Length]

T = TypeVar("T")
Several = Annotated[tuple[T, ...], Meta(max_length=5000)]
Many = Annotated[tuple[T, ...], Meta(max_length=MAX_OCCLUDERS)]


class Record(Struct, frozen=True, omit_defaults=True):
    """Unknown keys are ignored, so that a later release can add some."""

    @classmethod
    def from_older(cls, content: bytes, version: int) -> Self:
        """Read a file of an earlier version. Override this where more has changed since than optional keys."""
        return msgspec.json.decode(content, type=cls)


class Stamp(Record, frozen=True, array_like=True):
    """What identifies a file's content: the first 64 bits of its SHA-256, and its length."""

    hash: Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]
    size: Annotated[int, Meta(ge=0, le=MAX_FILE_BYTES)]

    @classmethod
    def of(cls, content: bytes) -> Self:
        return cls(hashlib.sha256(content).hexdigest()[:16], len(content))

    def matches(self, content: bytes) -> bool:
        return len(content) == self.size and hashlib.sha256(content).hexdigest().startswith(self.hash)


Stages = tuple[Stamp, ...]
"""The stamps of growing prefixes of a chunk, each a sharper picture. The last is of the whole file, and only it is
sure to have all 64 bits of hash."""


def pack_stamps(stamps: Iterable[Stamp]) -> bytes:
    return b"".join(_PACKED_STAMP.pack(bytes.fromhex(stamp.hash), stamp.size) for stamp in stamps)


def stamp_at(packed: bytes, index: int) -> Stamp:
    digest, size = _PACKED_STAMP.unpack_from(packed, index * STAMP_BYTES)
    return Stamp(digest.hex(), min(size, MAX_FILE_BYTES))


class Zone(Record, frozen=True):
    area: Area

    @property
    def rect(self) -> Rect:
        return Rect(*self.area)


class Portal(Zone, frozen=True):
    """Stepping into the area leads to another map: to `arrive`, or else to its spawn."""

    to: Name
    arrive: Position | None = None


class Door(Zone, frozen=True):
    """While closed, its area blocks walking and sight."""

    open: bool = False
    line: tuple[Position, Position] | None = None
    """If given, only the cells along this line are blocked: a door may be slanted."""
    window: bool = False
    """If so, it never blocks sight."""

    @classmethod
    def along(cls, start: Point, end: Point, *, is_open: bool, window: bool = False) -> Self:
        x, y, width, height = Rect.around([start, end]).grown(1)
        return cls((x, y, width, height), is_open, (start, end), window)


class Marker(Record, frozen=True):
    """A named point, whose meaning is the game's business."""

    kind: Text
    at: Position


Doors = Several[Door]


class Placement(Record, frozen=True):
    """Where an item's top left corner stands, and the y of its foot line: by default its bottom edge."""

    item: Name
    at: Position
    foot: Coordinate | None = None
    group: Text | None = None
    """Those of one group and foot line are pieces of one thing."""


class PackedPatch(Record, frozen=True, array_like=True):
    """Some cells of a map, as they are stored. See patches.py."""

    top: Annotated[int, Meta(ge=0)]
    left: Annotated[int, Meta(ge=0)]
    rows: Annotated[int, Meta(ge=1)]
    cols: Annotated[int, Meta(ge=1)]
    bits: bytes


class Files(Record, frozen=True):
    mini: Stamp
    walk: Stamp
    sight: Stamp
    brush: Stamp | None = None
    height: Stamp | None = None


class Manifest(Record, frozen=True):
    """What a map is, and the stamps of its files: map.json."""

    format: int
    name: Text
    size: tuple[Side, Side]
    chunk: tuple[ChunkSide, ChunkSide]
    cell: CellSide
    spawn: Position
    files: Files
    portals: Several[Portal] = ()
    doors: Doors = ()
    markers: Several[Marker] = ()
    needs: Several[Text] = ()
    """The features without which a client would get this map wrong."""
    painting: Text = ""
    """A digest that is equal for equal paintings."""
    region: Annotated[int, Meta(ge=128, le=4096)] = DEFAULT_REGION
    """The side of each region's square, in px."""
    regions: bytes = b""
    """The packed stamps of the regions, row by row. In format 1, those of chunks.bin and occluders.json."""
    thumbnail: bytes = b""
    """The whole map as a tiny WebP, or nothing."""
    start: PackedPatch | None = None
    """The cells round the spawn."""
    upright: bool = False
    """Small blockers are only the bases of things in the painting, which rise above them."""
    scale: Scale = 1
    """How large things are on this map: at 1 a tile is 32 px, and a person 48 px tall."""
    pixel_art: bool = False
    """Its chunks are lossless WebP, and it is enlarged with square pixels."""
    live: bool = False
    """It is being edited, so clients keep looking for a new version."""

    def __post_init__(self) -> None:
        check_limits(self.size, self.chunk, self.cell)
        count = math.prod(self.squares.shape)
        if self.format > 1 and len(self.regions) != count * STAMP_BYTES:
            raise ValueError(f"it should list {count} regions")

    @classmethod
    def from_older(cls, content: bytes, version: int) -> Self:
        files = msgspec.json.decode(content, type=_Manifest1).files
        regions = pack_stamps([files.chunks, files.occluders])
        return replace(msgspec.json.decode(content, type=cls), painting=files.chunks.hash, regions=regions)

    @property
    def cells(self) -> Tiling:
        return Tiling(self.size, (self.cell, self.cell))

    @property
    def pyramid(self) -> Pyramid:
        """A new one each time."""
        return Pyramid(self.size, self.chunk, pixel_art=self.pixel_art)

    @property
    def squares(self) -> Tiling:
        """Those of the regions."""
        return Tiling(self.size, (self.region, self.region))

    @property
    def overviews_show_occluders(self) -> bool:
        """Whether the occluders are drawn into the minimap and the zoomed-out levels. They never are into level 0."""
        return self.format > 1


class _Files1(Record, frozen=True):
    chunks: Stamp
    occluders: Stamp


class _Manifest1(Record, frozen=True):
    """What only format 1 has."""

    files: _Files1


class Listing(Record, frozen=True):
    id: Name
    name: Text
    size: tuple[Side, Side]


class Table(Record, frozen=True):
    """index.json. The first map is where a visitor starts."""

    format: int
    maps: list[Listing]


def check_limits(size: Size, chunk: Size, cell: int) -> None:
    """Raise ValueError if a map cut like this is past the format's limits."""
    if max(size) > MAX_SIDE:
        raise ValueError(f"the map is {size[0]}x{size[1]} px, and the limit is {MAX_SIDE} a side")
    if max(size) > MAX_CELLS * cell:
        raise ValueError(f"cell = {cell} makes more than {MAX_CELLS} cells a side; use larger cells")
    rows, cols = Tiling(size, chunk).shape
    if rows * cols > MAX_CHUNKS:
        raise ValueError(f"chunk = {list(chunk)} makes more than {MAX_CHUNKS} chunks; use larger chunks")


R = TypeVar("R", bound=Record)


class _Demands(Struct):
    """What a file asks of its reader. It is read first, since the rest need not fit this release's records."""

    format: Annotated[int, Meta(ge=1)]
    needs: Several[Text] = ()


def parse(content: bytes, kind: type[R], version: int = VERSION) -> R:
    """Read and validate a JSON file. One whose `format` is below `version` goes through `kind.from_older`."""
    try:
        found = _version_of(content, version) if hasattr(kind, "format") else version
        return kind.from_older(content, found) if found < version else msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Damaged(explain(error)) from None


def _version_of(content: bytes, newest: int) -> int:
    demands = msgspec.json.decode(content, type=_Demands)
    if demands.format > newest:
        raise Damaged(f"it has format {demands.format}, and this Fogwalk reads up to format {newest}; upgrade Fogwalk")
    if lacking := [feature for feature in demands.needs if feature not in FEATURES]:
        raise Damaged(f"it needs {', '.join(map(repr, lacking[:5]))}, which this Fogwalk lacks; upgrade Fogwalk")
    return demands.format


def explain(error: Exception) -> str:
    """A validation error in words that suit whoever wrote the file."""
    message = str(error).replace(f"`str` matching regex {_WHOLE_NAME!r}", f"a name that {NAME_RULE}")
    return message.replace("`$.", "`").replace(" | null`", "`")
