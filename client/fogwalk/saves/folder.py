"""One address's saves on disk. Any method may raise OSError."""

import hashlib
import re
from collections.abc import Callable
from functools import reduce
from itertools import count
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from fogwalk_format.errors import Damaged
from fogwalk_format.files import drafts_in, patiently, write_atomically
from fogwalk_format.layout import NAME, is_device

from .progress import VERSION, Progress, Wipe
from .records import SaveFile, WipeFile, read_fog_1, read_save, read_terrain_1, read_wipe

LOCK_SECONDS = 2  # to wait for another client's write

_FORMAT_1 = {".fog": read_fog_1, ".terrain": read_terrain_1}
_SAVE = re.compile(rf"\.?({NAME})\.(?:save|fog|terrain)")
_FOLDER = re.compile("[0-9a-f]{12}")

T = TypeVar("T")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def save_name(map_id: str) -> str:
    return f"{map_id[:40]}-{digest(map_id)}"  # Ids may differ only in case.


class Folder:
    """Hold `lock` to write. A file that cannot be used is renamed and reported or, with no `report`, passed over."""

    def __init__(self, path: Path, report: Callable[[Damaged], None] | None = None) -> None:
        self.path = path
        self.lock = FileLock(path / ".lock", LOCK_SECONDS)
        self._report = report

    def neighbours(self) -> list["Folder"]:
        """Those of the other addresses."""
        paths = _listing(self.path.parent)
        return [Folder(path) for path in paths if _FOLDER.fullmatch(path.name) and path != self.path]

    def names(self) -> set[str]:
        return {match[1] for file in _listing(self.path) if (match := _SAVE.fullmatch(file.name))}

    def read(self, name: str) -> Progress | None:
        if progress := self._read(_filename(name), read_save):
            return progress
        if is_device(name) and name not in self.names():  # On Windows, to open it would be to open the device.
            return None
        parts = []
        for suffix, reader in _FORMAT_1.items():  # These stay as they are, for the release that wrote them.
            if part := self._read(name + suffix, reader):
                parts.append(replace(part, time=(self.path / (name + suffix)).stat().st_mtime))
        return reduce(Progress.then, parts) if parts else None

    def write(self, name: str, progress: Progress) -> None:
        write_atomically(self.path / _filename(name), msgspec.json.encode(SaveFile(VERSION, progress)), durably=True)

    def read_wiped(self) -> Wipe:
        return self._read("wiped.json", read_wipe) or Wipe()

    def write_wiped(self, wiped: Wipe) -> None:
        write_atomically(self.path / "wiped.json", msgspec.json.encode(WipeFile(VERSION, wiped)), durably=True)

    def remove_drafts(self) -> None:
        """Under the lock, any draft is that of a client that was killed."""
        if drafts_in(self.path):
            with self.lock:
                for draft in drafts_in(self.path):
                    draft.unlink()

    def _read(self, filename: str, reader: Callable[[bytes], T]) -> T | None:
        file = self.path / filename
        try:
            content = patiently(file.read_bytes)
            return reader(content)
        except FileNotFoundError:
            return None
        except Damaged as error:
            reason = str(error)
        if self._report is None:
            return None
        with self.lock:
            if not file.exists() or file.read_bytes() != content:  # Another client has dealt with it.
                return self._read(filename, reader)
            aside = next(name for number in count(1) if not (name := Path(f"{file}.aside{number}")).exists())
            patiently(lambda: file.rename(aside))
        self._report(Damaged(f"a save cannot be used ({reason}), and is kept as {aside}"))
        return None


def _filename(name: str) -> str:
    return f".{name}.save" if is_device(name) else f"{name}.save"


def _listing(path: Path) -> list[Path]:
    return sorted(path.iterdir()) if path.is_dir() else []
