"""map.toml"""

import difflib
import math
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta
from PIL import ImageColor

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Size
from fogwalk_format.grids import MAX_LEVEL
from fogwalk_format.records import (
    DEFAULT_CHUNK,
    MAX_CELLS,
    MAX_SCALE,
    MAX_SIDE,
    MIN_SCALE,
    CellSide,
    ChunkSide,
    Door,
    Many,
    Marker,
    Placement,
    Portal,
    Position,
    Record,
    Scale,
    Several,
    Text,
    explain,
)

Mask = Literal["wall", "sight", "brush", "height", "front"]
DEFAULT_CELL = 10
USUAL_TILE = 32  # px, at scale 1
PERSON = 48  # px tall, at scale 1
MAX_BYTES = 16 * 2**20


# In a file that someone types, an unknown key is a misspelling. So these refuse what the published records ignore.
class OccluderTable(Placement, frozen=True, forbid_unknown_fields=True):
    pass


class PortalTable(Portal, frozen=True, forbid_unknown_fields=True):
    pass


class DoorTable(Door, frozen=True, forbid_unknown_fields=True):
    pass


class MarkerTable(Marker, frozen=True, forbid_unknown_fields=True):
    pass


class TiledNames(Record, frozen=True, forbid_unknown_fields=True):
    """More names for Tiled's layers, and for the classes or names of its objects."""

    collision: tuple[str, ...] = ()
    sight: tuple[str, ...] = ()
    low: tuple[str, ...] = ()
    ground: tuple[str, ...] = ()
    fringe: tuple[str, ...] = ()
    overhead: tuple[str, ...] = ()
    spawn: tuple[str, ...] = ()
    portal: tuple[str, ...] = ()
    door: tuple[str, ...] = ()
    destination: tuple[str, str, str] = ("dest_map", "dest_x", "dest_y")


class UvttOptions(Record, frozen=True, forbid_unknown_fields=True):
    windows: bool = True
    """Whether a portal that is not closed is a window, rather than an open door."""


PaletteIndices = tuple[Annotated[int, Meta(ge=0, le=255)], ...]
PixelSide = Annotated[float, Meta(gt=0, le=MAX_SIDE)]


class Palette(Record, frozen=True, forbid_unknown_fields=True):
    """The palette indices that each mask marks. For the height, those of each level from 0 up."""

    wall: PaletteIndices | None = None
    sight: PaletteIndices | None = None
    brush: PaletteIndices | None = None
    front: PaletteIndices | None = None
    height: Annotated[tuple[PaletteIndices, ...], Meta(max_length=MAX_LEVEL + 1)] | None = None


class Settings(Record, frozen=True, forbid_unknown_fields=True):
    name: Text | None = None
    spawn: Position | None = None
    chunk: tuple[ChunkSide, ChunkSide] = DEFAULT_CHUNK
    cell: CellSide | None = None
    quality: Annotated[int, Meta(ge=1, le=100)] = 80
    pixel_art: bool | None = None
    scale: Scale | None = None
    background: str | None = None
    invert: tuple[Mask, ...] = ()
    mask_pixel: tuple[PixelSide, PixelSide] | None = None
    palette: Palette = Palette()
    upright: bool | None = None
    occluder: Many[OccluderTable] = ()
    portal: Several[PortalTable] = ()
    door: Several[DoorTable] = ()
    marker: Several[MarkerTable] = ()
    tiled: TiledNames = TiledNames()
    uvtt: UvttOptions = UvttOptions()

    def __post_init__(self) -> None:
        if self.background:
            ImageColor.getrgb(self.background)

    def is_upright(self, *, has_occluders: bool) -> bool:
        """Squashed mask pixels tell of a slanted view. Occluders, where there are any, say better what stands."""
        width, height = self.mask_pixel or (1, 1)
        return width > height and not has_occluders if self.upright is None else self.upright


_TABLES: dict[str, type[Record]] = {
    "occluder": Placement,
    "portal": Portal,
    "door": Door,
    "marker": Marker,
    "palette": Palette,
    "tiled": TiledNames,
    "uvtt": UvttOptions,
}


def scale_of(width: float, height: float) -> float:
    """That of a map whose tiles, or grid squares, have this size in px."""
    return round(min(max(math.sqrt(width * height) / USUAL_TILE, MIN_SCALE), MAX_SCALE), 3)


def usual_cell(scale: float, size: Size) -> int:
    """Fine enough for small figures, and coarse enough for the sight of large ones, which reaches 128 cells.

    >>> [usual_cell(scale, (4000, 4000)) for scale in (0.25, 0.5, 1, 2, 4, 8)]
    [4, 8, 10, 10, 20, 40]
    """
    tile = USUAL_TILE * scale
    return max(round(min(tile / 2, DEFAULT_CELL)), round(tile / 6.4), 4, math.ceil(max(size) / MAX_CELLS))


def dividing_cell(tile: int, scale: float, size: Size) -> int:
    """The nearest to the usual cell that divides a tile's side, if there is one that will do.

    >>> [dividing_cell(tile, tile / 32, (4000, 4000)) for tile in (8, 16, 24, 31, 32, 64, 256)]
    [4, 8, 8, 10, 8, 8, 32]
    """
    usual = usual_cell(scale, size)
    least = max(4, math.ceil(4 * scale), math.ceil(max(size) / MAX_CELLS))
    dividing = [cell for cell in range(least, min(4 * usual, 256) + 1) if tile % cell == 0 and cell < max(tile, 17)]
    return min(dividing, key=lambda cell: abs(cell - usual), default=usual)


def read_settings(file: Path | None) -> Settings:
    if file is None:
        return Settings()
    if file.stat().st_size > MAX_BYTES:
        raise BuildError(f"{file} is larger than the limit of {MAX_BYTES // 2**20} MiB")
    try:
        text = file.read_text(encoding="utf-8-sig")
        return checked(tomllib.loads(text), file)
    except UnicodeDecodeError:
        raise BuildError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        found, lines = re.search(r"at line (\d+)", str(error)), text.split("\n")
        quoted = f": {lines[int(found[1]) - 1][:80]!r}" if found else ""
        raise BuildError(f"{file} is not valid TOML: {error}{quoted}") from None


def read_sidecar(file: Path) -> Settings:
    """A lone file takes its settings from a TOML file of the same name beside it."""
    sidecar = next(filter(Path.is_file, (file.with_suffix(".toml"), Path(f"{file}.toml"))), None)
    settings = read_settings(sidecar)
    if settings.occluder or settings.invert or settings.mask_pixel or settings.palette != Palette():
        raise BuildError(f"{sidecar}: occluder, invert, mask_pixel and palette belong to source folders")
    return settings


def amended(settings: Settings, origin: object, **changes: Any) -> Settings:
    """With some values changed, and checked as if they had been typed."""
    return checked(msgspec.to_builtins(settings) | msgspec.to_builtins(changes), origin)


def checked(values: dict[str, Any], origin: object) -> Settings:
    try:
        return msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        raise BuildError(f"{origin}: {explain(error)}{_suggestion(str(error))}") from None


def _suggestion(message: str) -> str:
    if table := re.search(r"Expected `array`, got `object` - at `\$\.(\w+)`", message):
        return f"; write [[{table[1]}]], with two brackets"
    if "$.invert" in message:
        return f"; it takes a list of: {', '.join(get_args(Mask))}"
    if not (found := re.search(r"unknown field `(.*?)`(?: - at `\$\.(\w+))?", message)):
        return ""
    key, known = found[1].lower(), _TABLES.get(found[2], Settings).__struct_fields__
    if key not in known and key in Settings.__struct_fields__:
        return "; move it above the first [table] of the file"
    nearest = difflib.get_close_matches(key, known, 1, 0.5)
    return f"; did you mean `{nearest[0]}`?" if nearest else f"; the keys are: {', '.join(known)}"
