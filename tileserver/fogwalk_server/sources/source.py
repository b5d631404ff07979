"""Everything that one map is made from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray
from PIL import Image

from fogwalk_format.geometry import Point, Size, Tiling
from fogwalk_format.grids import Grid
from fogwalk_format.pictures import Pixels
from fogwalk_format.records import Placement

from .settings import Mask, Settings

Colour = tuple[int, int, int]
Grids = dict[Mask, Callable[[Tiling], NDArray[Any]]]

MASK_ADVICE = (
    "Dark pixels are walls or, if any pixel is transparent, all opaque ones are. "
    'For the opposite, set invert = ["wall"] in map.toml'
)


class Painting(Protocol):
    size: Size

    def strips(self, height: int, *, over: Colour) -> Iterator[Pixels]:
        """Full-width RGB strips, from the top down, with any transparency laid over a colour."""


class Cutout(NamedTuple):
    """An occluder's picture, and where it stands."""

    name: str
    picture: Callable[[], Image.Image]
    """Gives it as RGBA, from any thread. All of a map's at once might not fit in memory."""
    placements: list[Placement]


class Part(NamedTuple):
    """A part of the painting that one can walk behind, or a piece of a long one."""

    at: Point
    shape: Image.Image
    """Of one bit a pixel."""
    base: tuple[Point, ...]
    is_piece: bool


@dataclass(frozen=True)
class Source:
    """Whatever needs decoding is a function, so that an unchanged source costs nothing."""

    name: str
    painting: Painting
    painting_files: list[Path]
    settings: Settings = field(default_factory=Settings)
    grids: Grids = field(default_factory=dict)
    cutouts: Callable[[], Iterable[Cutout]] = tuple
    other_files: list[Path] = field(default_factory=list)
    """The files that all but the painting depends on."""
    precut: dict[str, Path] = field(default_factory=dict)
    """Chunks to publish as they are, by their published path."""
    links: list[Path] = field(default_factory=list)
    """The sources of the maps that its portals lead to."""
    warnings: list[str] = field(default_factory=list)
    wall_advice: str = MASK_ADVICE
    """What to check if nearly everything is a wall."""
    scale_advice: str = ""
    """How to set the scale, if nothing in the source tells it."""
    spawn_guesses: list[Point] = field(default_factory=list)
    """Places that may be meant as the spawn, from the likeliest."""
    unpainted: Callable[[Tiling], Grid] | None = None
    """Gives the cells with no art in them, which are no place to start."""
    digest: str = ""
    """Stands for whatever else the painting depends on."""
    front: Callable[[Tiling, Grid], Iterable[Part]] | None = None
    """Is given the cells and the walls."""
    is_tiled: bool = False
    """Its painting is laid out from tiles."""

    @property
    def files(self) -> list[Path]:
        return [*self.painting_files, *self.other_files]
