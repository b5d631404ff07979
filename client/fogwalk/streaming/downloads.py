"""The bytes of files that are not yet whole and decoded. Each is checked against its stamps as it grows."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Container
from contextlib import suppress
from typing import Any

from fogwalk_format.errors import Damaged

from .disk import DiskCache
from .files import StampedFile
from .hosts import Host

MAX_UNSTAMPED_BYTES = 16 * 2**20
SPARE_BYTES = 8 * 2**20  # for files that nobody wants just now

Heard = Callable[[int], None]
"""Is told the size of each piece that arrives, and 0 for the headers."""


class Download:
    def __init__(self) -> None:
        self.content = bytearray()
        self.file: StampedFile[Any] | None = None
        """None while the bytes are a guess."""
        self.stage = 0
        """How many of the file's stages are here, and checked."""
        self.cached_stage = 0
        self.is_on_disk = False
        """The disk cache has some of the file, which has yet to be read."""

    def expect(self, file: StampedFile[Any]) -> None:
        """Say which file these bytes should be. Those that turn out to be another's are dropped."""
        self.file, self.stage, self.cached_stage = file, 0, 0
        with suppress(Damaged):
            self._check()

    async def fetch(self, host: Host, address: str, stop: int | None, heard: Heard) -> None:
        """Go on to byte `stop` or, with None, to the end of a file whose length is not known."""
        file, offset = self.file, len(self.content)
        is_whole = stop is None or (file is not None and (offset, stop) == (0, file.size))
        span = None if is_whole else range(offset, stop or 0)
        async with host.get(address, file.version if file else None, span) as body:
            heard(0)
            offset = offset if body.is_range else 0
            async for piece in body.pieces:
                try:
                    self._write(offset, piece)
                finally:
                    heard(len(piece))
                offset += len(piece)
                if self.file and offset > self.file.size:
                    break
        if file and stop and len(self.content) < min(stop, file.size):  # A guess may stop between stages.
            self._reject()

    async def recall(self, disk: DiskCache) -> None:
        """Take what the disk cache has. If that is spoilt, the host has a good one."""
        assert self.file
        self.is_on_disk = False
        content = await asyncio.to_thread(disk.get, cache_key(self.file))
        with suppress(Damaged):
            self._write(0, content or b"")
        del self.content[self.file.size_at(self.stage) :]
        self.cached_stage = self.stage

    def _write(self, offset: int, piece: bytes) -> None:
        if offset > len(self.content):  # What came before it has been rejected meanwhile.
            self._reject()
        self.content += piece[len(self.content) - offset :]
        if self.file is None and len(self.content) > MAX_UNSTAMPED_BYTES:
            self.content.clear()
            raise Damaged(f"it is longer than {MAX_UNSTAMPED_BYTES} bytes")
        self._check()

    def _check(self) -> None:
        for stamp in self.file.stages[self.stage :] if self.file else ():
            if len(self.content) < stamp.size:
                return
            if not stamp.matches(bytes(self.content[: stamp.size])):
                self._reject()
            self.stage += 1

    def _reject(self) -> None:
        del self.content[self.file.size_at(self.stage) if self.file else 0 :]
        raise Damaged("it does not match its hash")


class Downloads:
    """By address."""

    def __init__(self, disk: DiskCache | None) -> None:
        self._disk = disk
        self._downloads: OrderedDict[str, Download] = OrderedDict()  # The least recently wanted come first.

    def of(self, address: str, file: StampedFile[Any] | None) -> Download:
        download = self._downloads.get(address)
        if download is None or (file and download.file and download.file != file):
            download = self._downloads[address] = Download()
        self._downloads.move_to_end(address)
        if file and download.file is None:
            download.expect(file)
            download.is_on_disk = not download.content and bool(self._disk and self._disk.has(cache_key(file)))
        return download

    def drop(self, address: str) -> None:
        self._downloads.pop(address, None)

    def trim(self, wanted: Container[str]) -> None:
        room = SPARE_BYTES
        for address, download in reversed(list(self._downloads.items())):
            if address not in wanted:
                room -= len(download.content)
                if room < 0 or not download.content:
                    del self._downloads[address]


def cache_key(file: StampedFile[Any]) -> str:
    return f"{file.version} {file.path}"


async def fetch_whole(host: Host, address: str, heard: Heard) -> bytes:
    """A file that has no stamp."""
    download = Download()
    await download.fetch(host, address, None, heard)
    return bytes(download.content)
