"""Parse a Tiled map with pytiled-parser, from a copy that is put into the one form that it reads rightly.

It needs attributes that Tiled treats as optional, and mistakes the tiles of templates. So the copy has
defaults filled in, templates written out, and every path made absolute.
"""

import json
import tempfile
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pytiled_parser import TiledMap, parse_map

from fogwalk_format.errors import BuildError

MAX_BYTES = 64 * 2**20
UNLISTED_GIDS = 2**22  # For each tileset that only a template names.
FLAGS = 0xF0000000  # The top bits of a GID say how its tile is flipped.

_DEFAULTS: dict[str, dict[str, Any]] = {
    "map": {
        "infinite": 0,
        "nextlayerid": 0,
        "nextobjectid": 0,
        "renderorder": "right-down",
        "tiledversion": "",
        "version": "",
    },
    "tileset": {"name": "", "tilecount": 0, "columns": 0, "spacing": 0, "margin": 0},
    "layer": {"name": "", "opacity": 1, "visible": 1, "offsetx": 0, "offsety": 0},
    "object": {"id": 0, "name": "", "x": 0, "y": 0, "width": 0, "height": 0, "rotation": 0, "visible": 1},
    "image": {"width": 0, "height": 0},
}
_XML_LAYERS = ("layer", "objectgroup", "imagelayer", "group")


