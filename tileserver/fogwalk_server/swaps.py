"""Replacing a map's folder by two renames, and finishing the job after a crash between them."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

import msgspec
from filelock import FileLock

from fogwalk_format.errors import BuildError, Damaged
from fogwalk_format.files import drafts_in, patiently, write_atomically
from fogwalk_format.layout import MANIFEST, TABLE, is_map_id
from fogwalk_format.records import TABLE_VERSION, Listing, Record, Side, Table, Text, parse

LOCK, NEW, OLD = ".fogwalk-lock", ".fogwalk-new", ".fogwalk-old"
SWAP_SECONDS = 10  # to wait for other programs, such as a virus scanner, to close a map's files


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
        candidates = (maps / f"{NEW}{number or ''}" for number in count())
        try:
            yield next(staged for staged in candidates if not (staged.exists() or _attic(staged).exists()))
        finally:
            _tidy(maps)


def swap_in(staged: Path, folder: Path) -> None:
    """Publish what has been staged."""
    retired = _attic(staged) / folder.name
    retired.parent.mkdir()

    def swap() -> None:
        with suppress(FileNotFoundError):
            folder.rename(retired)
        try:
            staged.rename(folder)
        except PermissionError:
            with suppress(FileNotFoundError):
                retired.rename(folder)  # Players keep the old map while we wait.
            raise

    try:
        patiently(swap, SWAP_SECONDS)
    except PermissionError as error:
        raise BuildError(
            f"cannot replace {folder} ({error.strerror}); close any program that has it, or a file in it, open"
        ) from error


def recover(maps: Path) -> None:
    """Clear up after a build that was killed, unless one is running or the folder is read-only."""
    if any(maps.glob(f"{OLD}*")):
        with suppress(OSError), FileLock(maps / LOCK, blocking=False):
            _tidy(maps)


def read_table(maps: Path) -> Table:
    try:
        return parse(patiently((maps / TABLE).read_bytes), Table, TABLE_VERSION)
    except FileNotFoundError:
        return Table(TABLE_VERSION, [])


def write_table(maps: Path) -> None:
    """Maps keep their order and new ones go last, so that the starting map stays the same."""
    before, listings = read_table(maps), []
    places = {each.id: place for place, each in enumerate(before.maps)}
    for map_id in sorted(map_ids(maps), key=lambda name: (places.get(name, len(places)), name)):
        with suppress(OSError, Damaged):  # Whatever else lies here is not a map.
            heading = parse(patiently((maps / map_id / MANIFEST).read_bytes), _Heading)
            listings.append(Listing(map_id, heading.name, heading.size))
    if listings != before.maps:
        write_atomically(maps / TABLE, msgspec.json.encode(Table(TABLE_VERSION, listings)))


def map_ids(maps: Path) -> list[str]:
    """The names that are taken, as the file system spells them."""
    return [name for name in os.listdir(maps) if is_map_id(name)]


def _attic(staged: Path) -> Path:
    """Where the map that it replaces goes. A map there is whole for as long as `staged` exists, and rubbish after."""
    return staged.with_name(staged.name.replace(NEW, OLD))


def _tidy(maps: Path) -> None:
    """What another program holds open cannot be removed yet, and is left for a later build."""
    unfinished, attics = list(maps.glob(f"{NEW}*")), list(maps.glob(f"{OLD}*"))
    for staged in unfinished:
        for retired in _attic(staged).glob("*"):
            if not (maps / retired.name).exists():
                patiently(partial(retired.rename, maps / retired.name))
    if attics:
        with suppress(Damaged):
            write_table(maps)
    for leftover in [*unfinished, *attics]:
        shutil.rmtree(leftover, ignore_errors=True)
    for draft in drafts_in(maps):
        with suppress(OSError):
            draft.unlink()
