"""A lone picture, or a source folder."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import get_args

from fogwalk_format.errors import BuildError
from fogwalk_format.layout import folded, is_device
from fogwalk_format.records import MAX_ITEM_SIDE, Placement

from .art import Art, read_rgba
from .front import read_front
from .masks import read_mask
from .precut import Precut
from .settings import USUAL_TILE, Mask, Settings, amended, read_settings, read_sidecar
from .source import Cutout, Grids, Source
from .uvtt import UVTT_SUFFIXES

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp")
_PART = re.compile(r"(?i)(walls?|walk|collisions?|mask|sight|brush|height|front|items?)(\.|$)|[^.].*\.toml(\.txt)?$")
"""Matches what looks meant as part of a source folder."""


def read_picture(file: Path) -> Source:
    if file.suffix.lower() == ".toml":
        raise BuildError(f"{file} is no picture; name its folder instead")
    if file.stem.lower() != "map":
        settings = read_sidecar(file)
        advice = _scale_advice(settings, file.with_suffix(".toml"))
        return Source(file.stem, Art(file), [file], settings, scale_advice=advice)
    beside = [entry.name for entry in sorted(file.parent.iterdir()) if entry != file and _PART.match(entry.name)]
    warnings = [f"this builds the picture alone; to use {', '.join(beside)}, name the folder"] if beside else []
    advice = _scale_advice(Settings(), "map.toml, and name the folder")
    return Source(file.stem, Art(file), [file], warnings=warnings, scale_advice=advice)


def read_folder(folder: Path) -> Source:
    entries = _Entries(folder)
    settings = read_settings(toml := entries.find("map", (".toml",)))
    painting: Art | Precut
    if precut := Precut.find(folder):
        painting, files = precut, list(precut.files.values())
        settings = amended(settings, folder, chunk=precut.chunk)
    elif picture := entries.find("map"):
        painting, files = Art(picture), [picture]
    else:
        other = _likely_source(folder)
        hint = f", or give a file in place of the folder, such as {other}" if other else ""
        raise BuildError(f"{folder} has no painting named map.png (or .jpg, .webp, .tif); add one{hint}")

    masks = {name: file for name in get_args(Mask) if (file := entries.find(name))}
    for name in get_args(Mask):
        if name not in masks and getattr(settings.palette, name) is not None:
            if "wall" not in masks:
                raise BuildError(f"map.toml has palette.{name}, but {folder} has no picture named {name} or wall")
            masks[name] = masks["wall"]  # One search map often tells all.
    grids: Grids = {name: partial(read_mask, file, name, settings) for name, file in masks.items() if name != "front"}
    item_folder = entries.find("item", ("",))
    pictures, placements = _Entries(item_folder), defaultdict[Path, list[Placement]](list)
    for placement in settings.occluder:
        if (item := pictures.find(placement.item) or pictures.find(placement.item, ("",))) is None:
            hint = "" if item_folder else ", nor does a folder named item"
            raise BuildError(
                f"map.toml places an occluder, but {folder / 'item' / placement.item}.png does not exist{hint}"
            )
        placements[item].append(placement)

    used, known = {toml, item_folder, *masks.values()}, "map.toml, item/, and the pictures " + ", ".join(get_args(Mask))
    unused = [entry for entry in sorted(folder.iterdir()) if entry not in used and _PART.match(entry.name)]
    warnings = [f"{entry} is ignored; a source folder's names are {known}" for entry in unused]
    warnings += [f"{file} is not placed by any [[occluder]]" for file in pictures.pictures() if file not in placements]
    warnings += [f"map.toml inverts {name}, but there is no such mask" for name in settings.invert if name not in masks]
    return Source(
        folder.resolve().name,
        painting,
        files,
        settings,
        grids,
        cutouts=partial(_cutouts, placements),
        other_files=[*masks.values(), *placements],
        precut=precut.files if precut else {},
        warnings=warnings,
        scale_advice=_scale_advice(settings, folder / "map.toml"),
        front=partial(read_front, masks["front"], settings) if "front" in masks else None,
    )


def _scale_advice(settings: Settings, where: Path | str) -> str:
    if settings.scale:
        return ""
    return f"assumed: for grid squares of {4 * USUAL_TILE} px rather than {USUAL_TILE}, put scale = 4 in {where}"


def _likely_source(folder: Path) -> Path | None:
    """A file that is a source by itself. Maps come first, since the pictures beside them are their tilesets."""
    files = [file for file in sorted(folder.glob("[!.]*")) if not _PART.match(file.name)]
    maps = [file for file in files if file.suffix.lower() in (".tmx", ".tmj", *UVTT_SUFFIXES)]
    pictures = [file for file in files if file.suffix.lower() in PICTURE_SUFFIXES]
    return next(iter(maps + pictures), None)


class _Entries:
    """A folder's entries, found in any letter case and in either of Unicode's spellings."""

    def __init__(self, folder: Path | None) -> None:
        self._by_name = defaultdict[str, list[Path]](list)
        for entry in sorted(folder.iterdir()) if folder else ():
            self._by_name[folded(entry.name)].append(entry)

    def find(self, stem: str, suffixes: tuple[str, ...] = PICTURE_SUFFIXES) -> Path | None:
        found = [entry for suffix in suffixes for entry in self._by_name.get(folded(stem + suffix), ())]
        if len(found) > 1:
            raise BuildError(f"{found[0].parent} has both {found[0].name} and {found[1].name}; keep one")
        return found[0] if found else None

    def pictures(self) -> list[Path]:
        return [
            entries[0] for name, entries in self._by_name.items() if name.endswith(PICTURE_SUFFIXES) and name[0] != "."
        ]


def _cutouts(placements: dict[Path, list[Placement]]) -> Iterator[Cutout]:
    for file, places in placements.items():
        (width, height), name = Art(file).size, places[0].item
        if max(width, height) > MAX_ITEM_SIDE:
            raise BuildError(f"{file} is {width}x{height} px; an occluder's limit is {MAX_ITEM_SIDE} a side")
        if is_device(name):
            raise BuildError(f"{file} cannot be published, since Windows reserves the name {name!r}; rename it")
        yield Cutout(name, partial(read_rgba, file), places)
