"""Progress on every map of one address: what the disk has, and on top of that what is still to be written."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from fogwalk_format.errors import FogwalkError
from fogwalk_format.records import Manifest

from .folder import Folder
from .progress import Change, Progress, Wipe


class Ledger:
    """With no folder, nothing is ever written. The same goes while the disk fails, so nothing is lost meanwhile."""

    def __init__(self, path: Path | None, report: Callable[[FogwalkError], None]) -> None:
        self._folder = Folder(path, report) if path else None
        self._report = report
        self._known: dict[str, Progress] = {}
        """As last read, written or adopted. It stands in for a file that is missing."""
        self._wipe = Wipe()
        """For every map, before its change."""
        self._changes: dict[str, Change] = {}

    def note(self, name: str, change: Change) -> None:
        self._changes[name] = self._changes.get(name, Change()).then(change)

    def start_over(self, wipe: Wipe, saves: dict[str, Progress]) -> None:
        """Wipe every map, and then add these saves."""
        self._wipe |= wipe
        for name in self._changes:
            self.note(name, Change(wipe))
        for name, progress in saves.items():
            self.note(name, Change(gain=progress))

    def load(self, name: str, manifest: Manifest) -> Progress:
        try:
            stored = self._stored(name)
            if stored is None or not stored.is_for(manifest):
                stored = self._known[name] = self._adopt(name, manifest.painting)
        except OSError as error:
            self._report(self._failure("cannot read the saves in", error))
            stored = self._known.get(name, Progress())
            if not stored.is_for(manifest):
                stored = self._known[name] = Progress()
        if name in self._changes and not self._changes[name].gain.is_for(manifest):
            self._changes[name] = Change(self._changes[name].wipe)
        self.note(name, Change(gain=Progress(painting=manifest.painting)))
        return self._current(name, stored)

    def everything(self) -> dict[str, Progress] | FogwalkError:
        try:
            saves = {name: self._current(name, self._stored(name) or Progress()) for name in sorted(self._names())}
        except OSError as error:
            return self._failure("cannot read the saves in", error)
        return {name: progress for name, progress in saves.items() if progress.time}

    def flush(self) -> FogwalkError | None:
        """Write all that can be written, and tell of the first failure. The rest waits for the next call."""
        if self._folder is None or not (self._changes or self._wipe.time):
            return None
        failure = None
        try:
            self._folder.path.mkdir(parents=True, exist_ok=True)
            with self._folder.lock:
                self._spread_wipe(self._folder)
                for name in list(self._changes):
                    try:
                        self._write(self._folder, name)
                    except OSError as error:
                        failure = failure or self._failure("cannot save to", error)
        except OSError as error:
            return self._failure("cannot save to", error)
        return failure

    def remove_drafts(self) -> None:
        with suppress(OSError):  # They do no harm until the next start.
            for folder in (self._folder, *self._folder.neighbours()) if self._folder else ():
                folder.remove_drafts()

    def _names(self) -> set[str]:
        return {*self._known, *self._changes, *(self._folder.names() if self._folder else ())}

    def _current(self, name: str, stored: Progress) -> Progress:
        return self._changes.get(name, Change()).applied_to(self._wipe.applied_to(stored))

    def _stored(self, name: str) -> Progress | None:
        return self._prefer(name, self._folder.read(name) if self._folder else None)

    def _prefer(self, name: str, on_disk: Progress | None) -> Progress | None:
        """What the disk has, unless that is a borrowed save which a look at the map has overruled."""
        known = self._known.get(name)
        if on_disk and not (on_disk.borrowed and known and not known.borrowed and known.painting != on_disk.painting):
            self._known[name] = on_disk
        return self._known.get(name)

    def _adopt(self, name: str, painting: str) -> Progress:
        """The latest save of this very map at another address, less what has been wiped at this one."""
        neighbours = self._folder.neighbours() if self._folder else []
        donors = [each for each in neighbours if (save := _latest(name, [each])) and save.painting == painting]
        progress = _latest(name, donors)
        if not (progress and self._folder):
            return Progress(painting=painting)
        wiped = self._folder.read_wiped()
        others = {other for donor in donors for other in donor.names()} - self._names() - {name}
        for other in others:  # So that exporting and forgetting reach them too.
            if borrowed := _latest(other, donors):
                self._known[other] = replace(wiped.applied_to(borrowed), borrowed=True)
                self.note(other, Change())
        return replace(wiped.applied_to(progress), borrowed=False)

    def _spread_wipe(self, folder: Folder) -> None:
        """Make it part of each map's change, so that a file is never wiped without gaining what came after."""
        if self._wipe.time:
            names = self._names()
            folder.write_wiped(folder.read_wiped() | self._wipe)
            self._changes = {name: Change(self._wipe).then(self._changes.get(name, Change())) for name in names}
            self._wipe = Wipe()

    def _write(self, folder: Folder, name: str) -> None:
        on_disk = folder.read(name)
        progress = self._current(name, self._prefer(name, on_disk) or Progress())
        if progress != on_disk and (progress.time or on_disk):
            folder.write(name, progress)
        self._known[name] = progress
        del self._changes[name]

    def _failure(self, words: str, error: OSError) -> FogwalkError:
        assert self._folder
        reason = error.strerror or "another program keeps them locked"
        return FogwalkError(f"{words} {self._folder.path}: {reason}")


def _latest(name: str, folders: list[Folder]) -> Progress | None:
    saves = []
    for folder in folders:
        with suppress(OSError):  # Another address's trouble is not this one's.
            saves.append(folder.read(name))
    return max(filter(None, saves), key=lambda save: save.time, default=None)
