"""The spawn, portals and doors among a Tiled map's objects."""

import re
from pathlib import Path

from pytiled_parser import tiled_object

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Point, Rect
from fogwalk_format.layout import as_map_id
from fogwalk_format.records import Door, Portal

from ..settings import TiledNames
from .layers import Flat, Layers, is_named
from .parsing import parse
from .placing import outline_of
from .tilesets import Tilesets


class Objects:
    def __init__(self, layers: Layers, file: Path, names: TiledNames) -> None:
        self._layers, self._file, self._names = layers, file, names
        self.spawn: Point | None = None
        self.portals: list[Portal] = []
        self.doors: list[Door] = []
        self.links: list[Path] = []
        self.warnings: list[str] = []
        things = list(layers.objects())
        spawns_are_monsters = any("monster_id" in each.properties for _, each in things)
        for flat, each in things:
            label = each.class_ or each.name
            if is_named("portal", names, label) or names.destination[0] in each.properties:
                self._add_portal(each, self._area(flat, each))
            elif is_named("door", names, label):
                self.doors.append(Door(self._area(flat, each), str(each.properties.get("open")).lower() == "true"))
            elif is_named("spawn", names, each.class_, each.name) and not (
                spawns_are_monsters and label.lower() == "spawn"
            ):
                self.spawn = self.spawn or self._area(flat, each).centre

    def _area(self, flat: Flat, thing: tiled_object.TiledObject) -> Rect:
        shape = outline_of(thing, flat.offset, self._layers.tilesets)
        rect = shape if isinstance(shape, Rect) else Rect.around(shape.points)
        width, height = self._layers.tile_size
        return Rect(0, 0, rect.width or width, rect.height or height).centred_on(rect.centre)

    def _add_portal(self, thing: tiled_object.TiledObject, area: Rect) -> None:
        target, col, row = map(thing.properties.get, self._names.destination)
        if not target:
            self.warnings.append(
                f"the portal {thing.name or thing.id!r} has no {self._names.destination[0]}, and is left out"
            )
            return
        name = re.sub(r"(?i)\.(tmx|tmj|json)$", "", str(target))
        candidates = (self._file.parent / f"{name}{suffix}" for suffix in (self._file.suffix, ".tmx", ".tmj", ".json"))
        link = next(filter(Path.is_file, candidates), None)
        arrive = None
        if col is not None and row is not None:
            (width, height), (x, y) = self._layers.tile_size, self._origin_of(link)
            try:
                arrive = (float(str(col)) + 0.5) * width - x, (float(str(row)) + 0.5) * height - y
            except ValueError:
                raise BuildError(
                    f"{self._file}: the portal {thing.name!r} leads to ({col}, {row}), which is no tile"
                ) from None
        self.portals.append(Portal(area, as_map_id(Path(name).name), arrive))
        self.links += [link] if link else []

    def _origin_of(self, link: Path | None) -> Point:
        if not (link and re.search(rb'infinite(="1"|":\s*true)', link.read_bytes())):
            return 0, 0
        tiled, _ = parse(link)
        return Layers(tiled, Tilesets(tiled, link), self._names).origin
