"""Showing how far a build has come."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import RLock
from typing import Any

from .chunks import Progress

QUIET_SECONDS = 0.7  # A shorter build needs no bar, nor the time that its library takes to load.


@contextmanager
def progress_bar(name: str) -> Iterator[Progress]:
    """On standard error, if that is a terminal."""
    started = time.monotonic()
    bar: Any = None

    def advance(done: int, total: int) -> None:
        nonlocal bar
        if bar is not None:
            bar.update(done - bar.n)
        elif time.monotonic() > started + QUIET_SECONDS:
            from tqdm import tqdm

            tqdm.set_lock(RLock())  # Its own is shared between processes, and would outlive one that is killed.
            bar = tqdm(desc=name, unit=" chunks", total=total, initial=done, leave=False, disable=None)
            stack.enter_context(bar)

    with ExitStack() as stack:
        yield advance
