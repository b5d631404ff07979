"""The two files that have no stamp: the table and a manifest. The last good one stands in while a host is down."""

import asyncio
from contextlib import suppress

from fogwalk_format.errors import Damaged, FogwalkError, NotFound
from fogwalk_format.layout import MANIFEST, TABLE
from fogwalk_format.patches import start_patch
from fogwalk_format.pictures import decode_pixels
from fogwalk_format.records import MAX_MINI_SIDE, TABLE_VERSION, Manifest, Table, parse

from .disk import DiskCache
from .downloads import Heard, fetch_whole
from .hosts import Host
from .messages import Published


class Manifests:
    def __init__(self, host: Host, disk: DiskCache | None, home: str) -> None:
        self._host, self._disk, self._home = host, disk, home

    async def first_map(self, heard: Heard) -> str:
        try:
            content = await fetch_whole(self._host, TABLE, heard)
        except NotFound as error:
            raise NotFound(f"{error}; check the address, or name a map") from None
        map_id = (await asyncio.to_thread(_map_ids, content))[0]
        await asyncio.to_thread(self._remember, TABLE, content)
        return map_id

    async def fetch(self, map_id: str, heard: Heard) -> Published:
        address = f"{map_id}/{MANIFEST}"
        try:
            content = await fetch_whole(self._host, address, heard)
        except NotFound:
            raise NotFound(f"there is no map {map_id!r} at {self._host}{await self._choices()}") from None
        published = await asyncio.to_thread(read_manifest, map_id, content)
        await asyncio.to_thread(self._remember, address, content)
        return published

    def has_seen(self, map_id: str) -> bool:
        return bool(self._disk and self._disk.has(f"{self._home} {map_id}/{MANIFEST}"))

    def recall_first_map(self) -> str | None:
        with suppress(Damaged):
            return _map_ids(self._recall(TABLE))[0]
        return None

    def recall(self, map_id: str) -> Published | None:
        with suppress(Damaged):
            return read_manifest(map_id, self._recall(f"{map_id}/{MANIFEST}"))
        return None

    def _remember(self, address: str, content: bytes) -> None:
        if self._disk:
            self._disk.put(f"{self._home} {address}", content)

    def _recall(self, address: str) -> bytes:
        return (self._disk.get(f"{self._home} {address}") if self._disk else None) or b""

    async def _choices(self) -> str:
        with suppress(FogwalkError):
            return "; it has: " + ", ".join(_map_ids(await fetch_whole(self._host, TABLE, lambda size: None))[:20])
        return ""


def read_manifest(map_id: str, content: bytes) -> Published:
    manifest = parse(content, Manifest)
    thumbnail = None
    if manifest.thumbnail:
        thumbnail = decode_pixels(manifest.thumbnail, (MAX_MINI_SIDE, MAX_MINI_SIDE), exact=False)
    return Published(map_id, manifest, thumbnail, start_patch(manifest))


def _map_ids(content: bytes) -> list[str]:
    if not (maps := parse(content, Table, TABLE_VERSION).maps):
        raise Damaged("it lists no maps")
    return [listing.id for listing in maps]
