"""All that passes between a game and its loader. None of it can be changed, so it may cross threads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fogwalk_format.errors import FogwalkError
from fogwalk_format.geometry import Point, Rect
from fogwalk_format.patches import Patch
from fogwalk_format.pictures import Pixels
from fogwalk_format.pyramid import Chunk
from fogwalk_format.records import Manifest

from .files import Decoded, StampedFile
from .stats import Stats


class Interest(NamedTuple):
    """What the game tells the loader: which part of the map matters now."""

    focus: Point
    """Where the player is."""
    target: Point
    """Where the camera looks."""
    view: Rect
    scale: float = 1
    """Screen pixels per map pixel."""
    path: tuple[Point, ...] = ()
    """The waypoints ahead of the camera, if the game knows them."""
    lit: frozenset[Chunk] | None = None
    """The chunks near the view that fog does not wholly cover. None if there is no fog, or it is not known yet."""
    minimap: bool = True
    """Whether there is a use for it, beyond a first picture."""
    at_spawn: bool = False
    """The places above only stand in for the spawn, which is not known yet."""

    def arriving(self, point: Point, bounds: Rect) -> "Interest":
        """The first view of a player who arrives at a point of some map."""
        return Interest(point, point, self.view.centred_on(point).slid_into(bounds), self.scale, minimap=self.minimap)


class Published(NamedTuple):
    """One version of one map."""

    map_id: str
    manifest: Manifest
    thumbnail: Pixels | None
    start: Patch | None


class Opened(NamedTuple):
    """A visit's map is known, or has been published anew."""

    visit: int
    map: Published


class Previewed(NamedTuple):
    """The map beyond a portal is known."""

    visit: int
    map: Published


class Loaded(NamedTuple):
    file: StampedFile[Any]
    decoded: Decoded


class Evicted(NamedTuple):
    file: StampedFile[Any]


class Trouble(NamedTuple):
    """Something that has gone on failing, for one file or for many."""

    error: FogwalkError
    vital: bool
    """The map cannot be played until it is over."""


@dataclass(frozen=True)
class Status:
    """How a visit is going. Files are given by address."""

    visit: int
    stats: Stats = field(default_factory=Stats)
    wanted: frozenset[str] = frozenset()
    loading: frozenset[str] = frozenset()
    retrying: frozenset[str] = frozenset()
    failing: Mapping[str, FogwalkError] = field(default_factory=dict)
    troubles: tuple[Trouble, ...] = ()
    dead_ends: Mapping[str, FogwalkError] = field(default_factory=dict)
    """By id, the maps that have been found missing or broken."""


Message = Opened | Previewed | Loaded | Evicted | Status
