"""The files in a folder of saves, of every version. docs/formats.md describes them."""

from typing import Annotated

from msgspec import Meta

from fogwalk_format.records import CellSide, Doors, Record, Side, check_limits, parse

from .layers import Lattice, Layer
from .progress import VERSION, Progress, Wipe, any_painting_of


class SaveFile(Record, frozen=True):
    format: int
    progress: Progress


class WipeFile(Record, frozen=True):
    """All that has ever been wiped at an address, so that no save from elsewhere brings it back."""

    format: int
    wiped: Wipe


class _Fog1(Record, frozen=True):
    format: int
    size: tuple[Side, Side]
    cell: CellSide
    explored: bytes
    doors: Doors = ()

    def __post_init__(self) -> None:
        check_limits(self.size, self.size, self.cell)


class _Terrain1(Record, frozen=True):
    format: int
    size: tuple[Side, Side]
    cell: Annotated[int, Meta(ge=8, le=512)]
    kinds: dict[str, bytes]


def read_save(content: bytes) -> Progress:
    return _checked(parse(content, SaveFile, VERSION).progress)


def read_wipe(content: bytes) -> Wipe:
    return parse(content, WipeFile, VERSION).wiped


def read_fog_1(content: bytes) -> Progress:
    old = parse(content, _Fog1, 1)
    layer = Layer(old.cell, Lattice(old.size, old.cell).shape, old.explored)
    return _checked(Progress({0: (layer,)}, old.doors, painting=any_painting_of(old.size)))


def read_terrain_1(content: bytes) -> Progress:
    old = parse(content, _Terrain1, 1)
    shape = Lattice(old.size, old.cell, on_corners=True).shape
    stacks = {kind: (Layer(old.cell, shape, bits),) for kind, bits in old.kinds.items()}
    return _checked(Progress(terrain=dict(stacks), painting=any_painting_of(old.size)))


def _checked(progress: Progress) -> Progress:
    progress.check()
    return progress
