"""The thread that owns a ledger. Jobs go to it in order, and all that it has to say comes back in one queue."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import NamedTuple

from fogwalk_format.errors import FogwalkError

from .ledger import Ledger

Job = Callable[[Ledger], object]


class Answer(NamedTuple):
    ticket: int
    """That of the job, or 0 for a trouble met on the way."""
    result: object


class Worker:
    def __init__(self, path: Path | None) -> None:
        self._jobs: SimpleQueue[tuple[int, Job] | None] = SimpleQueue()
        self._answers: SimpleQueue[Answer] = SimpleQueue()
        self._tickets = count(1)
        # Not an executor's: those take no work at exit, and would let a hung disk keep the program alive.
        self._thread = Thread(target=_work, args=(path, self._jobs, self._answers), name="fogwalk-saves", daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> int:
        ticket = next(self._tickets)
        self._jobs.put((ticket, job))
        return ticket

    def answers(self, seconds: float = 0) -> Iterator[Answer]:
        """Those that have come, or come within this time."""
        deadline = time.monotonic() + seconds
        with suppress(Empty):
            while True:
                yield self._answers.get(timeout=max(deadline - time.monotonic(), 0))

    def stop(self, seconds: float) -> None:
        self._jobs.put(None)
        self._thread.join(seconds)


def _work(path: Path | None, jobs: SimpleQueue[tuple[int, Job] | None], answers: SimpleQueue[Answer]) -> None:
    ledger = Ledger(path, lambda trouble: answers.put(Answer(0, trouble)))
    while order := jobs.get():
        answers.put(_answer(ledger, *order))
        del order  # Or its grids would stay until the next job.


def _answer(ledger: Ledger, ticket: int, job: Job) -> Answer:
    try:
        return Answer(ticket, job(ledger))
    except Exception as error:  # Such as MemoryError. The thread must live on to save the rest.
        return Answer(ticket, FogwalkError(f"the saves failed: {error!r}"))
