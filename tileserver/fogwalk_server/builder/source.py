"""What the builder is given, and how it is read from a lone picture or a source folder."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta

from ..errors import BuildError
from ..format.records import (
    DEFAULT_CHUNK,
    CellSide,
    ChunkSide,
    Doors,
    Markers,
    Place,
    Placements,
    Portals,
    Record,
    Text,
    explain,
)

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff")

Mask = Literal["wall", "sight", "brush", "height"]


class Settings(Record, frozen=True):
    """map.toml"""

    name: Text | None = None
    spawn: Place | None = None
    chunk: tuple[ChunkSide, ChunkSide] = DEFAULT_CHUNK
    cell: CellSide = 10
    quality: Annotated[int, Meta(ge=1, le=100)] = 85
    invert: tuple[Mask, ...] = ()
    occluder: Placements = ()
    portal: Portals = ()
    door: Doors = ()
    marker: Markers = ()


@dataclass(frozen=True)
class Source:
    """Everything that one map is made from."""

    name: str
    painting: Path
    settings: Settings = field(default_factory=Settings)
    masks: dict[str, Path] = field(default_factory=dict)
    items: dict[str, Path] = field(default_factory=dict)


def read_source(path: Path) -> Source:
    if path.is_file():
        return Source(path.stem, path)
    if not path.is_dir():
        raise BuildError(f"{path} does not exist; name a picture or a source folder")
    painting = _find(path, "map")
    if painting is None:
        raise BuildError(f"{path} has no painting; add map.png, map.jpg, map.webp or map.tif")
    toml = _find(path, "map", (".toml",))
    settings = _read_settings(toml) if toml else Settings()
    items = {name: _find_item(path, name) for name in sorted({each.item for each in settings.occluder})}
    masks = {name: file for name in get_args(Mask) if (file := _find(path, name))}
    return Source(path.resolve().name, painting, settings, masks, items)


def _find(folder: Path, stem: str, suffixes: tuple[str, ...] = PICTURE_SUFFIXES) -> Path | None:
    """The one entry with this stem, in any letter case."""
    names = {(stem + suffix).casefold() for suffix in suffixes}
    found = sorted(entry for entry in folder.iterdir() if entry.name.casefold() in names)
    if len(found) > 1:
        raise BuildError(f"{folder} has both {found[0].name} and {found[1].name}; keep one")
    return found[0] if found else None


def _find_item(source: Path, name: str) -> Path:
    folder = _find(source, "item", ("",))
    if picture := folder and _find(folder, name):
        return picture
    raise BuildError(f"map.toml places the occluder {name!r}, but {source / 'item' / name}.png does not exist")


def _read_settings(file: Path) -> Settings:
    try:
        return msgspec.convert(tomllib.loads(file.read_text(encoding="utf-8-sig")), Settings)
    except UnicodeDecodeError:
        raise BuildError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise BuildError(f"{file}: {explain(error)}") from None
