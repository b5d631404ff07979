"""The steps of a build, in order."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..errors import BuildError
from ..format import layout
from ..format.geometry import Point, Tiling
from ..format.grids import Grid, nearest
from ..format.pictures import encode_grid
from ..format.pyramid import Pyramid
from ..format.records import MAX_ITEM_SIDE, VERSION, Files, Item, Manifest, Scenery, check_limits
from .art import Art
from .chunks import Progress, Write, cut
from .masks import read_levels, read_mask
from .publish import publishing
from .source import Source, read_source


def build(
    source: str | PathLike[str],
    res: str | PathLike[str] = "res",
    map_id: str | None = None,
    progress: Progress = lambda done, total: None,
) -> Path:
    """Publish a picture or a source folder as `res/map/<map_id>/`, and return that folder.

    The id defaults to the source's name. If anything is wrong, BuildError says what, and
    whatever was published before stays as it was.
    """
    layout.check_map_id(map_id)
    try:
        read = read_source(Path(source))
        map_id = map_id or layout.as_map_id(read.name)
        with publishing(Path(res, "map"), map_id) as write:
            _write_map(read, write, progress)
    except OSError as error:
        raise BuildError(f"cannot build {source} into {res}: {error}") from error
    return Path(res, "map", map_id)


def _write_map(source: Source, write: Write, progress: Progress) -> None:
    settings, painting = source.settings, Art(source.painting)
    try:
        check_limits(painting.size, settings.chunk, settings.cell)
    except ValueError as error:
        raise BuildError(f"{source.painting}: {error}") from None

    cells = Tiling(painting.size, (settings.cell, settings.cell))

    def mask(name: str, read: Callable[..., NDArray[Any]] = read_mask) -> NDArray[Any] | None:
        return read(source.masks[name], cells, invert=name in settings.invert) if name in source.masks else None

    walls, opaque, brush, height = mask("wall"), mask("sight"), mask("brush"), mask("height", read_levels)
    walls = np.zeros(cells.shape, bool) if walls is None else walls
    spawn = _choose_spawn(settings.spawn, walls, cells)
    scenery = Scenery({name: _write_item(name, path, write) for name, path in source.items.items()}, settings.occluder)
    chunks, mini = cut(painting, Pyramid(painting.size, settings.chunk), settings.quality, write, progress)

    manifest = Manifest(
        format=VERSION,
        name=settings.name or layout.as_map_id(source.name),
        size=painting.size,
        chunk=settings.chunk,
        cell=settings.cell,
        spawn=spawn,
        files=Files(
            mini=mini,
            walk=write(layout.WALK, encode_grid(walls)),
            sight=write(layout.SIGHT, encode_grid(walls if opaque is None else opaque)),
            chunks=chunks,
            brush=None if brush is None else write(layout.BRUSH, encode_grid(brush)),
            height=None if height is None else write(layout.HEIGHT, encode_grid(height)),
            occluders=write(layout.OCCLUDERS, msgspec.json.encode(scenery)),
        ),
        portals=settings.portal,
        doors=settings.door,
        markers=settings.marker,
    )
    write(layout.MANIFEST, msgspec.json.encode(manifest))


def _write_item(name: str, path: Path, write: Write) -> Item:
    art = Art(path)
    if max(art.size) > MAX_ITEM_SIDE:
        raise BuildError(f"{path} is {art.size[0]}x{art.size[1]} px; an occluder's limit is {MAX_ITEM_SIDE} a side")
    return Item(art.size, write(layout.item_path(name), art.as_png()))


def _choose_spawn(given: Point | None, walls: Grid, cells: Tiling) -> Point:
    """The given spawn, or else the walkable place nearest to the middle."""
    if given is None:
        if walls.all():
            raise BuildError('the wall mask marks the whole map; if it marks the floor, set invert = ["wall"]')
        return cells.rect(nearest(~walls, cells.at(cells.bounds.centre))).centre
    if not cells.bounds.contains(given):
        raise BuildError(f"the spawn {list(given)} is off the {cells.size[0]}x{cells.size[1]} map")
    if walls[cells.at(given)]:
        raise BuildError(f"the spawn {list(given)} is inside a wall; move it in map.toml")
    return given
