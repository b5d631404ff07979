"""Reading what artists have. Each reader gives the builder the same description, a Source."""

from pathlib import Path

from fogwalk_format.errors import BuildError

from .folder import read_folder, read_picture
from .source import Source
from .uvtt import read_uvtt

__all__ = ["Source", "read_source"]


def read_source(path: Path) -> Source:
    """Read the description, but no pixels yet."""
    if path.is_dir():
        return read_folder(path)
    if not path.is_file():
        raise BuildError(f"{path} does not exist; name a picture, a source folder, or a Tiled or Universal VTT file")
    match path.suffix.lower():
        case ".tmx" | ".tmj" | ".json":
            from .tiled import read_tiled  # Its parser takes a while to import.

            return read_tiled(path)
        case ".dd2vtt" | ".uvtt" | ".df2vtt":
            return read_uvtt(path)
        case _:
            return read_picture(path)
