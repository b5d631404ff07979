"""The loader pool: carries out the scheduler's orders as asyncio tasks, and files what they bring."""

import asyncio
import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

from fogwalk_format.errors import FogwalkError, Refused, Unavailable
from fogwalk_format.layout import MANIFEST, MINI, TABLE
from fogwalk_format.pyramid import Chunk

from .disk import DiskCache
from .edition import Edition
from .fetcher import Fetcher
from .forecast import Outlook
from .http import Source, unreachable
from .memory import Memory
from .planner import Planner
from .scheduler import ChunkState, Scheduler, Wish
from .settings import Streaming
from .stats import Stats, Tally
from .visit import Request, Trouble, Visit

PLAN_SECONDS = 0.1  # between plans while the player moves; a jump brings one at once
LEAD = 2  # round trips from a request until its file is whole


@dataclass
class _Job:
    request: Request
    task: asyncio.Task[Any]
    received: int = 0
    stalled: bool = False


class Loader:
    """Keeps one visit supplied. Call its methods on the thread of the event loop."""

    def __init__(
        self, source: Source, settings: Streaming, seed: int | None = None, *, decode_pictures: bool = True
    ) -> None:
        disk = None if settings.cache_dir is None else DiskCache(Path(settings.cache_dir), settings.disk_budget)
        self.fetcher = Fetcher(source, disk, settings.home or str(source), decode_pictures=decode_pictures)
        self.planner = Planner(settings.radius)
        self.scheduler = Scheduler(settings.max_requests, seed)
        self.memory = Memory(settings.ram_budget)
        self.tally = Tally(0)
        self._missing: dict[str, Request] = {}
        self._jobs: dict[str, _Job] = {}
        self._plan_at = self._planned = -math.inf
        self._progressed = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None

    @property
    def stats(self) -> Stats:
        """Any thread may ask, as it may for `state` and `visit_for`."""
        scheduler = self.scheduler
        return replace(self.tally.stats, in_flight=scheduler.in_flight, bytes_per_second=scheduler.meter.rate)

    def state(self, visit: Visit, chunk: Chunk) -> ChunkState:
        if (edition := visit.edition) and edition.get(edition.chunk(chunk)) is not None:
            return ChunkState.LOADED
        return self.scheduler.state(Request(visit, chunk.path, 0).address)

    def visit_for(self, map_id: str | None) -> Visit:
        """What to `open` for a map: its preview, if it has one."""
        preview = self.planner.preview
        return preview if preview and preview.map_id == map_id else Visit(map_id)

    def open(self, visit: Visit | None, outlook: Outlook | None = None) -> None:
        """Change map, and cancel all that is queued, in flight or decoding for the old one."""
        if left := self.planner.visit:
            self.planner.known.add(left.map_id)
        self.planner.open(visit)
        self.planner.outlook, self.tally = outlook, Tally(_now())
        self._start_afresh(keeping=visit)
        if visit:
            self._note_if_known(visit)
        self.replan()

    def look(self, outlook: Outlook) -> None:
        before, self.planner.outlook = self.planner.outlook, outlook
        jumped = self.planner.motion.note(_now(), outlook) or before is None
        if jumped or self._plan_at == math.inf:
            self._plan_at = self._planned + PLAN_SECONDS
            self._pump(replan=jumped)

    def replan(self) -> None:
        self._pump(replan=True)

    def obstacle(self) -> FogwalkError | None:
        """Why something on screen is not coming, if that has gone on for long."""
        errors = (each.visit.failing.get(each.path) for each in self._missing.values() if each.on_screen)
        return next(filter(None, errors), None)

    async def progress(self) -> None:
        """Wait for the next arrival, failure, map change or plan."""
        await self._progressed.wait()

    async def close(self) -> None:
        self.open(None)
        await asyncio.gather(*(job.task for job in self._jobs.values()), return_exceptions=True)

    def _pump(self, *, replan: bool = False) -> None:
        loop, now = asyncio.get_running_loop(), _now()
        if replan or now >= self._plan_at:
            self._plan(now)
        orders = self.scheduler.orders(now)
        for key in orders.cancel + orders.stalled:
            self._jobs[key].stalled = key in orders.stalled
            self._jobs[key].task.cancel()
        for key in orders.start:
            task = loop.create_task(self.fetcher.fetch(self._missing[key], partial(self._heard, key)))
            task.add_done_callback(partial(self._finished, key))
            self._jobs[key] = _Job(self._missing[key], task)
        if self._timer:
            self._timer.cancel()
        if math.isfinite(wake_at := min(orders.wake_at, self._plan_at)):
            self._timer = loop.call_at(wake_at + 1e-6, self._pump)  # A timer may fire a tick early.

    def _plan(self, now: float) -> None:
        planner, meter = self.planner, self.scheduler.meter
        requests = planner.plan(now, lead=LEAD * meter.latency)
        self.memory.keep(dict.fromkeys((each.path, each.file.stamp) for each in requests if each.file))
        self._missing = {}
        for each in filterfalse(self._has, requests):
            self._missing.setdefault(each.address, each)
        self.scheduler.wish(
            Wish(key, 0 if self.fetcher.is_at_hand(each) else each.size, each.on_screen, each.path.startswith("item/"))
            for key, each in self._missing.items()
        )
        self._planned = now
        self._observe()
        self._plan_at = now + PLAN_SECONDS if any(planner.motion.velocity(now)) else math.inf

    def _observe(self) -> None:
        visit = self.planner.visit
        self.tally.observe(_now(), visit.edition if visit else None, self.planner.outlook)
        self._progressed.set()
        self._progressed.clear()

    def _has(self, request: Request) -> bool:
        if request.file is None:
            return request.path in request.visit.early
        return self.memory.get((request.path, request.file.stamp)) is not None

    def _heard(self, key: str, size: int) -> None:
        self._jobs[key].received += size
        self.scheduler.heard(key, size, _now())
        self._pump()

    def _finished(self, key: str, task: asyncio.Task[Any]) -> None:
        job = self._jobs.pop(key)
        request, abandoned = job.request, task.cancelled() or task.cancelling()
        error = None if abandoned else task.exception()
        if job.stalled:
            error = unreachable(self.fetcher.source, "timed out")
        if error:
            self._failed(request, error if isinstance(error, FogwalkError) else FogwalkError(f"map/{key}: {error!r}"))
        elif abandoned:
            self.scheduler.cancelled(key)
        else:
            self.scheduler.succeeded(key)
            self._arrived(request, task.result())
        is_picture = request.file is not None and "/" in request.path
        if job.received:
            is_chunk = request.path.endswith(".jpg") and request.path != MINI
            self.tally.received(job.received, in_vain=bool(error or abandoned), chunk_path=request.path * is_chunk)
        # A picture's arrival changes no other wish, and a plan for each of a burst would crowd out the frames.
        self._plan_at = min(self._plan_at, _now() + PLAN_SECONDS)
        self._pump(replan=bool(error or abandoned) or not is_picture)
        self._observe()

    def _arrived(self, request: Request, content: Any) -> None:
        visit = request.visit
        visit.failing.pop(request.path, None)
        if request.file:
            self.memory.put((request.path, request.file.stamp), content)
        elif request.path == TABLE:
            visit.map_id = content
            self._note_if_known(visit)
        elif request.path == MANIFEST:
            visit.checked_at, visit.in_doubt = _now(), False
            if visit.edition is None:
                visit.edition = Edition(content, self.memory)
            elif visit.edition.manifest != content:  # It has been published anew.
                visit.edition, visit.failing = Edition(content, self.memory), {}
                self.planner.known.add(visit.map_id)
                self._start_afresh(keeping=None)
        else:
            visit.early[request.path] = content

    def _failed(self, request: Request, error: FogwalkError) -> None:
        visit, edition = request.visit, request.visit.edition
        lasting = self.scheduler.failed(request.address, error, _now())
        opening = edition is None and request.path in (TABLE, MANIFEST)
        if opening and not isinstance(error, Refused) and (remembered := self.fetcher.recall(request)):
            self._arrived(request, remembered)  # With the server down, what was seen before still plays.
            visit.in_doubt = visit.edition is not None
        elif opening or request.file:
            visit.in_doubt |= not (opening or isinstance(error, Unavailable))
            if lasting and request.path not in visit.failing:
                visit.failing[request.path] = error
                visit.news.append(Trouble(error, vital=edition is None or request.file in edition.vital))

    def _note_if_known(self, visit: Visit) -> None:
        if visit.map_id and self.fetcher.recall(Request(visit, MANIFEST, 0)):
            self.planner.known.add(visit.map_id)

    def _start_afresh(self, keeping: Visit | None) -> None:
        self.scheduler.retries.forget()
        for job in self._jobs.values():
            if job.request.visit is not keeping:
                job.task.cancel()


def _now() -> float:
    return asyncio.get_running_loop().time()
