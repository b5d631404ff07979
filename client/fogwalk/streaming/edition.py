"""One version of one map.

An edition finds its files in memory by their stamps, which come from its own manifest. That is why
no pixel of another map or version can reach it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from fogwalk_format import layout
from fogwalk_format.grids import Grid
from fogwalk_format.occluders import Occluders
from fogwalk_format.pictures import Pixels, decode_grid, decode_levels, decode_pixels
from fogwalk_format.pyramid import Chunk, ChunkIndex, Pyramid
from fogwalk_format.records import MAX_MINI_SIDE, Manifest, Scenery, Stamp, parse

from .memory import Memory

T = TypeVar("T")


class File(NamedTuple, Generic[T]):
    """A file that the manifest vouches for, and how to decode it."""

    path: str
    stamp: Stamp
    decode: Callable[[bytes], T]


class Edition:
    def __init__(self, manifest: Manifest, memory: Memory) -> None:
        self.manifest, self._memory = manifest, memory
        self.pyramid = Pyramid(manifest.size, manifest.chunk)
        stamps = manifest.files
        self.mini = File(layout.MINI, stamps.mini, partial(decode_pixels, size=(MAX_MINI_SIDE,) * 2, exact=False))
        self.index = File(layout.CHUNKS, stamps.chunks, partial(ChunkIndex, pyramid=self.pyramid))
        self.walk: File[Grid] = File(layout.WALK, stamps.walk, partial(decode_grid, shape=manifest.cells.shape))
        self.sight = self.walk if stamps.sight == stamps.walk else File(layout.SIGHT, stamps.sight, self.walk.decode)
        self.occluders = File(layout.OCCLUDERS, stamps.occluders, lambda content: Occluders(parse(content, Scenery)))
        self.brush = File(layout.BRUSH, stamps.brush, self.walk.decode) if stamps.brush else None
        levels = partial(decode_levels, shape=manifest.cells.shape)
        self.height = File(layout.HEIGHT, stamps.height, levels) if stamps.height else None
        self.grids: tuple[File[Any], ...] = tuple(
            filter(None, dict.fromkeys([self.sight, self.walk, self.brush, self.height]))
        )
        self.vital: tuple[File[Any], ...] = (self.index, *self.grids, self.occluders)
        """Without these the map cannot be played."""
        self.explored: Grid | None = None
        """Set by whoever draws fog, so that chunks under it can wait."""

    @property
    def is_playable(self) -> bool:
        return all(self.get(file) is not None for file in self.vital)

    def get(self, file: File[T] | None) -> T | None:
        """A file's decoded content, if it has arrived. Any thread may ask."""
        content: T | None = self._memory.get((file.path, file.stamp)) if file else None
        return content

    def chunk(self, chunk: Chunk) -> File[Pixels] | None:
        """None until the index has arrived."""
        if (index := self.get(self.index)) is None:
            return None
        return File(chunk.path, index[chunk], lambda content: decode_pixels(content, self.pyramid.pixels(chunk)))

    def item(self, name: str) -> File[Pixels] | None:
        if (occluders := self.get(self.occluders)) is None:
            return None
        item = occluders.items[name]
        return File(layout.item_path(name), item.file, partial(decode_pixels, size=item.size))
