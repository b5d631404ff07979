"""Verify published maps, in a folder or behind a URL."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from fogwalk_format import layout
from fogwalk_format.errors import Damaged, FogwalkError, NotFound, Unavailable
from fogwalk_format.records import Manifest, Stamp, Table, parse

from .edition import Edition, File
from .fetcher import download
from .http import HttpSource, Source, unreachable
from .memory import Memory

AT_ONCE = 8
TRIES = 3
STALL_SECONDS = 15


async def audit(place: str, map_ids: Sequence[str], headers: Mapping[str, str]) -> tuple[int, list[str]]:
    """How many files were checked, and what is wrong with each that failed."""
    opened: Any = HttpSource(place, headers) if "://" in place else nullcontext(_Folder(Path(place)))
    async with opened as source:
        auditor = _Auditor(source)
        if not map_ids:
            table = await auditor.read(layout.TABLE, None, partial(parse, kind=Table))
            unlisted = [] if "://" in place else sorted(Path(place).glob(f"map/[!.]*/{layout.MANIFEST}"))
            map_ids = [*(each.id for each in (table.maps if table else ())), *(file.parent.name for file in unlisted)]
        for map_id in dict.fromkeys(map_ids):
            layout.check_map_id(map_id)
            await auditor.check_map(map_id)
        return auditor.files, sorted(auditor.faults)


class _Auditor:
    def __init__(self, source: Source) -> None:
        self.files = 0
        self.faults: list[str] = []
        self._source = source

    async def check_map(self, map_id: str) -> None:
        manifest = await self.read(f"{map_id}/{layout.MANIFEST}", None, partial(parse, kind=Manifest))
        if manifest is None:
            return
        edition = Edition(manifest, memory := Memory(0))
        for file in (edition.mini, *edition.vital):
            if (content := await self.read(f"{map_id}/{file.path}", file.stamp, file.decode)) is not None:
                memory.put((file.path, file.stamp), content)
        occluders = edition.get(edition.occluders)
        twin = [File(layout.SIGHT, manifest.files.sight, bytes)] if edition.sight is edition.walk else []
        rest = filter(
            None,
            [*twin, *map(edition.chunk, edition.pyramid), *map(edition.item, occluders.items if occluders else ())],
        )

        async def work() -> None:
            for file in rest:
                await self.read(f"{map_id}/{file.path}", file.stamp, bytes)

        await asyncio.gather(*(work() for _ in range(AT_ONCE)))

    async def read(self, address: str, stamp: Stamp | None, decode: Callable[[bytes], Any]) -> Any:
        """A server that stays unavailable ends the audit, since nothing can be said of its files."""
        self.files += 1
        for tries_left in reversed(range(TRIES)):
            try:
                content = await self._download(address, stamp)
                if stamp and Stamp.of(content) != stamp:
                    raise Damaged("it does not match its hash")
                return decode(content)
            except Unavailable:
                if not tries_left:
                    raise
                await asyncio.sleep(0.5)
            except FogwalkError as error:
                self.faults.append(f"map/{address}: {'it is missing' if isinstance(error, NotFound) else error}")
                break
        return None

    async def _download(self, address: str, stamp: Stamp | None) -> bytes:
        clock = asyncio.get_running_loop().time
        try:
            async with asyncio.timeout(STALL_SECONDS) as timeout:
                return await download(
                    self._source, address, stamp, lambda size: timeout.reschedule(clock() + STALL_SECONDS)
                )
        except TimeoutError:
            raise unreachable(self._source, "timed out") from None


class _Folder:
    def __init__(self, res: Path) -> None:
        if not (res / "map").is_dir():
            raise NotFound(
                f"{res} has no map folder; name the folder that holds map/, or a URL that starts with http://"
            )
        self._maps = res / "map"

    async def stream(self, address: str, version: str | None) -> AsyncGenerator[bytes]:
        try:
            yield (self._maps / address).read_bytes()
        except OSError as error:
            raise (NotFound if isinstance(error, FileNotFoundError) else Damaged)(error.strerror) from None
