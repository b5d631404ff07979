"""Read a Tiled map with its tilesets and templates. Each file may be XML or JSON; XML is put into JSON's shape."""

import json
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

import msgspec

from fogwalk_format.errors import BuildError
from fogwalk_format.records import explain

from .meanings import plain
from .records import Map

MAX_BYTES = 64 * 2**20
UNLISTED_GIDS = 2**22  # For each tileset that only a template names.

Entry = dict[str, Any]

_LAYER_TYPES = {"layer": "tilelayer", "objectgroup": "objectgroup", "imagelayer": "imagelayer", "group": "group"}
_LISTS = {"tileset": "tilesets", "tile": "tiles", "object": "objects"}
_SHAPES = {"ellipse", "capsule", "point", "polygon", "polyline", "text"}


def parse(file: Path) -> tuple[Map, list[Path]]:
    """The map, with every path made absolute, and the files that it was read from."""
    reader = _Reader()
    try:
        return msgspec.convert(reader.map(file), Map, strict=False), list(reader.files)
    except OSError as error:
        cause = "is missing" if isinstance(error, FileNotFoundError) else f"cannot be read: {error.strerror}"
        raise BuildError(f"{file} needs {error.filename}, which {cause}") from None
    except (msgspec.ValidationError, LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else explain(error)
        raise BuildError(f"{file} is not a Tiled map that can be read: {cause}") from None


class _Reader:
    def __init__(self) -> None:
        self.files: dict[Path, None] = {}
        self._tilesets: list[Entry] = []
        self._first_gids: dict[Path, int] = {}
        self._template = cache(self._read_template)

    def map(self, file: Path) -> Entry:
        entry = self._load(file)
        if "orientation" not in entry:
            kind = "a Tiled world; build each of its maps" if "maps" in entry else "not a Tiled map"
            raise BuildError(f"{file} is {kind}")
        for tileset in entry.get("tilesets", ()):
            self._add_tileset(tileset, file)
        layers = [self._layer(layer, file) for layer in entry.get("layers", ())]
        return _labelled(entry, "class") | {"layers": layers, "tilesets": self._tilesets}

    def _add_tileset(self, entry: Entry, file: Path) -> None:
        first = int(entry.get("firstgid", 1))
        if source := entry.get("source"):
            file = _beside(file, source)
            self._first_gids[file] = first
            # Like a missing picture, a missing tileset matters only if one of its tiles is drawn.
            entry = self._load(file) if file.exists() else {"name": file.stem, "image": file.name}
        tiles = entry.get("tiles", [])
        if isinstance(tiles, dict) or "tileproperties" in entry:  # As Tiled wrote them before 1.2.
            tiles, properties = tiles or {}, entry.get("tileproperties", {})
            tiles = [tiles.get(key, {}) | {"id": key, "properties": properties.get(key)} for key in tiles | properties]
        tiles = [_located(_labelled(tile, "class", "type"), file) for tile in tiles]
        for tile in tiles:
            tile["objectgroup"] = tile.get("objectgroup") and self._layer(tile["objectgroup"], file)
        self._tilesets.append(_located(_labelled(entry, "class"), file) | {"firstgid": first, "tiles": tiles})

    def _layer(self, entry: Entry, file: Path) -> Entry:
        entry = _located(_labelled(entry, "class"), file)
        if "data" in entry:
            entry["chunks"] = [{key: entry[key] for key in ("x", "y", "width", "height", "data") if key in entry}]
        entry["layers"] = [self._layer(layer, file) for layer in entry.get("layers", ())]
        entry["objects"] = [self._object(each, file) for each in entry.get("objects", ())]
        return entry

    def _object(self, entry: Entry, file: Path) -> Entry:
        entry = _labelled(entry, "class", "type")
        if not entry.get("template"):
            return entry
        base = self._template(_beside(file, entry["template"]))
        if _SHAPES.intersection(entry):
            base = {key: value for key, value in base.items() if key not in _SHAPES}
        labels = {"kind": entry["kind"] or base["kind"], "properties": base["properties"] | entry["properties"]}
        return base | entry | labels

    def _read_template(self, file: Path) -> Entry:
        template = self._load(file)
        entry = _labelled(template["object"], "class", "type")
        if "gid" in entry:
            tileset = template["tileset"]
            if (path := _beside(file, tileset["source"])) not in self._first_gids:
                first = max(each["firstgid"] for each in [*self._tilesets, {"firstgid": 1}]) + UNLISTED_GIDS
                self._add_tileset(tileset | {"firstgid": first}, file)
            entry["gid"] = int(entry["gid"]) - int(tileset["firstgid"]) + self._first_gids[path]
        return entry

    def _load(self, file: Path) -> Entry:
        if file.stat().st_size > MAX_BYTES:
            raise BuildError(f"{file} is larger than the limit of {MAX_BYTES // 2**20} MiB")
        self.files[file] = None
        content = file.read_bytes()
        try:
            return dict(_from_xml(fromstring(content)) if b"<" in content[:6] else json.loads(content))
        except (ParseError, ValueError) as error:
            raise BuildError(f"{file} is not a Tiled map, tileset or template that can be read: {error}") from None


def _labelled(entry: Entry, *class_keys: str) -> Entry:
    """With its class under one key, whichever release saved it, and its properties by name."""
    properties = entry.get("properties") or {}
    if isinstance(properties, list):
        properties = {each["name"]: each.get("value", "") for each in properties}
    kind = next((entry[key] for key in class_keys if entry.get(key)), "")
    return entry | {"kind": kind, "properties": {plain(name): value for name, value in properties.items()}}


def _located(entry: Entry, file: Path) -> Entry:
    return entry | {"image": str(_beside(file, entry["image"]))} if entry.get("image") else entry


def _beside(file: Path, name: str) -> Path:
    return (file.parent / name.replace("\\", "/")).resolve()


def _from_xml(element: Element) -> Entry:
    entry: Entry = {name: value for name, value in element.attrib.items() if value}
    for child in element:
        match child.tag:
            case "properties":
                entry["properties"] = {each.get("name", ""): each.get("value", each.text or "") for each in child}
            case "image":
                entry |= {"image": child.get("source", ""), "transparentcolor": child.get("trans", "")}
                entry["embedded"] = "".join(child.findtext("data", "").split()) or None
            case "data":
                entry |= {key: child.attrib[key] for key in ("encoding", "compression") if key in child.attrib}
                chunks = [chunk.attrib | {"data": _gids(chunk)} for chunk in child.iterfind("chunk")]
                entry |= {"chunks": chunks} if chunks else {"data": _gids(child)}
            case "polygon" | "polyline":
                pairs = (pair.split(",") for pair in child.get("points", "").split())
                entry[child.tag] = [{"x": float(x), "y": float(y)} for x, y in pairs]
            case tag if tag in _SHAPES:
                entry[tag] = True
            case "animation":
                entry["animation"] = [frame.attrib for frame in child]
            case tag if tag in ("tileoffset", "grid") or element.tag in ("template", "tile"):
                entry[tag] = _from_xml(child)
            case tag if tag in _LAYER_TYPES:
                entry.setdefault("layers", []).append(_from_xml(child) | {"type": _LAYER_TYPES[tag]})
            case tag if tag in _LISTS:
                entry.setdefault(_LISTS[tag], []).append(_from_xml(child))
    return entry


def _gids(holder: Element) -> str:
    return ",".join(tile.get("gid", "0") for tile in holder) or (holder.text or "").strip()
