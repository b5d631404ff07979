"""The files of one version of one map.

They are found in memory by their stamps, which come from that version's manifest. That is why no pixel
of another map or version can reach the screen.
"""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypeVar

from fogwalk_format import layout, regions
from fogwalk_format.geometry import Rect
from fogwalk_format.occluders import Item, Occluder
from fogwalk_format.patches import Patch
from fogwalk_format.pictures import Pixels
from fogwalk_format.pyramid import Chunk
from fogwalk_format.records import MAX_MINI_SIDE

from .files import ChunkFile, Decoded, GridFile, ItemFile, LevelsFile, MinimapFile, RegionFile, StampedFile
from .messages import Published

T = TypeVar("T")

REMEMBERED_CHUNKS = 20_000  # Each plan and each frame asks after the same ones.
FAR = 1 / 8  # screen pixels per map pixel, below which the occluders that are drawn into the chunks will do
ROOM = 2000  # screen pixels for each occluder that is drawn again over those chunks; the smallest are not
CROWD = 5000  # occluders; a map whose chunks lack them, and that has more, is thinned when zoomed out...
SPACING = 12  # ...to one in each square of this many screen pixels


class MapFiles:
    """Each side of the loader has its own, which looks into that side's store of decoded files."""

    def __init__(self, published: Published, store: Mapping[StampedFile[Any], Decoded]) -> None:
        self.published = published
        self.map_id, self.manifest, self.thumbnail, self.start = published
        self.pyramid = self.manifest.pyramid
        self._regions, self._store = regions.Regions(self.manifest), store
        self._listings: dict[Chunk, RegionFile] = {}
        self._chunks: dict[Chunk, ChunkFile] = {}
        stamps, shape = self.manifest.files, self.manifest.cells.shape
        self.minimap = MinimapFile(layout.MINI, (stamps.mini,), (MAX_MINI_SIDE, MAX_MINI_SIDE))
        self.walk = GridFile(layout.WALK, (stamps.walk,), shape)
        self.sight = self.walk if stamps.sight == stamps.walk else GridFile(layout.SIGHT, (stamps.sight,), shape)
        self.brush = GridFile(layout.BRUSH, (stamps.brush,), shape) if stamps.brush else None
        self.height = LevelsFile(layout.HEIGHT, (stamps.height,), shape) if stamps.height else None
        grids: list[StampedFile[Any] | None] = [self.sight, self.walk, self.brush, self.height]
        self.grids = tuple(dict.fromkeys(grid for grid in grids if grid))
        """Without these the map cannot be played."""

    @property
    def is_playable(self) -> bool:
        return all(map(self.has, self.grids))

    @property
    def overview(self) -> Pixels | None:
        """The best picture of the whole map that is at hand."""
        minimap = self.get(self.minimap)
        return self.thumbnail if minimap is None else minimap

    def address(self, path: str) -> str:
        return f"{self.map_id}/{path}"

    def get(self, file: StampedFile[T] | None) -> T | None:
        """A file's decoded content, at the latest stage that has arrived."""
        decoded = self._store.get(file) if file else None
        return decoded.content if decoded else None

    def need(self, file: StampedFile[T] | None) -> T:
        """The same, for a file that is known to have arrived."""
        content = self.get(file)
        assert content is not None
        return content

    def stage(self, file: StampedFile[Any] | None) -> int:
        decoded = self._store.get(file) if file else None
        return decoded.stage if decoded else 0

    def has(self, file: StampedFile[Any] | None) -> bool:
        """Whether all of it has arrived."""
        return file is not None and self.stage(file) == len(file.stages)

    def chunk(self, chunk: Chunk) -> ChunkFile | None:
        """None until the region that lists it has arrived."""
        if (file := self._chunks.get(chunk)) is None and (region := self.get(self.listing(chunk))):
            file = self._chunks[chunk] = ChunkFile(
                self.pyramid.path(chunk), region.stages(chunk), self.pyramid.pixels(chunk)
            )
        return file

    def item(self, item: Item) -> ItemFile:
        return ItemFile(item.path, (item.stamp,), item.size)

    def listing(self, chunk: Chunk) -> RegionFile:
        if chunk not in self._listings:
            if len(self._listings) >= REMEMBERED_CHUNKS:
                self._listings, self._chunks = {}, {}
            self._listings[chunk] = _region_file(self._regions.listing(chunk))
        return self._listings[chunk]

    def regions(self, area: Rect, scale: float = 1) -> list[RegionFile]:
        """Those that list the occluders that are worth drawing in an area."""
        if scale < FAR and self.manifest.overviews_show_occluders:
            return []
        return list(map(_region_file, self._regions.under(area)))

    @cached_property
    def all_regions(self) -> list[RegionFile]:
        return list(map(_region_file, self._regions.all()))

    def occluders(self, area: Rect, scale: float) -> list[Occluder]:
        """Those known so far that are worth drawing in an area, from back to front."""
        squares, detail = self.manifest.squares, 0.5 ** self.pyramid.level_for(scale)
        found: set[Occluder] = set()
        for square, file in zip(squares.under(area).cells(), self.regions(area, scale), strict=False):
            most = squares.rect(square).area * detail**2 / ROOM if self.are_drawn_in(scale) else math.inf
            if region := self.get(file):
                listed = region.occluders
                if detail < 1 and len(listed.all) > CROWD and not self.are_drawn_in(scale):
                    listed = listed.thinned(SPACING / detail)
                found.update(listed.within(area, detail, most))
        return sorted(found, key=lambda occluder: occluder.depth)

    def are_drawn_in(self, scale: float) -> bool:
        """Whether the chunks that show at this scale have the occluders in them."""
        return self.manifest.overviews_show_occluders and self.pyramid.level_for(scale) > 0

    def patches(self, area: Rect) -> list[Patch]:
        """What is known so far of the grids round an area, even before they have arrived."""
        patches = [region.patch for region in map(self.get, self.regions(area)) if region]
        return [patch for patch in (self.start, *patches) if patch]

    def lacking(self, view: Rect, scale: float) -> set[str]:
        """The paths of the files that a view needs, as far as they are known, and that are not whole."""
        needed: list[StampedFile[Any]] = [*self.regions(view, scale)]
        needed += [self.chunk(chunk) or self.listing(chunk) for chunk in self.pyramid.shown(view, scale)]
        needed += [self.item(occluder.item) for occluder in self.occluders(view, scale)]
        return {file.path for file in needed if not self.has(file)}


def _region_file(file: regions.RegionFile) -> RegionFile:
    return RegionFile(file.path, (file.stamp,), file.decode)
