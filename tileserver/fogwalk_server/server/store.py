"""The published files of a res folder, cached in memory. The disk is only ever touched on another thread."""

import asyncio
import gzip
import os
import stat
from collections import OrderedDict
from dataclasses import dataclass, field
from time import monotonic

from multidict import CIMultiDict

from fogwalk_format.files import patiently
from fogwalk_format.layout import MANIFEST, MAP_FILE, TABLE, is_map_id
from fogwalk_format.records import MAX_FILE_BYTES, Stamp

FRESH_SECONDS = 0.9  # After this, a cached file is compared with the disk before it is served again.
OVERHEAD = 2000  # bytes that an entry costs beyond its content


@dataclass(slots=True)
class Stored:
    content: bytes
    hash: str
    zipped: bytes | None
    identity: tuple[int, ...]
    fresh_until: float = 0
    headers: dict[str, CIMultiDict[str]] = field(default_factory=dict)
    """Those of a plain response, for each way of caching it."""

    @property
    def weight(self) -> int:
        return len(self.content) + len(self.zipped or b"") + OVERHEAD


class Store:
    def __init__(self, maps: str, budget: int) -> None:
        self.used = self.reads = 0
        self._maps, self._budget = maps, budget
        self._files: OrderedDict[str, Stored] = OrderedDict()  # Least recently checked first.
        self._reading: dict[str, asyncio.Task[Stored | None]] = {}

    def fresh(self, path: str) -> Stored | None:
        stored = self._files.get(path)
        return stored if stored and monotonic() < stored.fresh_until else None

    async def load(self, path: str) -> Stored | None:
        """The file as it is on disk now, or None if it is not published. Many askers share one read."""
        if not _is_published(path):
            return None
        if path not in self._reading:
            self._reading[path] = asyncio.create_task(self._refresh(path))
        return await asyncio.shield(self._reading[path])

    async def _refresh(self, path: str) -> Stored | None:
        started, before = monotonic(), self._files.get(path)
        try:
            stored = await asyncio.get_running_loop().run_in_executor(None, self._read, path, before)
        finally:
            del self._reading[path]
        if stored and stored is not before:
            self.reads += 1
        if dropped := self._files.pop(path, None):
            self.used -= dropped.weight
        if stored and stored.weight <= self._budget:
            stored.fresh_until = started + FRESH_SECONDS
            self._files[path] = stored
            self.used += stored.weight
            while self.used > self._budget:
                self.used -= self._files.popitem(last=False)[1].weight
        return stored

    def _read(self, path: str, before: Stored | None) -> Stored | None:
        file, map_id = os.path.join(self._maps, path), path.partition("/")[0]
        try:
            status = os.stat(file)
            identity = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
                return None
            if path != TABLE and not os.path.exists(os.path.join(self._maps, map_id, MANIFEST)):
                return None  # A map is published by its manifest, which comes last.
            if before and before.identity == identity:
                return before
            if not self._stays_inside(path):
                return None
            with patiently(lambda: open(file, "rb", buffering=0)) as stream:
                content = stream.readall()
        except (OSError, ValueError):
            return None
        zipped = _zipped(content) if path.endswith(".json") else None
        return Stored(content, Stamp.of(content).hash, zipped, identity)

    def _stays_inside(self, path: str) -> bool:
        """A link may lead only to another published file of this folder."""
        parts = path.split("/")
        if not any(os.path.islink(os.path.join(self._maps, *parts[:depth])) for depth in range(1, len(parts) + 1)):
            return True
        target = os.path.relpath(os.path.realpath(os.path.join(self._maps, path)), os.path.realpath(self._maps))
        return _is_published(target.replace(os.sep, "/"))


def _zipped(content: bytes) -> bytes | None:
    zipped = gzip.compress(content, 6, mtime=0)
    return zipped if len(zipped) < len(content) else None


def _is_published(path: str) -> bool:
    map_id, _, file = path.partition("/")
    return path == TABLE or (MAP_FILE.fullmatch(file) is not None and is_map_id(map_id))
