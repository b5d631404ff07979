"""Sources that are being edited, and are built again whenever one of their files changes."""

import math
import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import watchfiles

from fogwalk_format.errors import FogwalkError

from ..sources import default_id, read_source
from ..sources.folder import PICTURE_SUFFIXES
from .build import Built, explained, publish
from .progress import progress_bar

SOURCE_SUFFIXES = (*PICTURE_SUFFIXES, ".toml", ".tmx", ".tmj", ".tsx", ".tsj", ".tx", ".tj", ".json")
QUIET_MS = 50  # An editor's save is over when nothing has changed for this long,
LONGEST_MS = 200  # or after this, where something else keeps writing beside the source.
POLL_MS = 1000  # Network drives and folders that are made anew report nothing.
RETRY_SECONDS = 1
RETRY_REST = 10  # times as long as a failed build took

State = tuple[int, ...] | frozenset[str] | None


class Draft:
    """The options are those of `publish`."""

    def __init__(self, source: Path, res: Path, map_id: str | None, **options: Any) -> None:
        self.source, self._res, self._options = source, res, options
        self.map_id = map_id or default_id(source)
        self.built: Built | None = None
        """The last good build."""
        self.warnings: list[str] = []
        """Of that build, those that are about the source alone."""
        self.error: str | None = None
        """Why the last build failed."""
        self._seen: dict[Path, State] = {}
        self._retry_at = 0.0

    @property
    def is_due(self) -> bool:
        """A broken source is tried again now and then, since it may need a file that it has yet to name."""
        return time.monotonic() >= self._retry_at or any(_state(path) != state for path, state in self._seen.items())

    @property
    def paths(self) -> Collection[Path]:
        return self._seen.keys()

    def build(self) -> None:
        started = time.monotonic()
        self._seen = {path: _state(path) for path in (*self._seen, *_around([self.source]))}
        try:
            with explained(self.source, self._res):
                read = read_source(self.source, self._res / "map")
            # A file that is saved during the build must make another, so its state from before the reading counts.
            paths = _around([self.source, *read.files])
            self._seen = {path: self._seen[path] if path in self._seen else _state(path) for path in paths}
            with progress_bar(self.source.name) as progress:
                self.built = publish(read, self._res, self.map_id, progress=progress, **self._options)
            self.warnings = read.warnings
        except FogwalkError as error:
            self.error = str(error)
            self._retry_at = time.monotonic() + max(RETRY_SECONDS, RETRY_REST * (time.monotonic() - started))
        else:
            self.error, self._retry_at = None, math.inf


def edits(drafts: Callable[[], Collection[Draft]]) -> Iterator[None]:
    """Yield at once, and whenever one of the drafts is due. Folders are watched, since editors save by renaming."""

    def folders() -> set[Path]:
        return {path for draft in drafts() for path in draft.paths if os.path.isdir(path)}

    yield
    while True:
        watched = folders()
        with suppress(FileNotFoundError):  # One has just gone.
            for _ in watchfiles.watch(
                *watched,
                watch_filter=None,
                debounce=LONGEST_MS,
                step=QUIET_MS,
                rust_timeout=POLL_MS,
                yield_on_timeout=True,
                recursive=False,
                ignore_permission_denied=True,
            ):
                if any(draft.is_due for draft in drafts()):
                    yield
                    if folders() != watched:
                        break


def _around(files: list[Path]) -> set[Path]:
    """A source and its files, any that might hold its settings, and the folders in which others may appear."""
    source = files[0].absolute()
    settings = {*source.glob("*.[tT][oO][mM][lL]"), source.parent / f"{source.stem}.toml", Path(f"{source}.toml")}
    paths = {*(file.absolute() for file in files), *(file.resolve() for file in files)}
    return paths | {path.parent for path in paths} | settings


def _state(path: Path) -> State:
    """What changes when a file is saved, or when something that a map could use comes to a folder or leaves it."""
    try:
        if path.is_dir():
            return frozenset(name for name in os.listdir(path) if _may_be_used(name))
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _may_be_used(name: str) -> bool:
    return not name.startswith(".") and ("." not in name or name.lower().endswith(SOURCE_SUFFIXES))
