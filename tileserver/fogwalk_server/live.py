"""A builder in a process of its own, so that following an artist's edits never holds up a frame.

It writes a line after each round of builds. Its standard input closes however the parent ends, and it then
removes what it has built.
"""

import _thread
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

from fogwalk_format.errors import BuildError
from fogwalk_format.layout import TABLE


class ChildBuilder:
    """Keeps a source, and the maps that it leads to, built in a temporary res folder until it is closed."""

    def __init__(self, source: Path, map_id: str | None) -> None:
        self.res = Path(tempfile.mkdtemp(prefix="fogwalk-"))
        self._source = source
        command = [sys.executable, "-P", "-m", __name__, json.dumps([str(source), str(self.res), map_id])]
        # In a session of its own, it outlasts a signal to the parent's whole group for long enough to clear up.
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        self._rounds: SimpleQueue[list[str]] = SimpleQueue()
        self._listener = Thread(target=self._listen, name="fogwalk-edits", daemon=True)
        self._listener.start()

    def wait(self) -> list[str]:
        """For the first builds. Raises BuildError if the source's own failed, and returns the others' errors."""
        errors = self._rounds.get()
        if not (self.res / "map" / TABLE).exists():
            raise BuildError(errors[0])
        return errors

    def take(self) -> list[str] | None:
        """What is wrong with the sources now, if any has been built again since the last call."""
        errors = None
        while not self._rounds.empty():
            errors = self._rounds.get()
        return errors

    def close(self) -> None:
        assert self._child.stdin
        self._child.stdin.close()
        self._listener.join()
        self._child.wait()
        shutil.rmtree(self.res, ignore_errors=True)

    def _listen(self) -> None:
        assert self._child.stdout
        with self._child.stdout as lines:
            for line in lines:
                self._rounds.put(json.loads(line))
        self._rounds.put([f"the builder has stopped, so edits to {self._source} will not show"])


def _follow(source: Path, res: Path, map_id: str | None) -> None:
    from .builder.drafts import edits
    from .builder.linked import LinkedMaps

    def build() -> None:
        warned = maps.first.warnings
        maps.build()
        for warning in maps.first.warnings:
            if warning not in warned:
                print(f"Warning: {warning}", file=sys.stderr, flush=True)
        with suppress(OSError):  # The parent has gone. Windows calls its closed pipe an invalid argument.
            print(json.dumps([draft.error for draft in maps.drafts if draft.error]), flush=True)

    # Not before the imports: on Windows, a read of standard input holds up the loading of libraries.
    Thread(target=_stop_with_parent, args=[_take_input()], daemon=True).start()
    maps = LinkedMaps(source, res, map_id)
    for _ in edits(lambda: maps.drafts):
        build()


def _take_input() -> int:
    """Move standard input aside. On Windows, a library that looks at it as it loads would hang until a read ends."""
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return pipe


def _stop_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    _thread.interrupt_main(signal.SIGTERM)


def _stop(*_: object) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # Nothing may interrupt the clearing up.
    raise KeyboardInterrupt


if __name__ == "__main__":
    source, res, map_id = json.loads(sys.argv[1])
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGTERM, _stop)
    with suppress(KeyboardInterrupt):
        _follow(Path(source), Path(res), map_id)
    signal.signal(signal.SIGTERM, lambda *_: None)
    shutil.rmtree(res, ignore_errors=True)
