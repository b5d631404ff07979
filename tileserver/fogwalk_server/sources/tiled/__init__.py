"""Maps made with Tiled."""

from functools import partial
from math import gcd
from pathlib import Path

from ..settings import amended, dividing_cell, read_sidecar, scale_of
from ..source import Source
from .cutouts import cut_out, ground_of
from .drawing import Drawing
from .layers import Layers
from .meanings import as_text
from .objects import TILED_SUFFIXES, Objects
from .parsing import parse
from .records import colour_of
from .scene import Scene
from .sight import sight_blockers
from .spawns import spawn_guesses
from .walls import Walls

__all__ = ["TILED_SUFFIXES", "read_tiled"]

MAX_LISTED = 20  # layers, in a message


def read_tiled(file: Path) -> Source:
    settings, (tiled, files) = read_sidecar(file), parse(file)
    layers = Layers(tiled, settings.tiled)
    walls, objects, size = Walls(layers), Objects(layers, file), layers.lattice.size
    scene = Scene(layers, walls)

    side = gcd(*layers.lattice.tile)  # Cells that divide the tiles keep walls exactly where they were drawn.
    scale = settings.scale or scale_of(*layers.lattice.tile)
    colour = colour_of(tiled.backgroundcolor)
    settings = amended(
        settings,
        file,
        name=settings.name or as_text(tiled.properties.get("name", ""))[:200] or file.stem,
        scale=scale,
        cell=settings.cell or dividing_cell(side, scale, size),
        background=settings.background or (colour and "#{:02x}{:02x}{:02x}".format(*colour)),
        portal=[*settings.portal, *objects.portals],
        door=[*settings.door, *objects.doors],
    )

    warnings = [*layers.warnings(), *objects.warnings]
    setting = f"[tiled] collision = [...] in {file.with_suffix('.toml').name}"
    if not walls.all:
        names = ", ".join(repr(flat.layer.name) for flat in layers.all[:MAX_LISTED]) or "none"
        warnings.append(f"the map has no walls; its layers are {names}. List those that block as {setting}")
    return Source(
        file.stem,
        Drawing(size, lambda: ground_of(scene.staged, size)),
        [*files, *layers.tilesets.files, *(Path(flat.layer.image) for flat in layers.drawn if flat.layer.image)],
        settings,
        {"wall": walls.walk, "sight": partial(sight_blockers, layers, walls, settings.door)},
        lambda: cut_out(scene.staged, size),
        links=objects.links,
        warnings=warnings,
        wall_advice=f"Every tile of a collision layer is a wall, so erase those where one may walk; see also {setting}",
        spawn_guesses=spawn_guesses(layers),
        unpainted=walls.unpainted,
        is_tiled=True,
        digest=repr(settings.tiled),
    )
