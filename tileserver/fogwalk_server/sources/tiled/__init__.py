"""Orthogonal maps made with Tiled."""

from functools import partial
from math import gcd
from pathlib import Path

from ..settings import amended, dividing_cell, read_sidecar, scale_of
from ..shapes import rasterise
from ..source import Source
from .drawing import Drawing, cut_out
from .layers import Layers
from .objects import Objects
from .parsing import parse
from .tilesets import Tilesets


def read_tiled(file: Path) -> Source:
    settings, (tiled, files) = read_sidecar(file), parse(file)
    tilesets = Tilesets(tiled, file)
    layers = Layers(tiled, tilesets, settings.tiled)
    objects = Objects(layers, file, settings.tiled)

    side = gcd(*map(int, tiled.tile_size))  # Cells that divide the tiles keep walls exactly where they were drawn.
    scale = settings.scale or scale_of(*tiled.tile_size)
    cell = dividing_cell(side, scale, layers.size)
    colour = tiled.background_color
    settings = amended(
        settings,
        file,
        name=settings.name or str((tiled.properties or {}).get("name", file.stem)),
        spawn=settings.spawn or objects.spawn,
        scale=scale,
        cell=settings.cell or cell,
        background=settings.background or (colour and "#{:02x}{:02x}{:02x}".format(*colour)),
        portal=[*settings.portal, *objects.portals],
        door=[*settings.door, *objects.doors],
    )
    source = Source(
        file.stem,
        Drawing(layers.size, partial(layers.sprites, overhead=False)),
        [*files, *tilesets.files, *layers.files],
        settings,
        {"wall": lambda cells: rasterise(layers.shapes("collision"), cells)},
        partial(cut_out, Drawing(layers.size, partial(layers.sprites, overhead=True))),
        links=objects.links,
        warnings=layers.warnings + objects.warnings,
        is_tiled=True,
        digest=repr(settings.tiled),
    )
    if layers.has("sight"):
        source.grids["sight"] = lambda cells: rasterise(layers.shapes("sight"), cells)
    return source
