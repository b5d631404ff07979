"""The stage between checked bytes and memory: one file at a time, on another thread."""

import asyncio
import math
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import numpy as np

from fogwalk_format.errors import FogwalkError

from .disk import DiskCache
from .downloads import Download, cache_key
from .files import Decoded, PictureFile, StampedFile
from .visit import Want

LONGEST_PAUSE = 0.008  # seconds

Done = Callable[[Want, Decoded | FogwalkError], None]


class Decoder:
    """A file that grows while it waits is decoded once, at the stage that it has reached by its turn."""

    def __init__(self, disk: DiskCache | None, done: Done) -> None:
        self.skips_pictures = False
        """For a simulation, in which nobody looks at them."""
        self._disk, self._done = disk, done
        self._queue: OrderedDict[str, tuple[Want, Download]] = OrderedDict()
        self._under_way: tuple[StampedFile[Any], int] | None = None
        self._task: asyncio.Task[None] | None = None
        self._next_picture, self._pace = 0.0, math.inf

    def pace(self, pixels_a_second: float) -> None:
        """Decode pictures no faster than this."""
        self._pace = pixels_a_second

    def add(self, want: Want, download: Download) -> None:
        if self._under_way != (download.file, download.stage):
            self._queue[want.address] = want, download
            if not isinstance(download.file, PictureFile):  # Others wait on it, to be asked for or to be played.
                self._queue.move_to_end(want.address, last=False)
            self._task = self._task or asyncio.create_task(self._work())

    def clear(self) -> None:
        self._queue.clear()

    async def close(self) -> None:
        self.clear()
        if self._task:
            await self._task

    async def _work(self) -> None:
        clock = asyncio.get_running_loop().time
        while self._queue:
            want, download = next(iter(self._queue.values()))
            if isinstance(download.file, PictureFile):
                if clock() < self._next_picture:
                    await asyncio.sleep(self._next_picture - clock() + 1e-6)
                    continue
                self._next_picture = clock() + min(math.prod(download.file.pixels) / self._pace, LONGEST_PAUSE)
            del self._queue[want.address]
            self._done(want, await self._decode(download))
        self._task = None

    async def _decode(self, download: Download) -> Decoded | FogwalkError:
        file, stage = download.file, download.stage
        assert file
        content = bytes(download.content[: file.size_at(stage)])
        is_new, download.cached_stage = stage > download.cached_stage, stage
        self._under_way = file, stage
        try:
            return Decoded(stage, await asyncio.to_thread(self._decode_and_cache, file, content, is_new))
        except Exception as error:
            return error if isinstance(error, FogwalkError) else FogwalkError(f"map/{file.path}: {error!r}")
        finally:
            self._under_way = None

    def _decode_and_cache(self, file: StampedFile[Any], content: bytes, is_new: bool) -> Any:
        if self.skips_pictures and isinstance(file, PictureFile):
            return np.broadcast_to(np.uint8(0), len(content))
        decoded = file.decode(content)
        if self._disk and is_new:
            self._disk.put(cache_key(file), content)
        return decoded
