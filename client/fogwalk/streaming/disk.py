"""A bounded cache on disk, which any number of clients may share.

A file appears by one rename, and the reader checks it against its hash, so neither a crash nor a
rival can do harm. When the disk fails, the cache is merely empty.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from fogwalk_format.files import write_atomically

SLACK = 16  # The folder is measured each time that one part in this many of its budget has been written.


class DiskCache:
    def __init__(self, folder: Path, budget: int) -> None:
        self._folder, self._budget = folder / "files-1", budget
        self._unmeasured = budget

    def has(self, key: str) -> bool:
        return os.path.exists(self._file(key))

    def get(self, key: str) -> bytes | None:
        content = None
        with suppress(OSError):
            content = Path(self._file(key)).read_bytes()
            os.utime(self._file(key))
        return content

    def put(self, key: str, content: bytes) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_atomically(Path(self._file(key)), content)
            self._unmeasured += len(content)
            if self._unmeasured > self._budget // SLACK:
                self._unmeasured = 0
                self._trim()

    def _file(self, key: str) -> str:
        # A digest, so that no name from a server ever becomes a path.
        return os.path.join(self._folder, hashlib.sha256(key.encode()).hexdigest()[:32])

    def _trim(self) -> None:
        """Keep the most recently used, leaving room for what is written before the next look."""
        files = []
        for entry in list(os.scandir(self._folder)):
            with suppress(OSError):
                files.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
        room = self._budget - 2 * self._budget // SLACK
        for _, size, path in sorted(files, reverse=True):
            room -= size
            if room < 0:
                with suppress(OSError):
                    os.unlink(path)
