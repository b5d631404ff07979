"""One file, from wherever it is nearest, checked before anyone sees it."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import Any

from fogwalk_format.errors import Damaged, FogwalkError, NotFound
from fogwalk_format.layout import MANIFEST, TABLE
from fogwalk_format.records import Manifest, Stamp, Table, parse

from .disk import DiskCache
from .http import Source
from .visit import Request

MAX_UNSTAMPED_BYTES = 16 * 2**20

Heard = Callable[[int], None]
"""Is told the size of each piece that arrives."""


class Fetcher:
    def __init__(self, source: Source, disk: DiskCache | None, home: str, *, decode_pictures: bool) -> None:
        self.source = source
        self.decode_interval = 0.0
        """Seconds from the start of one decode to the next, at least."""
        self._turn, self._next_turn = asyncio.Lock(), 0.0
        self._disk, self._home, self._decode_pictures = disk, home, decode_pictures

    def is_at_hand(self, request: Request) -> bool:
        if request.file is None:
            return False
        return request.path in request.visit.early or bool(self._disk and self._disk.has(self._key(request)))

    def recall(self, request: Request) -> Any:
        """The table or the manifest as it was last seen, or None."""
        with suppress(Damaged):
            if content := self._disk and self._disk.get(self._key(request)):
                return self._decode(request, content)
        return None

    async def fetch(self, request: Request, heard: Heard) -> Any:
        """The decoded file or, if there is no stamp to check it against yet, its bytes."""
        try:
            if self.is_at_hand(request):
                try:
                    with suppress(Damaged):  # It was spoilt on the disk or on the way; the server has a good one.
                        return await self._in_turn(request, request.visit.early.get(request.path))
                finally:
                    request.visit.early.pop(request.path, None)
            content = await download(self.source, request.address, request.file.stamp if request.file else None, heard)
            return await self._in_turn(request, content)
        except Damaged as error:
            raise Damaged(f"map/{request.address} at {self.source} is broken: {error}") from None
        except NotFound as error:
            if request.path == MANIFEST:
                raise NotFound(
                    f"there is no map {request.visit.map_id!r} at {self.source}{await self._choices()}"
                ) from None
            if request.path == TABLE:
                raise NotFound(f"{error}; check the address, or name a map") from None
            raise

    async def _in_turn(self, request: Request, content: bytes | None) -> Any:
        """Decode one file at a time, on another thread."""
        async with self._turn:
            await asyncio.sleep(self._next_turn - (clock := asyncio.get_running_loop().time)())
            self._next_turn = clock() + self.decode_interval
            return await asyncio.to_thread(self._take, request, content)

    def _take(self, request: Request, content: bytes | None) -> Any:
        """Check and decode new content, and then cache it; with none, do so with the cache's."""
        if self._disk and content is None:
            try:
                return self._decode(request, self._disk.get(self._key(request)) or b"")
            except Damaged:
                self._disk.drop(self._key(request))
                raise
        decoded = self._decode(request, content or b"")
        if self._disk and content and decoded is not content:
            self._disk.put(self._key(request), content)
        return decoded

    def _key(self, request: Request) -> str:
        return f"{request.file.stamp.hash} {request.path}" if request.file else f"{self._home} {request.address}"

    async def _choices(self) -> str:
        with suppress(FogwalkError):
            table = parse(await download(self.source, TABLE, None, lambda size: None), Table)
            return "; it has: " + ", ".join(listing.id for listing in table.maps[:20])
        return ""

    def _decode(self, request: Request, content: bytes) -> Any:
        if request.file:
            if Stamp.of(content) != request.file.stamp:
                raise Damaged("it does not match its hash")
            return request.file.decode(content) if self._decode_pictures or not request.path.endswith(".jpg") else True
        if request.path == TABLE:
            if not (maps := parse(content, Table).maps):
                raise Damaged("it lists no maps")
            return maps[0].id
        return parse(content, Manifest) if request.path == MANIFEST else content


async def download(source: Source, address: str, stamp: Stamp | None, heard: Heard) -> bytes:
    """Stops as soon as the file is longer than it should be."""
    content, limit = bytearray(), stamp.size if stamp else MAX_UNSTAMPED_BYTES
    async with aclosing(source.stream(address, stamp.hash if stamp else None)) as pieces:
        async for piece in pieces:
            heard(len(piece))
            content += piece
            if len(content) > limit:
                raise Damaged(f"it is longer than {limit} bytes")
    return bytes(content)
