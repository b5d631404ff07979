"""The kinds of file that a client loads."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from fogwalk_format import layout
from fogwalk_format.geometry import Size
from fogwalk_format.grids import Grid, Levels
from fogwalk_format.pictures import Pixels, decode_grid, decode_levels, decode_pixels
from fogwalk_format.records import Stages
from fogwalk_format.regions import Region

T = TypeVar("T")

HAZE_POWER = 4.8  # The first fifth of a progressive JPEG removes about two thirds of the haze.


@dataclass(frozen=True)
class TableFile:
    """The list of a host's maps."""

    path: ClassVar[str] = layout.TABLE
    size: ClassVar[int] = 1000  # as a guess


@dataclass(frozen=True)
class ManifestFile:
    path: ClassVar[str] = layout.MANIFEST
    size: ClassVar[int] = 2500  # as a guess


@dataclass(frozen=True)
class Guess:
    """The start of a file, asked for before its stamps are known. It is checked once they are."""

    path: str
    size: int


@dataclass(frozen=True)
class StampedFile(Generic[T]):
    """A file that the manifest vouches for. Equal ones have equal content, whatever the map.

    Stage 1 is the shortest start of it that can be used, and the last stage is all of it.
    """

    path: str
    stages: Stages = field(hash=False)

    @property
    def size(self) -> int:
        return self.stages[-1].size

    @property
    def version(self) -> str:
        return self.stages[-1].hash

    def size_at(self, stage: int) -> int:
        return self.stages[stage - 1].size if stage else 0

    def haze_at(self, stage: int) -> float:
        """Roughly how much of what the file adds to the screen is still lacking: from 1 down to 0."""
        return math.pow(1 - self.size_at(stage) / max(self.size, 1), HAZE_POWER)

    def decode(self, content: bytes) -> T:
        raise NotImplementedError


@dataclass(frozen=True)
class PictureFile(StampedFile[Pixels]):
    pixels: Size

    def decode(self, content: bytes) -> Pixels:
        return decode_pixels(content, self.pixels)


class ChunkFile(PictureFile):
    @cached_property
    def steps(self) -> list[tuple[int, float]]:
        """The bytes that each stage adds, and the haze that it removes."""
        stages = range(len(self.stages))
        return [(self.size_at(n + 1) - self.size_at(n), self.haze_at(n) - self.haze_at(n + 1)) for n in stages]


class ItemFile(PictureFile):
    """An occluder's picture."""


class MinimapFile(PictureFile):
    """Its `pixels` are a limit, and not its size."""

    def decode(self, content: bytes) -> Pixels:
        return decode_pixels(content, self.pixels, exact=False)


@dataclass(frozen=True)
class GridFile(StampedFile[Grid]):
    shape: tuple[int, int]

    def decode(self, content: bytes) -> Grid:
        return decode_grid(content, self.shape)


@dataclass(frozen=True)
class LevelsFile(StampedFile[Levels]):
    shape: tuple[int, int]

    def decode(self, content: bytes) -> Levels:
        return decode_levels(content, self.shape)


@dataclass(frozen=True)
class RegionFile(StampedFile[Region]):
    read: Callable[[bytes], Region] = field(compare=False)

    def decode(self, content: bytes) -> Region:
        return self.read(content)


File = TableFile | ManifestFile | Guess | StampedFile[Any]


class Decoded(NamedTuple):
    stage: int
    content: Any
