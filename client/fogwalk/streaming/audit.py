"""Verify published maps, in a folder or behind a URL."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from fogwalk_format import layout
from fogwalk_format.errors import Damaged, FogwalkError, NotFound, Unavailable
from fogwalk_format.records import MAX_FILE_BYTES, TABLE_VERSION, Table, parse

from .files import Decoded, StampedFile
from .hosts import Host, connect, is_url, unreachable
from .manifests import read_manifest
from .map_files import MapFiles

T = TypeVar("T")

AT_ONCE = 8
TRIES = 3
STALL_SECONDS = 15


async def audit(source: str, map_ids: Sequence[str], headers: Mapping[str, str]) -> tuple[int, list[str]]:
    """How many files were checked, and what is wrong with each that failed."""
    async with connect(source, headers) as host:
        auditor = _Auditor(host)
        if not map_ids:
            table = await auditor.read(layout.TABLE, None, partial(parse, kind=Table, version=TABLE_VERSION))
            map_ids = [listing.id for listing in table.maps] if table else []
            if not is_url(source):  # It may hold maps that the table does not list.
                map_ids += [file.parent.name for file in sorted(Path(source).glob(f"map/[!.]*/{layout.MANIFEST}"))]
        for map_id in dict.fromkeys(map_ids):
            layout.check_map_id(map_id)
            await auditor.check_map(map_id)
        return auditor.files, sorted(auditor.faults)


class _Auditor:
    def __init__(self, host: Host) -> None:
        self.files = 0
        self.faults: list[str] = []
        self._host = host

    async def check_map(self, map_id: str) -> None:
        published = await self.read(f"{map_id}/{layout.MANIFEST}", None, partial(read_manifest, map_id))
        if published is None:
            return
        store: dict[StampedFile[Any], Decoded] = {}
        files = MapFiles(published, store)

        async def decode(file: StampedFile[Any]) -> None:
            if (content := await self.read(files.address(file.path), file, file.decode)) is not None:
                store[file] = Decoded(len(file.stages), content)

        async def compare(file: StampedFile[Any]) -> None:
            await self.read(files.address(file.path), file, bytes)

        await _each(decode, [files.minimap, *files.grids, *files.all_regions])
        regions = filter(None, map(files.get, files.all_regions))
        items = dict.fromkeys(occluder.item for region in regions for occluder in region.occluders.all)
        rest: list[StampedFile[Any] | None] = [*map(files.chunk, files.pyramid), *map(files.item, items)]
        if files.sight is files.walk:  # Clients fetch only one of the two.
            rest.append(StampedFile(layout.SIGHT, files.sight.stages))
        await _each(compare, filter(None, rest))

    async def read(self, address: str, file: StampedFile[Any] | None, decode: Callable[[bytes], T]) -> T | None:
        """A host that stays unavailable ends the audit, since nothing can be said of its files."""
        self.files += 1
        for tries_left in reversed(range(TRIES)):
            try:
                return decode(await self._fetch(address, file))
            except Unavailable:
                if not tries_left:
                    raise
                await asyncio.sleep(0.5)
            except FogwalkError as error:
                self.faults.append(f"map/{address}: {'it is missing' if isinstance(error, NotFound) else error}")
                break
        return None

    async def _fetch(self, address: str, file: StampedFile[Any] | None) -> bytes:
        content, limit = bytearray(), file.size if file else MAX_FILE_BYTES
        clock, version = asyncio.get_running_loop().time, file.version if file else None
        try:
            async with asyncio.timeout(STALL_SECONDS) as timeout, self._host.get(address, version, None) as body:
                async for piece in body.pieces:
                    timeout.reschedule(clock() + STALL_SECONDS)
                    content += piece
                    if len(content) > limit:
                        raise Damaged(f"it is longer than {limit} bytes")
        except TimeoutError:
            raise unreachable(self._host, "timed out") from None
        if file and not all(stamp.matches(bytes(content[: stamp.size])) for stamp in file.stages):
            raise Damaged("it does not match its hash")
        return bytes(content)


async def _each(check: Callable[[T], Awaitable[None]], files: Iterable[T]) -> None:
    waiting = iter(files)

    async def work() -> None:
        for file in waiting:
            await check(file)

    await asyncio.gather(*(work() for _ in range(AT_ONCE)))
