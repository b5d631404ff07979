"""Put a finished map into a res folder whole, or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from ..errors import BuildError, Damaged
from ..format.layout import MANIFEST, MAP_FILE, TABLE, is_map_id
from ..format.records import VERSION, Listing, Manifest, Stamp, Table, parse
from .chunks import Write


@contextmanager
def publishing(maps: Path, map_id: str) -> Iterator[Write]:
    """Give a function that writes the map's files. They replace `maps/map_id` only if the block succeeds."""
    target = maps / map_id
    _check_replaceable(target)
    maps.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".build-", dir=maps) as scratch:
        new, old, table = (Path(scratch, name) for name in ("new", "old", TABLE))

        def write(path: str, content: bytes) -> Stamp:
            file = new / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
            return Stamp.of(content)

        yield write
        try:
            with suppress(FileNotFoundError):
                target.rename(old)
            new.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
        table.write_bytes(msgspec.json.encode(_list_maps(maps)))
        os.replace(table, maps / TABLE)


def _check_replaceable(target: Path) -> None:
    """Only a folder that holds nothing but a built map may be replaced."""
    built = (target / MANIFEST).exists()
    for file in [target, *target.rglob("*")]:
        if file.is_file() and not (built and MAP_FILE.fullmatch(file.relative_to(target).as_posix())):
            raise BuildError(f"{file} is in the way, and no build made it; move it, or choose another --id or --out")


def _list_maps(maps: Path) -> Table:
    """Maps keep their order and new ones go last, so that the starting map stays the same."""
    known = []
    with suppress(FileNotFoundError, Damaged):
        known = [listing.id for listing in parse((maps / TABLE).read_bytes(), Table).maps]
    listings = []
    for map_id in filter(is_map_id, dict.fromkeys([*known, *sorted(os.listdir(maps))])):
        with suppress(OSError, Damaged):  # Whatever else lies here is not a map.
            manifest = parse((maps / map_id / MANIFEST).read_bytes(), Manifest)
            listings.append(Listing(map_id, manifest.name, manifest.size))
    return Table(VERSION, listings)
