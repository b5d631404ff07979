"""Replacing a map's folder by two renames, and finishing the job after a crash between them."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from fogwalk_format.errors import Damaged
from fogwalk_format.files import drafts_in, write_atomically
from fogwalk_format.layout import MANIFEST, TABLE, is_map_id
from fogwalk_format.records import TABLE_VERSION, Listing, Record, Side, Table, Text, parse

LOCK, NEW, OLD = ".fogwalk-lock", ".fogwalk-new", ".fogwalk-old"


class _Heading(Record, frozen=True):
    """All that the table takes from a manifest, so that it keeps the maps which a later release has built."""

    name: Text
    size: tuple[Side, Side]


@contextmanager
def staging(maps: Path) -> Iterator[Path]:
    """Give an empty folder for a new map. Builds into one res folder take turns."""
    maps.mkdir(parents=True, exist_ok=True)
    with FileLock(maps / LOCK):
        _tidy(maps)
        try:
            yield maps / NEW
        finally:
            _tidy(maps)


def swap_in(maps: Path, map_id: str) -> None:
    """Publish what has been staged."""
    (maps / OLD).mkdir()
    with suppress(FileNotFoundError):
        (maps / map_id).rename(maps / OLD / map_id)
    (maps / NEW).rename(maps / map_id)


def recover(maps: Path) -> None:
    """Clear up after a build that was killed, unless one is running or the folder is read-only."""
    if (maps / OLD).exists():
        with suppress(OSError), FileLock(maps / LOCK, blocking=False):
            _tidy(maps)


def read_table(maps: Path) -> Table:
    try:
        return parse((maps / TABLE).read_bytes(), Table)
    except FileNotFoundError:
        return Table(TABLE_VERSION, [])


def write_table(maps: Path) -> None:
    """Maps keep their order and new ones go last, so that the starting map stays the same."""
    before, listings = read_table(maps), []
    for map_id in filter(is_map_id, dict.fromkeys([*(each.id for each in before.maps), *sorted(os.listdir(maps))])):
        with suppress(OSError, Damaged):  # Whatever else lies here is not a map.
            heading = parse((maps / map_id / MANIFEST).read_bytes(), _Heading)
            listings.append(Listing(map_id, heading.name, heading.size))
    if listings != before.maps:
        write_atomically(maps / TABLE, msgspec.json.encode(Table(TABLE_VERSION, listings)))


def _tidy(maps: Path) -> None:
    if (maps / OLD).exists():
        for old in (maps / OLD).iterdir():
            if not (maps / old.name).exists():
                old.rename(maps / old.name)
        with suppress(Damaged):
            write_table(maps)
    for leftover in (NEW, OLD):
        shutil.rmtree(maps / leftover, ignore_errors=True)
    for draft in drafts_in(maps):
        draft.unlink()
