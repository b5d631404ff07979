"""Writing a map's files, beside the version that they will replace."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from fogwalk_format.errors import BuildError, Damaged
from fogwalk_format.layout import MANIFEST
from fogwalk_format.records import Record, Stages, Stamp, parse

RECEIPT = ".built.json"
LITTER = {".ds_store", "thumbs.db", "desktop.ini"}


class Entry(Record, frozen=True, array_like=True):
    stamp: Stamp
    made_from: str = ""
    """For a chunk or an item, a digest of its pixels and of how they were encoded."""
    early_stages: Stages = ()

    @property
    def stages(self) -> Stages:
        return (*self.early_stages, self.stamp)


class Overview(Record, frozen=True):
    """What the manifest says of the pictures."""

    painting: str
    thumbnail: bytes
    pixel_art: bool = False


class Receipt(Record, frozen=True):
    """What a build wrote, and from what. Nothing else in the folder is the builder's to replace."""

    files: dict[str, Entry] = msgspec.field(default_factory=dict)
    source: str = ""
    """A digest of all that the map was made from."""
    pictures: str = ""
    """A digest of what the chunks and the minimap were made from."""
    overview: Overview | None = None
    live: bool = False
    warnings: tuple[str, ...] = ()
    """Those that only the writing could tell of, to be given again when nothing has changed."""


class Output:
    """Any thread may write."""

    def __init__(self, folder: Path, published: Path, *, live: bool) -> None:
        self.live = live
        self._folder, self._published = folder, published
        self.files: dict[str, Entry] = {}
        self.warnings: list[str] = []
        self._made: set[Path] = set()
        self.before = Receipt()
        with suppress(OSError, Damaged):
            self.before = parse((published / RECEIPT).read_bytes(), Receipt)

    def write(self, path: str, content: bytes, made_from: str = "") -> Stamp:
        return self.make(path, lambda file: file.write_bytes(content), made_from)

    def make(
        self,
        path: str,
        save: Callable[[Path], object],
        made_from: str = "",
        early_stages: Callable[[bytes], Stages] = lambda content: (),
    ) -> Stamp:
        file = self._place(path)
        if path in self.files:  # It may be a link to the published file, which must not be written through.
            file.unlink()
        save(file)
        content = file.read_bytes()
        stamp = Stamp.of(content)
        self.files[path] = Entry(stamp, made_from, early_stages(content))
        if path in self.before.files and self.before.files[path].stamp == stamp:
            self._keep_time(path)
        return stamp

    def keep(self, path: str, made_from: str | None = None) -> bool:
        """Carry a file over from the last build, if it is undamaged and was made from the same."""
        entry = self.before.files.get(path)
        if path in self.files:
            return made_from in (None, self.files[path].made_from)
        if not (entry and made_from in (None, entry.made_from) and self.is_whole(path)):
            return False
        try:
            os.link(self._published / path, self._place(path))
        except OSError:  # Not every file system has links.
            shutil.copy2(self._published / path, self._place(path))
        self.files[path] = entry
        return True

    def is_whole(self, path: str) -> bool:
        """Whether a file of the last build is still as it was written."""
        with suppress(OSError):
            return self.before.files[path].stamp.matches((self._published / path).read_bytes())
        return False

    def strays(self) -> list[str]:
        """What file browsers have left in the published folder. Anything else that no build made is refused."""
        found = {"."} if self._published.is_file() or self._published.is_symlink() else set()
        for folder, inner, names in os.walk(self._published):
            prefix = "".join(f"{part}/" for part in Path(folder).relative_to(self._published).parts)
            found.update(prefix + name for name in names + [each for each in inner if Path(folder, each).is_symlink()])
        foreign = sorted(found - self.before.files.keys() - {RECEIPT})
        for file in map(self._published.joinpath, foreign):
            if file.name.lower() not in LITTER and not file.name.startswith("._"):
                raise BuildError(
                    f"{file} is in the way, and no build made it; move it, or choose another --id or --out"
                )
        return foreign

    def finish(self, source: str, pictures: str, overview: Overview) -> None:
        assert MANIFEST in self.files
        receipt = Receipt(dict(sorted(self.files.items())), source, pictures, overview, self.live, tuple(self.warnings))
        (self._folder / RECEIPT).write_bytes(msgspec.json.encode(receipt))
        for stray in self.strays():
            shutil.copy2(self._published / stray, self._place(stray))

    def _place(self, path: str) -> Path:
        """Where to write a file. Its folder is made."""
        file = self._folder / path
        if file.parent not in self._made:
            file.parent.mkdir(parents=True, exist_ok=True)
            self._made.add(file.parent)
        return file

    def _keep_time(self, path: str) -> None:
        """With its old time, rsync and its like pass a file over."""
        with suppress(FileNotFoundError):
            old = (self._published / path).stat()
            os.utime(self._folder / path, ns=(old.st_atime_ns, old.st_mtime_ns))
