"""Reading what artists have. Each reader gives the builder the same description, a Source."""

from pathlib import Path

from fogwalk_format.errors import BuildError

from .folder import read_folder, read_picture
from .links import default_id, linked
from .source import Source
from .tiled import TILED_SUFFIXES, read_tiled
from .uvtt import UVTT_SUFFIXES, read_uvtt

__all__ = ["Source", "default_id", "read_source"]

_NOT_MAPS = {
    ".world": "a Tiled world, which only arranges maps; build each of its maps",
    ".tiled-project": "a Tiled project; name one of its maps",
    **dict.fromkeys([".tsx", ".tsj"], "a Tiled tileset; name a map that uses it"),
    **dict.fromkeys([".tx", ".tj"], "a Tiled template; name a map that uses it"),
    ".dungeondraft_map": "Dungeondraft's own file; export it as Universal VTT",
}


def read_source(path: Path, published: Path | None = None) -> Source:
    """Read the description, but no pixels yet. `published` is the folder of maps that it will join."""
    return linked(_read(path), path, published)


def _read(path: Path) -> Source:
    if path.is_dir():
        return read_folder(path)
    if not path.is_file():
        raise BuildError(f"{path} does not exist; name a picture, a source folder, or a Tiled or Universal VTT file")
    suffix = path.suffix.lower()
    if suffix in _NOT_MAPS:
        raise BuildError(f"{path} is {_NOT_MAPS[suffix]}")
    if suffix in TILED_SUFFIXES:
        return read_tiled(path)
    return read_uvtt(path) if suffix in UVTT_SUFFIXES else read_picture(path)
