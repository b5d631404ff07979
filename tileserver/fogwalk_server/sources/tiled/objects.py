"""The portals and doors among a Tiled map's objects."""

import math
import os
import re
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Point, Rect
from fogwalk_format.layout import as_map_id, folded
from fogwalk_format.records import MAX_SIDE, Door, Portal

from ..shapes import Outline
from .lattice import Lattice
from .layers import Layers
from .meanings import as_text, is_door, is_portal, is_true, plain
from .parsing import MAX_BYTES, parse
from .placing import move, moved
from .records import Object

TILED_SUFFIXES = (".json", ".tmj", ".tmx")


class Objects:
    def __init__(self, layers: Layers, file: Path) -> None:
        self._layers, self._file = layers, file
        self._keys = list(map(plain, layers.names.destination))
        self._find, self._lattice_of = cache(self._find_map), cache(self._read_lattice)
        self.portals: list[Portal] = []
        self.doors: list[Door] = []
        self.links: list[Path] = []
        self.warnings: list[str] = []
        for flat, thing in layers.objects():
            leads_away = is_portal(thing, layers.names)
            if not (leads_away or (is_door(thing, layers.names) and not flat.hides(thing))):
                continue
            shape = moved(layers.placer.outline(thing), move(*flat.offset))
            where = f"{thing.name or thing.id!r} of layer {flat.layer.name!r}"
            if not self._area(shape).overlaps(Rect(0, 0, *layers.lattice.size)):
                self.warnings.append(f"the object {where} is off the map, and is left out")
            elif leads_away:
                self._add_portal(thing, self._area(shape), where)
            else:
                self.doors.append(self._door(shape, is_open=is_true(thing.properties.get("open"))))

    def _area(self, shape: Outline) -> Rect:
        """A point is taken for one tile."""
        rect, (width, height) = shape.bounds, self._layers.lattice.tile
        return Rect(0, 0, rect.width or width, rect.height or height).centred_on(rect.centre)

    def _door(self, shape: Outline, *, is_open: bool) -> Door:
        """A slanted door is the line along its length, since its bounds would block the room round it."""
        points = shape.points
        if not shape.filled:
            start, end = points[[0, -1]].tolist()
        elif len(points) == 4 and (abs(points[1] - points[0]) > 0.01).all():
            a, b, c, d = points
            lines = ((a + b) / 2, (c + d) / 2), ((b + c) / 2, (d + a) / 2)
            start, end = (point.tolist() for point in max(lines, key=lambda line: math.dist(*line)))
        else:
            return Door(self._area(shape), is_open)
        return Door.along((start[0], start[1]), (end[0], end[1]), is_open=is_open)

    def _add_portal(self, thing: Object, area: Rect, where: str) -> None:
        target, col, row = (as_text(thing.properties.get(key, "")) for key in self._keys)
        if not target:
            self.warnings.append(f"the portal {where} has no {self._layers.names.destination[0]}, and is left out")
            return
        name = re.sub(r"(?i)\.(tmx|tmj|json)$", "", target.replace("\\", "/"))
        link = self._find(name)
        arrive = _middle(self._lattice_of(link), col, row)
        if (col or row) and not arrive:
            self.warnings.append(f"the portal {where} leads to ({col}, {row}), which is no tile, and so to the spawn")
        self.portals.append(Portal(area, as_map_id(link.stem if link else Path(name).name), arrive))
        self.links += [link] if link else []

    def _find_map(self, name: str) -> Path | None:
        """By its file, or else by its property `name`."""
        candidates = [self._file.parent / f"{name}{suffix}" for suffix in (self._file.suffix, *TILED_SUFFIXES[::-1])]
        candidates += [file for file in self._siblings if file.stem.casefold() == Path(name).name.casefold()]
        with suppress(OSError):  # No file may have such a name.
            if found := next(filter(Path.is_file, candidates), None):
                return _as_listed(found)
        return self._names.get(name.casefold())

    @cached_property
    def _siblings(self) -> list[Path]:
        files = [file for file in self._file.parent.iterdir() if file.suffix.lower() in TILED_SUFFIXES]
        return sorted(files, key=lambda file: (file.suffix != self._file.suffix, file))

    @cached_property
    def _names(self) -> dict[str, Path]:
        """Of the maps beside this one. Most have none, and are not worth parsing."""
        names: dict[str, Path] = {}
        for file in self._siblings:
            with suppress(BuildError, OSError):
                if file.stat().st_size <= MAX_BYTES and re.search(rb'(?i)[=:] ?"name"', file.read_bytes()):
                    names.setdefault(as_text(parse(file)[0].properties.get("name", "")).casefold(), file)
        return names

    def _read_lattice(self, link: Path | None) -> Lattice:
        """A map that cannot be read is taken to be laid out like this one."""
        with suppress(BuildError):
            if link:
                return Layers(parse(link)[0], self._layers.names).lattice
        return self._layers.lattice


def _as_listed(file: Path) -> Path:
    """Windows and macOS find a file by any spelling, but its map's id has only one."""
    names = os.listdir(file.parent)
    if file.name in names:
        return file
    return file.with_name(next((name for name in names if folded(name) == folded(file.name)), file.name))


def _middle(lattice: Lattice, col: str, row: str) -> Point | None:
    try:
        cell = float(col), float(row)
    except ValueError:
        return None
    if not all(abs(each) < MAX_SIDE for each in cell):
        return None
    x, y = lattice.middles([cell[0]], [cell[1]])[0].tolist()
    return (x, y) if max(abs(x), abs(y)) <= MAX_SIDE else None
