"""The steps of a build, in order."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import msgspec
import numpy as np
import xxhash

from fogwalk_format import layout
from fogwalk_format.errors import BuildError, Damaged
from fogwalk_format.geometry import Block, Tiling
from fogwalk_format.grids import Grid
from fogwalk_format.occluders import Occluders
from fogwalk_format.patches import Patch
from fogwalk_format.pictures import encode_grid
from fogwalk_format.pyramid import Pyramid
from fogwalk_format.records import PIXEL_ART, VERSION, Files, Manifest, check_limits, pack_stamps, parse

from ..sources import Source, default_id, read_source
from ..sources.settings import amended, usual_cell
from ..sources.style import is_pixel_art
from ..swaps import map_ids, read_table, staging, swap_in, write_table
from .chunks import Progress, cut
from .front import write_front
from .items import Scenery, check_count
from .jpeg import ENCODER
from .publish import Output, Overview
from .regions import choose_squares, write_regions
from .report import Published
from .spawn import choose_spawn
from .webp import LOSSLESS

BUILDER = 3  # Raise it when the same source should give a different map, so that it is built again.
START_REACH = 64  # cells from the spawn that the manifest holds


@dataclass(frozen=True)
class Built:
    folder: Path
    changed: bool
    summary: str
    warnings: list[str]
    links: list[Path]
    """The sources of the maps that its portals lead to, where those were found."""


def build(
    source: str | PathLike[str],
    res: str | PathLike[str] = "res",
    map_id: str | None = None,
    *,
    quality: int | None = None,
    background: str | None = None,
    preview: str | PathLike[str] | None = None,
    progress: Progress = lambda done, total: None,
) -> Built:
    """Publish a picture, a source folder, or a Tiled or Universal VTT file as `res/map/<map_id>/`.

    The id defaults to the source's name. `quality` and `background` override map.toml's. `preview` names a
    picture to write, with walls, occluders, portals and doors drawn over the map. If anything is wrong,
    BuildError says what, and whatever was published before stays as it was.
    """
    layout.check_map_id(map_id)
    with explained(source, res):
        read = read_source(Path(source), Path(res, "map"))
    map_id = map_id or default_id(Path(source))
    return publish(read, res, map_id, quality=quality, background=background, preview=preview, progress=progress)


def publish(
    read: Source,
    res: str | PathLike[str],
    map_id: str,
    *,
    progress: Progress,
    quality: int | None = None,
    background: str | None = None,
    preview: str | PathLike[str] | None = None,
    live: bool = False,
) -> Built:
    """The rest of `build`, once the source has been read. Clients keep looking for edits to a `live` map."""
    with explained(read.name, res):
        options = {"quality": quality, "background": background}
        given = {name: value for name, value in options.items() if value is not None}
        read = replace(read, settings=amended(read.settings, "the options", **given))
        folder = Path(res, "map", map_id)
        for file in read.files:
            if file.resolve().is_relative_to(folder.parent.resolve() / folder.name):
                raise BuildError(f"the source {file} is in the way; move it, or choose another --id or --out")
        changed = _replace(read, folder, progress, live)
        published = Published(folder)
        if preview:
            published.write_preview(Path(preview))
        warnings = [*read.warnings, *published.warnings(read.wall_advice)]
        return Built(folder, changed, published.summary(read.scale_advice), warnings, read.links)


@contextmanager
def explained(source: object, res: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BuildError(f"cannot build {source} into {res}: {error}") from error


def _replace(source: Source, folder: Path, progress: Progress, live: bool) -> bool:
    settings, size = source.settings, source.painting.size
    cell = settings.cell or usual_cell(settings.scale or 1, size)
    try:
        check_limits(size, settings.chunk, cell)
    except ValueError as error:
        raise BuildError(f"{source.name}: {error}") from None
    recipe = BUILDER, ENCODER, source.digest, settings.chunk, settings.quality, settings.background, settings.pixel_art
    painting = _digest(recipe, source.painting_files)
    everything = _digest((painting, source.name, settings, sorted(source.grids)), source.other_files)

    with staging(folder.parent) as staged:
        layout.check_new_id(folder.name, map_ids(folder.parent))
        try:
            read_table(folder.parent)
        except Damaged as error:
            raise BuildError(
                f"{folder.parent / layout.TABLE} is no map table ({error}); delete it, and it is made anew"
            ) from None
        output = Output(staged, folder, live=live)
        is_same = (output.before.source, output.before.live) == (everything, live)
        if is_same and all(map(output.is_whole, output.before.files)):
            write_table(folder.parent)
            return False
        output.strays()  # Refuse before the work, and not only after it.
        pictures, overview = _write_map(source, Tiling(size, (cell, cell)), painting, output, progress)
        output.finish(everything, pictures, overview)
        swap_in(staged, folder)
        write_table(folder.parent)
    return True


def _write_map(
    source: Source, cells: Tiling, painting: str, output: Output, progress: Progress
) -> tuple[str, Overview]:
    """`painting` is a digest of its files. Returns what the receipt says of the pictures."""
    settings, before = source.settings, output.before
    if before.overview and before.pictures.startswith(painting):
        pixel_art = before.overview.pixel_art
    else:
        pixel_art = is_pixel_art(source)
    pyramid = Pyramid(cells.size, settings.chunk, pixel_art=pixel_art)
    masks = {name: read(cells) for name, read in source.grids.items()}
    walls = masks.get("wall", np.zeros(cells.shape, bool))
    grids = Patch(Block.whole(cells.shape), masks.get("sight", walls), masks.get("brush"), masks.get("height"))
    spawn = choose_spawn(source, walls, cells)

    scenery = Scenery(source.cutouts(), LOSSLESS if pixel_art else settings.quality, output)
    pictures, overview = painting + scenery.digest(pyramid.bounds), before.overview
    paths = [layout.MINI, *map(pyramid.path, pyramid)]
    if not (overview and before.pictures == pictures and all(map(output.keep, paths))):
        overview = cut(source, scenery, pyramid, output, progress)
    parts = write_front(source.front(cells, walls) if source.front else (), output, settings.scale or 1)
    occluders = Occluders([*scenery.occluders.all, *parts])
    check_count(len(occluders.all))

    squares = choose_squares(cells.size, settings.chunk, cells.tile[0])
    manifest = Manifest(
        format=VERSION,
        name=settings.name or layout.as_map_id(source.name),
        size=cells.size,
        chunk=settings.chunk,
        cell=cells.tile[0],
        spawn=spawn,
        files=_write_grids(walls, grids, output),
        portals=settings.portal,
        doors=settings.door,
        markers=settings.marker,
        painting=overview.painting,
        region=squares.tile[0],
        regions=pack_stamps(write_regions(squares, pyramid, occluders, cells, grids, output)),
        needs=(PIXEL_ART,) if pixel_art else (),
        scale=settings.scale or 1,
        pixel_art=pixel_art,
        live=output.live,
        thumbnail=overview.thumbnail,
        start=grids.part(Block.around(cells.at(spawn), START_REACH, cells.shape)).pack(),
        upright=settings.is_upright(has_occluders=bool(occluders.all)),
    )
    output.write(layout.MANIFEST, _readable(manifest))
    return pictures, overview


def _write_grids(walls: Grid, grids: Patch, output: Output) -> Files:
    return Files(
        mini=output.files[layout.MINI].stamp,
        walk=output.write(layout.WALK, encode_grid(walls)),
        sight=output.write(layout.SIGHT, encode_grid(grids.sight)),
        brush=None if grids.brush is None else output.write(layout.BRUSH, encode_grid(grids.brush)),
        height=None if grids.height is None else output.write(layout.HEIGHT, encode_grid(grids.height)),
    )


def _readable(manifest: Manifest) -> bytes:
    """Encoded, and read back as a client will read it."""
    try:
        parse(content := msgspec.json.encode(manifest), Manifest)
    except Damaged as error:
        raise BuildError(f"the map is past the format's limits: {error}") from None
    return content


def _digest(recipe: object, files: Iterable[Path]) -> str:
    digest = xxhash.xxh3_128(msgspec.json.encode(recipe))
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, xxhash.xxh3_128).digest())
    return digest.hexdigest()
