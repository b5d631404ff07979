"""Universal VTT files, as Dungeondraft and DungeonFog export them."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Point, Rect
from fogwalk_format.records import Door, explain

from .art import Art
from .settings import amended, read_sidecar, scale_of
from .shapes import Outline, rasterise
from .source import Grids, Source

UVTT_SUFFIXES = (".dd2vtt", ".uvtt", ".df2vtt")
MAX_BYTES = 2**30
WALL_ADVICE = "Walls come from the lines of sight; check that the resolution's map_size and map_origin fit them"
PILLAR, OBJECT = 1, 4  # squares across, at most; a larger loop may be a room or a tent

Squares = Annotated[float, Meta(ge=-1e6, le=1e6)]


class _Vector(Struct):
    x: Squares
    y: Squares


class _Resolution(Struct):
    map_size: _Vector
    map_origin: _Vector = msgspec.field(default_factory=lambda: _Vector(0, 0))


class _Portal(Struct):
    bounds: tuple[_Vector, _Vector]
    closed: bool = True


class _File(Struct):
    resolution: _Resolution
    image: bytes
    line_of_sight: list[list[_Vector]] = []
    objects_line_of_sight: list[list[_Vector]] = []
    portals: list[_Portal] = []


def read_uvtt(file: Path) -> Source:
    if file.stat().st_size > MAX_BYTES:
        raise BuildError(f"{file} is larger than the limit of 1 GiB")
    try:
        content = msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=_File, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BuildError(f"{file} is not a Universal VTT file: {explain(error)}") from None
    squares, origin = content.resolution.map_size, content.resolution.map_origin
    if not (content.image and squares.x > 0 and squares.y > 0):
        raise BuildError(f"{file} has no picture, or no size")
    painting, settings = Art(file, content.image), read_sidecar(file)
    width, height = painting.size

    def place(vector: _Vector) -> Point:
        # By the picture's real size, since people shrink it and leave pixels_per_grid as it was.
        return (vector.x - origin.x) * width / squares.x, (vector.y - origin.y) * height / squares.y

    def outline(line: list[_Vector], widest_solid: float) -> Outline:
        return Outline.through(list(map(place, line)), filled=_is_loop(line, widest_solid))

    def door(portal: _Portal) -> Door:
        is_window = settings.uvtt.windows and not portal.closed
        start, end = map(place, portal.bounds)
        return Door.along(start, end, is_open=not (portal.closed or is_window), window=is_window)

    # An object or a pillar is solid, so that the fog does not take its inside for a hidden room.
    walls = [outline(line, PILLAR) for line in content.line_of_sight]
    walls += [outline(line, OBJECT) for line in content.objects_line_of_sight]
    in_picture = [each for each in map(door, content.portals) if each.rect.overlaps(Rect(0, 0, width, height))]
    scale = settings.scale or scale_of(width / squares.x, height / squares.y)
    settings = amended(settings, file, scale=scale, door=[*settings.door, *in_picture])
    warnings = []
    if windows := sum(each.window for each in in_picture):
        warnings.append(
            f"portals that are not closed are taken for windows ({windows} here); "
            f"to make them open doors, set uvtt.windows = false in {file.with_suffix('.toml').name}"
        )
    grids: Grids = {"wall": partial(rasterise, walls)}
    return Source(file.stem, painting, [file], settings, grids, warnings=warnings, wall_advice=WALL_ADVICE)


def _is_loop(line: list[_Vector], widest: float) -> bool:
    """Whether a line ends where it starts, and is no wider or higher than this many squares."""
    points = [(each.x, each.y) for each in line]
    return len(points) > 3 and math.dist(points[0], points[-1]) < 0.05 and max(Rect.around(points)[2:]) <= widest