def parse(file: Path) -> tuple[TiledMap, list[Path]]:
    """The map, and the files that it was read from."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            copier = _Copier(Path(folder))
            return parse_map(copier.copy(file)), list(copier.files)
    except BuildError:
        raise
    except OSError as error:
        raise BuildError(f"{file} needs {error.filename}: {error.strerror}") from None
    except Exception as error:  # The parser lets through whatever goes wrong inside it.
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise BuildError(f"{file} is not a Tiled map that can be read: {cause}") from None


class _Copier:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.files: dict[Path, None] = {}
        self._unlisted: list[dict[str, Any]] = []
        self._first_gids: dict[Path, int] = {}

    def copy(self, file: Path) -> Path:
        root = self._load(file)
        text = (
            json.dumps(self._json(root, file))
            if isinstance(root, dict)
            else ElementTree.tostring(self._xml(root, file)).decode()
        )
        copy = self._folder / str(len(list(self._folder.iterdir())))
        copy.write_text(text, encoding="utf-8")
        return copy

    def _xml(self, root: ElementTree.Element, file: Path) -> ElementTree.Element:
        for parent in list(root.iter()):
            for element in list(parent):
                if element.tag == "wangsets" or (
                    element.tag == "imagelayer" and element.find("image[@source]") is None
                ):
                    parent.remove(element)
        for element in list(root.iter()):
            if template := element.get("template"):
                base = self._template(file, template, ElementTree.Element)
                [original], tileset = base.iter("object"), base.find("tileset")
                self._inherit(
                    element.attrib, original.attrib, None if tileset is None else tileset.attrib, file.parent / template
                )
                properties = [*original.iterfind("properties/*"), *element.iterfind("properties/*")]
                element[:] = [child for child in (*element, *original) if child.tag != "properties"]
                ElementTree.SubElement(element, "properties").extend(properties)
            if element.tag == "data" and not element.get("encoding"):
                for holder in element.findall("chunk") or [element]:
                    holder.text = ",".join(tile.get("gid", "0") for tile in holder.iterfind("tile"))
            if element.tag == "data" and not element.findall("chunk") and not (element.text or "").strip():
                element.text, element.attrib = "0", {}  # An empty layer of an infinite map.
            self._tidy("layer" if element.tag in _XML_LAYERS else element.tag, element.attrib, "source", file)
            element.attrib = {name: str(value) for name, value in element.attrib.items()}
        for tileset in self._unlisted if root.tag == "map" else ():
            ElementTree.SubElement(root, "tileset", source=tileset["source"], firstgid=str(tileset["firstgid"]))
        return root

    def _json(self, root: dict[str, Any], file: Path) -> dict[str, Any]:
        for kind, entry in _json_entries(root, "map" if "layers" in root else "tileset"):
            if template := entry.pop("template", None):
                base = self._template(file, template, dict)
                entry["properties"] = base["object"].get("properties", []) + entry.get("properties", [])
                self._inherit(entry, base["object"], base.get("tileset"), file.parent / template)
            if isinstance(properties := entry.get("properties"), dict):  # As Tiled wrote them before 1.2.
                entry["properties"] = [{"name": name, "type": "", "value": value} for name, value in properties.items()]
            entry.pop("wangsets", None)
            self._tidy(kind, entry, "source" if "source" in entry else "image", file)
        return root | {"tilesets": root.get("tilesets", []) + self._unlisted} if "layers" in root else root

    def _tidy(self, kind: str, entry: MutableMapping[str, Any], path_key: str, file: Path) -> None:
        if kind == "map" and entry["orientation"] != "orthogonal":
            raise BuildError(f"{file} is {entry['orientation']}, and only orthogonal maps are supported")
        if entry.get("compression") == "zstd":
            raise BuildError(
                f"{file} has zstd layers, which are not supported; set its tile layer format to zlib or CSV"
            )
        if entry.get("mode", "normal") != "normal":
            raise BuildError(f"{file} has a layer in blend mode {entry['mode']}, which is not supported")
        if kind == "object" and (entry.get("capsule") or float(entry.get("opacity", 1)) != 1):
            raise BuildError(f"{file} has a capsule or an object with an opacity of its own, which are not supported")
        entry.pop("template", None)
        for name, value in _DEFAULTS.get(kind, {}).items():
            entry.setdefault(name, value)
        if entry.get(path_key):
            entry[path_key] = str(path := _beside(file, entry[path_key]))
            if kind == "tileset" and path_key == "source":
                self._first_gids[path] = int(entry["firstgid"])
                entry[path_key] = str(self.copy(path))

    def _inherit(self, entry: MutableMapping[str, Any], original: Any, tileset: Any, template: Path) -> None:
        if "gid" in original and "gid" not in entry:
            if (path := _beside(template, tileset["source"])) not in self._first_gids:
                self._unlisted.append({"source": str(path), "firstgid": UNLISTED_GIDS * (len(self._unlisted) + 1)})
                self._tidy("tileset", self._unlisted[-1], "source", template)
            entry["gid"] = int(original["gid"]) - int(tileset["firstgid"]) + self._first_gids[path]
        for name, value in original.items():
            entry.setdefault(name, value)

    def _load(self, file: Path) -> Any:
        if file.stat().st_size > MAX_BYTES:
            raise BuildError(f"{file} is larger than the limit of {MAX_BYTES // 2**20} MiB")
        self.files[file] = None
        is_json = file.suffix.lower() in (".json", ".tmj", ".tsj", ".tj")
        return json.loads(file.read_bytes()) if is_json else ElementTree.fromstring(file.read_bytes())

    def _template(self, file: Path, name: str, kind: type) -> Any:
        if not isinstance(template := self._load(_beside(file, name)), kind):
            raise BuildError(f"{file} uses {name}; a template must be in the same format as its map, XML or JSON")
        return template


def _json_entries(entry: dict[str, Any], kind: str) -> Iterator[tuple[str, dict[str, Any]]]:
    yield kind, entry
    for key, inner in (("tilesets", "tileset"), ("tiles", "tile"), ("layers", "layer"), ("objects", "object")):
        for child in entry.get(key) or ():
            yield from _json_entries(child, inner)
    if "objectgroup" in entry:
        yield from _json_entries(entry["objectgroup"], "layer")


def _beside(file: Path, name: str) -> Path:
    return (file.parent / name.replace("\\", "/")).resolve()
