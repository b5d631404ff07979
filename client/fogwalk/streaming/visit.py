"""One stay on one map: what has arrived, and what is wanted next.

Everything that is loaded belongs to a visit, and a map change starts a new one. That is why no pixel
of the old map can reach the new. Only the loader writes to a visit; any thread may read it.
"""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from fogwalk_server.errors import Damaged, FogwalkError
from fogwalk_server.format import layout
from fogwalk_server.format.geometry import Cell
from fogwalk_server.format.grids import Grid
from fogwalk_server.format.occluders import Occluders
from fogwalk_server.format.pictures import Pixels, decode_grid, decode_pixels
from fogwalk_server.format.records import MAX_MINI_SIDE, ChunkStamps, Manifest, Scenery, Stamp, Table, parse

from .window import Outlook, chunk_window, urgency

OCCLUDER_MARGIN = 300  # px beyond the view: about a second's walk


class Asset(NamedTuple):
    """A file, and how to turn its bytes into something useful."""

    path: str
    stamp: Stamp | None
    decode: Callable[[bytes], Any]
    vital: bool = False
    """Without it, the map cannot be played."""
    minor: bool = False


class Trouble(NamedTuple):
    error: FogwalkError
    vital: bool


class Visit:
    def __init__(self, map_id: str | None) -> None:
        """With no id, the visit is to the first map of the server's table."""
        self._asked_id = map_id
        self.content: dict[str, Any] = {}
        self.failing: dict[str, FogwalkError] = {}
        self.news: deque[Trouble] = deque()

    @property
    def map_id(self) -> str | None:
        return self._asked_id or self.content.get(layout.TABLE)

    @property
    def manifest(self) -> Manifest | None:
        return self.content.get(layout.MANIFEST)

    @property
    def mini(self) -> Pixels | None:
        return self.content.get(layout.MINI)

    @property
    def walk(self) -> Grid | None:
        return self.content.get(layout.WALK)

    @property
    def sight(self) -> Grid | None:
        return self.content.get(layout.SIGHT)

    @property
    def occluders(self) -> Occluders | None:
        return self.content.get(layout.OCCLUDERS)

    def chunk(self, cell: Cell) -> Pixels | None:
        return self.content.get(layout.chunk_path(cell))

    def item(self, name: str) -> Pixels | None:
        return self.content.get(layout.item_path(name))

    def wanted(self, outlook: Outlook | None, radius: int) -> Iterator[Asset]:
        """All that should be at hand, most urgent first, whether or not it has arrived."""
        if self.map_id is None:
            yield Asset(layout.TABLE, None, _first_map, vital=True)
        elif (manifest := self.manifest) is None:
            yield Asset(layout.MANIFEST, None, partial(parse, kind=Manifest), vital=True)
        else:
            yield from _foundations(manifest)
            if outlook:
                placed = [*self._chunks(manifest, outlook, radius), *self._items(outlook)]
                yield from (asset for _, asset in sorted(placed, key=lambda pair: pair[0]))

    def _chunks(self, manifest: Manifest, outlook: Outlook, radius: int) -> Iterator[tuple[Any, Asset]]:
        if stamps := self.content.get(layout.CHUNKS):
            for row, col in chunk_window(manifest.chunks, outlook, radius).cells():
                rect = manifest.chunks.rect((row, col))
                decode = partial(decode_pixels, size=(int(rect.width), int(rect.height)))
                yield urgency(rect, outlook), Asset(layout.chunk_path((row, col)), stamps[row][col], decode)

    def _items(self, outlook: Outlook) -> Iterator[tuple[Any, Asset]]:
        if occluders := self.occluders:
            for name, rect, _ in occluders.within(outlook.view.grown(OCCLUDER_MARGIN)):
                item = occluders.items[name]
                decode = partial(decode_pixels, size=item.size)
                yield urgency(rect, outlook), Asset(layout.item_path(name), item.file, decode, minor=True)


def _foundations(manifest: Manifest) -> Iterator[Asset]:
    files, grid = manifest.files, partial(decode_grid, shape=manifest.cells.shape)
    yield Asset(
        layout.MINI, files.mini, partial(decode_pixels, size=(MAX_MINI_SIDE, MAX_MINI_SIDE), exact=False)
    )
    yield Asset(layout.CHUNKS, files.chunks, partial(_chunk_stamps, shape=manifest.chunks.shape), vital=True)
    yield Asset(layout.SIGHT, files.sight, grid, vital=True)
    yield Asset(layout.WALK, files.walk, grid, vital=True)
    yield Asset(
        layout.OCCLUDERS, files.occluders, lambda content: Occluders(parse(content, Scenery)), vital=True
    )


def _first_map(content: bytes) -> str:
    if not (maps := parse(content, Table).maps):
        raise Damaged("it lists no maps")
    return maps[0].id


def _chunk_stamps(content: bytes, shape: tuple[int, int]) -> ChunkStamps:
    stamps = parse(content, ChunkStamps)
    if [len(row) for row in stamps] != [shape[1]] * shape[0]:
        raise Damaged(f"it should list {shape[0]} rows of {shape[1]} chunks")
    return stamps
