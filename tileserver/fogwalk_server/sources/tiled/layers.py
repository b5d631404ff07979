"""A Tiled map's layers, with their groups undone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from msgspec import structs

from fogwalk_format.geometry import Point

from ..settings import TiledNames
from .cells import Cells, cells_of
from .lattice import Lattice
from .meanings import DIAGRAM, collides, is_given, is_like, is_named, is_true, plain
from .placing import Placer
from .records import Layer, Map, Object, colour_of
from .tilesets import Tilesets

Tint = tuple[float, ...]

_BLOCKING, _HEIGHTS = ("collision", "sight"), ("ground", "fringe", "overhead")
_START = r"(player)?(start|spawn)(point|position)?\d*|player"


@dataclass(frozen=True, eq=False)
class Flat:
    """A layer, with all that it inherits from its groups."""

    layer: Layer
    cells: Cells
    objects: list[Object] = field(default_factory=list)
    """Each tile object has its tile's class and properties, unless it has its own."""
    labels: tuple[str, ...] = ()
    """Its name and class, and then those of its groups."""
    offset: Point = (0, 0)
    tint: Tint = (1, 1, 1, 1)
    visible: bool = True
    collides: bool | None = None
    roles: frozenset[str] = frozenset()
    is_diagram: bool = False
    """A layer named Collision or Sight is no art. One that is given such a role under another name may be."""

    @property
    def is_drawn(self) -> bool:
        return self.visible and not self.is_diagram

    def hides(self, thing: Object) -> bool:
        """Whether an object is art that is hidden. Shapes are never drawn, and nor is anything in a diagram."""
        return bool(thing.gid) and not self.is_diagram and not (thing.visible and self.visible)


class Layers:
    def __init__(self, tiled: Map, names: TiledNames) -> None:
        self.names, self.tilesets = names, Tilesets(tiled.tilesets)
        self.all = list(self._flatten(tiled.layers, Flat(Layer(), cells_of(Layer()))))
        self.drawn = [flat for flat in self.all if flat.is_drawn]
        self.lattice = Lattice(tiled, [flat.cells for flat in self.all], [flat.offset for flat in self.all])
        self.placer = Placer(self.tilesets, self.lattice)

    def objects(self) -> Iterator[tuple[Flat, Object]]:
        return ((flat, thing) for flat in self.all for thing in flat.objects)

    def warnings(self) -> Iterator[str]:
        """What is left out of the picture, and which of the settings' names fit nothing."""
        for flat in self.drawn:
            layer, where = flat.layer, f"layer {flat.layer.name!r}"
            if (layer.parallaxx, layer.parallaxy) != (1, 1):
                yield f"the parallax of {where} is ignored"
            if layer.mode != "normal":
                yield f"the blend mode {layer.mode} of {where} is ignored"
            if texts := [f"object {thing.id}" for thing in flat.objects if thing.text and thing.visible]:
                yield f"text is not drawn: in {where}, {_first_of(texts)}"
            lost = [gid for gid in flat.cells.distinct() if not self.tilesets.face(gid)]
            cols, rows, _ = flat.cells.where(np.isin(flat.cells.gids, lost))
            places = [f"column {col}, row {row}" for col, row in zip(cols, rows, strict=True)]
            shown = [thing for thing in flat.objects if thing.gid and thing.visible]
            places += [f"object {thing.id}" for thing in shown if not self.tilesets.face(thing.gid)]
            if places:
                yield f"a tile that no tileset has is left out: in {where}, {_first_of(places)}"
        labels = [label for flat in self.all for label in flat.labels]
        labels += [label for _, thing in self.objects() for label in (thing.name, thing.kind)]
        present = set(map(plain, {*labels, *self.tilesets.all_labels()}))
        for role in self.names.__struct_fields__:
            given = () if role == "destination" else getattr(self.names, role)
            yield from (f"no layer, tile or object is named {name!r}" for name in given if plain(name) not in present)

    def _flatten(self, layers: Iterable[Layer], group: Flat) -> Iterator[Flat]:
        for layer in layers:
            labels = layer.name, layer.kind
            roles = {role for role in _BLOCKING + _HEIGHTS if is_given(role, self.names, *labels)}
            guessed = _BLOCKING if roles.intersection(_HEIGHTS) else _BLOCKING + _HEIGHTS
            roles |= {role for role in guessed if is_named(role, self.names, *labels)}
            is_start = is_like(_START, *labels) or is_given("spawn", self.names, *labels)
            if is_start or is_true(layer.properties.get("startlayer")):
                roles.add("spawn")
            is_marking = not layer.visible and is_named("collision", TiledNames(), *labels)
            is_diagram = is_marking or is_like(DIAGRAM, *labels)
            cells = cells_of(layer)
            tint = np.array(colour_of(layer.tintcolor) or (255,) * 4) / 255 * (1, 1, 1, layer.opacity) * group.tint
            flat = Flat(
                layer=layer,
                cells=cells,
                objects=list(map(self._with_its_tile, layer.objects)),
                labels=labels + group.labels,
                offset=(group.offset[0] + layer.offsetx, group.offset[1] + layer.offsety),
                tint=tuple(tint.tolist()),
                visible=group.visible and layer.visible,
                collides=group.collides if collides(layer) is None else collides(layer),
                roles=group.roles | roles,
                is_diagram=group.is_diagram or is_diagram or (is_like(_START, *labels) and len(cells.gids) > 0),
            )
            yield from self._flatten(layer.layers, flat) if layer.type == "group" else [flat]

    def _with_its_tile(self, thing: Object) -> Object:
        if not thing.gid:
            return thing
        tile = self.tilesets.details(thing.gid)
        return structs.replace(thing, kind=thing.kind or tile.kind, properties=tile.properties | thing.properties)


def _first_of(places: list[str]) -> str:
    return places[0] + (f" and {len(places) - 1} more" if places[1:] else "")
