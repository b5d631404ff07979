"""The game's end of the loader: what its messages add up to."""

from enum import Enum
from typing import Any

from fogwalk_format.errors import Unavailable
from fogwalk_format.geometry import Block, Cell, Point
from fogwalk_format.pyramid import Chunk

from .files import Decoded, StampedFile
from .map_files import MapFiles
from .messages import Evicted, Loaded, Message, Opened, Previewed, Published, Status, Trouble


class ChunkState(Enum):
    """How far a chunk has come."""

    ABSENT = "absent"
    QUEUED = "queued"
    LOADING = "loading"
    WAITING = "waiting to retry"
    LOADED = "loaded"


class Feed:
    """Visits are numbered, so that a message about one that is over can be told and ignored."""

    def __init__(self) -> None:
        self.map_id: str | None = None
        self.files: MapFiles | None = None
        """The latest version of the map, once it is known."""
        self.status = Status(0)
        self._store: dict[StampedFile[Any], Decoded] = {}
        self._preview: Published | None = None
        self._told: tuple[Trouble, ...] = ()

    def open(self, map_id: str | None) -> int:
        """Start a visit, and return its number. A map that was previewed is known at once."""
        preview, self._preview = self._preview, None
        self.map_id, self.files = map_id, None
        self.status = Status(self.status.visit + 1, dead_ends=self.status.dead_ends)
        if preview and preview.map_id == map_id:
            self.files = MapFiles(preview, self._store)
        return self.status.visit

    def receive(self, message: Message) -> None:
        match message:
            case Loaded(file, decoded):
                self._store[file] = decoded
            case Evicted(file):
                del self._store[file]
            case _ if message.visit != self.status.visit:
                pass
            case Opened(_, published):
                if self.files is None or self.files.manifest != published.manifest:
                    self.map_id, self.files = published.map_id, MapFiles(published, self._store)
            case Previewed(_, published):
                self._preview = published
            case Status():
                self.status = message

    def take_troubles(self) -> list[Trouble]:
        """Those that have begun since the last call, and are not over yet."""
        told, self._told = self._told, self.status.troubles
        return [trouble for trouble in self._told if trouble not in told]

    def awaited(self, files: MapFiles, lacking: set[str]) -> list[str]:
        """The paths that are lacking, bar what the source has lost or damaged: nothing must wait for that."""
        errors = {path: self.status.failing.get(files.address(path)) for path in lacking}
        return [path for path, error in errors.items() if error is None or isinstance(error, Unavailable)]

    def chunk_states(self, files: MapFiles, middle: Point, scale: float, reach: int) -> dict[Cell, ChunkState]:
        level = files.pyramid.level_for(scale)
        chunks = files.pyramid.levels[level]
        near = Block.around(chunks.at(middle), reach, chunks.shape)
        return {cell: self._chunk_state(files, Chunk(*cell, level)) for cell in near.cells()}

    def _chunk_state(self, files: MapFiles, chunk: Chunk) -> ChunkState:
        address = files.address(files.pyramid.path(chunk))
        if files.has(files.chunk(chunk)):
            return ChunkState.LOADED
        if address in self.status.loading:
            return ChunkState.LOADING
        if address in self.status.retrying:
            return ChunkState.WAITING
        return ChunkState.QUEUED if address in self.status.wanted else ChunkState.ABSENT
