"""Showing how far a build has come."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from tqdm import tqdm

from .chunks import Progress


@contextmanager
def progress_bar(name: str) -> Iterator[Progress]:
    """On standard error, if that is a terminal."""
    tqdm.set_lock(RLock())  # Its own is shared between processes, and would outlive one that is killed.
    with tqdm(desc=name, unit=" chunks", leave=False, disable=None) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance
