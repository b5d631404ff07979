"""The loader pool: carries out the scheduler's orders as asyncio tasks."""

import asyncio
import math
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from .downloads import Heard
from .scheduler import Scheduler, Transfer
from .visit import Want


@dataclass(eq=False)
class Job:
    want: Want
    transfer: Transfer
    task: asyncio.Task[Any]
    is_abandoned: bool = False
    """Whatever comes of it no longer counts."""


class Owner(Protocol):
    def fetch(self, want: Want, stop: int, heard: Heard) -> Coroutine[Any, Any, Any]: ...
    def stalled(self, job: Job) -> None: ...
    def finished(self, job: Job) -> None: ...


class Pool:
    def __init__(self, scheduler: Scheduler, owner: Owner) -> None:
        self.wants: dict[str, Want] = {}
        """By the keys of the scheduler's wishes."""
        self._scheduler, self._owner = scheduler, owner
        self._jobs: dict[Transfer, Job] = {}
        self._alarm = Alarm(self.pump)

    def pump(self) -> None:
        orders = self._scheduler.orders(now())
        for transfer in orders.start:
            self._start(transfer)
        for transfer in orders.cancel:
            self._abandon(self._jobs[transfer])
        for transfer in orders.stalled:
            self._jobs[transfer].is_abandoned = True
            self._owner.stalled(self._jobs[transfer])
        self._alarm.set(now() if orders.stalled else orders.wake_at)

    def cancel(self, is_stale: Callable[[Want], bool]) -> None:
        for job in self._jobs.values():
            if is_stale(job.want):
                self._abandon(job)

    async def close(self) -> None:
        self.cancel(lambda want: True)
        await asyncio.gather(*(job.task for job in self._jobs.values()), return_exceptions=True)
        self._alarm.set(math.inf)

    def _start(self, transfer: Transfer) -> None:
        want = self.wants[transfer.wish.key]
        task = asyncio.create_task(self._owner.fetch(want, transfer.wish.stop, partial(self._heard, transfer)))
        task.add_done_callback(lambda _: self._finished(transfer))
        self._jobs[transfer] = Job(want, transfer, task)

    def _abandon(self, job: Job) -> None:
        job.is_abandoned = job.transfer.given_up = True
        job.task.cancel()

    def _heard(self, transfer: Transfer, size: int) -> None:
        self._scheduler.heard(transfer, size, now())
        if transfer is self._scheduler.scout:  # It has done its job, and the file's bytes are another's to write.
            raise asyncio.CancelledError
        self.pump()

    def _finished(self, transfer: Transfer) -> None:
        self._scheduler.ended(transfer)
        job = self._jobs.pop(transfer)
        job.is_abandoned |= job.task.cancelled()
        self._owner.finished(job)
        self.pump()


class Alarm:
    """A timer that can be set again and again."""

    def __init__(self, ring: Callable[[], None]) -> None:
        self._ring = ring
        self._handle: asyncio.TimerHandle | None = None
        self._moment = math.inf

    def set(self, moment: float) -> None:
        """Infinity turns it off."""
        if self._handle:
            self._handle.cancel()
        self._moment, self._handle = moment, None
        if math.isfinite(moment):  # A timer may fire a tick early.
            self._handle = asyncio.get_running_loop().call_at(moment + 1e-6, self._fire)

    def set_by(self, moment: float) -> None:
        """Ring then, unless it will sooner."""
        if moment < self._moment:
            self.set(moment)

    def _fire(self) -> None:
        self._moment, self._handle = math.inf, None
        self._ring()


def now() -> float:
    return asyncio.get_running_loop().time()
