"""Where exploration and terrain are kept between visits: in memory, and in a folder if one is given."""

import hashlib
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TypeVar

import msgspec

from fogwalk_format.errors import Damaged, FogwalkError
from fogwalk_format.files import write_atomically
from fogwalk_format.geometry import Size
from fogwalk_format.records import parse

from .records import VERSION, Exploration, Painting, squeeze

Save = TypeVar("Save", Exploration, Painting)
SUFFIXES: dict[type, str] = {Exploration: ".fog", Painting: ".terrain"}


class Saves:
    """Files are written on a thread of their own. One that cannot be used is renamed, and never overwritten."""

    def __init__(self, folder: Path | None, home: str) -> None:
        self.troubles: deque[FogwalkError] = deque()
        self._folder = folder and folder / _digest(home)
        self._latest: dict[tuple[str, type], Exploration | Painting] = {}
        self._closed = False
        self._writer = ThreadPoolExecutor(1, "fogwalk-saves")

    def load(self, map_id: str, kind: type[Save], size: Size, cell: int) -> Save | None:
        save = self._latest.get((map_id, kind))
        if isinstance(save, kind) and (save.size, save.cell) == (size, cell):
            return save
        if self._folder:
            with suppress(OSError):  # It is reported if it stops a write.
                return self._writer.submit(self._read, self._file(map_id, kind), kind, size, cell).result()
        return None

    def store(self, map_id: str, save: Exploration | Painting) -> None:
        self._latest[map_id, type(save)] = save
        if self._folder and self._closed:
            self._write(self._file(map_id, type(save)), save)
        elif self._folder:
            self._writer.submit(self._write, self._file(map_id, type(save)), save)

    def forget(self) -> None:
        """Delete the exploration of every map. Terrain stays."""
        self._latest = {key: save for key, save in self._latest.items() if isinstance(save, Painting)}
        self._writer.submit(int).result()  # After any write that is under way.
        for file in self._folder.glob("*.fog") if self._folder else ():
            file.unlink(missing_ok=True)

    def close(self) -> None:
        """Finish what is under way. Whatever is stored after this is written at once."""
        self._closed = True
        self._writer.shutdown()

    def _file(self, map_id: str, kind: type) -> Path:
        assert self._folder
        return self._folder / f"{map_id[:40]}-{_digest(map_id)}{SUFFIXES[kind]}"  # Ids may differ only in case.

    def _read(self, file: Path, kind: type[Save], size: Size, cell: int) -> Save | None:
        try:
            save = parse(file.read_bytes(), kind, VERSION)
            if (save.size, save.cell) != (size, cell):
                raise Damaged("it is for a map of {}x{} px in cells of {}".format(*save.size, save.cell))
            save.cells()
        except FileNotFoundError:
            return None
        except Damaged as error:
            aside = next(name for number in count(1) if not (name := Path(f"{file}.aside{number}")).exists())
            file.rename(aside)
            self.troubles.append(Damaged(f"a save cannot be used ({error}), and is kept as {aside}"))
            return None
        return save

    def _write(self, file: Path, save: Exploration | Painting) -> None:
        try:
            if isinstance(save, Painting):
                self._read(file, Painting, save.size, save.cell)
            elif before := self._read(file, Exploration, save.size, save.cell):  # Another client may have added to it.
                save = msgspec.structs.replace(save, explored=squeeze(save.cells() | before.cells()))
            write_atomically(file, msgspec.json.encode(save), durably=True)
        except OSError as error:
            self.troubles.append(FogwalkError(f"cannot save to {file.parent}: {error.strerror}"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
